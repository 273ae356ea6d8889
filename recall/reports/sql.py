"""`sql`: one read-only statement, with limits on time, rows and size."""

import math
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing

from recall.errors import Notice, RecallError, UsageError
from recall.index.read.reader import Reader
from recall.index.read.views import VIEWS, open_views
from recall.memories.record import Memory
from recall.model.results import Result
from recall.search.query.parse import check_query

SQL_SECONDS = 10
_MOST_ROWS = 1_000_000
_VALUE_BYTES = 8_000_000
_RESULT_BYTES = 200_000_000
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_UNSAFE_FUNCTIONS = ("load_extension", "fts3_tokenizer")

Value = str | int | float | None


class SqlResult(Result, frozen=True, kw_only=True):
    columns: list[str]
    rows: list[list[Value]]
    truncated: bool
    warnings: list[Notice]


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    unsafe = action == sqlite3.SQLITE_FUNCTION and second in _UNSAFE_FUNCTIONS
    return sqlite3.SQLITE_OK if action in _READING and not unsafe else sqlite3.SQLITE_DENY


def _plain(value: object) -> Value:
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, bytes):
        return value.hex()
    return value if isinstance(value, str | int | float) else None


def _failure(error: Exception, timed_out: bool) -> RecallError:
    if timed_out:
        return RecallError("timeout", f"the statement was stopped after {SQL_SECONDS} s: narrow it, for example by ref")
    cause = str(error).rstrip(".") or "out of memory"
    if any(sign in cause for sign in ("authoriz", "cannot modify", "may not be")):
        return RecallError("sql_refused", f"only reading is allowed: no writes, ATTACH, PRAGMA or extensions ({cause})")
    return RecallError("sql_error", f"{cause}. The views are {', '.join(VIEWS)}: see `recall sql --schema`")


def run_sql(
    reader: Reader, memories: Sequence[Memory], statement: str, limit: int, warnings: list[Notice]
) -> SqlResult:
    if not statement.strip():
        raise UsageError("the statement is empty: see `recall sql --schema`")
    if not 1 <= limit <= _MOST_ROWS:
        raise UsageError(f"--limit must be between 1 and {_MOST_ROWS:,}")
    rows: list[list[Value]] = []
    size = 0
    truncated = False
    with closing(open_views(reader, memories)) as db:
        deadline = time.monotonic() + SQL_SECONDS
        db.text_factory = lambda data: data.decode(errors="replace")
        db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _VALUE_BYTES)
        db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        db.set_progress_handler(lambda: time.monotonic() > deadline, 200)
        db.set_authorizer(_authorize)
        try:
            cursor = db.execute(check_query(statement))
            for row in cursor:
                if truncated := len(rows) == limit or size > _RESULT_BYTES:
                    message = f"only the first {len(rows):,} rows are shown: raise --limit, or page"
                    warnings.append(Notice("truncated", message))
                    break
                rows.append([_plain(value) for value in row])
                size += sum(len(value) if isinstance(value, str) else 30 for value in rows[-1])
        except (sqlite3.Error, MemoryError, ValueError) as error:
            raise _failure(error, time.monotonic() > deadline) from None
        columns = [column[0] for column in cursor.description or ()]
    return SqlResult(columns=columns, rows=rows, truncated=truncated, warnings=reader.warnings + warnings)
