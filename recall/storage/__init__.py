"""Files, locks and SQLite, for both indexes."""
