import json

import pytest
import zstandard

from recall.harnesses import HARNESSES
from tests.harnesses.support import DEEP, START, at, depends, only, said, sessions, sources, stamps, texts, tokens
from tests.transcripts import write_lines


def uuid7(clock):
    return f"01a00000-{clock:04x}-7000-8000-000000000000"


A, B, C = uuid7(10), uuid7(20), uuid7(30)


def header(session, **fields):
    return "session_meta", {"id": session, "cwd": "/w", **fields}


def event(name, **fields):
    return "event_msg", {"type": name, **fields}


def item(name, **fields):
    return event("item_completed", item={"type": name, **fields})


def response(kind, **fields):
    return "response_item", {"type": kind, **fields}


def prompt(text):
    return item("UserMessage", content=[{"type": "text", "text": text}, {"type": "image"}])


def message(role, text):
    return response("message", role=role, content=[{"type": "input_text", "text": text}])


def call(call_id, name, output, **arguments):
    return (
        response("function_call", call_id=call_id, name=name, arguments=json.dumps(arguments)),
        response("function_call_output", call_id=call_id, output=output),
    )


def count(total, last):
    return event(
        "token_count", info={"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": last}}
    )


def location(home, name):
    return home / f".codex/sessions/2026/05/28/rollout-2026-05-28T20-26-40-{name}.jsonl"


def write(home, name, *records, first=0):
    lines = [{"timestamp": at(n), "ordinal": n, "type": t, "payload": p} for n, (t, p) in enumerate(records, first)]
    return write_lines(location(home, name), lines)


def test_paginated_session_says_everything_once(tmp_path):
    request, output = call("c", "exec_command", "Wall time: 1\nProcess exited with code 2\nOutput:\nboom", cmd="make")
    shell = "<user_shell_command>\n<command>\nls\n</command>\n<result>\nExit code: 0\nOutput:\na\n</result>"
    write(
        tmp_path,
        A,
        header(A, cli_version="0.177.3", git={"branch": "b", "repository_url": "git@host:a/b"}),
        message("user", "# AGENTS.md instructions for /w"),
        prompt("Open tabs: x\n## My request for Codex:\nfix it"),
        request,
        item("CommandExecution", id="c", command=["bash", "-lc", "make"], exit_code=2, aggregated_output="boom"),
        output,
        item("CommandExecution", id="u", command=["bash", "-lc", "ls"], source="user_shell", aggregated_output="a"),
        message("user", shell),
        item("FileChange", id="f", changes={"/w/a.py": {"type": "add", "content": "X\n"}}),
        response("function_call", call_id="m", name="search", namespace="mcp__recall", arguments='{"query":"q"}'),
        response("function_call_output", call_id="m", output="hits"),
        item("AgentMessage", content=[{"type": "Text", "text": "done"}]),
        message("assistant", "done"),
        item("Plan", text="plan"),
        ("compacted", {"message": "Another language model began.\ngist"}),
    )
    session = only(tmp_path, "codex", DEEP)
    diff = "@@ -0,0 +1,1 @@\n+X\n"
    assert texts(session) == ["fix it", "make", "boom", "ls", "a", "/w/a.py", diff, "done", "plan", "gist"]
    assert (session.version, session.branch, session.remote) == ("0.177.3", "b", "git@host:a/b")


