"""The CLI's database, the transcripts, and how the three stores are merged."""

import re
import sqlite3
from contextlib import closing
from hashlib import md5, sha256

import pytest

from recall.model.session import make_ref
from tests.harnesses.support import changes, of_kind, only, readings, said, sessions
from tests.transcripts import delete_session, dumps, uuid, write_lines
from tests.transcripts.cursor import locate

ID = uuid("chat")
NOON = "<timestamp>Monday, Jun 1, 2026, 5:30 PM (UTC+5:30)</timestamp>"


@pytest.fixture(autouse=True)
def editor_folder(tmp_path):
    locate(tmp_path, "", "", 0).parent.mkdir(parents=True)


def prompt(text):
    return {"role": "user", "content": [{"type": "text", "text": f"{NOON}\n<user_query>\n{text}\n</user_query>"}]}


def reply(text):
    return {"role": "assistant", "content": [{"type": "text", "text": text}]}


def called(tool, arguments, result, **output):
    names = {"toolCallId": "c", "toolName": tool}
    options = {"cursor": {"highLevelToolCallResult": {"output": output}}}
    return [
        {"role": "assistant", "content": [{"type": "tool-call", "args": arguments, **names}]},
        {"role": "tool", "content": [{"type": "tool-result", "result": result, **names}], "providerOptions": options},
    ]


def write_store(home, messages, name=ID, cwd="/work/shop", **meta):
    path = home / ".cursor/chats" / md5(cwd.encode()).hexdigest() / name / "store.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    blobs = [dumps(message).encode() for message in messages]
    root = b"".join(b"\x0a\x20" + sha256(blob).digest() for blob in blobs) + b"\x50\x81\x01"
    for folder in ("/elsewhere", cwd):
        uri = f"file://{folder}".encode()
        root += bytes([0x4A, len(uri)]) + uri
    meta = {"agentId": name, "createdAt": 1_780_000_000_000, "latestRootBlobId": sha256(root).hexdigest(), **meta}
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "pragma journal_mode=wal; create table if not exists meta (key text primary key, value text);"
            "create table if not exists blobs (id text primary key, data blob)"
        )
        database.execute("replace into meta values ('0', ?)", (dumps(meta).encode().hex(),))
        database.executemany(
            "replace into blobs values (?, ?)", [(sha256(one).hexdigest(), one) for one in [root, *blobs]]
        )
    return path


def write_transcript(home, messages, below=f"{ID}/{ID}", project="work-shop"):
    lines = [{"role": message["role"], "message": {"content": message["content"]}} for message in messages]
    path = home / f".cursor/projects/{project}/agent-transcripts/{below}.jsonl"
    return write_lines(path, [*lines, {"type": "turn_ended", "status": "success"}])


def test_a_chat_of_the_cli(tmp_path):
    whole = {"beforeFullFileContent": "a\nb\n", "afterFullFileContent": "a\nc\n"}
    messages = [
        {"role": "system", "content": "You are an agent"},
        {"role": "user", "content": "<user_info>\nOS: linux\n</user_info>\n<rules>\nBe brief\n</rules>"},
        prompt("Fix it"),
        *called("Shell", {"command": "make"}, "Exit code: 2\n\nno rule"),
        *called("StrReplace", {"path": "a.py", "old_string": "b", "new_string": "c"}, "ok", success=whole),
        *called("Write", {"path": "b.py", "contents": "x"}, "", rejected={}),
        reply("Fixed."),
    ]
    write_store(tmp_path, messages, name=ID.upper(), lastUsedModel="gpt-5")
    session = only(tmp_path, "cursor")
    assert (session.id, session.cwd, session.models) == (ID, "/work/shop", ["gpt-5"])
    assert [pair for pair in said(session) if pair[0] not in ("file", "patch")] == [
        ("user", "Fix it"),
        ("command", "make"),
        ("error", "Exit code: 2\n\nno rule"),
        ("assistant", "Fixed."),
    ]
    assert changes(session) == [("/work/shop/a.py", "modify", True), ("/work/shop/b.py", "create", False)]
    assert of_kind(session, "patch")[0] == "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
    assert session.entries[0].at == 1_780_315_200_000


