import pytest

from recall.harnesses import HARNESSES
from tests.harnesses.support import DEEP, at, cost, depends, only, own_calls, said, sessions, stamps, texts, tokens
from tests.transcripts import assistant, user, write_lines, write_session


def prompt(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def reply(content, message_id="m", output=1, model="opus", **fields):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    message = {"id": message_id, "model": model, "content": blocks, "usage": {"output_tokens": output}}
    return {"type": "assistant", "message": message, **fields}


def tool(name, **arguments):
    return {"type": "tool_use", "id": name, "name": name, "input": arguments}


def result(name, content, failed=False, **fields):
    return prompt([{"type": "tool_result", "tool_use_id": name, "content": content, "is_error": failed}], **fields)


def write(home, name, *records, version="2.1.358", start=0):
    """Chain records follow each other, as `<name>0`, `<name>1`…, unless they say otherwise."""
    lines, tip = [], None
    for number, record in enumerate(records):
        if record["type"] in ("user", "assistant", "attachment", "system"):
            common = {"sessionId": name, "version": version, "cwd": "/w", "timestamp": at(start + number)}
            record = {"parentUuid": tip, "uuid": f"{name}{number}", **common, **record}
            tip = record["uuid"]
        lines.append(record)
    return write_lines(home / f".claude/projects/-w/{name}.jsonl", lines)


def test_only_the_users_own_words_are_prompts(tmp_path):
    blocks = [{"type": "text", "text": "<ide_selection>x</ide_selection>"}, {"type": "text", "text": "<b>why</b>"}]
    queued = {"type": "queued_command", "prompt": "also this", "commandMode": "prompt"}
    write(
        tmp_path,
        "s",
        prompt("rules", isMeta=True),
        prompt([*blocks, {"type": "image", "source": {"data": "AAAA"}}]),
        prompt("<command-name>/model</command-name><command-args>opus</command-args>"),
        prompt(
            "<command-message>fix</command-message><command-name>/fix</command-name><command-args>tax</command-args>"
        ),
        prompt("<command-message>ship</command-message><command-name>ship</command-name>"),
        prompt("done", origin={"kind": "task-notification"}),
        prompt("[Request interrupted by user]"),
        prompt('<pasted_content id="1">log</pasted_content>'),
        prompt("<bash-input>ls</bash-input>"),
        prompt("<bash-stdout>a.py</bash-stdout>"),
        {"type": "attachment", "attachment": queued},
        {"type": "attachment", "attachment": {"type": "hook_success", "content": "brief"}},
        result("Ask", "answered", toolUseResult={"answers": {"Which?": "SQLite"}}),
        result("Edit", "<tool_use_error>refused</tool_use_error>", True, userFeedback="keep it"),
        reply("API Error", model="<synthetic>"),
        prompt(
            "This session is being continued.\nSummary:\nGist.\nPlease continue the conversation from where we left it",
            isCompactSummary=True,
        ),
    )
    assert said(only(tmp_path, "claude")) == [
        ("user", "<b>why</b>"),
        ("user", "/fix tax"),
        ("user", "log"),
        ("command", "ls"),
        ("user", "also this"),
        ("user", "SQLite"),
        ("call", "in reply to: Which?"),
        ("error", "refused"),
        ("user", "keep it"),
        ("summary", "Gist."),
    ]


def test_tools_and_usage_once_for_each_reply(tmp_path):
    write(
        tmp_path,
        "s",
        reply([tool("Grep", pattern="tax", path="src"), tool("Agent", prompt="look")]),
        reply([tool("Write", file_path="/a.py", content="X = 1\n"), tool("mcp__recall__search", query="q")], output=40),
        result("mcp__recall__search", "hits"),
        result("Grep", "a.py<system-reminder>careful</system-reminder>"),
    )
    session = only(tmp_path, "claude", DEEP)
    patch = ("patch", "@@ -0,0 +1,1 @@\n+X = 1\n")
    assert said(session) == [("command", "tax"), ("file", "/a.py"), patch, ("output", "a.py")]
    assert [usage.output for usage in session.usage] == [40]


def test_a_rename_beats_later_titles_and_moves_are_followed(tmp_path):
    write(
        tmp_path,
        "s",
        prompt("hi"),
        {"type": "custom-title", "customTitle": "Mine"},
        {"type": "ai-title", "aiTitle": "Generated"},
        {"type": "relocated", "relocatedCwd": "/there"},
        {"type": "worktree-state", "worktreeSession": {"originalCwd": "/main"}},
    )
    session = only(tmp_path, "claude")
    assert (session.title, session.cwd, session.workspace) == ("Mine", "/there", "/main")


def test_parallel_results_compaction_and_cycles_abandon_nothing(tmp_path):
    write(
        tmp_path,
        "s",
        prompt("one"),
        reply([tool("Bash", command="a")]),
        result("Bash", "no", True),
        result("Read", "gone", True, parentUuid="s1"),
        {"type": "system", "parentUuid": None, "logicalParentUuid": "s3"},
        prompt("two"),
        prompt("inline task", parentUuid=None, isSidechain=True),
        prompt("three", parentUuid="s8"),
        reply("loop"),
    )
    session = only(tmp_path, "claude")
    assert len(session.entries) == 8 and texts(session, "abandoned") == []


def test_a_rewind_is_seen_through_attachments(tmp_path):
    note = {"type": "attachment", "attachment": {"type": "environment"}}
    write(
        tmp_path, "s", reply("ok"), note, prompt("old"), note, reply("no"), note | {"parentUuid": "s0"}, prompt("new")
    )
    assert texts(only(tmp_path, "claude"), "abandoned") == ["old", "no"]


def test_branch_and_subagent(tmp_path):
    parent = write_session(tmp_path, "claude", "p", [user("a"), assistant("b")])
    fork = write_session(tmp_path, "claude", "f", [user("c"), assistant("d")], parent=parent, relation="fork")
    child = write_session(tmp_path, "claude", "c", [user("task")], parent=parent, relation="subagent", title="Scout")
    write_lines(child.path.parent / "workflows/wf_1/journal.jsonl", [{"step": 1}])
    found = sessions(tmp_path, "claude")
    assert (found[fork.id].relation, found[fork.id].parent_id) == ("fork", parent.id)
    assert texts(found[fork.id], "copied") == ["a", "b"] and len(own_calls(found[fork.id])) == 1
    assert (found[child.id].relation, found[child.id].title, found[child.id].ref) == ("subagent", "Scout", child.ref)
    assert not depends(tmp_path, "claude", fork.id, parent.id)
    before = stamps(tmp_path, "claude")
    write_lines(child.path.with_suffix(".meta.json"), [{"description": "Renamed"}])
    assert stamps(tmp_path, "claude") != before


def test_a_forked_session_does_not_pay_for_its_parent(tmp_path):
    def total(dollars):
        return {"type": "cost-state", "totalCostUSD": dollars, "modelUsage": {"opus": {"costUSD": dollars}}}

    write(tmp_path, "p", prompt("a"), reply("b"), total(1), total(1), prompt("later", timestamp=at(99)), total(5))
    copy = [prompt("a"), reply("b", requestSessionId="p")]
    write(tmp_path, "f", *copy, prompt("c"), reply("d", "m2", 7), total(1.5), start=10)
    found = sessions(tmp_path, "claude")
    assert (cost(found["p"]), cost(found["f"]), tokens(found["f"])[1]) == (5, 0.5, 7)
    assert texts(found["f"], "copied") == ["a", "b"] and depends(tmp_path, "claude", "f", "p")


@pytest.mark.parametrize(("version", "copied_id"), [("2.0.55", "p"), ("1.0.72", "f")])
def test_old_forks_and_titles_kept_in_other_files(tmp_path, version, copied_id):
    write(tmp_path, "p", prompt("a"), reply("b"), version=version)
    title = {"type": "summary", "summary": "Of the parent", "leafUuid": "p1"}
    copy = [prompt("a", sessionId=copied_id), reply("b", uuid="p1" if copied_id == "p" else "new")]
    write(tmp_path, "f", title, *copy, prompt("c"), reply("d", "m2"), version=version, start=10)
    found = sessions(tmp_path, "claude")
    assert (found["p"].title, found["p"].relation, found["f"].title) == ("Of the parent", "", "")
    assert (found["f"].parent_id, texts(found["f"], "copied"), len(own_calls(found["f"]))) == ("p", ["a", "b"], 1)
    assert depends(tmp_path, "claude", "p", "f")


def test_queued_prompts_and_warm_ups_of_2_0(tmp_path):
    queue = [{"type": "queue-operation", "operation": name, "content": "wait"} for name in ("enqueue", "remove")]
    write(tmp_path, "s", prompt("go"), *queue, version="2.0.55")
    write(tmp_path, "agent-1", reply("ready", sessionId="s"), version="2.0.55")
    assert texts(only(tmp_path, "claude")) == ["go", "wait"]


def test_titles_from_the_index_file_and_the_desktop_app(tmp_path):
    folder = write(tmp_path, "s", prompt("hi")).parent
    write_lines(folder / "sessions-index.json", [{"entries": [{"sessionId": "s", "summary": "Listed"}]}])
    assert only(tmp_path, "claude").title == "Listed"
    before = stamps(tmp_path, "claude")
    desktop = tmp_path / "Library/Application Support/Claude/claude-code-sessions/a/local_1.json"
    write_lines(desktop, [{"cliSessionId": "s", "title": "Desk", "isArchived": True}])
    session = only(tmp_path, "claude")
    assert (session.title, session.archived) == ("Desk", True) and stamps(tmp_path, "claude") != before


def test_retention_follows_the_settings(tmp_path):
    environment = {"HOME": str(tmp_path)}
    assert HARNESSES["claude"].retention_days(environment, "2.1.358") == 30
    write_lines(tmp_path / ".claude/settings.json", [{"cleanupPeriodDays": 365}])
    assert HARNESSES["claude"].retention_days(environment, "2.1.358") == 365
