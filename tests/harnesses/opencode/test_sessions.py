import json
import os
import sqlite3
from contextlib import closing

import pytest

from recall.harnesses import HARNESSES
from tests import marks
from tests.harnesses.support import cost, depends, only, said, sessions, stamps, texts, tokens
from tests.transcripts import OPENCODE_SCHEMA, user, write_lines, write_session

OPENCODE = HARNESSES["opencode"]
NEW_SCHEMA = """
create table session_v2 (id text primary key, parent_id, fork_session_id, directory, title, revert, time_created,
    time_updated, time_archived, cost, tokens_input);
create table session_message (id text primary key, session_id, type, seq, time_created, time_updated, data);
create table session_part (message_id, ordinal, session_id, type, time_updated, data);
create table kv (key, value, time_updated);
"""
REPLY = {"role": "assistant", "providerID": "p", "modelID": "m", "cost": 1, "tokens": {"input": 10}}


class Store:
    def __init__(self, home, schema):
        self.folder = home / ".local/share/opencode"
        self.folder.mkdir(parents=True)
        self.database = sqlite3.connect(self.folder / "opencode.db", isolation_level=None)
        self.database.executescript("pragma synchronous=off; pragma journal_mode=wal;" + schema)

    def insert(self, table, **row):
        values = [json.dumps(value) if isinstance(value, dict) else value for value in row.values()]
        self.database.execute(f"insert into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})", values)

    def session(self, name, table="session", created=10, updated=20, **columns):
        self.insert(table, id=name, directory="/w", time_created=created, time_updated=updated, **columns)

    def old(self, session, time, message, *parts):
        key = f"{session}{time}"
        self.insert("message", id=key, session_id=session, time_created=time, data=message)
        for number, part in enumerate(parts):
            part = {"type": "text", "text": part} if isinstance(part, str) else part
            self.insert("part", id=f"{key}.{number}", message_id=key, session_id=session, data=part)

    def new(self, session, time, kind, **data):
        key = f"{session}{time}"
        self.insert("session_message", id=key, session_id=session, type=kind, seq=time, time_created=time, data=data)


@pytest.fixture
def store(request, tmp_path):
    """Its connection stays open, so every test reads rows that are still in the log."""
    store = Store(tmp_path, getattr(request, "param", OPENCODE_SCHEMA))
    with closing(store.database):
        yield store


def test_first_generation(tmp_path, store):
    store.session("s", title="New session - 2026-05-28T20:26:40.000Z", revert={"messageID": "s14"}, time_archived=30)
    injected = {"type": "text", "text": "file body", "synthetic": True}
    store.old("s", 11, {"role": "user", "summary": {"diffs": []}}, '"say \\"hi\\""', injected)
    failed = {"type": "tool", "tool": "read", "state": {"status": "error", "input": {"filePath": "a"}, "error": "gone"}}
    store.old("s", 12, REPLY | {"tokens": {"output": 5, "reasoning": 2}}, failed, {"type": "step-finish", "cost": 9})
    store.old("s", 13, REPLY | {"summary": True, "tokens": {"output": 5, "reasoning": 2, "total": 5}}, "gist")
    store.old("s", 14, {"role": "user"}, "undone")
    session = only(tmp_path, "opencode")
    assert said(session)[:4] == [("user", 'say "hi"'), ("file", "/w/a"), ("error", "gone"), ("summary", "gist")]
    assert (session.title, session.archived, texts(session, "abandoned")) == ("", True, ["undone"])
    assert (tokens(session)[1], cost(session), session.models) == (12, 2, ["p/m"])


def test_a_first_generation_fork_is_matched_to_its_origin(tmp_path, store):
    for name, created, text in [("decoy", 10, "other"), ("origin", 10, "same"), ("fork", 15, "same")]:
        store.session(name, created=created)
        store.old(name, 11, REPLY, text)
    store.old("fork", 16, REPLY, "own")
    fork = sessions(tmp_path, "opencode")["fork"]
    assert (fork.relation, fork.parent_id, texts(fork, "copied"), cost(fork)) == ("fork", "origin", ["same"], 1)
    assert depends(tmp_path, "opencode", "fork", "origin")


