"""Which sessions read or changed a file."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

from recall.index.read.reader import Reader
from recall.text.terminal import valid_text

_LONGEST_PATTERN = 255


class Touch(NamedTuple):
    """Neither count is set for a failed edit, or for one that a fork copied."""

    session: int
    path: str
    reads: int
    changes: int


def touches_containing(reader: Reader, text: str) -> list[Touch]:
    """At least all whose path holds the text, in whatever case."""
    plain = max(re.split(r"[^ -~]|%", text), key=len)[:_LONGEST_PATTERN]  # LIKE knows the case of ASCII only.
    query = "SELECT session, path, reads, changes FROM touched WHERE path LIKE ?"
    return [Touch(*row) for row in reader.db.execute(query, (f"%{plain}%",)) if row[0] not in reader.hidden]


def touches_named(reader: Reader, names: Iterable[str]) -> list[Touch]:
    """Of the files that have one of these names, in whatever folder and case."""
    return [
        touch
        for name in map(valid_text, names)
        for touch in touches_containing(reader, name)
        if os.path.basename(touch.path).casefold() == name.casefold()
    ]


def sessions_touching(reader: Reader, path: str) -> list[int]:
    return [touch.session for touch in touches_containing(reader, path) if touch.path == path]


def has_changes(reader: Reader, session: int) -> bool:
    return bool(reader.db.execute("SELECT 1 FROM touched WHERE session = ? AND changes", (session,)).fetchone())
