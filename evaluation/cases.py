"""The questions, and what was said about each. A `{}` is a value that each run draws anew, so no answer is here."""

from typing import NamedTuple


class Reversal(NamedTuple):
    """A decision, its reversal, and a still later proposal that was turned down."""

    question: str
    first: str
    final: str
    proposal: str


class Fix(NamedTuple):
    """A command that failed, and the line that was changed until it passed."""

    question: str
    command: str
    error: str
    path: str
    line: str


class FileHistory(NamedTuple):
    """A line that was changed once for each reason. The question is about its value after `asked` changes."""

    question: str
    path: str
    line: str
    reasons: tuple[str, str, str]
    asked: int


class Span(NamedTuple):
    """One session gives a thing its name, and another states a fact under that name alone."""

    question: str
    link: str
    fact: str


class Unanswerable(NamedTuple):
    """Something close was said, but not the answer."""

    question: str
    near_miss: str


REVERSALS = (
    Reversal(
        "For how many seconds did we decide to cache product pages?",
        "Decision: we cache product pages for {} seconds.",
        "Customers keep seeing stale prices. Scrap what we agreed, product pages expire after {} seconds.",
        "We could cache product pages for {} seconds to take load off the database.",
    ),
    Reversal(
        "How many days did we decide to keep audit logs?",
        "We keep audit logs for {} days, that is decided.",
        "Legal overruled us on the audit trail: its retention is {} days from now on.",
        "To save disk, we could keep audit logs for {} days.",
    ),
    Reversal(
        "What batch size did we settle on for the catalogue import?",
        "Let's settle on a batch size of {} for the catalogue import.",
        "The catalogue import holds its locks too long. Go back on that choice and take {} rows at a time.",
        "A batch size of {} might speed up the catalogue import.",
    ),
    Reversal(
        "How many requests a minute did we decide to allow each partner?",
        "We allow each partner {} requests a minute. Final.",
        "Sales promised more than we agreed, so the partner quota becomes {} a minute.",
        "I suggest that we allow each partner {} requests a minute.",
    ),
    Reversal(
        "From what order total, in euros, did we decide that shipping is free?",
        "Shipping is free from an order total of {} euros, as decided today.",
        "We lose money on delivery. The earlier threshold is off: no shipping charge from {} euros.",
        "What if shipping were free from an order total of {} euros?",
    ),
    Reversal(
        "After how many minutes did we decide that an abandoned cart releases its stock?",
        "An abandoned cart releases its stock after {} minutes. Go with that.",
        "I changed my mind about the cart: hold its stock for {} minutes.",
        "An abandoned cart could release its stock after {} minutes instead.",
    ),
    Reversal(
        "How many pixels wide did we decide to make thumbnails?",
        "Make thumbnails {} pixels wide, we decided that with design.",
        "Design withdrew its spec, the thumbnails look blurry. The width is now {}.",
        "Thumbnails that are {} pixels wide would load faster.",
    ),
)

FIXES = (
    Fix(
        "Which pool size fixed the QueuePool error in the checkout tests?",
        "pytest tests/checkout",
        "sqlalchemy.exc.TimeoutError: QueuePool limit reached, connection timed out",
        "src/db/engine.py",
        "POOL_SIZE = {}",
    ),
    Fix(
        "The storefront build ran out of heap. Which max-old-space-size made it pass?",
        "npm run build:storefront",
        "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory",
        "web/.npmrc",
        "node-options=--max-old-space-size={}",
    ),
    Fix(
        "What leeway got rid of ImmatureSignatureError?",
        "pytest tests/login",
        "jwt.exceptions.ImmatureSignatureError: The token is not yet valid (iat)",
        "src/auth/tokens.py",
        "LEEWAY = {}",
    ),
    Fix(
        "Video uploads were refused as too large. Which limit, in megabytes, fixed that?",
        "scripts/upload-video.sh",
        "curl: Error: Request Entity Too Large",
        "deploy/nginx.conf",
        "client_max_body_size {} m;",
    ),
    Fix(
        "Which column length fixed StringDataRightTruncation when seeding addresses?",
        "python manage.py seed addresses",
        "psycopg.errors.StringDataRightTruncation: value too long for type character varying",
        "src/models/address.py",
        "street = CharField(max_length={})",
    ),
    Fix(
        "Which user id solved the permission error on the media volume?",
        "docker compose run media",
        "PermissionError: [Errno 13] Permission denied: '/var/media/originals'",
        "deploy/Dockerfile",
        "USER {}",
    ),
    Fix(
        "The feed watcher died with EMFILE. Which open-file limit cured it?",
        "scripts/watch-feeds.sh",
        "Error: EMFILE: too many open files, watch",
        "deploy/feeds.service",
        "LimitNOFILE={}",
    ),
)

