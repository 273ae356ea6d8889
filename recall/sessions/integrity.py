"""Look for damage anywhere in the session index."""

import sqlite3

from recall.sessions.blocks import decompress
from recall.storage.database import is_damage


def is_intact(db: sqlite3.Connection) -> bool:
    """SQLite checks its own structure; the checksums of our blocks and a walk over the words cover their content."""
    try:
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            return False
        for (data,) in db.execute("SELECT data FROM block UNION ALL SELECT calls FROM usage"):
            decompress(data)
        db.execute("SELECT count(*) FROM word_list").fetchone()
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return False
        raise
    return True
