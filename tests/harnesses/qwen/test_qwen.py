import json

import pytest

from recall.harnesses import HARNESSES
from tests.harnesses.support import at, changes, of_kind, only, readings, said, sessions, stamps, texts, tokens
from tests.transcripts import on_disk, uuid, write_lines
from tests.transcripts.qwen import USAGE, file_display, shell_report

A, B = uuid("a"), uuid("b")
PROJECT = ".qwen/projects/-work-shop"


def store(home, *lines, name=f"chats/{A}"):
    """Each line follows the one before it, ten seconds later, unless it says otherwise."""
    heads = (
        {"uuid": f"n{n}", "parentUuid": f"n{n - 1}" if n else None, "timestamp": at(10 * n), "cwd": "/work/shop"}
        for n in range(len(lines))
    )
    return write_lines(home / PROJECT / f"{name}.jsonl", map(dict.__or__, heads, lines))


def typed(*parts, **more):
    return {"type": "user", "message": {"parts": [{"text": text} for text in parts]}, **more}


def reply(text, **more):
    return {"type": "assistant", "message": {"parts": [{"text": text}]}, "usageMetadata": USAGE, **more}


def system(subtype, **payload):
    return {"type": "system", "subtype": subtype, "systemPayload": payload}


def tool(name, arguments, display=None, **response):
    call = {"id": "c", "name": name}
    result = {"type": "tool_result", "toolCallResult": {"resultDisplay": display}}
    return (
        {"type": "assistant", "message": {"parts": [{"functionCall": call | {"args": arguments}}]}},
        result | {"message": {"parts": [{"functionResponse": call | {"response": response}}]}},
    )


def compaction(*history):
    return system("chat_compression", compressedHistory=[{"parts": [{"text": text}]} for text in history])


def test_only_typed_words_are_prompts(tmp_path):
    store(
        tmp_path,
        typed("see @a.txt", "\n--- Content from referenced files ---", "secret"),
        typed("go on", "<qwen:user-prompt-submit-context>\nhook\n</qwen:user-prompt-submit-context>"),
        typed("[while working] stop", subtype="mid_turn_user_message", systemPayload={"displayText": "stop"}),
        typed("a job ended", subtype="notification"),
        system("slash_command", rawCommand="/model", sentToModel=False),
        system("slash_command", rawCommand="/review cart", sentToModel=True),
        typed("You are a reviewer", timestamp=at(51)),
        system("slash_command", rawCommand="/blocked", sentToModel=True),
        typed("later"),
    )
    assert texts(only(tmp_path, "qwen")) == ["see @a.txt", "go on", "stop", "/review cart", "/blocked", "later"]


def test_a_prompt_without_text_is_reported_unless_it_is_an_image(tmp_path):
    store(tmp_path, typed(None), typed() | {"message": {"parts": [{"inlineData": {"data": "AA=="}}]}}, reply("1"))
    assert [reading.skipped for reading in readings(tmp_path, "qwen")] == [1]


def test_a_rewind_shows_at_once_and_a_stray_record_is_none(tmp_path):
    rewind = system("rewind") | {"parentUuid": "n1"}
    stray = system("session_sources_snapshot") | {"parentUuid": None}
    store(tmp_path, typed("one"), reply("1"), typed("two"), reply("2"), rewind, stray)
    assert texts(only(tmp_path, "qwen"), "abandoned") == ["two", "2"]


def test_a_fork_pays_only_for_its_own_calls(tmp_path):
    copy = {"forkedFrom": {"sessionId": B}}
    store(tmp_path, typed("one", **copy), reply("1", **copy), typed("two"), reply("2"))
    fork = only(tmp_path, "qwen")
    assert (fork.relation, fork.parent_id, texts(fork, "copied")) == ("fork", B, ["one", "1"])
    assert (tokens(fork), fork.started_at) == ((100, 20, 1000, 0), fork.entries[2].at)


def test_a_subagent_is_a_session_that_its_side_file_describes(tmp_path):
    own = {"agentId": "explore-1", "sessionId": A}
    lines = typed("task", **own), reply("done", **own), typed("more", externalInputKind="message", **own)
    path = store(tmp_path, *lines, name=f"subagents/{A}/agent-explore-1")
    before = stamps(tmp_path, "qwen")
    path.with_suffix(".meta.json").write_text(json.dumps({"description": "Look", "persistedCliFlags": {"model": "m"}}))
    assert stamps(tmp_path, "qwen") != before
    agent = only(tmp_path, "qwen")
    assert (agent.id, agent.parent_id, agent.relation) == ("explore-1", A, "subagent")
    assert (agent.title, agent.models, texts(agent)) == ("Look", ["m"], ["task", "done"])