def test_each_form_of_failure(tmp_path):
    script = [{"text": "Script failed\n"}, {"text": "TypeError"}]
    write(
        tmp_path,
        A,
        header(A),
        *call("1", "exec_command", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\nslow ", cmd="make"),
        *call("2", "write_stdin", "Chunk ID: 2\nProcess exited with code 1\nOutput:\ndeath", session_id=7),
        *call("3", "shell", '{"output":"old","metadata":{"exit_code":1}}', command=["git", "log", "a b"]),
        *call("4", "exec_command", "Chunk ID: 3\nProcess exited with code 0\nOutput:\nExit code: 1", cmd="cat"),
        response("custom_tool_call", call_id="5", name="apply_patch", input="*** Update File: no.py"),
        response("custom_tool_call_output", call_id="5", output="apply_patch verification failed: x"),
        response("custom_tool_call", call_id="6", name="exec", input="boom()"),
        response("custom_tool_call_output", call_id="6", output=script),
        *call("7", "shell", "ok", command=["apply_patch", "*** Begin Patch\n*** Add File: a.py\n+x"]),
    )
    assert said(only(tmp_path, "codex")) == [
        ("command", "make"),
        ("error", "slow death"),
        ("command", "git log 'a b'"),
        ("error", "old"),
        ("command", "cat"),
        ("patch", ""),
        ("error", "apply_patch verification failed: x"),
        ("error", "TypeError"),
        ("file", "/w/a.py"),
        ("patch", "@@ -0,0 +1,1 @@\n+x\n"),
    ]


def test_a_reused_call_id_is_a_new_call(tmp_path):
    write(tmp_path, A, header(A), *call("0", "shell", "", command=["ls"]), *call("0", "shell", "", command=["pwd"]))
    assert texts(only(tmp_path, "codex")) == ["ls", "pwd"]


def test_running_totals_give_way_to_usage_records(tmp_path):
    usage = {"input_tokens": 1000, "cached_input_tokens": 600, "cache_write_input_tokens": 100}
    counts = [count(10, 10), count(10, 0), count(30, 20), count(5, 5), ("token_usage_record", {"usage": usage})]
    write(tmp_path, A, header(A), prompt("a"), *counts, count(1005, 1000))
    assert tokens(only(tmp_path, "codex")) == (335, 0, 600, 100)


def test_segments_form_one_session(tmp_path):
    base = {"thread_id": A, "end_ordinal_exclusive": 2}
    write(tmp_path, A, header(A), prompt("kept"), prompt("cut"))
    write(tmp_path, f"{A}_{B}", header(A, history_base=base), prompt("off the chain"), first=2)
    live = write(tmp_path, f"{A}_{C}", header(A, history_base=base), prompt("live"), first=2)
    session = only(tmp_path, "codex")
    assert (texts(session, "abandoned"), len(session.entries)) == (["cut", "off the chain"], 4)
    assert (session.source_path, session.relation) == (str(live), "")


def test_a_rollback_counts_turns_not_steered_messages(tmp_path):
    turn = event("task_started")
    records = [turn, prompt("a"), turn, prompt("b"), prompt("steer"), event("thread_rolled_back", num_turns=1)]
    write(tmp_path, A, header(A), *records)
    assert texts(only(tmp_path, "codex"), "abandoned") == ["b", "steer"]


def test_fork_by_copy_and_subagents(tmp_path):
    history = [header(A), event("task_started", turn_id=uuid7(11)), prompt("old"), count(10, 10)]
    own = [event("task_started", turn_id=uuid7(31)), count(25, 15)]
    write(tmp_path, B, header(B, forked_from_id=A), *history, *own, prompt("new"))
    task = response("agent_message", content=[{"text": "Message Type: NEW_TASK\nPayload:\nscout"}])
    spawned = {"subagent": {"thread_spawn": {"parent_thread_id": A}}}
    write(tmp_path, C, header(C, forked_from_id=A, source=spawned), *history, *own, task)
    write(tmp_path, A, header(A, source={"subagent": {"other": "guardian"}}), prompt("housekeeping"))
    found = sessions(tmp_path, "codex")
    assert {key: (s.relation, s.parent_id, texts(s), texts(s, "copied"), tokens(s)[0]) for key, s in found.items()} == {
        B: ("fork", A, ["old", "new"], ["old"], 15),
        C: ("subagent", A, ["old", "scout"], ["old"], 15),
    }


def test_context_that_a_subagent_inherited_gives_no_second_hit(home):
    history = [event("task_started", turn_id=uuid7(11)), prompt("zeppelin")]
    spawned = header(C, forked_from_id=A, source={"subagent": {"thread_spawn": {"parent_thread_id": A}}})
    write(home.path, A, header(A), *history)
    write(home.path, C, spawned, *history, event("task_started", turn_id=uuid7(31)), prompt("scout"))
    assert [hit["sessionId"] for hit in home.hits("zeppelin")] == [A]


def test_a_0_44_fork_is_compared_with_its_parent(tmp_path):
    write(tmp_path, A, header(A), prompt("same"), prompt("first try"))
    write(tmp_path, B, header(B), header(A), prompt("same"), prompt("second try"))
    fork = sessions(tmp_path, "codex")[B]
    assert (fork.parent_id, texts(fork, "copied")) == (A, ["same"]) and depends(tmp_path, "codex", B, A)


def test_archiving_and_compression(tmp_path):
    path = write(tmp_path, A, header(A), prompt("plain"))
    compressed = path.with_suffix(".jsonl.zst")
    compressed.write_bytes(zstandard.compress(path.read_bytes().replace(b"plain", b"packed")))
    assert texts(only(tmp_path, "codex")) == ["plain"]
    path.unlink()
    before = stamps(tmp_path, "codex")
    (tmp_path / ".codex/archived_sessions").mkdir()
    moved = compressed.rename(tmp_path / ".codex/archived_sessions" / compressed.name)
    session = only(tmp_path, "codex")
    assert (texts(session), session.archived) == (["packed"], True) and stamps(tmp_path, "codex") != before
    assert b"packed" in b"".join(HARNESSES["codex"].raw_chunks(*sources(tmp_path, "codex")[0]))
    for damaged in (moved.read_bytes()[:-9], b"not compressed at all"):
        moved.write_bytes(damaged)
        with pytest.raises(OSError, match="damaged"):
            only(tmp_path, "codex")


def test_imported_history_is_a_copy(tmp_path):
    write(tmp_path, A, header(A), prompt("from elsewhere"), prompt("continued"))
    ledger = {"records": [{"imported_thread_id": A, "imported_at": START + 1}]}
    write_lines(tmp_path / ".codex/external_agent_session_imports.json", [ledger])
    assert texts(only(tmp_path, "codex"), "copied") == ["from elsewhere"]


def test_the_two_oldest_layouts(tmp_path):
    context = message("user", "<environment_context><cwd>/old</cwd></environment_context>")
    items = [payload for _, payload in (context, message("user", "hi"), message("assistant", "hello"))]
    appended = {"timestamp": at(9), "type": "event_msg", "payload": {"type": "user_message", "message": "back"}}
    write_lines(location(tmp_path, A), [{"id": A, "timestamp": at(0)}, {"record_type": "state"}, *items, appended])
    document = {"session": {"id": B, "timestamp": at(0)}, "items": items}
    (tmp_path / f".codex/sessions/rollout-2025-04-20-{B}.json").write_text(json.dumps(document, indent=2))
    found = sessions(tmp_path, "codex")
    assert (texts(found[A]), found[A].cwd, texts(found[B])) == (["hi", "hello", "back"], "/old", ["hi", "hello"])
