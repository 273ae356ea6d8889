"""The table of secrets. Samples are put together at run time, so that no scanner takes them for real."""

from typing import NamedTuple


class Cue(NamedTuple):
    """A cheap test that comes before a rule's pattern."""

    word: str  # Outside token rules, a word in lower case is found in any case.
    follows: str = ""  # This regex must match straight after the word.


class Rule(NamedTuple):
    name: str
    cues: tuple[Cue, ...]  # Every match passes one of these.
    pattern: str  # The secret is the group `secret`, or else the whole match.
    sample: str  # {N} stands for N random letters and digits, {NU} for capitals and digits, {NX} for hex digits


def _token(name: str, prefixes: str, body: str, sample: str) -> Rule:
    cues = tuple(Cue(prefix, r"[\w.-]{8}") for prefix in prefixes.split())
    start = "|".join(cue.word.replace(".", r"\.") for cue in cues)
    # An escaped newline or a percent escape may touch a token; a word may not.
    return Rule(name, cues, rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])|(?<=%[0-9A-F]{{2}}))(?:{start}){body}", sample)


_WORD = "[A-Za-z0-9]"
_SAFE = "[A-Za-z0-9_-]"
_NOT_A_SLUG = rf"(?={_SAFE}{{0,200}}?{_WORD}{{16}}|{_SAFE}{{0,200}}?[A-Z])"
LONG_RUN = 16

# A token's cue is its prefix, which lies within a run of at least LONG_RUN letters, digits and `_-.`.
TOKEN_RULES = (
    _token("anthropic-key", "sk-ant-", rf"{_SAFE}{{20,}}", "sk-ant-api03-{90}"),
    _token("openai-key", "sk-", rf"{_NOT_A_SLUG}{_SAFE}{{20,}}", "sk-proj-{64}"),
    _token("xai-key", "xai-", rf"{_WORD}{{32,}}", "xai-{80}"),
    _token("groq-key", "gsk_", rf"{_WORD}{{32,}}", "gsk_{52}"),
    _token("perplexity-key", "pplx-", rf"{_WORD}{{32,}}", "pplx-{48}"),
    _token("replicate-token", "r8_", rf"{_WORD}{{32,}}", "r8_{37}"),
    _token("huggingface-token", "hf_", rf"{_WORD}{{30,}}", "hf_{34}"),
    _token("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", rf"{_WORD}{{20,}}", "ghp_{36}"),
    _token("github-token", "github_pat_", r"\w{22,}", "github_pat_{22}_{59}"),
    _token("gitlab-token", "glpat- gldt- glrt- glptt-", rf"{_SAFE}{{20,}}(?:\.{_WORD}+)*", "glpat-{20}"),
    _token("aws-key", "AKIA ASIA ABIA ACCA", r"[A-Z0-9]{16}(?![A-Za-z0-9])", "AKIA{16U}"),
    _token("google-key", "AIza", rf"{_SAFE}{{30,}}", "AIza{35}"),
    _token("google-token", "ya29. GOCSPX-", rf"{_SAFE}{{20,}}", "ya29.{60}"),
    _token("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", r"[A-Za-z0-9-]{12,}", "xoxb-{12U}-{24}"),
    _token("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", rf"{_WORD}{{16,}}", "sk_live_{24}"),
    _token("npm-token", "npm_", rf"{_WORD}{{30,}}", "npm_{36}"),
    _token("pypi-token", "pypi-", rf"(?:Ag{_SAFE}{{30,}}|{_WORD}{{40,}})", "pypi-AgE{70}"),
    _token("docker-token", "dckr_pat_", rf"{_SAFE}{{20,}}", "dckr_pat_{27}"),
    _token("sendgrid-key", "SG.", rf"{_SAFE}{{16,}}\.{_SAFE}{{16,}}", "SG.{22}.{43}"),
    _token("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", r"[0-9a-f]{64}", "dop_v1_{64X}"),
    _token("shopify-token", "shpat_ shpss_ shpca_", r"[0-9a-fA-F]{32}", "shpat_{32X}"),
    _token("supabase-token", "sbp_ sb_secret_", rf"{_NOT_A_SLUG}{_SAFE}{{24,}}", "sbp_{40X}"),
    _token("linear-key", "lin_api_", rf"{_WORD}{{32,}}", "lin_api_{40}"),
    _token("notion-token", "ntn_", rf"{_WORD}{{40,}}", "ntn_{46}"),
    _token("vault-token", "hvs.", rf"{_SAFE}{{24,}}", "hvs.{40}"),
    _token("tailscale-key", "tskey-", rf"{_NOT_A_SLUG}{_SAFE}{{20,}}", "tskey-auth-{12}-{32}"),
    _token("age-key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}", "AGE-SECRET-KEY-1{58U}"),
    _token("jwt", "eyJ", rf"{_SAFE}{{8,4096}}\.{_SAFE}{{2,}}\.{_SAFE}*", "eyJ{30}.eyJ{40}.{43}"),
)

