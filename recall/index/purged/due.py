"""What the survey asks about purges. It is on the path of every search."""

import os
import sqlite3
import zlib

from recall.archive.machine import kept_tombstones, own_folder
from recall.config import Config
from recall.harnesses.kit.folders import names_in
from recall.storage.database import get_meta


def listing_id(names: list[str]) -> int:
    return zlib.crc32(os.fsencode("/".join(names)))


def has_work_left(db: sqlite3.Connection, config: Config) -> bool:
    kept = names_in(str(kept_tombstones(config)))
    if get_meta(db, "erase_due") or get_meta(db, "tombstones", 0) != listing_id(kept):
        return True
    # An archive that comes back just as it left does not count as changed.
    return bool(get_meta(db, "exchange_due")) and os.access(own_folder(config), os.W_OK)
