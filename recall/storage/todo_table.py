"""A to-do list that an agent keeps by SQL, rebuilt by running its statements on a table in memory."""

import sqlite3
from contextlib import closing, suppress

_TABLES = """
    CREATE TABLE todos (id TEXT PRIMARY KEY, title TEXT, description, status DEFAULT 'pending', created_at, updated_at);
    CREATE TABLE todo_deps (todo_id, depends_on);
"""
# A transcript is not to be trusted: its statements may only read and write these rows, and not for long.
_ALLOWED = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_INSERT,
    sqlite3.SQLITE_UPDATE,
    sqlite3.SQLITE_DELETE,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_TRANSACTION,
}
_STEP_LIMIT = 100_000
_VALUE_LIMIT = 1 << 16  # bytes
_PAGE_LIMIT = 1000


def _authorize(action: int, *names: str | None) -> int:
    return sqlite3.SQLITE_OK if action in _ALLOWED else sqlite3.SQLITE_DENY


class TodoTable:
    def __init__(self) -> None:
        self.rows: list[tuple[str, str]] = []  # the title and status of each item
        self._saved = b""  # the database between calls, so that no connection stays open

    def apply(self, statements: str) -> bool:
        """Whether they changed the list. One that cannot be run here is dropped, with those after it."""
        if "todo" not in statements.lower():
            return False
        before = self.rows
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
            if self._saved:
                database.deserialize(self._saved)
            else:
                database.executescript(_TABLES)
            database.execute(f"PRAGMA max_page_count = {_PAGE_LIMIT}")
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _VALUE_LIMIT)
            database.set_authorizer(_authorize)
            database.set_progress_handler(lambda: 1, _STEP_LIMIT)
            with suppress(sqlite3.Error, ValueError, MemoryError):
                database.executescript(statements)
            database.set_progress_handler(None, 0)
            database.set_authorizer(None)
            database.commit()
            database.text_factory = lambda data: data.decode(errors="replace")
            rows = database.execute("SELECT title, status FROM todos WHERE typeof(title) = 'text' ORDER BY rowid")
            self.rows = [(title, str(status)) for title, status in rows]
            self._saved = database.serialize()
        return self.rows != before
