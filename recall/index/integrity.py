"""Look for damage anywhere in the session index."""

import sqlite3
from contextlib import closing

from recall.index.blocks import decompress
from recall.index.schema import LAYOUT
from recall.storage.database import initialise, is_damage, passes_quick_check


def _tables(db: sqlite3.Connection) -> set[tuple[str]]:
    """Without FTS5's own, which depend on its release."""
    return set(db.execute("SELECT sql FROM sqlite_master WHERE name NOT GLOB 'words_*'"))


def is_intact(db: sqlite3.Connection) -> bool:
    """SQLite checks its own structure; the checksums of our blocks and a walk over the words cover their content."""
    try:
        if not passes_quick_check(db):
            return False
        with closing(sqlite3.connect(":memory:")) as blank:
            initialise(blank, LAYOUT)
            if not _tables(blank) <= _tables(db):
                return False
        for (data,) in db.execute("SELECT data FROM block UNION ALL SELECT calls FROM usage"):
            decompress(data)
        db.execute("SELECT count(*) FROM word_list").fetchone()
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return False
        raise
    return True
