"""The memory index: disposable, and refreshed before each search. It keeps a broken file's last good version."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from hashlib import sha256

import msgspec

from recall.config import Config
from recall.errors import Notice, RecallError
from recall.memories.record import Memory
from recall.memories.store import MemoryScan, open_store
from recall.storage import fulltext
from recall.storage.database import (
    Layout,
    Unusable,
    create_database,
    get_meta,
    initialise,
    is_damage,
    open_database,
    passes_quick_check,
    set_meta,
    sibling,
    transaction,
)
from recall.storage.fulltext import FullText, Passage
from recall.system.files import locked
from recall.text.terms import fold

LAYOUT = Layout(
    label="memory index",
    application_id=int.from_bytes(b"RcMe"),
    version=2,
    go_table="memory_grams",
    schema=f"""
CREATE TABLE memory (row INTEGER PRIMARY KEY, id UNIQUE, stamp, project_key, project_name, archived, record);
{fulltext.SCHEMA}
""",
)


def _passage(row: int, memory: Memory) -> Passage:
    return row, fold(memory.content)


class MemoryIndex:
    """Read through `open_memory_index`. Records hold the current revision only."""

    def __init__(self, db: sqlite3.Connection, warnings: list[Notice]) -> None:
        self.db, self.warnings, self.fulltext = db, warnings, FullText(db)

    def memory(self, row: int) -> Memory:
        (record,) = self.db.execute("SELECT record FROM memory WHERE row = ?", (row,)).fetchone()
        return msgspec.json.decode(record, type=Memory)

    def projects(self) -> list[tuple[str, str]]:
        return self.db.execute("SELECT DISTINCT project_key, project_name FROM memory").fetchall()

    def all(self) -> list[Memory]:
        return [msgspec.json.decode(record, type=Memory) for (record,) in self.db.execute("SELECT record FROM memory")]


def _synchronise(db: sqlite3.Connection, config: Config, scan: MemoryScan, digest: str) -> list[Notice]:
    store, index, problems = open_store(config), MemoryIndex(db, []), []
    with transaction(db):
        known = {id: (row, stamp) for row, id, stamp in db.execute("SELECT row, id, stamp FROM memory")}
        changed = []
        for id, stamp in scan.files.items():
            if known.get(id, (0, ""))[1] != repr(stamp):
                try:
                    changed.append(store.load(id))
                except RecallError as error:
                    kept = "; search uses its last good version" if id in known else ""
                    problems.append(Notice(error.type, error.message + kept, str(store.path_of(id)), id))
        outdated = known.keys() - scan.files.keys() | known.keys() & {memory.id for memory in changed}
        rows = sorted(known[id][0] for id in outdated)
        index.fulltext.remove([_passage(row, index.memory(row)) for row in rows])
        db.executemany("DELETE FROM memory WHERE row = ?", [(row,) for row in rows])
        added = []
        for memory in changed:
            record = msgspec.json.encode(msgspec.structs.replace(memory, revisions=memory.revisions[-1:]))
            values = (
                memory.id,
                repr(scan.files[memory.id]),
                memory.project_key,
                memory.project_name,
                bool(memory.archived_at),
            )
            row = db.execute("INSERT INTO memory VALUES (NULL, ?, ?, ?, ?, ?, ?)", (*values, record)).lastrowid
            added.append(_passage(row or 0, memory))
        index.fulltext.add(added)
        if rows or added:
            index.fulltext.rebuild_vocabulary()
        set_meta(db, "digest", "" if problems else digest)  # an invalid file is tried again each time
    return problems


def _is_intact(db: sqlite3.Connection) -> bool:
    try:
        return passes_quick_check(db)
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return False
        raise


def _open(config: Config, warnings: list[Notice]) -> sqlite3.Connection | None:
    try:
        db = open_database(config.memory_index, LAYOUT)
        if _is_intact(db):
            return db
        db.close()
        raise Unusable("is damaged")
    except Unusable as reason:
        if not reason.missing:
            path = str(config.memory_index)
            warnings.append(Notice("index_rebuilt", f"the memory index {path} {reason}, so it was rebuilt", path))
        return None


def _scratch_copy(db: sqlite3.Connection | None) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    if db:
        db.backup(copy)
    else:
        initialise(copy, LAYOUT)
    return copy


@contextmanager
def open_memory_index(config: Config, *, rebuild: bool = False) -> Iterator[MemoryIndex]:
    """Always current: where the file is locked or cannot be written, a copy in memory takes the changes."""
    scan = open_store(config).scan()
    warnings, digest = list(scan.warnings), sha256(msgspec.msgpack.encode(scan.files)).hexdigest()
    with ExitStack() as stack:
        if db := _open(config, warnings):
            stack.enter_context(closing(db))
        wanted = scan.available and (rebuild or not db or get_meta(db, "digest") != digest)
        if wanted and (scan.files or config.memory_index.exists()):
            with (
                suppress(OSError, sqlite3.OperationalError),
                locked(sibling(config.memory_index, ".lock"), wait=False) as held,
            ):
                if held:
                    db = db or stack.enter_context(
                        closing(_open(config, []) or create_database(config.memory_index, LAYOUT))
                    )
                    if rebuild:
                        db.execute("UPDATE memory SET stamp = ''")
                    warnings += _synchronise(db, config, scan, digest)
                    wanted = False
        if wanted or not db:
            db = stack.enter_context(closing(_scratch_copy(db)))
            warnings += _synchronise(db, config, scan, digest) if wanted else []
        db.execute("BEGIN")
        yield MemoryIndex(db, warnings)