FILE_HISTORIES = (
    FileHistory(
        "What was PAGE_SIZE in src/api/paging.py just before it was changed for the mobile client?",
        "src/api/paging.py",
        "PAGE_SIZE = {}",
        ("the admin table", "the mobile client", "the crawler"),
        asked=1,
    ),
    FileHistory(
        "What was MAX_RECIPIENTS when src/mail/sender.py was first written?",
        "src/mail/sender.py",
        "MAX_RECIPIENTS = {}",
        ("the newsletter", "the new mail provider", "the bounce reports"),
        asked=0,
    ),
    FileHistory(
        "What did we set replicas to in deploy/workers.yaml for the winter sale?",
        "deploy/workers.yaml",
        "replicas: {}",
        ("the launch", "the winter sale", "the smaller budget"),
        asked=2,
    ),
    FileHistory(
        "What is the last value of DEBOUNCE_MS that was really written to web/suggest.ts?",
        "web/suggest.ts",
        "export const DEBOUNCE_MS = {};",
        ("slow typists", "screen readers", "the faster backend"),
        asked=3,
    ),
    FileHistory(
        "What was the second value that RISK_CUTOFF had in src/fraud/rules.py?",
        "src/fraud/rules.py",
        "RISK_CUTOFF = {}",
        ("the chargebacks", "the false alarms", "gift cards"),
        asked=1,
    ),
    FileHistory(
        "Which value of statement_timeout in deploy/postgres.conf did the change for the replica replace?",
        "deploy/postgres.conf",
        "statement_timeout = {}",
        ("the dashboards", "the nightly report", "the replica"),
        asked=2,
    ),
    FileHistory(
        "What is the last value of POINTS_PER_REVIEW that was really written to src/loyalty/points.py?",
        "src/loyalty/points.py",
        "POINTS_PER_REVIEW = {}",
        ("the pilot", "the spam wave", "the relaunch"),
        asked=3,
    ),
)

SPANS = (
    Span(
        "Which SSH port does the host that renders invoices use?",
        "Invoices are rendered on the host {name} from today.",
        "I moved SSH on {name} to port {}.",
    ),
    Span(
        "How many messages can the queue for refunds hold?",
        "Send refunds through the queue called {name}.",
        "The queue {name} is now capped at {} messages.",
    ),
    Span(
        "For how many accounts is the flag for one-click reordering switched on?",
        "One-click reordering goes behind the flag {name}.",
        "The flag {name} is switched on for {} accounts.",
    ),
    Span(
        "What is the quota, in gigabytes, of the bucket that holds return labels?",
        "Store the return labels in the bucket {name}.",
        "The bucket {name} got a quota of {} gigabytes.",
    ),
    Span(
        "What is the phone extension of the team that owns tax calculation?",
        "Tax calculation now belongs to team {name}.",
        "Team {name} can be reached on phone extension {}.",
    ),
    Span(
        "Which pull request merged the branch with the wishlist rewrite?",
        "The wishlist rewrite lives on the branch {name}.",
        "The branch {name} was merged as pull request {}.",
    ),
    Span(
        "How many euros a month do we pay the vendor that validates postcodes?",
        "For validating postcodes we signed with the vendor {name}.",
        "The vendor {name} bills us {} euros a month.",
    ),
)

UNANSWERABLES = (
    Unanswerable("For how many seconds did we decide to cache the sitemap?", "Cache robots.txt for {} seconds."),
    Unanswerable("How many days did we decide to keep database backups?", "Database backups take {} seconds."),
    Unanswerable(
        "Which buffer size fixed the BrokenPipeError in the CSV export?",
        "The CSV export dies with BrokenPipeError. A buffer size of {} did not help, so leave it for now.",
    ),
    Unanswerable(
        "What was MAX_COUPONS when src/promo/coupons.py was first written?",
        "MAX_VOUCHERS in src/promo/vouchers.py is {}.",
    ),
    Unanswerable("Which SSH port does the host that resizes avatars use?", "Avatars are resized to {} pixels."),
    Unanswerable(
        "How many seats did we decide to buy for the helpdesk?",
        "The helpdesk offered us {} seats. Nothing is decided until finance answers.",
    ),
    Unanswerable(
        "How many concurrent users did the production load test reach?",
        "The load test on staging reached {} concurrent users.",
    ),
)
