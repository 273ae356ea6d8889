"""The memory index: disposable, and refreshed before each search. It keeps a broken file's last good version."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

import msgspec

from recall.config import Config
from recall.embeddings.vectors import erase_memory_vectors, vectors_path
from recall.errors import Notice, RecallError
from recall.harnesses.kit.folders import optional_stamp
from recall.memories.record import Memory
from recall.memories.scan import MemoryScan
from recall.memories.store import open_store
from recall.storage import fulltext
from recall.storage.database import (
    Layout,
    Unusable,
    compact,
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
from recall.storage.fulltext import FullText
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


class Listed(msgspec.Struct):
    row: int
    id: str
    project_key: str
    archived: bool
    length: int


class MemoryIndex:
    """Read through `open_memory_index`. Records hold the current revision only."""

    def __init__(self, db: sqlite3.Connection, warnings: list[Notice]) -> None:
        self._db = db
        self.warnings = warnings
        self.fulltext = FullText(db)

    def memory(self, row: int) -> Memory:
        (record,) = self._db.execute("SELECT record FROM memory WHERE row = ?", (row,)).fetchone()
        return msgspec.json.decode(record, type=Memory)

    def projects(self) -> list[tuple[str, str]]:
        return self._db.execute("SELECT DISTINCT project_key, project_name FROM memory").fetchall()

    def all(self) -> list[Memory]:
        return [msgspec.json.decode(text, type=Memory) for (text,) in self._db.execute("SELECT record FROM memory")]

    def listed(self) -> list[Listed]:
        rows = self._db.execute("SELECT row, id, project_key, archived, length(record) FROM memory ORDER BY id")
        return [Listed(*values) for values in rows]

    def first_named(self, prefix: str) -> list[int]:
        """The row of the first memory whose id starts so, if there is one."""
        query = "SELECT row FROM memory WHERE id BETWEEN ?1 AND ?1 || '~' ORDER BY id LIMIT 1"
        return [row for (row,) in self._db.execute(query, (prefix,))]

    def synchronise(self, config: Config, scan: MemoryScan, stamps_seen: bytes) -> None:
        with transaction(self._db):
            stamps = dict(self._db.execute("SELECT id, stamp FROM memory").fetchall())
            changed, problems = _load_changed(config, scan, stamps)
            outdated = (stamps.keys() - scan.files.keys()) | {memory.id for memory in changed}
            self._remove(sorted(memory.row for memory in self.listed() if memory.id in outdated))
            self.fulltext.add([(self._insert(one, repr(scan.files[one.id])), fold(one.content)) for one in changed])
            if stamps.keys() - scan.files.keys():
                set_meta(self._db, "erase_due", 1)
            if outdated:
                self.fulltext.rebuild_vocabulary()
            set_meta(self._db, "digest", "" if problems else stamps_seen)  # An invalid file is tried again each time.
        self.warnings += problems

    def erase_deleted(self, config: Config) -> None:
        """A deleted memory lingers in free pages, FTS segments, the WAL and the vectors."""
        self.fulltext.optimise()
        vectors_erased = erase_memory_vectors(config, keep={memory.id for memory in self.listed()})
        if compact(self._db) and vectors_erased:
            set_meta(self._db, "erase_due", 0)

    def _remove(self, rows: list[int]) -> None:
        self.fulltext.remove([(row, fold(self.memory(row).content)) for row in rows])
        self._db.executemany("DELETE FROM memory WHERE row = ?", [(row,) for row in rows])

    def _insert(self, memory: Memory, stamp: str) -> int:
        record = msgspec.json.encode(msgspec.structs.replace(memory, revisions=memory.revisions[-1:]))
        query = "INSERT INTO memory (id, stamp, project_key, project_name, archived, record) VALUES (?, ?, ?, ?, ?, ?)"
        values = (memory.id, stamp, memory.project_key, memory.project_name, bool(memory.archived_at), record)
        return self._db.execute(query, values).lastrowid or 0


def _load_changed(config: Config, scan: MemoryScan, stamps: dict[str, str]) -> tuple[list[Memory], list[Notice]]:
    store = open_store(config)
    changed, problems = [], []
    for id, stamp in scan.files.items():
        if stamps.get(id) != repr(stamp):
            try:
                changed.append(store.load(id))
            except RecallError as error:
                kept = "; search uses its last good version" if id in stamps else ""
                problems.append(Notice(error.type, error.message + kept, str(store.path_of(id)), id))
    return changed, problems


def _open(config: Config, warnings: list[Notice]) -> sqlite3.Connection | None:
    try:
        db = open_database(config.memory_index, LAYOUT)
        try:
            if passes_quick_check(db):
                return db
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        db.close()
        raise Unusable("is damaged")
    except Unusable as reason:
        if not reason.missing:
            path = str(config.memory_index)
            warnings.append(Notice("index_rebuilt", f"the memory index {path} {reason}, so it was rebuilt", path))
        return None


def _erase_due(db: sqlite3.Connection) -> bool:
    """An index that has never been erased may hold what an earlier release left behind."""
    return bool(get_meta(db, "erase_due", 1))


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
    warnings = list(scan.warnings)
    # The folder's stamp tells of a memory that has come and gone, and left its vectors.
    stamps_seen = msgspec.msgpack.encode((scan.files, optional_stamp(str(config.memory_directory / "records"))))
    path = config.memory_index
    with ExitStack() as stack:
        if db := _open(config, warnings):
            stack.enter_context(closing(db))
        behind = scan.available and (rebuild or not db or get_meta(db, "digest") != stamps_seen or _erase_due(db))
        if behind and (scan.files or path.exists() or vectors_path(config).exists()):
            with suppress(OSError, sqlite3.OperationalError), locked(sibling(path, ".lock"), wait=False) as held:
                if held:
                    # Another process may have made the file before this one got the lock.
                    db = db or stack.enter_context(closing(_open(config, []) or create_database(path, LAYOUT)))
                    if rebuild:
                        db.execute("UPDATE memory SET stamp = ''")
                    MemoryIndex(db, warnings).synchronise(config, scan, stamps_seen)
                    behind = False
                    if rebuild or _erase_due(db):
                        MemoryIndex(db, warnings).erase_deleted(config)
                    else:  # A memory is embedded when it is written, and may be deleted before it is indexed.
                        erase_memory_vectors(config, keep=scan.files)
        if behind or not db:
            db = stack.enter_context(closing(_scratch_copy(db)))
        if behind:
            MemoryIndex(db, warnings).synchronise(config, scan, stamps_seen)
        db.execute("BEGIN")
        yield MemoryIndex(db, warnings)