def test_each_summary_and_each_call_counts_once(tmp_path):
    summary = "<state_snapshot><next_step>Round</next_step></state_snapshot>\n\nResume the prior task now."
    history = summary, "Got it. Thanks for the additional context!", "a whole file"
    counts = {"input_token_count": 7, "cached_content_token_count": 2, "output_token_count": 3}
    apart = {"promptTokenCount": 10, "candidatesTokenCount": 4, "thoughtsTokenCount": 6, "totalTokenCount": 20}
    store(
        tmp_path,
        system("ui_telemetry", uiEvent=counts | {"prompt_id": f"{A}########0"}),
        reply("1", usageMetadata=apart),
        compaction("an old prompt", "an old reply"),
        system("ui_telemetry", uiEvent=counts | {"prompt_id": "compress-1"}),
        compaction(*history),
        compaction(*history),
    )
    session = only(tmp_path, "qwen")
    assert (of_kind(session, "summary"), tokens(session)) == (["Round"], (15, 13, 2, 0))


def test_commands_end_as_their_reports_say(tmp_path):
    store(
        tmp_path,
        *tool("run_shell_command", {"command": "make"}, output=shell_report("make", "", 2)),
        *tool("run_shell_command", {"command": "cat log"}, output=shell_report("cat log", "Exit Code: 1", 0)),
        *tool("run_shell_command", {"command": "serve", "is_background": True}, output="Background shell started."),
    )
    session = only(tmp_path, "qwen")
    assert [entry.status for entry in session.entries if entry.kind == "command"] == ["failed", "ok", ""]
    assert of_kind(session, "error") == ["Exit code 2"]


def test_plans_answers_and_tools_loaded_on_demand(tmp_path):
    questions = {"questions": [{"header": "DB (main)", "question": "Which store?"}]}
    store(
        tmp_path,
        *tool("exit_plan_mode", {"plan": "Rewrite"}, output="Plan execution was not approved."),
        *tool("exit_plan_mode", {"plan": "Patch"}, output="User approved. You can now start coding."),
        *tool(
            "ask_user_question", questions, output="User has provided the following answers:\n\n**DB (main)**: Redis"
        ),
        *tool("tool_call", {"name": "mcp__recall__search", "arguments": {"query": "walrus"}}, error="walrus"),
    )
    session = only(tmp_path, "qwen")
    plans = [(entry.text, entry.status) for entry in session.entries if entry.kind == "plan"]
    assert plans == [("Rewrite", "rejected"), ("Patch", "approved")]
    assert said(session)[-2:] == [("user", "Redis"), ("call", "in reply to: Which store?")]


@pytest.mark.parametrize(("new", "form"), [("  b\nz", "fragment"), ("b\nz", "lines")])
def test_a_long_files_diff_counts_only_if_it_hides_no_white_space(tmp_path, new, form):
    start = "filler\n" * 3000
    display = file_display(start + "b\nc\n", start + "b\nz\n")
    store(tmp_path, *tool("edit", {"file_path": "a.py", "old_string": "b\nc", "new_string": new}, display, output="ok"))
    session = only(tmp_path, "qwen")
    assert changes(session) == [("/work/shop/a.py", "modify", True)]
    assert (session.entries[-1].change.form, session.entries[-1].change.before) == (form, None)


def test_a_file_keeps_its_crlf(home):
    path = "/work/shop/a.bat"
    edits = on_disk(path, None, "a\r\nb\r\n"), on_disk(path, "a\nb\n", "a\nc\n", "b", "c")
    home.session("a", "go", *edits, harness="qwen")
    assert home.api().recover(path).content == "a\r\nc\r\n"


def test_archived_sessions_are_read_and_other_logs_are_not(tmp_path):
    store(tmp_path, typed("old"), name=f"chats/archive/{A}")
    store(tmp_path, typed("noise"), name=f"chats/{B}.ledger")
    store(tmp_path, typed("noise"), name="workflows/journal")
    assert only(tmp_path, "qwen").archived


@pytest.mark.parametrize("variable", ["QWEN_HOME", "QWEN_RUNTIME_DIR"])
def test_a_moved_folder_is_read_and_resumed(tmp_path, variable):
    path = store(tmp_path / "other", typed("hello"))
    moved = {variable: str(tmp_path / "other/.qwen")}
    assert list(sessions(tmp_path, "qwen", **moved)) == [A]
    launch = HARNESSES["qwen"].launch(A, str(path), "/work/shop", {"HOME": str(tmp_path), **moved})
    assert (launch.folder, launch.variables, launch.arguments) == ("/work/shop", moved, ["qwen", "--resume", A])
