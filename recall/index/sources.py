"""The index's record of every source: what it looked like when it was read, and which session it held."""

import marshal
import os
import sqlite3
import zlib
from bisect import bisect_left
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from recall.archive.scan import ARCHIVE, COPY_SUFFIX, REF_LENGTH
from recall.errors import Notice
from recall.harnesses import HARNESSES
from recall.index.schema import NOT_ARCHIVED
from recall.model.sources import ASK_HARNESS, Inventory, Source

_NO_STAMP = ""  # matches no source, which is therefore read at the next scan
_WITHHELD = "?"


class Root(NamedTuple):
    harness: str  # or ARCHIVE
    path: str


class ChangedRoot(Struct, frozen=True):
    root: Root
    inventory: Inventory
    problems: list[Notice]
    digest: str
    device: int
    watchlist: bytes | None


class Job(Struct, frozen=True):
    root_id: int
    harness: str  # or ARCHIVE
    root: str
    source: Source
    reason: str = ""  # why it is read, for RECALL_DEBUG
    others: "tuple[Job, ...]" = ()  # further versions of its session, to be combined with it
    others_are_kept: bool = False  # this machine's copy has taken them in, as they are now

    @property
    def others_id(self) -> str:
        marks = sorted(f"{other.source.key} {other.source.stamp}" for other in self.others)
        return f"{zlib.crc32(ascii(marks).encode()):08x}" if marks else ""

    @property
    def work(self) -> int:
        """In bytes of transcript. An archive file is compressed and holds no noise."""
        return self.source.size * (40 if self.harness == ARCHIVE else 1)


class Findings(msgspec.Struct):
    """What is recorded of reading a source."""

    job: Job
    ref: str | None = None
    entries: int = 0
    depends_on: tuple[str, ...] = ()
    skipped: int = 0
    checkpoint: bytes = b""
    problem: Notice | None = None
    unreadable: bool = False


def _packed(source: Source) -> bytes:
    """`from_scan` may hold a title, which is not masked yet. Unlike JSON, marshal takes paths that are not UTF-8."""
    return marshal.dumps(astuple(replace(source, from_scan=source.from_scan and _WITHHELD)))


def _unpacked(packed: bytes) -> Source:
    return Source(*marshal.loads(packed))


def _starts_one(prefix: str, sorted_keys: list[str]) -> bool:
    place = bisect_left(sorted_keys, prefix)
    return place < len(sorted_keys) and sorted_keys[place].startswith(prefix)


