"""What the survey asks about purges. It is on the path of every search."""

import sqlite3

from recall.config import Config
from recall.storage.database import get_meta


def has_work_left(db: sqlite3.Connection, config: Config) -> bool:
    return bool(get_meta(db, "erase_due"))