_AFTER_NAME = r"""\\?["']?\]?\**[ \t]*"""
_NAME_WORDS = ("secret", "token", "key", "pass", "pwd")
_REST_OF_NAME = rf"(?i)(?:_key_base|word|wd|phrase)?(?:_\d+)?{_AFTER_NAME}"
_UPPER_CASE_NAME = tuple(Cue(word.upper(), rf"{_REST_OF_NAME}(?:[:=]|, ?['\"]|\s+value:)") for word in _NAME_WORDS)
_NAME_AND_DIGIT = tuple(Cue(word, rf"{_REST_OF_NAME}[:=](?: ?\w+ =)?\**[ \t]*\S{{0,200}}\d") for word in _NAME_WORDS)
_NAME = (
    r"(?:SECRET(?:_KEY_BASE)?|TOKEN|PASS(?:WORD|WD|PHRASE)|_PASS|[_;]PWD"
    r"|(?:API|APP|SECRET|ACCESS|PRIVATE|ENCRYPTION|SIGNING|MASTER|AUTH|ACCOUNT|LICENSE|ROLE)[_ -]?KEY)(?:_\d+)?"
)
_END = r"""(?![^\s"'`,;)\\])"""
_PLACEHOLDER = r"[$%](?-i:[A-Z_][A-Z0-9_]*|[a-z_]+|\d)%?|[*.]+|(?i:true|false|none|null|undefined|string|your[\w-]*)"
_NOT_A_VALUE = rf"(?![<{{(\[=:]|[$%][{{(]|(?:{_PLACEHOLDER}){_END})"
_NOT_CODE = (
    r"(?![A-Za-z_][\w.]{0,80}(?:[(\[]| = )"  # a call, an index, a type
    r"|(?:os|self|this|process|config|settings|env|args)\."
    rf"|(?<!\w=)(?-i:[a-z_]+(?:\.[A-Za-z_]+\d?){{1,5}}|[a-z]+(?:[A-Z_][a-z]{{2,}}){{1,5}}\d?){_END})"  # a variable
)
_HAS_DIGIT = r"""(?=[^\s"'&]{0,200}\d)(?=[^\s"'&]{0,200}[A-Za-z])"""
_SECRET_OPTIONS = ("--password ", "--token ", "--api-key ", "sshpass -p", "secret_access_key ")
_RANDOM = rf"{_NOT_A_VALUE}{_HAS_DIGIT}"


def _assignment(pattern: str, sample: str, cues: tuple[Cue, ...] = _UPPER_CASE_NAME) -> Rule:
    return Rule("secret", cues, pattern, sample)


