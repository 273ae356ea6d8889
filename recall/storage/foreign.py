"""Reading another program's SQLite database, while that program may be writing it."""

import errno
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from recall.system.files import open_regular

Result = TypeVar("Result")
_SETTLING_NANOSECONDS = 2 * 10**9
_ATTEMPTS = 3


def text_in(value: object) -> str:
    """Text comes as bytes, so that a bad character costs no row."""
    return value.decode(errors="replace") if isinstance(value, bytes) else ""


def json_in(value: object) -> bytes:
    return value if isinstance(value, bytes) else b"null"


def tables_of(connection: sqlite3.Connection) -> set[str]:
    return {text_in(name) for (name,) in connection.execute("select name from sqlite_master where type = 'table'")}


def unknown_layout(path: str) -> OSError:
    return OSError(errno.EINVAL, "unknown database layout: it may be newer than this version of recall", path)


def _stamp(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}"


def _filled(path: str, suffix: str) -> os.stat_result | None:
    """The status of a side file that holds anything. Our own reading can leave an empty one behind."""
    try:
        status = os.stat(os.path.realpath(path) + suffix)
    except FileNotFoundError:
        return None
    return status if status.st_size else None


def database_stamp(path: str) -> str | None:
    """It differs after every commit. None just after one, when the files do not tell."""
    stamp = _stamp(os.stat(path))
    if not (log := _filled(path, "-wal")):
        return stamp
    # A commit reaches the log before readers see it, and then shows in no later mtime.
    if abs(time.time_ns() - log.st_mtime_ns) < _SETTLING_NANOSECONDS:
        return None
    return f"{stamp} {_stamp(log)}"


def _connect(path: str, options: str) -> sqlite3.Connection:
    escaped = os.fsencode(path).replace(b"%", b"%25").replace(b"?", b"%3f").replace(b"#", b"%23")
    connection = sqlite3.connect(b"file:///" + escaped.removeprefix(b"/") + f"?{options}".encode(), uri=True, timeout=2)
    try:
        connection.text_factory = bytes
        connection.execute("begin")  # one snapshot for all that follows
        connection.execute("select 1 from sqlite_master limit 1")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


class _Kept:
    """The connection that was used last. It holds no lock until it is used again."""

    wanted = False
    path = ""
    connection: sqlite3.Connection | None = None

    def take(self, path: str) -> sqlite3.Connection | None:
        connection, self.connection = self.connection, None
        if connection and path != self.path:
            connection.close()
        elif connection:
            connection.execute("begin")
            return connection
        return None


_kept = _Kept()


def reuse_connections() -> None:
    """Opening a database takes as long as searching a session in it. Only for a worker: it has one thread, and ends."""
    _kept.wanted = True


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


@contextmanager
def open_foreign(path: str, options: str = "mode=ro") -> Iterator[sqlite3.Connection]:
    """A snapshot, which is in no writer's way in WAL mode. Any failure of SQLite, then or later, is an OSError."""
    if not os.path.isfile(path):
        open_regular(path).close()  # raises the fitting error, where SQLite would hang on a FIFO
    keep = _kept.wanted and options == "mode=ro"
    try:
        try:
            connection = (keep and _kept.take(path)) or _connect(path, options)
        except sqlite3.OperationalError as error:
            # In a read-only folder the log's side files cannot be made. Ignoring the log is safe only if it is empty.
            if _is_busy(error) or _filled(path, "-wal"):
                raise
            connection = _connect(path, "immutable=1")
            keep = False  # It would not notice a later write.
        with connection if keep else closing(connection):
            yield connection
        if keep:
            _kept.path, _kept.connection = path, connection
    except (sqlite3.Error, UnicodeError) as error:
        code = errno.EBUSY if _is_busy(error) else errno.EIO
        raise OSError(code, f"cannot read the database: {error}", path) from error


def read_foreign(path: str, read: Callable[[sqlite3.Connection], Result]) -> Result:
    """For a database that need not be in WAL mode, where a reader's lock would make the owner's commits fail.

    Without a log it is read unlocked, and `read` is called again if the file changed meanwhile.
    """
    for _ in range(_ATTEMPTS):
        before = _stamp(os.stat(path))
        if _filled(path, "-wal"):
            with open_foreign(path) as connection:
                return read(connection)
        if _filled(path, "-journal"):
            with open_foreign(path):
                pass  # Only the lock, taken for an instant, tells that no uncommitted page is in the file.
        try:
            with open_foreign(path, "immutable=1") as connection:
                result = read(connection)
        except OSError:
            if _stamp(os.stat(path)) == before:
                raise
            continue
        if _stamp(os.stat(path)) == before:
            return result
    raise OSError(errno.EBUSY, "the database kept changing while it was read", path)
