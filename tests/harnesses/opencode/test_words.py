from contextlib import closing

import pytest

from tests.harnesses.opencode.test_sessions import NEW_SCHEMA, REPLY, Store
from tests.harnesses.support import of_kind, only, readings, said, sessions
from tests.transcripts import OPENCODE_SCHEMA, write_lines

USER = {"role": "user"}
ASKED = {"questions": [{"question": "Which port?"}, {"question": "Which host?"}]}
REFUSED = "The user rejected permission to use this specific tool call"
SIGNED = "look around\n<!-- OMO_INTERNAL_INITIATOR -->"


@pytest.fixture
def store(request, tmp_path):
    store = Store(tmp_path, getattr(request, "param", OPENCODE_SCHEMA))
    with closing(store.database):
        yield store


def tool(name, status="completed", **state):
    return {"type": "tool", "tool": name, "state": {"status": status, **state}}


def test_answers_and_reasons(tmp_path, store):
    prose = 'User has answered your questions: "Which port?"="Unanswered", "Which host?"="any". You can now continue.'
    store.session("s")
    store.old(
        "s",
        11,
        REPLY,
        tool("question", input=ASKED, metadata={"answers": [["80", "443"], []]}),
        tool("question", input=ASKED, output=prose),
        tool(
            "bash", "error", input={"command": "rm a"}, error=f"Error: {REFUSED} with the following feedback: keep it"
        ),
        tool("bash", "error", input={"command": "rm b"}, error={"message": f"{REFUSED}."}),
    )
    session = only(tmp_path, "opencode")
    assert of_kind(session, "user") == ["80, 443", "any", "keep it"]
    assert of_kind(session, "call")[1::2] == ["in reply to: Which port?", "in reply to: Which host?"]
    assert of_kind(session, "error") == [f"Error: {REFUSED}.", f"{REFUSED}."]


def test_only_typed_text_is_a_prompt(tmp_path, store):
    recorded = [
        "<system-reminder>\nplan mode\n</system-reminder>\none",
        "<system-reminder>\nThe user sent the following message:\ntwo\n\n"
        "Please address this message.\n</system-reminder>",
        "[search-mode]\nSearch hard.\n\n---\n\nthree",
        "<ultrawork-mode>\nWork hard.\n</ultrawork-mode>\n\n---\n\nfour",
        SIGNED,
    ]
    store.session("s")
    for time, text in enumerate(recorded, 11):
        store.old("s", time, USER, text)
    store.session("child", parent_id="s")
    store.old("child", 11, USER, SIGNED)
    found = sessions(tmp_path, "opencode")
    assert of_kind(found["s"], "user") == ["one", "two", "three", "four"]
    assert of_kind(found["child"], "user") == ["look around"]


@pytest.mark.parametrize("store", [NEW_SCHEMA], indirect=True)
def test_a_queued_prompt_is_read_once_and_an_unknown_row_is_reported(tmp_path, store):
    store.database.execute("create table session_inbox (id, session_id, type, payload, enqueued_seq, time_created)")
    store.session("s", "session_v2")
    store.new("s", 11, "user", text="first")
    store.new("s", 12, "synthetic", text="rules")
    for name, kind, text in (("s11", "user", "first"), ("a", "user", "waiting"), ("b", "synthetic", "notice")):
        store.insert("session_inbox", id=name, session_id="s", type=kind, payload={"text": text}, time_created=13)
    assert said(only(tmp_path, "opencode")) == [("user", "first"), ("user", "waiting")]
    store.new("s", 14, "human", text="lost")
    assert "'human' (1)" in readings(tmp_path, "opencode")[0].cause


def test_unknown_roles_and_parts_are_reported(tmp_path, store):
    store.session("s")
    store.old("s", 11, USER, "hello", {"type": "file"}, {"type": "markdown", "text": "lost"})
    store.old("s", 12, REPLY, "ok", {"type": "step-start"}, {"type": "text", "words": "lost"})
    store.old("s", 13, {"role": "human"}, "lost")
    [reading] = readings(tmp_path, "opencode")
    assert reading.skipped == 3
    assert "'markdown' (1), 'human' (1)" in reading.cause


def test_the_stores_of_single_projects_are_read_unless_migrated(tmp_path):
    root = tmp_path / ".local/share/opencode"
    old = root / "project/w/storage/session"
    for name in ("left", "moved"):
        write_lines(old / f"info/{name}.json", [{"title": "old"}])
        write_lines(old / f"message/{name}/m.json", [REPLY | {"path": {"cwd": "/w"}}])
        write_lines(old / f"part/{name}/m/p.json", [{"type": "text", "text": "early"}])
    write_lines(root / "storage/session/w/moved.json", [{"title": "new", "directory": "/v"}])
    write_lines(root / "storage/message/moved/m.json", [REPLY])
    write_lines(root / "storage/part/m/p.json", [{"type": "text", "text": "late"}])
    found = {name: (session.cwd, session.entries[0].text) for name, session in sessions(tmp_path, "opencode").items()}
    assert found == {"left": ("/w", "early"), "moved": ("/v", "late")}