class Sources:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._from_scans: dict[int, dict[str, str]] = {}

    def root_id(self, root: Root) -> int:
        names = (root.harness, os.fsencode(root.path))
        insert = "INSERT OR IGNORE INTO root (harness, path, digest, device, problems) VALUES (?, ?, '', 0, ?)"
        self._db.execute(insert, (*names, b"[]"))
        return int(self._db.execute("SELECT id FROM root WHERE harness = ? AND path = ?", names).fetchone()[0])

    def mark_root_done(self, change: ChangedRoot) -> None:
        problems = msgspec.json.encode(change.problems)
        values = (change.digest, change.device, problems, change.watchlist, self.root_id(change.root))
        self._db.execute("UPDATE root SET digest = ?, device = ?, problems = ?, watchlist = ? WHERE id = ?", values)

    def adopt(self, root: Root, device: int, old: sqlite3.Connection, old_id: int) -> int:
        """Take over a root's sources from another index, to be read afresh. Returns the root's id in this one."""
        root_id = self.root_id(root)
        self._db.execute("UPDATE root SET device = ? WHERE id = ?", (device, root_id))
        for ref, entries, packed in old.execute("SELECT ref, entries, packed FROM source WHERE root = ?", (old_id,)):
            self._write(Findings(Job(root_id, *root, _unpacked(packed)), ref, entries))
        self._db.execute("UPDATE source SET stamp = ? WHERE root = ?", (_NO_STAMP, root_id))
        return root_id

    def reconcile(self, change: ChangedRoot) -> list[Job]:
        """Forget the sources that are gone, and return those that must be read."""
        root = self.root_id(change.root)
        self._db.execute("UPDATE root SET digest = '' WHERE id = ?", (root,))  # until all of it has been read
        stamps = dict(self._db.execute("SELECT key, stamp FROM source WHERE root = ?", (root,)).fetchall())
        changed = {}
        for source in change.inventory.sources:
            if (stamp := stamps.pop(source.key, None)) != source.stamp:
                changed[source.key] = {None: "new", _NO_STAMP: "still due"}.get(stamp, "changed")
        gone = [key for key in stamps if not key.startswith(tuple(change.inventory.unlisted))]
        for key in gone:
            self._forget(root, key)
        unreadable = self._db.execute("SELECT key FROM source WHERE root = ? AND unreadable", (root,)).fetchall()
        dependants = dict.fromkeys(self._dependants(root, change, changed, gone), "a dependency changed")
        due = {key: "was unreadable" for (key,) in unreadable} | dependants | changed
        return [Job(root, *change.root, one, due[one.key]) for one in change.inventory.sources if one.key in due]

    def _dependants(self, root: int, change: ChangedRoot, changed: Collection[str], gone: list[str]) -> set[str]:
        if not (keys := sorted([*changed, *gone])):
            return set()
        rows = self._db.execute("SELECT key, depends_on FROM source WHERE root = ? AND depends_on != ''", (root,))
        needs = {key: msgspec.json.decode(prefixes) for key, prefixes in rows if key not in changed}
        due = {key for key, prefixes in needs.items() if any(_starts_one(prefix, keys) for prefix in prefixes)}
        sources = change.inventory.sources
        if asking := [one for one in sources if ASK_HARNESS in needs.get(one.key, ()) and one.key not in due]:
            others = [one for one in sources if one.key in changed]
            due.update(one.key for one in HARNESSES[change.root.harness].concerned(others, asking))
        # Their stamps are cleared now, since after a kill nothing else would tell that they are due.
        for key in due:
            self._db.execute("UPDATE source SET stamp = ? WHERE root = ? AND key = ?", (_NO_STAMP, root, key))
        return due

    def record(self, found: Findings) -> None:
        """A transcript that became unreadable keeps its session. A copy loses it, so that the next gets its turn."""
        place = (found.job.root_id, found.job.source.key)
        if found.unreadable and found.job.harness != ARCHIVE and (last := self.recorded(found.job)):
            found = replace(last, job=found.job, checkpoint=b"", problem=found.problem, unreadable=True)
        self._unsettle_session_of(*place)  # The source may have held another session before.
        self._write(found)
        self._unsettle_session_of(*place)
        if found.job.harness != ARCHIVE:
            self._follow_move(found)

    def _follow_move(self, found: Findings) -> None:
        """A source that turns up whole under another root, while its own is gone, was moved with its folder."""
        query = """SELECT root.id, path, key FROM source JOIN root ON root.id = source.root
            WHERE ref = ? AND harness = ? AND root.id != ? AND entries <= ?"""
        parameters = (found.ref, found.job.harness, found.job.root_id, found.entries)
        for root, path, key in self._db.execute(query, parameters).fetchall():
            if not os.path.exists(path):
                self._forget(root, key)
                self._db.execute("UPDATE root SET digest = '' WHERE id = ?", (root,))  # It may come back.

    def _write(self, found: Findings) -> None:
        columns = {
            "root": found.job.root_id,
            "key": found.job.source.key,
            "stamp": found.job.source.stamp,
            "ref": found.ref,
            "entries": found.entries,
            "depends_on": msgspec.json.encode(found.depends_on).decode() if found.depends_on else "",
            "skipped": found.skipped,
            "problem": msgspec.json.encode(found.problem) if found.problem else None,
            "unreadable": found.unreadable,
            "packed": _packed(found.job.source),
            "checkpoint": found.checkpoint,
        }
        self._db.execute(f"REPLACE INTO source ({', '.join(columns)}) VALUES (:{', :'.join(columns)})", columns)

    def record_archive(self, root: int, jobs: list[Job]) -> None:
        """An archive file's name gives its ref, so it is opened only when it comes to serve that session."""
        for job in jobs:
            self.record(Findings(job, ref=os.path.basename(job.source.key)[:REF_LENGTH]))
        former = "SELECT root, key FROM source WHERE root IN (SELECT id FROM root WHERE harness = ? AND id != ?)"
        for place in self._db.execute(former, (ARCHIVE, root)).fetchall():  # `archive.directory` has changed.
            self._forget(*place)
        self._db.execute("DELETE FROM root WHERE harness = ? AND id != ?", (ARCHIVE, root))

    def recorded(self, job: Job) -> Findings | None:
        """What came of reading the source last time, apart from the problem. Its job has the stamp of that time."""
        query = """SELECT stamp, ref, entries, depends_on, skipped, checkpoint, unreadable FROM source
            WHERE root = ? AND key = ?"""
        if not (row := self._db.execute(query, (job.root_id, job.source.key)).fetchone()):
            return None
        stamp, ref, entries, prefixes, skipped, checkpoint, unreadable = row
        then = replace(job, source=replace(job.source, stamp=stamp))
        depends_on = tuple(msgspec.json.decode(prefixes or "[]"))
        return Findings(then, ref, entries, depends_on, skipped, checkpoint or b"", unreadable=bool(unreadable))

    def last_ref(self, job: Job) -> str | None:
        last = self.recorded(job)
        return last.ref if last else None

    def purged(self) -> frozenset[str]:
        return frozenset(ref for (ref,) in self._db.execute("SELECT ref FROM tombstone"))

    def _forget(self, root: int, key: str) -> None:
        self._unsettle_session_of(root, key)
        self._db.execute("DELETE FROM source WHERE root = ? AND key = ?", (root, key))

    def _unsettle_session_of(self, root: int, key: str) -> None:
        self._unsettle("SELECT ref FROM source WHERE root = ? AND key = ? AND ref NOT NULL", root, key)

    def _unsettle(self, refs_query: str, *parameters: object) -> None:
        self._db.execute(f"INSERT OR IGNORE INTO unsettled (ref) {refs_query}", parameters)

    def reread(self, refs: Collection[str]) -> None:
        """Detach these sessions from their sources, so that the next refresh reads them although nothing changed."""
        for ref in refs:
            self._db.execute("UPDATE session SET key = '' WHERE ref = ?", (ref,))
            self._unsettle("VALUES (?)", ref)

    def unsettle_harnesses(self, harnesses: Collection[str]) -> None:
        for harness in harnesses:
            self._unsettle("SELECT ref FROM session WHERE harness = ?", harness)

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
        return [Job(root, harness, os.fsdecode(path), _unpacked(packed)) for root, harness, path, packed in rows]

    def with_others(self, job: Job, ref: str, *, but: str = "") -> Job:
        """With the session's other transcripts and copies, apart from the copy whose key is `but`."""
        others = []
        for other in self.candidates(ref):
            is_version = other.harness != ARCHIVE or other.source.key.endswith(COPY_SUFFIX)
            is_job = (other.root_id, other.source.key) == (job.root_id, job.source.key)
            if is_version and not is_job and other.source.key != but:
                others.append(other)
        others.sort(key=lambda other: (other.harness != ARCHIVE, other.source.key))
        job = replace(job, others=tuple(map(self.readable, others)))
        known = self._db.execute("SELECT others FROM session WHERE ref = ? AND key != ''", (ref,)).fetchone()
        return replace(job, others_are_kept=known == (job.others_id,))

    def has_unarchived(self) -> bool:
        return bool(self._db.execute(f"SELECT 1 FROM session WHERE stamp = '{NOT_ARCHIVED}'").fetchone())

    def live(self, ref: str) -> Job | None:
        return next((job for job in self.candidates(ref) if job.harness != ARCHIVE), None)

    def serving(self, ref: str) -> Job | None:
        """The source that the indexed session was read from, if that is still there."""
        place = self._db.execute("SELECT root, key FROM session WHERE ref = ?", (ref,)).fetchone()
        return next((job for job in self.candidates(ref) if (job.root_id, job.source.key) == place), None)

    def readable(self, job: Job) -> Job:
        """A recorded job with its `from_scan` back, which takes a scan of its root."""
        if job.source.from_scan != _WITHHELD or job.harness == ARCHIVE:
            return job
        if job.root_id not in self._from_scans:
            found = self._from_scans[job.root_id] = {}
            with suppress(OSError):  # Reading the source will say why.
                found.update((one.key, one.from_scan) for one in HARNESSES[job.harness].scan(job.root).sources)
        return replace(job, source=replace(job.source, from_scan=self._from_scans[job.root_id].get(job.source.key, "")))

    def reason_to_read(self, job: Job, ref: str) -> str | None:
        """None if the source already serves the session as it is, or is known to be unreadable."""
        last = self.recorded(job)
        serving = self._db.execute("SELECT root, key, stamp, others FROM session WHERE ref = ?", (ref,)).fetchone()
        if (last and last.unreadable) or serving == (job.root_id, job.source.key, job.source.stamp, job.others_id):
            return None
        return f"{ref} was asked for again" if serving and not serving[1] else f"it now serves {ref}"