def test_a_live_chat_is_followed_renamed_and_resumed(home):
    path = write_store(home.path, [prompt("zeppelin")], cwd=str(home.path))
    ref = make_ref("cursor", ID)
    with closing(sqlite3.connect(path)) as running:
        running.execute("select * from meta").fetchall()  # While it is open, commits stay in the log.
        assert home.refs("zeppelin") == [ref]
        write_store(home.path, [prompt("zeppelin"), reply("gondola")], cwd=str(home.path))
        assert home.refs("gondola") == [ref]
    path.with_name("meta.json").write_text(dumps({"title": "Airships"}))
    assert home.api().show(ref).session.name == "Airships"
    assert f"cursor-agent --resume {ID}" in home.run("resume", ref, "--print").stdout
    assert home.refs("zeppelin", env={"CURSOR_CONVERSATION_ID": ID}) == []


def test_a_transcript_finds_its_folder_and_doubts_its_edits(tmp_path):
    folder = tmp_path / "my-shop/.web app"
    folder.mkdir(parents=True)
    (tmp_path / "my").mkdir()
    project = re.sub("[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"
    call = {"role": "assistant", "content": [{"type": "tool_use", "name": "ApplyPatch", "input": patch}]}
    write_transcript(tmp_path, [prompt("go"), call], project=project)
    write_transcript(tmp_path, [prompt("look")], f"{ID}/subagents/child", project="no-such-folder")
    found = sessions(tmp_path, "cursor")
    assert changes(found[ID]) == [(f"{folder}/a.py", "create", True)]
    assert "whether it was applied" in found[ID].entries[-1].change.doubt
    assert (found["child"].parent_id, found["child"].relation, found["child"].cwd) == (ID, "subagent", "")


def test_a_plain_text_transcript_yields_to_json(tmp_path):
    path = write_transcript(tmp_path, [prompt("newer")], ID)
    text = "user:\n<user_query>\ngo\n</user_query>\n\nassistant:\n[Thinking] hm\nOn it.\n"
    text += "[Tool call] Shell\n  command: make\n[Tool result] Shell\n\nDone.\n"
    path.with_suffix(".txt").write_text(text)
    assert said(only(tmp_path, "cursor")) == [("user", "newer")]
    path.unlink()
    expected = [("user", "go"), ("assistant", "On it."), ("command", "make"), ("assistant", "Done.")]
    assert said(only(tmp_path, "cursor")) == expected


def test_the_transcript_supplies_what_a_summary_replaced(tmp_path):
    summary = {"role": "user", "content": "So far", "providerOptions": {"cursor": {"isSummary": True}}}
    write_store(tmp_path, [summary, prompt("two"), reply("2")])
    write_transcript(tmp_path, [prompt("one"), reply("1"), prompt("two"), reply("2")])
    assert [text for _, text in said(only(tmp_path, "cursor"))] == ["one", "1", "So far", "two", "2"]


def test_an_unknown_store_is_reported_and_its_transcript_read(tmp_path):
    write_store(tmp_path, [prompt("one")], latestRootBlobId="missing")
    with pytest.raises(OSError, match="unknown database layout"):
        readings(tmp_path, "cursor")
    write_transcript(tmp_path, [prompt("one")])
    (reading,) = readings(tmp_path, "cursor")
    assert said(reading.transcript) == [("user", "one")] and "unknown database layout" in reading.cause


def test_an_unknown_transcript_is_reported_and_a_new_store_is_not(tmp_path):
    write_lines(write_transcript(tmp_path, []), [{"speaker": "me", "words": "hello"}])
    write_store(tmp_path, [], name="new").write_bytes(b"")
    assert sorted(reading.skipped for reading in readings(tmp_path, "cursor")) == [0, 1]


def test_the_editor_wins_over_a_longer_transcript_while_it_has_the_chat(home):
    home.configure('archive.keep = ["cursor"]')
    written = home.session("a", "zeppelin", "Done.", harness="cursor", title="Airships")
    write_transcript(home.path, [prompt("zeppelin"), reply("Do"), reply("ne.")], written.id.upper())
    page = home.api().show(written.ref)
    assert (page.session.name, [entry.text for entry in page.entries]) == ("Airships", ["zeppelin", "Done."])
    delete_session(written)
    assert "ne." in [entry.text for entry in home.api().show(written.ref).entries]


def test_a_message_without_its_text_is_counted(tmp_path):
    write_transcript(tmp_path, [prompt("one"), reply(None), {"role": "user", "content": None}])
    (reading,) = readings(tmp_path, "cursor")
    assert (said(reading.transcript), reading.skipped) == ([("user", "one")], 2)
