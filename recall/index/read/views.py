"""The stable views that `sql` queries. They live in a database of their own, which holds nothing else to read."""

import sqlite3
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, NamedTuple

from msgspec.structs import asdict

from recall.index.read.forks import own_steps
from recall.index.read.reader import Reader
from recall.index.read.steps import public_change
from recall.index.schema import SessionRow
from recall.model.results import Commit, Session, Tokens

# The columns of the session table that a statement could reach. The rest is bookkeeping, which names private paths.
_PUBLIC = {"id", "native_id", *Session.__struct_fields__, *Tokens.__struct_fields__}


class View(NamedTuple):
    row: str  # what one row is
    source: str
    columns: dict[str, str]  # each column's SQL


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


def _optional(*names: str) -> dict[str, str]:
    return {name: f"nullif({name}, '')" for name in names}


def _time(milliseconds: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%fZ', nullif({milliseconds}, 0) / 1000.0, 'unixepoch')"


def _tokens(field: Callable[[str], str]) -> dict[str, str]:
    return {f"{name}_tokens": field(name) for name in Tokens.__struct_fields__}


def _items(function: str) -> str:
    """A row for each item of a session's compressed data, whose fields `function` then gives."""
    return f"_sessions CROSS JOIN json_each({function}_slots(_sessions.id)) AS item"


def _entry(field: str) -> str:
    return f"_entry(_sessions.id, item.key, '{field}')"


def _call(field: str) -> str:
    return f"_call(_sessions.id, item.key, '{field}')"


def _fields(function: str, *names: str) -> dict[str, str]:
    return {name: f"{function}(_sessions.id, item.key, '{name}')" for name in names}


VIEWS = {
    "sessions": View(
        "a session",
        "_sessions",
        _same("ref", "harness")
        | {"session_id": "native_id", "name": "name"}
        | _optional("cwd", "project", "branch")
        | {"models": "replace(models, char(10), ',')"}
        | _optional("parent_id", "relation")
        | _same("archived", "expired")
        | _optional("machine")
        | {"started_at": _time("started_at"), "updated_at": _time("updated_at"), "turns": "turns"}
        | _tokens(str)
        | _same("cost", "source_path")
        | _optional("program"),
    ),
    "entries": View(
        "an indexed entry; filter on ref for speed",
        _items("_entry"),
        {"ref": "ref", "seq": _entry("seq"), "cite": f"ref || ':' || {_entry('seq')}"}
        | {"kind": _entry("kind"), "text": _entry("text"), "at": _time(_entry("at"))}
        | {"abandoned": _entry("abandoned"), "copied": _entry("copied"), "tool": f"nullif({_entry('tool')}, '')"},
    ),
    "usage": View(
        "a model call",
        _items("_call"),
        {"ref": "ref", "at": _time(_call("at")), "model": _call("model")} | _tokens(_call) | {"cost": _call("cost")},
    ),
    "files": View("a path that a session read or changed", "_files", _same("ref", "path", "reads", "changes")),
    "changes": View(
        "what one tool call did, or tried to do, to one file; filter on ref for speed",
        _items("_change"),
        _fields("_change", "cite")
        | {"ref": "ref", "session_id": "native_id", "harness": "harness"}
        | {"at": _time("_change(_sessions.id, item.key, 'at')")}
        | _fields("_change", "path", "action", "moved_to", "applied", "abandoned", "diff", "added", "removed")
        | _fields("_change", "masked", "prompt_cite", "prompt_text"),
    ),
    "commits": View(
        "a commit that a session made",
        _items("_commit"),
        _same("ref") | _fields("_commit", "hash", "subject", "cite"),
    ),
    "memories": View(
        "a memory",
        "_memories",
        _same("id", "scope")
        | _optional("project_key", "project_name", "source")
        | _same("content")
        | {"revision": "current_revision"}
        | _same("created_at", "updated_at", "archived_at"),
    ),
}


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


def _changes(reader: Reader, session: int) -> list[SimpleNamespace]:
    changes = []
    for step in own_steps(reader, reader.row(session)):
        change = public_change(step)
        row = SimpleNamespace(**asdict(change))
        row.at = step.entry.at
        row.prompt_cite = change.prompt and change.prompt.cite
        row.prompt_text = change.prompt and change.prompt.text
        changes.append(row)
    return changes


def _commits(reader: Reader, session: int) -> list[Commit]:
    return reader.session(reader.row(session)).commits


def open_views(reader: Reader, memories: Sequence[object]) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None)
    rows = list(map(reader.completed, reader.all_rows("started")))
    refs = {row.id: row.ref for row in rows}
    shown = [name for name in SessionRow.__struct_fields__ if name in _PUBLIC]
    _table(db, "_sessions", shown, [[getattr(row, name) for name in shown] for row in rows])
    db.execute("CREATE UNIQUE INDEX _refs ON _sessions (ref)")
    touched = reader.db.execute("SELECT session, path, reads, changes FROM touched WHERE reads OR changes")
    files = [(refs[session], *reader.mask([path]), *counts) for session, path, *counts in touched if session in refs]
    _table(db, "_files", list(VIEWS["files"].columns), files)
    fields = ["current_revision" if name == "revision" else name for name in VIEWS["memories"].columns]
    _table(db, "_memories", fields, [[getattr(memory, name) for name in fields] for memory in memories])
    _expose(db, "_entry", set(refs), reader.entries)
    _expose(db, "_call", set(refs), lambda session: reader.orphans.calls(reader.row(session)))
    _expose(db, "_change", set(refs), lambda session: _changes(reader, session))
    _expose(db, "_commit", {row.id for row in rows if row.commits}, lambda session: _commits(reader, session))
    for name, view in VIEWS.items():
        columns = ", ".join(f"{expression} AS {column}" for column, expression in view.columns.items())
        db.execute(f"CREATE VIEW {name} AS SELECT {columns} FROM {view.source}")
    db.execute("SELECT * FROM json_each('[]')")  # its first use edits the schema, which the authorizer would refuse
    return db
