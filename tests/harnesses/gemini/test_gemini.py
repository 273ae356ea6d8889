import json
from hashlib import sha256

import pytest

from recall.harnesses import HARNESSES
from tests.harnesses.support import DEEP, at, changes, of_kind, only, readings, said, sessions, stamps, texts, tokens
from tests.spelling import DRIVE
from tests.transcripts import write_lines
from tests.transcripts.gemini import tool_call

ID = "0a1b2c3d-0000-4000-8000-000000000001"
NAME = "session-2026-05-28T20-26-0a1b2c3d"
HASH = sha256(b"/work/shop").hexdigest()
HEADER = {"sessionId": ID, "projectHash": HASH, "startTime": at(0)}
SUMMARY = "<state_snapshot>so far</state_snapshot>"
TOUCH = {"$set": {"lastUpdated": at(1)}}


def prompt(key, *parts, **more):
    return {"id": key, "timestamp": at(1), "type": "user", "content": [{"text": part} for part in parts]} | more


def echo(key, text):
    return {"id": key, "timestamp": at(1), "type": "gemini", "content": [{"text": text}]}


def reply(key, text="", *calls):
    return echo(key, text) | {"model": "m", "tokens": {"input": 10, "cached": 4, "output": 1}, "toolCalls": calls}


def chats(home, project="shop"):
    (home / ".cache/.gemini/tmp").mkdir(parents=True, exist_ok=True)
    folder = home / ".gemini/tmp" / project / "chats"
    folder.mkdir(parents=True, exist_ok=True)
    if project != HASH:
        (folder.parent / ".project_root").write_text("/work/shop")
    return folder


def log(home, *lines):
    write_lines(chats(home) / f"{NAME}.jsonl", [HEADER, *lines])
    return only(home, "gemini", DEEP)


def document(home, project, *messages):
    path = chats(home, project) / f"{NAME}.json"
    path.write_text(json.dumps(HEADER | {"messages": messages}, indent=2))
    return path


def test_only_typed_words_are_prompts(tmp_path):
    session = log(
        tmp_path,
        prompt("a", "<session_context>\ntree\n<loaded_context>\nrules\n</loaded_context>\n</session_context>"),
        prompt("b", "see @a", "\n--- Content from referenced files ---", "its text"),
        prompt("c", "expanded", displayContent=[{"text": "/review"}]),
        prompt("d", "go", "<hook_context>hooked</hook_context>"),
        prompt(
            "e",
            "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na\n```",
        ),
        prompt("f", "User steering update:\n<user_input>\nuse tabs\n</user_input>\nRe-evaluate the plan."),
        {"id": "g", "type": "info", "content": "Update available"},
    )
    assert of_kind(session, "user") == ["see @a", "/review", "go", "use tabs"]
    assert said(session)[3:-1] == [("command", "ls"), ("output", "a")]


KEPT = [
    prompt("s", SUMMARY),
    echo("t", "Got it. Thanks for the additional context!"),
    prompt("u", "two"),
    echo("v", "2"),
]


@pytest.mark.parametrize(
    "compaction",
    [[*KEPT, {"$patch": {"removeIds": list("abcd")}}], [{"$set": {"messages": KEPT}}], KEPT],
    ids=["patch", "whole list", "unconfirmed"],
)
def test_compaction_repeats_and_drops_nothing(tmp_path, compaction):
    turns = [prompt("a", "one"), reply("b", "1"), prompt("c", "two"), reply("d", "2")]
    session = log(tmp_path, *turns, *compaction, reply("w", "on"), prompt("x", "two"), TOUCH, reply("y", "again"))
    assert texts(session) == ["one", "1", "two", "2", SUMMARY, "on", "two", "again"]
    assert of_kind(session, "summary") == [SUMMARY]
    assert tokens(session) == (24, 4, 16, 0)
    rewound = log(tmp_path, *turns, *compaction, reply("w", "on"), {"$rewindTo": "u"})
    assert texts(rewound, "abandoned")[:2] == ["two", "2"]


def test_the_latest_copy_of_a_session_is_read(tmp_path):
    document(tmp_path, HASH, prompt("a", "hashed"))
    assert (texts(only(tmp_path, "gemini")), only(tmp_path, "gemini").cwd) == (["hashed"], "")
    before = stamps(tmp_path, "gemini")
    (tmp_path / ".gemini/projects.json").write_text('{"projects": {"/work/shop": "shop", "/work/api": "api"}}')
    assert only(tmp_path, "gemini").cwd == "/work/shop"
    assert stamps(tmp_path, "gemini") != before
    document(tmp_path, "shop", prompt("a", "copied"))
    assert texts(only(tmp_path, "gemini")) == ["copied"]
    assert texts(log(tmp_path, prompt("a", "resumed"))) == ["resumed"]
    write_lines(chats(tmp_path) / "session-2026-05-29T08-00-0a1b2c3d.jsonl", [HEADER, prompt("b", "next day")])
    assert texts(only(tmp_path, "gemini")) == ["resumed", "next day"]


def test_a_document_survives_a_bad_message_and_its_paths_tell_the_folder(tmp_path):
    read = tool_call("read_file", {"absolute_path": "/work/shop/src/a.py"})
    document(tmp_path, HASH, prompt("a", "one"), prompt("b", content=7), reply("c", "", read))
    (reading,) = readings(tmp_path, "gemini")
    assert (texts(reading.transcript), reading.skipped) == (["one", "/work/shop/src/a.py"], 1)
    assert reading.transcript.cwd == "/work/shop"


