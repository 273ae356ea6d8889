"""Which sessions read or changed a file."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from recall.index.read.reader import Reader
from recall.text.terminal import valid_text

# What follows the last slash. SQLite uses an index on an expression only where a query spells it the same.
_FILE_NAME = "substr(path, length(rtrim(path, replace(path, '/', ''))) + 1)"


class Touch(NamedTuple):
    """Neither count is set for a failed edit, or for one that a fork copied."""

    session: int
    path: str
    reads: int
    changes: int


def _touches(reader: Reader, condition: str, value: str) -> list[Touch]:
    query = f"SELECT session, path, reads, changes FROM touched WHERE {condition}"
    return [Touch(*row) for row in reader.db.execute(query, (valid_text(value),)) if row[0] not in reader.hidden]


def touches_named(reader: Reader, names: Iterable[str]) -> list[Touch]:
    """Of the files that have one of these names, in whatever folder."""
    return [touch for name in names for touch in _touches(reader, f"{_FILE_NAME} = ?", name)]


def sessions_touching(reader: Reader, path: str) -> list[int]:
    return [touch.session for touch in touches_named(reader, [os.path.basename(path)]) if touch.path == path]


def touches_containing(reader: Reader, text: str) -> list[Touch]:
    """This reads every path."""
    return _touches(reader, "instr(path, ?)", text)


def has_changes(reader: Reader, session: int) -> bool:
    return bool(reader.db.execute("SELECT 1 FROM touched WHERE session = ? AND changes", (session,)).fetchone())