_PRIVATE_KEY = Rule(
    "private-key",
    (Cue("-----begin "),),
    # A key that was cut short ends where its base64 does.
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?s:(?:(?!-----BEGIN ).){0,20000}?)-----END [A-Z0-9 ]+-----|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})*)",
    "-----BEGIN RSA {0}PRIVATE KEY-----\n{64}\n{64}\n-----END RSA {0}PRIVATE KEY-----",
)
CONTEXT_RULES = (
    Rule(
        "url-password",
        (Cue("://", r"[^\s/:]{0,200}:\S{1,300}@"),),
        # A slash may be part of a password, unless what stands before it could be a port.
        r"://[^\s/:\[]{0,200}:(?![$<{\[]|\d*/)(?P<secret>[^\s/]{1,300}|[\w+/=]{1,100})@(?=[\w\[])",
        "postgres://app:{14}@db.example.org/shop",
    ),
    Rule(
        "slack-webhook",
        (Cue("://hooks.slack.com/"),),
        r"://hooks\.slack\.com/(?:services|workflows)/(?P<secret>[A-Za-z0-9/]{20,})",
        "https://hooks.slack.com/services/T{9U}/B{9U}/{24}",
    ),
    Rule(
        "authorization",
        (Cue("authorization", r"""\\?["']?\]?[ \t]*[:=,]"""),),
        r"""(?i)authorization\\?["']?\]?[ \t]*[:=,][ \t]*\\?["']?"""
        r"(?:(?:bearer|basic|token|digest|apikey|bot)[ \t]+|(?=[\w.~+/=-]{0,200}\d)(?=[\w.~+/=-]{16}))"
        r"(?P<secret>[\w.~+/=:-]{6,})",
        "Authorization: Bearer {32}",
    ),
    Rule(
        "bearer-token",
        (Cue("bearer ", r"[\w.~+/=-]{20}"),),
        rf"Bearer {_RANDOM}(?P<secret>[\w.~+/=-]{{20,}})",
        "Bearer {30}7",
    ),
    Rule(
        "url-token",
        (Cue("://", r"\w{20,200}@"),),
        rf"://{_RANDOM}(?P<secret>\w{{20,200}})@",
        "https://{30}7@example.org/a",
    ),
    Rule(
        "cookie",
        (Cue("cookie: "),),
        rf"(?i)cookie: [\w-]{{1,40}}={_RANDOM}(?P<secret>[^\n\"'`]{{8,}})",
        "'Cookie: id={20}7'",
    ),
    Rule(
        "basic-auth",
        (Cue("curl ", r".{0,500}-(?:u|-user) "),),
        rf"""curl .{{0,500}}?(?<= )(?:-u|--user) ["']?[^\s:"'\[]{{1,100}}:{_NOT_A_VALUE}(?P<secret>[^\s"'`]{{3,}})""",
        "curl -s -u admin:{12}",
    ),
    Rule(
        "secret",
        (*map(Cue, _SECRET_OPTIONS), Cue("mysql", ".{0,200} -p")),
        r"(?:--(?:password|token|api-key) |sshpass -p ?|secret_access_key |mysql\w{0,9}.{0,200}? -p)"
        rf"""["']?(?!-){_RANDOM}(?P<secret>[^\s"'`]{{6,}})""",
        "--password {12}7",
    ),
    Rule(
        "secret",
        (Cue("password '"), Cue("identified by '")),
        rf"(?:PASSWORD|IDENTIFIED BY) '{_NOT_A_VALUE}(?P<secret>[^\n']{{3,200}})'",
        "CREATE USER app WITH PASSWORD '{12}'",
    ),
    _assignment(
        rf"""{_NAME}(?:=\\?|["']?\]?[ \t]*[:=][ \t]*)(?P<quote>["']){_NOT_A_VALUE}"""
        r"""(?P<secret>[^\n]{3,500}?)\\?(?P=quote)""",
        'DB_PASSWORD="{5} {7}"',
    ),
    _assignment(rf"""{_NAME}={_NOT_A_VALUE}{_NOT_CODE}(?P<secret>[^\s"'`\\]{{3,}})""", "AWS_SECRET_ACCESS_KEY={40}"),
    _assignment(
        rf"""(?m){_NAME}(?::|\s+value:)[ \t]+["']?{_NOT_A_VALUE}{_NOT_CODE}"""
        r"""(?P<secret>[^\s"'`,;]{8,})["']?[ \t\r]*$""",
        "DB_PASSWORD: {12}\n",
    ),
    _assignment(
        rf"""(?i){_NAME}{_AFTER_NAME}(?:(?:: ?\w+ )?=|:\**)[ \t]*\\?["'`]?{_RANDOM}{_NOT_CODE}"""
        r"""(?P<secret>[^\s"'`&,;)\\]{7,})""",
        '"api_key": "{20}7"',
        _NAME_AND_DIGIT,
    ),
    _assignment(
        rf"""{_NAME}["'], ?["']{_RANDOM}(?![A-Z0-9_]+["'])(?P<secret>[^\s"']{{7,}})["']\)""",
        "define('DB_PASSWORD', '{12}x7')",
    ),
    _assignment(
        rf"""(?i)passw(?:or)?d(?:["']?[ \t]*[:=][ \t]*["']|(?<=<password)>){_NOT_A_VALUE}(?!password["'<])"""
        r"""(?P<secret>[^\s"'<]{6,})["'<]""",
        "password = '{12}'",
        (Cue("passw", r"""(?:or)?d(?:["']?[ \t]*[:=][ \t]*["']|>)"""),),
    ),
)
# The private key comes first, because a token may occur by chance inside one.
RULES = (_PRIVATE_KEY, *TOKEN_RULES, *CONTEXT_RULES)
