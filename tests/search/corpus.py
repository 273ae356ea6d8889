"""Made-up sessions, as alternating prompts and replies, and queries with the session that each should find."""

SESSIONS = {
    "pool": [
        "The API hangs under load and the database says too many clients",
        "Each request opened a connection and never released it. I wrapped acquireConnection in a context manager. "
        "The pool now stays at twenty connections",
    ],
    "migration": [
        "Should the database migration use triggers to backfill the totals?",
        "We decided against triggers, because a migration must stay reversible. A batch job does the backfill. "
        "It lives in scripts/backfill_order_totals.py",
    ],
    "ingress": [
        "Staging returns 502 through the ingress after each deploy",
        "The readiness probe passed before the server was listening. I pointed the probe at the health endpoint",
        "Still a few errors while pods stop",
        "A preStop sleep of five seconds lets the load balancer drain them",
    ],
    "timezone": [
        "The invoice test fails only around midnight",
        "It compared a local date with a UTC timestamp. The test freezes the clock. formatInvoiceDate takes a zone",
    ],
    "token": [
        "Users get logged out when two tabs are open",
        "Both tabs called rotateRefreshToken at once, and the second got a revoked token. A lock guards it",
    ],
    "docker": [
        "The container image is two gigabytes and the build takes ages",
        "A multi-stage build leaves the compiler out of the image. Copying the lock first keeps the layer cache warm",
    ],
    "csv": [
        "The export shows garbled accents in the spreadsheet",
        "The spreadsheet guesses the encoding unless the file starts with a byte order mark. write_csv_report adds one",
    ],
    "webhook": [
        "Customers are charged twice when the payment webhook is retried",
        "The handler was not idempotent. It now stores each event id under a unique index, and ignores error E11000",
    ],
    "search": [
        "Product search is slow with a leading wildcard",
        "A trigram index on the name column took the query from four seconds to nine milliseconds",
    ],
    "upload": [
        "Large uploads fail with 413 from the proxy",
        "I raised client_max_body_size in the proxy, and the browser now sends the file in chunks",
    ],
}

QUERIES = {
    "keywords": {
        "database too many clients": "pool",
        "migration triggers": "migration",
        "image layer cache": "docker",
        "payment webhook retried": "webhook",
        "uploads 413 proxy": "upload",
    },
    "question": {
        "why did we decide against triggers for the backfill?": "migration",
        "how did we fix the ingress 502 on staging?": "ingress",
        "what made the invoice test fail at midnight?": "timezone",
        "why were users logged out with two tabs?": "token",
        "how did we speed up slow product searches?": "search",
    },
    "identifier": {
        "scripts/backfill_order_totals.py": "migration",
        "client_max_body_size": "upload",
        "write_csv_report": "csv",
        "formatInvoiceDate zone": "timezone",
    },
    "fragment": {
        "RefreshToken revoked": "token",
        "acquire connection": "pool",
        "writeCsv": "csv",
        "maxBodySize": "upload",
    },
    "typo": {
        "readines prboe": "ingress",
        "idempotant handler": "webhook",
        "garbeld acents": "csv",
        "trigarm wildcrad": "search",
    },
}