@pytest.mark.parametrize("store", [NEW_SCHEMA], ids=["new"], indirect=True)
def test_second_generation(tmp_path, store):
    store.session("s", "session_v2", parent_id="p", cost=3.5, tokens_input=25)
    store.new("s", 11, "user", text="You are a subagent spawned by another session.\ntask")
    store.new("s", 12, "synthetic", text="rules")
    store.new("s", 13, "assistant", content=[], model={"id": "m", "providerID": "p"}, cost=1, tokens={"input": 10})
    store.insert("session_part", message_id="s13", ordinal=0, session_id="s", type="text", data={"text": "split"})
    store.new("s", 14, "shell", command="false", exit=1, output={"output": "no"})
    store.new("s", 15, "compaction", status="completed", summary="gist", cost=2, tokens={"input": 10})
    store.new("s", 16, "compaction", status="failed", summary="half")
    session = only(tmp_path, "opencode")
    assert texts(session) == ["task", "split", "false", "no", "gist"]
    assert (session.relation, [usage.input for usage in session.usage], cost(session)) == ("subagent", [10, 10, 5], 3.5)


@pytest.mark.parametrize("store", [OPENCODE_SCHEMA + NEW_SCHEMA], ids=["upgraded"], indirect=True)
def test_upgraded_database(tmp_path, store):
    for name, updated in [("both", 60), ("deleted", 20), ("later", 60)]:
        store.session(name, updated=updated, title="stale")
        store.old(name, 11, REPLY, "early")
    store.session("both", "session_v2", title="fresh", cost=1, tokens_input=10)
    store.new("both", 11, "assistant", content=[{"type": "text", "text": "early"}], cost=1, tokens={"input": 10})
    assert sessions(tmp_path, "opencode").keys() == {"both", "deleted", "later"}
    store.insert("kv", key="migration.v1-v2", value={"phase": "completed"}, time_updated=50)
    store.old("both", 55, REPLY, "late")
    found = sessions(tmp_path, "opencode")
    assert found.keys() == {"both", "later"}
    assert (found["both"].title, texts(found["both"]), cost(found["both"])) == ("fresh", ["early", "late"], 2)


def test_reading_while_a_writer_is_in_a_transaction(tmp_path, store):
    store.session("s")
    store.old("s", 11, REPLY, "committed")
    before = stamps(tmp_path, "opencode")
    store.database.execute("begin immediate")
    store.old("s", 12, REPLY, "pending")
    assert texts(only(tmp_path, "opencode")) == ["committed"]
    store.database.execute("commit")
    assert texts(only(tmp_path, "opencode")) == ["committed", "pending"] and stamps(tmp_path, "opencode") != before
    assert OPENCODE.fingerprint(str(store.folder)) is None  # too fresh to vouch for


def test_the_fingerprint_ignores_our_own_reading(tmp_path):
    path = write_session(tmp_path, "opencode", "a", [user("a")]).path
    os.utime(path, (1000, 1000))
    before = OPENCODE.fingerprint(str(path.parent))
    only(tmp_path, "opencode")
    assert before and OPENCODE.fingerprint(str(path.parent)) == before
    write_session(tmp_path, "opencode", "b", [user("b")])
    assert OPENCODE.fingerprint(str(path.parent)) != before
    assert len(OPENCODE.scan(str(path)).sources) == 2


def test_the_json_store_yields_to_the_database(tmp_path, store):
    store.session("imported")
    store.old("imported", 11, REPLY, "from the database")
    storage = store.folder / "storage"
    for name in ("imported", "left"):
        write_lines(storage / f"session/p/{name}.json", [{"title": "T", "directory": "/w", "time": {"created": 10}}])
        for key, time in [("z", 11), ("a", 12)]:
            write_lines(storage / f"message/{name}/{name}{key}.json", [REPLY | {"time": {"created": time}}])
            write_lines(storage / f"part/{name}{key}/1.json", [{"type": "text", "text": key}])
    found, before = sessions(tmp_path, "opencode"), stamps(tmp_path, "opencode")
    assert (texts(found["imported"]), texts(found["left"])) == (["from the database"], ["z", "a"])
    write_lines(storage / "part/lefta/1.json", [{"type": "text", "text": "grown"}])
    assert stamps(tmp_path, "opencode") != before and OPENCODE.fingerprint(str(store.folder)) is None


@pytest.mark.parametrize("store", ["create table chats (id)"], ids=["unknown"], indirect=True)
@marks.special_files
def test_databases_that_cannot_be_read_are_problems(store):
    (store.folder / "opencode-junk.db").write_bytes(b"junk" * 1000)
    os.mkfifo(store.folder / "opencode-pipe.db")
    listing = OPENCODE.scan(str(store.folder))
    expected = ["unknown database layout", "not a database", "not a regular file"]
    assert all(words in cause for words, (_, cause) in zip(expected, listing.problems, strict=True))
    assert "" in listing.unlisted
