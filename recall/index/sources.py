"""The index's record of every source: what it looked like when it was read, and which session it held."""

import marshal
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from recall.archive.scan import ARCHIVE, TOMBSTONE_SUFFIX
from recall.errors import Notice
from recall.harnesses import HARNESSES
from recall.index.refresh.survey import ChangedRoot, problem_notices
from recall.model.sources import Source
from recall.storage.database import set_meta


class Job(NamedTuple):
    root_id: int
    harness: str  # or ARCHIVE
    root: str
    source: Source


class Resumable(NamedTuple):
    """How a source was last read."""

    ref: str
    stamp: str
    entries: int
    checkpoint: bytes


_WITHHELD = "?"


def _packed(source: Source) -> bytes:
    """A hint may hold a title, which is not masked yet. Unlike JSON, marshal takes paths that are not UTF-8."""
    return marshal.dumps(
        (source.key, source.stamp, source.size, source.modified, source.paths, source.from_scan and _WITHHELD)
    )


class Sources:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._hints: dict[int, dict[str, str]] = {}

    def root_id(self, change: ChangedRoot) -> int:
        names = (change.root.harness, os.fsencode(change.root.path))
        self._db.execute("INSERT OR IGNORE INTO root VALUES (NULL, ?, ?, '', 0, ?, NULL)", (*names, b"[]"))
        return int(self._db.execute("SELECT id FROM root WHERE harness = ? AND path = ?", names).fetchone()[0])

    def mark_root_done(self, change: ChangedRoot) -> None:
        problems = msgspec.json.encode(problem_notices(change.inventory))
        values = (change.digest, change.device, problems, change.watchlist, self.root_id(change))
        self._db.execute("UPDATE root SET digest = ?, device = ?, problems = ?, watchlist = ? WHERE id = ?", values)

    def reconcile(self, change: ChangedRoot) -> list[Job]:
        """Forget the sources that are gone, and return those that must be read."""
        root, inventory = self.root_id(change), change.inventory
        self._db.execute("UPDATE root SET digest = '' WHERE id = ?", (root,))  # until all of it has been read
        stamps = dict(self._db.execute("SELECT key, stamp FROM source WHERE root = ?", (root,)).fetchall())
        changed = {source.key for source in inventory.sources if stamps.pop(source.key, None) != source.stamp}
        gone = [key for key in stamps if not key.startswith(tuple(inventory.unlisted))]
        for key in gone:
            self._forget(root, key)
        due = changed | self._dependants(root, [*changed, *gone])
        due.update(key for (key,) in self._db.execute("SELECT key FROM source WHERE root = ? AND unreadable", (root,)))
        return [Job(root, *change.root, source) for source in inventory.sources if source.key in due]

    def _dependants(self, root: int, keys: list[str]) -> set[str]:
        if not keys:
            return set()
        names = "\0" + "\0".join(keys)
        rows = self._db.execute("SELECT key, depends_on FROM source WHERE root = ? AND depends_on != ''", (root,))
        due = {key for key, prefixes in rows if any("\0" + prefix in names for prefix in msgspec.json.decode(prefixes))}
        # Their stamps are cleared now, since after a kill nothing else would tell that they are due.
        self._db.executemany("UPDATE source SET stamp = '' WHERE root = ? AND key = ?", [(root, key) for key in due])
        return due

    def record(
        self,
        job: Job,
        ref: str | None,
        entries: int = 0,
        depends_on: tuple[str, ...] = (),
        skipped: int = 0,
        problem: Notice | None = None,
        checkpoint: bytes = b"",
    ) -> None:
        self._release(job.root_id, job.source.key)
        prefixes = msgspec.json.encode(depends_on).decode() if depends_on else ""
        row = (job.root_id, job.source.key, job.source.stamp, ref, entries, prefixes, skipped)
        encoded = msgspec.json.encode(problem) if problem else None
        self._db.execute(
            "REPLACE INTO source VALUES (?,?,?,?,?,?,?,?,0,?,?)", (*row, encoded, _packed(job.source), checkpoint)
        )
        self.unsettle([ref] if ref else [])

    def record_unreadable(self, job: Job, problem: Notice | None) -> None:
        """What was indexed from it stays, as the best that is known."""
        row = (job.root_id, job.source.key, job.source.stamp, msgspec.json.encode(problem), _packed(job.source))
        self._db.execute(
            """INSERT INTO source VALUES (?1, ?2, ?3, NULL, 0, '', 0, ?4, 1, ?5, NULL)
            ON CONFLICT DO UPDATE SET stamp = ?3, problem = ?4, unreadable = 1, packed = ?5, checkpoint = NULL""",
            row,
        )

    def record_archive(self, root: int, jobs: list[Job]) -> None:
        """An archive file's name gives its ref, so it is opened only when it comes to serve that session."""
        for job in jobs:
            self.record(job, job.source.from_scan)
        former = "SELECT root, key FROM source WHERE root IN (SELECT id FROM root WHERE harness = ? AND id != ?)"
        for place in self._db.execute(former, (ARCHIVE, root)).fetchall():  # archive.directory has changed
            self._forget(*place)
        self._db.execute("DELETE FROM root WHERE harness = ? AND id != ?", (ARCHIVE, root))
        before = self.purged()
        self.collect_tombstones()
        if self.purged() - before:
            set_meta(self._db, "erase_due", 1)
        if before - self.purged():  # the subagents that were kept out with them come back too
            self._db.execute("INSERT OR IGNORE INTO unsettled SELECT ref FROM source EXCEPT SELECT ref FROM session")

    def collect_tombstones(self) -> None:
        self._db.execute("DELETE FROM tombstone")
        self._db.execute(
            """INSERT OR IGNORE INTO tombstone SELECT ref FROM source
            WHERE root IN (SELECT id FROM root WHERE harness = ?) AND key LIKE ?""",
            (ARCHIVE, "%" + TOMBSTONE_SUFFIX),
        )

    def checkpoints(self, jobs: list[Job]) -> dict[tuple[int, str], Resumable]:
        query = "SELECT ref, stamp, entries, checkpoint FROM source WHERE root = ? AND key = ? AND length(checkpoint)"
        places = [(job.root_id, job.source.key) for job in jobs]
        return {place: Resumable(*row) for place in places for row in self._db.execute(query, place)}

    def purged(self) -> frozenset[str]:
        return frozenset(ref for (ref,) in self._db.execute("SELECT ref FROM tombstone"))

    def _forget(self, root: int, key: str) -> None:
        self._release(root, key)
        self._db.execute("DELETE FROM source WHERE root = ? AND key = ?", (root, key))

    def _release(self, root: int, key: str) -> None:
        query = "INSERT OR IGNORE INTO unsettled SELECT ref FROM source WHERE root = ? AND key = ? AND ref NOT NULL"
        self._db.execute(query, (root, key))

    def unsettle(self, refs: Iterable[str]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO unsettled VALUES (?)", [(ref,) for ref in refs])

    def reread(self, refs: Sequence[str]) -> None:
        """Have the next refresh read these sessions again, although their sources are unchanged."""
        self._db.executemany("UPDATE session SET stamp = '' WHERE ref = ?", [(ref,) for ref in refs])
        self.unsettle(refs)

    def settled(self, ref: str) -> None:
        self._db.execute("DELETE FROM unsettled WHERE ref = ?", (ref,))

    def unsettled(self) -> list[str]:
        return [ref for (ref,) in self._db.execute("SELECT ref FROM unsettled")]

    def candidates(self, ref: str) -> list[Job]:
        """Every source of a session, the longest first. See `readable`."""
        rows = self._db.execute(
            """SELECT root.id, harness, path, packed FROM source JOIN root ON root.id = source.root
            WHERE ref = ? ORDER BY entries DESC, path, key""",
            (ref,),
        )
        return [
            Job(root, harness, os.fsdecode(path), Source(*marshal.loads(packed)))
            for root, harness, path, packed in rows
        ]

    def live(self, ref: str) -> Job | None:
        return next((job for job in self.candidates(ref) if job.harness != ARCHIVE), None)

    def readable(self, job: Job) -> Job:
        """A recorded job with its hint back, which takes a scan of its root."""
        if job.source.from_scan != _WITHHELD or job.harness == ARCHIVE:
            return job
        if job.root_id not in self._hints:
            self._hints[job.root_id] = {}
            with suppress(OSError):  # reading the source will say why
                self._hints[job.root_id] = {
                    one.key: one.from_scan for one in HARNESSES[job.harness].scan(job.root).sources
                }
        return job._replace(source=replace(job.source, from_scan=self._hints[job.root_id].get(job.source.key, "")))

    def serves(self, job: Job, ref: str) -> bool:
        query = "SELECT 1 FROM session WHERE ref = ? AND root = ? AND key = ? AND stamp = ?"
        return self._db.execute(query, (ref, job.root_id, job.source.key, job.source.stamp)).fetchone() is not None

    def is_unreadable(self, job: Job) -> bool:
        query = "SELECT 1 FROM source WHERE root = ? AND key = ? AND unreadable"
        return self._db.execute(query, (job.root_id, job.source.key)).fetchone() is not None
