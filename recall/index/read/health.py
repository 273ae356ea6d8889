"""What the index knows of itself: counts, and the sources that gave trouble."""

from datetime import datetime
from typing import NamedTuple

import msgspec

from recall.errors import Notice
from recall.harnesses import HARNESSES
from recall.index.read.reader import Reader
from recall.index.read.safety import without_safe_copy
from recall.model.results import Result
from recall.storage.database import get_meta
from recall.text.dates import to_datetime


class SessionCounts(Result, frozen=True, kw_only=True):
    total: int
    by_harness: dict[str, int]
    by_program: dict[str, int]  # the same sessions, each under its `program` if it has one
    expired: int
    from_other_machines: int
    without_copy: int  # should be in the archive, but the copy is missing, damaged or behind
    purged: int
    unparsed_lines: int
    unreadable_files: int
    last_refresh: datetime | None  # the last that found something to do, or the last `index`


class IndexedSource(NamedTuple):
    stamp: str
    ref: str  # empty if it holds no conversation, or one that is purged or excluded
    version: str  # of the harness that wrote it
    program: str
    root: bytes  # its path


def indexed_sources(reader: Reader, harness: str) -> dict[str, IndexedSource]:
    """By their keys."""
    query = """
        SELECT source.key, source.stamp, ifnull(session.ref, ''), ifnull(version, ''), ifnull(program, ''), root.path
        FROM source JOIN root ON root.id = source.root LEFT JOIN session USING (ref)
        WHERE root.harness = ? AND (session.ref NOT NULL OR problem IS NULL)"""
    return {key: IndexedSource(*fields) for key, *fields in reader.db.execute(query, (harness,))}


def source_problems(reader: Reader) -> list[Notice]:
    """What was skipped when the sources were last read."""
    of_files = reader.db.execute("SELECT problem FROM source WHERE problem NOT NULL ORDER BY root, key")
    notices = [msgspec.json.decode(problem, type=Notice) for (problem,) in of_files]
    for (problems,) in reader.db.execute("SELECT problems FROM root"):
        notices += msgspec.json.decode(problems, type=list[Notice])
    return notices


def total_and_expired(reader: Reader) -> tuple[int, int]:
    """Unlike `count_sessions`, it opens no archive copy."""
    total, expired = reader.db.execute("SELECT count(*), total(expired) FROM session").fetchone()
    return total, int(expired)


def count_sessions(reader: Reader) -> SessionCounts:
    def one(query: str) -> int:
        return int(reader.db.execute(query).fetchone()[0])

    total, expired = total_and_expired(reader)
    by_harness = dict(reader.db.execute("SELECT harness, count(*) FROM session GROUP BY harness").fetchall())
    programs = "SELECT coalesce(nullif(program, ''), harness), count(*) FROM session GROUP BY 1"
    refreshed_at = get_meta(reader.db, "refreshed_at")
    return SessionCounts(
        total=total,
        by_harness=dict.fromkeys(HARNESSES, 0) | by_harness,
        by_program=dict.fromkeys(HARNESSES, 0) | dict(reader.db.execute(programs).fetchall()),
        expired=expired,
        from_other_machines=one("SELECT count(*) FROM session WHERE machine != ''"),
        without_copy=len(without_safe_copy(reader.config, reader.each_row(), quick=True)),
        purged=one("SELECT count(*) FROM tombstone"),
        unparsed_lines=one("SELECT total(skipped) FROM source"),
        unreadable_files=one("SELECT total(unreadable) FROM source"),
        last_refresh=to_datetime(refreshed_at) if refreshed_at else None,
    )