def test_a_subagent_belongs_to_its_folder_and_answers_with_a_call(tmp_path):
    log(tmp_path, reply("a", "asking", tool_call("invoke_agent", {"prompt": "review"})))
    done = reply("b", "", tool_call("complete_task", {"result": {"response": "sound"}}))
    lines = [{"sessionId": "child"}, prompt("a", "review"), done, {"$set": {"summary": "sound"}}]
    write_lines(chats(tmp_path) / ID / "child.jsonl", lines)
    found = sessions(tmp_path, "gemini")
    assert texts(found[ID]) == ["asking"]
    assert said(found["child"]) == [("user", "review"), ("assistant", "sound")]
    assert (found["child"].parent_id, found["child"].relation, found["child"].title) == (ID, "subagent", "")


@pytest.mark.parametrize(
    ("report", "status", "text"),
    [
        ("Command: x\nDirectory: (root)\nOutput: no\nError: (none)\nExit Code: 3\nSignal: 0", "failed", "no"),
        ("Command: x\nDirectory: (root)\nOutput: ok\nError: (none)\nExit Code: 0\nSignal: (none)", "ok", "ok"),
        ("Output: a\nExit Code: 1\nb\nProcess Group PGID: 7", "ok", "a\nExit Code: 1\nb"),
        ("Output: (empty)\nSignal: 9", "failed", "Signal: 9"),
        ("Command moved to background (PID: 7).", "", "Command moved to background (PID: 7)."),
    ],
)
def test_a_command_fails_by_its_report(tmp_path, report, status, text):
    call = tool_call("run_shell_command", {"command": "x"}, report)
    call["result"][:0] = tool_call("glob", {}, "a sibling's", call="other")["result"]
    command, output = log(tmp_path, reply("a", "", call)).entries
    assert (command.status, output.text) == (status, text)


def test_answers_plans_and_todos(tmp_path):
    plan = {"file_path": "/home/me/.gemini/tmp/shop/id/plans/tax.md", "content": "# Tax"}
    calls = [
        tool_call("ask_user", {"questions": [{"question": "Which?"}]}, '{"answers":{"0":"Redis"}}'),
        tool_call("write_file", plan),
        tool_call("exit_plan_mode", {}, "Plan rejected. User feedback: smaller\n\nThe plan is stored at: x"),
        tool_call("write_todos", {"todos": [{"description": "Add a test", "status": "pending"}]}),
        tool_call("mcp_recall_search", {"query": "hidden"}, "hidden"),
        tool_call("search", {"query": "hidden"}, "hidden", displayName="search (recall MCP Server)"),
    ]
    session = log(tmp_path, reply("a", "", *calls))
    assert of_kind(session, "user") == ["Redis", "smaller"]
    assert [(entry.text, entry.status) for entry in session.entries if entry.kind == "plan"] == [("# Tax", "rejected")]
    assert "Add a test" in of_kind(session, "todo")[0]
    assert "hidden" not in str(texts(session))


def test_an_edit_is_what_its_result_says(home):
    write = {"file_path": "a.txt", "content": "proposed\n"}
    replace = {"file_path": "a.txt", "old_string": "b", "new_string": "c"}
    calls = [
        tool_call("write_file", write, resultDisplay={"originalContent": "a\r\n", "newContent": "b\n"}),
        tool_call("replace", replace, resultDisplay={"originalContent": "b\n", "newContent": "c\n"}),
        tool_call("write_file", write, "[Operation Cancelled]", status="cancelled"),
        tool_call("write_file", write, status="scheduled"),
    ]
    session = log(home.path, prompt("a", "go"), reply("b", "", *calls))
    assert [applied for _, _, applied in changes(session)] == [True, True, False, False]
    home.run("index")
    assert home.api().recover("/work/shop/a.txt").content == "c\r\n"


def test_its_variable_replaces_the_home_folder():
    gemini = HARNESSES["gemini"]
    usual, moved = f"{DRIVE}/h", f"{DRIVE}/g"
    roots = gemini.roots({"HOME": usual, "GEMINI_CLI_HOME": moved}, [])
    assert roots == [f"{moved}/.gemini/tmp", f"{moved}/.cache/.gemini/tmp"]
    assert gemini.resume_variables(f"{moved}/.gemini/tmp/a/chats/s.jsonl", {"HOME": usual}) == {
        "GEMINI_CLI_HOME": moved
    }
    assert gemini.resume_variables(f"{usual}/.gemini/tmp/a/chats/s.jsonl", {"HOME": usual}) == {}


@pytest.mark.parametrize(("retention", "days"), [({}, 30), ({"maxAge": "2w"}, 14), ({"enabled": False}, None)])
def test_retention_follows_the_settings(tmp_path, retention, days):
    write_lines(tmp_path / ".gemini/settings.json", [{"general": {"sessionRetention": retention}}])
    assert HARNESSES["gemini"].retention_days({"HOME": str(tmp_path)}, "") == days


def test_doctor_does_not_miss_the_folder_of_the_sandbox(home):
    home.session("a", "walrus", "tusks", harness="gemini")
    (home.path / ".cache/.gemini/tmp").rmdir()
    home.run("index")
    report = home.run("doctor").stdout
    assert "gemini: 1 transcript" in report
    assert "cannot read" not in report
