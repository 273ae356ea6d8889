"""Replace an index of version 2, keeping every session that a refresh could not read again from here."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from recall.archive import compressed
from recall.archive.scan import ARCHIVE
from recall.config import Config
from recall.errors import RecallError
from recall.index.read.reader import Freshness, Reader
from recall.index.read.safety import without_safe_copy
from recall.index.refresh.carry_over import carry_over
from recall.index.refresh.survey import roots_of, stored_roots
from recall.index.schema import LAYOUT
from recall.index.sources import Job, Sources
from recall.storage import database

_NEW_COLUMNS = "'' AS commits, '' AS others, 0 AS combined, '' AS program"


def upgrade(config: Config) -> bool:
    """False if there is no sound index of that version. The caller holds the writer's lock."""
    try:
        old = database.open_database(config.index, replace(LAYOUT, version=2))
    except (database.Unusable, RecallError):
        return False
    draft = database.sibling(config.index, ".new")
    try:
        with closing(old), closing(database.create_database(draft, LAYOUT)) as new:
            old.execute(f"CREATE TEMP VIEW session AS SELECT *, {_NEW_COLUMNS} FROM main.session")
            _carry(old, new, config)
            new.backup(old)
    except sqlite3.DatabaseError as error:
        if not database.is_damage(error):
            raise
        return False
    finally:
        database.discard(draft)
    return True


def _carry(old: sqlite3.Connection, new: sqlite3.Connection, config: Config) -> None:
    rows = Reader(old, config, Freshness(), outdated=True).rows()
    sources = Sources(old)
    scanned = roots_of(config, config.harnesses)
    unsafe = {row.ref for row in without_safe_copy(config, rows)}
    readable = set()
    for row in rows:
        job = sources.serving(row.ref)
        if job and (job.harness, job.root) in scanned and row.ref not in unsafe and _is_readable(job):
            readable.add(row.ref)
    carry_over(old, new, config, [root.path for root in stored_roots(old)], skip=readable)


def _is_readable(job: Job) -> bool:
    path = Path(job.source.paths[0])
    return compressed.is_whole(path) if job.harness == ARCHIVE else os.access(path, os.R_OK)
