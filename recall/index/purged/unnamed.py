"""A transcript's path names its project and its session, so the index knows those of purged sessions by a hash."""

import sqlite3

from recall.model.sources import Inventory

MARK = "\x01"  # starts the key of such a source


def unnamed_key(key: str) -> str:
    from hashlib import sha256

    return MARK + sha256(key.encode()).hexdigest()[:24]


def unnamed_stamps(db: sqlite3.Connection, root: int) -> dict[str, str]:
    query = "SELECT key, stamp FROM source WHERE root = ? AND key >= ? AND key < ?"
    return dict(db.execute(query, (root, MARK, MARK + "g")).fetchall())


def unnamed_paths(db: sqlite3.Connection, root: int, inventory: Inventory) -> set[str]:
    """The watched paths that would tell of a purged session."""
    return set()
