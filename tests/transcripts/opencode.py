"""Writes OpenCode 1's database."""

import sqlite3
from contextlib import closing

from tests import edit_records
from tests.transcripts.events import CACHE_READ, COST, INPUT, OUTPUT
from tests.transcripts.records import dumps, edit_arguments, iso, text_block

MODEL = "openai/gpt-5.5"


OPENCODE_SCHEMA = """
create table if not exists session (id text primary key, parent_id text, directory text, title text, version text,
    revert text, time_created integer, time_updated integer, time_archived integer);
create table if not exists message (id text primary key, session_id text, time_created integer,
    time_updated integer, data text);
create table if not exists part (id text primary key, message_id text, session_id text, time_created integer,
    time_updated integer, data text);
create table if not exists event_sequence (aggregate_id text primary key, seq integer);
create index if not exists message_by_session on message (session_id, time_created, id);
create index if not exists part_by_session on part (session_id);
create index if not exists part_by_message on part (message_id, id);
"""


def _rows(session):
    live = []
    for event in session.events:
        if event.kind == "rewind":
            del live[[number for number, old in enumerate(live) if old.kind == "user"][-event.turns] :]
        else:
            live.append(event)
    provider, _, model = session.model.rpartition("/")
    reply = {"role": "assistant", "providerID": provider, "modelID": model, "cost": COST}
    reply["tokens"] = {"input": INPUT, "output": OUTPUT, "reasoning": 0, "cache": {"read": CACHE_READ, "write": 0}}
    for number, event in enumerate(live):
        part = text_block(event.text, "reasoning" if event.kind == "reasoning" else "text")
        if event.kind in ("command", "edit", "read"):
            name, key = ("bash", "command") if event.kind == "command" else (event.kind, "filePath")
            state = {
                "status": "completed",
                "input": edit_arguments(event, key, "oldString", "newString"),
                "output": event.output,
            }
            part = {"type": "tool", "tool": name, "state": state | {"metadata": {"exit": int(event.failed)}}}
        if event.disk:
            part = edit_records.opencode_part(event, f"call_{number}")
        message = {"role": "user"} if event.kind == "user" else reply
        yield f"{session.id[4:]}{number:06}", int(event.at * 1000), dumps(message), dumps(part)


def _clear(database, session):
    for table, column in (("session", "id"), ("message", "session_id"), ("part", "session_id")):
        database.execute(f"delete from {table} where {column} = ?", (session.id,))


def store(session):
    session.path.parent.mkdir(parents=True, exist_ok=True)
    rows, started = list(_rows(session)), int(session.started * 1000)
    with closing(sqlite3.connect(session.path)) as database:
        database.executescript("pragma synchronous=off; pragma journal_mode=wal;" + OPENCODE_SCHEMA)
        _clear(database, session)
        title = session.title or f"New session - {iso(session.started)}"
        database.execute(
            "insert into session values (?, null, ?, ?, '1.19.5', null, ?, ?, null)",
            (session.id, session.cwd, title, started, rows[-1][1] if rows else started),
        )
        database.executemany(
            "insert into message values (?, ?, ?, ?, ?)",
            [(f"msg_{key}", session.id, at, at, message) for key, at, message, _ in rows],
        )
        database.executemany(
            "insert into part values (?, ?, ?, ?, ?, ?)",
            [(f"prt_{key}", f"msg_{key}", session.id, at, at, part) for key, at, _, part in rows],
        )
        database.execute(
            "insert into event_sequence values (?, 1) on conflict do update set seq = seq + 1", (session.id,)
        )
        database.commit()


def locate(home, native_id, cwd, started):
    return home / ".local/share/opencode/opencode.db"


def delete(session):
    with closing(sqlite3.connect(session.path)) as database, database:
        _clear(database, session)
