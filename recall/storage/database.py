"""Open, recognise and create our SQLite files. Any other file at such a path is refused and left alone."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct

from recall.errors import RecallError
from recall.system.files import delete_file, make_folder, replace_file

_MAGIC = b"SQLite format 3\0"
_BUSY_SECONDS = 1.0
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_TOOBIG)  # 3.37 trusts a garbled length
_MISSING_PARTS = ("no such table", "no such column")
_META = "CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;"


class Layout(Struct, frozen=True):
    label: str
    application_id: int
    version: int  # above 1, which the Go tool would take for its own
    schema: str
    go_table: str = ""  # a table by which the Go tool's file of the same name is known


class Unusable(Exception):
    """The file is missing, or is a derived file that may be rebuilt. The message says which."""

    def __init__(self, reason: str, *, missing: bool = False) -> None:
        super().__init__(reason)
        self.missing = missing


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE or str(error).startswith(_MISSING_PARTS)


def passes_quick_check(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    quoted = "".join(f"%{byte:02x}" for byte in os.fsencode(path))
    db = sqlite3.connect(f"file:{quoted}?{mode}", uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    try:
        db.execute("SELECT count(*) FROM sqlite_master").fetchone()
        db.execute("PRAGMA temp_store = MEMORY")  # a sandbox may have no temporary folder
        db.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        db.close()
        raise
    return db


def _foreign(path: Path, layout: Layout) -> RecallError:
    return RecallError("foreign_index", f"{path} is not recall's {layout.label} and was left alone: move it away")


def _refuse_newer(path: Path, layout: Layout, version: int) -> None:
    if version > layout.version:
        message = f"{path} was made by a newer recall (schema {version}) and was left alone: upgrade, or delete it"
        raise RecallError("newer_index", message)


def _judge_damaged(path: Path, layout: Layout) -> Exception:
    with path.open("rb") as file:
        header = file.read(72)
    if len(header) == 72 and int.from_bytes(header[68:]) == layout.application_id:
        _refuse_newer(path, layout, int.from_bytes(header[60:64]))
    elif len(header) == 72 or not _MAGIC.startswith(header[:16]):
        return _foreign(path, layout)
    return Unusable("is damaged")


def _check_identity(db: sqlite3.Connection, path: Path, layout: Layout) -> None:
    (application,) = db.execute("PRAGMA application_id").fetchone()
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if application == layout.application_id:
        _refuse_newer(path, layout, version)
        if version < layout.version:
            raise Unusable("has an older schema")
        return
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    if (application, version) == (0, 1) and {"meta", layout.go_table} <= tables:
        raise Unusable("was made by the Go tool")
    raise _foreign(path, layout)


def open_database(path: Path, layout: Layout) -> sqlite3.Connection:
    """Open for reading and, where permissions allow, writing."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        raise Unusable("does not exist yet", missing=True)
    if not path.is_file():
        raise _foreign(path, layout)
    try:
        try:
            db = _connect(path, "mode=rw")
        except sqlite3.OperationalError:
            # WAL needs a -shm file, which a read-only folder or a full disk denies, and a suspended writer can hold
            # its lock for ever. The last checkpoint is readable without either.
            db = _connect(path, "immutable=1")
    except sqlite3.Error as error:
        if is_damage(error):
            raise _judge_damaged(path, layout) from error
        raise RecallError("index_unavailable", f"cannot open {path}: {error}") from error
    try:
        _check_identity(db, path, layout)
    except BaseException:
        db.close()
        raise
    return db


def sibling(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def discard(path: Path) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        delete_file(sibling(path, suffix))


def initialise(db: sqlite3.Connection, layout: Layout) -> None:
    db.executescript(
        f"""PRAGMA auto_vacuum = INCREMENTAL; BEGIN;
        PRAGMA application_id = {layout.application_id}; PRAGMA user_version = {layout.version};
        {_META} {layout.schema} COMMIT; PRAGMA journal_mode = WAL;"""
    )


def create_database(path: Path, layout: Layout) -> sqlite3.Connection:
    """Put an empty database in place of whatever is at `path`, in one step. The caller holds the writer's lock."""
    path = Path(os.path.realpath(path))
    make_folder(path.parent)
    draft = sibling(path, ".draft")
    discard(draft)
    draft.touch(0o600)
    with closing(_connect(draft, "mode=rw")) as db:
        initialise(db, layout)
    discard(path)
    replace_file(draft, path)
    return _connect(path, "mode=rw")


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def get_meta(db: sqlite3.Connection, key: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else default


def set_meta(db: sqlite3.Connection, key: str, value: object) -> None:
    db.execute("REPLACE INTO meta (key, value) VALUES (?, ?)", (key, value))


def compact(db: sqlite3.Connection) -> bool:
    """Rewrite the file without its deleted bytes. False if a reader still keeps old pages alive in the WAL."""
    db.execute("PRAGMA temp_store = DEFAULT")
    db.execute("VACUUM")
    return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
