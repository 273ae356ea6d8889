"""The stable views that `sql` queries. They live in a database of their own, which holds nothing else to read."""

import re
import sqlite3
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from recall.index.read.reader import Reader
from recall.index.schema import SessionRow
from recall.memories.record import Memory

# View: what a row is, and its columns.
VIEWS = {
    "sessions": (
        "a session",
        "ref harness session_id name cwd project branch models parent_id relation archived expired machine started_at"
        " updated_at turns input_tokens output_tokens cache_read_tokens cache_write_tokens cost source_path",
    ),
    "entries": ("an indexed entry; filter on ref for speed", "ref seq cite kind text at abandoned copied tool"),
    "usage": ("a model call", "ref at model input_tokens output_tokens cache_read_tokens cache_write_tokens cost"),
    "files": ("a path that a session read or changed", "ref path reads changes"),
    "memories": (
        "a memory",
        "id scope project_key project_name source content revision created_at updated_at archived_at",
    ),
}


def _time(milliseconds: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', nullif({milliseconds}, 0) / 1000.0, 'unixepoch')"


def _unpacked(function: str, *expressions: str) -> str:
    """Rows that come out of a session's compressed data. In `expressions`, `{name}` is a field of the item."""

    class Fields(dict[str, str]):
        def __missing__(self, name: str) -> str:
            return f"{function}(_sessions.id, item.key, '{name}')"

    columns = ", ".join(expression.format_map(Fields()) for expression in expressions)
    return f"SELECT ref, {columns} FROM _sessions CROSS JOIN json_each({function}_slots(_sessions.id)) AS item"


_QUERIES = {
    "sessions": f"""SELECT ref, harness, native_id, name, nullif(cwd, ''), nullif(project, ''), nullif(branch, ''),
        replace(models, char(10), ','), nullif(parent_id, ''), nullif(relation, ''), archived, expired,
        nullif(machine, ''), {_time("started_at")}, {_time("updated_at")}, turns, input, output, cache_read,
        cache_write, cost, source_path FROM _sessions""",
    "entries": _unpacked(
        "_entry",
        "{seq}",
        "ref || ':' || {seq}",
        "{kind}",
        "{text}",
        _time("{at}"),
        "{abandoned}",
        "{copied}",
        "nullif({tool}, '')",
    ),
    "usage": _unpacked(
        "_call", _time("{at}"), "{model}", "{input}", "{output}", "{cache_read}", "{cache_write}", "{cost}"
    ),
    "files": "SELECT * FROM _files",
    "memories": "SELECT * FROM _memories",
}


_SHOWN = ["id", *(name for name in SessionRow.__struct_fields__ if re.search(rf"\b{name}\b", _QUERIES["sessions"]))]


def _table(db: sqlite3.Connection, name: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    db.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
    db.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", rows)


def _expose(db: sqlite3.Connection, name: str, visible: set[int], load: Callable[[int], Sequence[object]]) -> None:
    @lru_cache(maxsize=8)
    def items(session: int) -> Sequence[object]:
        return load(session) if session in visible else ()

    def field(session: int, index: int, attribute: str) -> Any:
        return None if attribute.startswith("_") else getattr(items(session)[index], attribute)

    db.create_function(name, 3, field, deterministic=True)
    db.create_function(f"{name}_slots", 1, lambda session: str([0] * len(items(session))), deterministic=True)


def open_views(reader: Reader, memories: Sequence[Memory]) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None)
    rows = reader.rows("1 ORDER BY started_at, ref")
    refs = {row.id: row.ref for row in rows}
    _table(db, "_sessions", _SHOWN, [[getattr(row, name) for name in _SHOWN] for row in rows])
    db.execute("CREATE UNIQUE INDEX _refs ON _sessions (ref)")
    touched = [row for row in reader.db.execute("SELECT session, path, reads, changes FROM touched") if row[0] in refs]
    paths = reader.mask([path for _, path, _, _ in touched])
    files = [(refs[row[0]], path, *row[2:]) for row, path in zip(touched, paths, strict=True)]
    _table(db, "_files", VIEWS["files"][1].split(), files)
    _table(db, "_memories", VIEWS["memories"][1].split(), [_memory_row(memory) for memory in memories])
    _expose(db, "_entry", set(refs), reader.entries)
    _expose(db, "_call", set(refs), reader.usage)
    for name, (_, columns) in VIEWS.items():
        db.execute(f"CREATE VIEW {name} ({columns.replace(' ', ', ')}) AS {_QUERIES[name]}")
    db.execute("SELECT * FROM json_each('[]')")  # its first use edits the schema, which the authorizer would refuse
    return db


def _memory_row(memory: Memory) -> tuple[object, ...]:
    optional = (memory.project_key or None, memory.project_name or None, memory.source or None)
    times = (memory.created_at, memory.updated_at, memory.archived_at)
    return (memory.id, memory.scope, *optional, memory.content, memory.current_revision, *times)
