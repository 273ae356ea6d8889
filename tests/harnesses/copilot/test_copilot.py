import json

import pytest

from tests.harnesses.support import DEEP, at, changes, of_kind, only, readings, said, texts, tokens
from tests.transcripts import user, uuid, write_lines, write_session
from tests.transcripts.copilot import split_diff

ID, PARENT, ELDER = uuid("own"), uuid("parent"), uuid("elder")


def event(kind, seconds=1, agent=None, **data):
    return {"type": kind, "data": data, "timestamp": at(seconds), "agentId": agent}


def prompt(text, seconds=1, **data):
    return event("user.message", seconds, content=text, **data)


def tool(name, arguments, output="", diff="", server=None, **outcome):
    result = {"content": output, "detailedContent": diff}
    return [
        event("tool.execution_start", toolCallId="c", toolName=name, arguments=arguments, mcpServerName=server),
        event("tool.execution_complete", toolCallId="c", result=result, **outcome),
    ]


def spent(count):
    return {"model": "m", "inputTokens": 10 * count, "outputTokens": count, "cacheReadTokens": 4.0 * count}


def store(folder, *events, name=f"{ID}/events.jsonl"):
    context = {"cwd": "/work/shop", "branch": "main", "repository": "acme/shop"}
    start = event("session.start", 0, sessionId=ID, startTime=at(0), context=context)
    return write_lines(folder / ".copilot/session-state" / name, [start, *events])


def session_of(folder, *events, deep=frozenset()):
    store(folder, *events)
    return only(folder, "copilot", deep)


@pytest.mark.parametrize(
    ("spelt", "title"),
    [
        ("name: 'Fix: it''s #1'", "Fix: it's #1"),
        ('name: "Caf\\u00e9 \\"x\\" \\ud83c\\udf70"', 'Café "x" 🍰'),
        ("name: >-\n  迁移 in two\n  lines 🍰", "迁移 in two lines 🍰"),
        ("name: |-\n  one\n  cwd: two", "one cwd: two"),
        ("\ufeffname: 1.10\r", "1.10"),
        ("name: no", "no"),
        ("name: null", ""),
        ("summary: An older title", "An older title"),
        ("name: Look into the...\nuser_named: false", ""),
        ("name: Look into\nuser_named: true", "Look into"),
    ],
)
def test_the_title_is_read_as_yaml(tmp_path, spelt, title):
    store(tmp_path, prompt("Look into\nthe totals")).with_name("workspace.yaml").write_text(spelt + "\n")
    assert only(tmp_path, "copilot").title == title


@pytest.mark.parametrize("spelt", ["name: 'open", "- a list", "name: \0", 'name: "\\UFFFFFFFF"'])
def test_a_damaged_workspace_costs_only_the_title(tmp_path, spelt):
    store(tmp_path, prompt("hello")).with_name("workspace.yaml").write_text(spelt)
    (reading,) = readings(tmp_path, "copilot")
    assert (texts(reading.transcript), reading.skipped) == (["hello"], 1)
    assert reading.cause.startswith("workspace.yaml: ") and "\n" not in reading.cause


def test_a_search_sees_a_rename(home):
    written = write_session(home.path, "copilot", "a", [user("hello")], title="Walrus")
    assert home.refs("walrus") == [written.ref]
    written.path.with_name("workspace.yaml").write_text("name: Zeppelin\nuser_named: true\n")
    assert home.refs("zeppelin") == [written.ref]


def test_only_typed_text_is_a_prompt(tmp_path):
    session = session_of(
        tmp_path,
        prompt("typed", transformedContent="<current_datetime>now</current_datetime> typed"),
        prompt("a skill", source="skill-tidy"),
        prompt("go on", isAutopilotContinuation=True),
        event("system.message", content="rules"),
        event("model.message", message={"content": "again"}, model={}),
        prompt("review it", agent="a", source="agent-1"),
        event("assistant.message", agent="a", content="it is sound"),
        event("session.compaction_complete", summaryContent="<overview>\nSo far\n</overview>"),
    )
    assert said(session) == [("user", "typed"), ("call", "review it"), ("call", "it is sound"), ("summary", "So far")]
    assert (session.remote, session.branch) == ("https://github.com/acme/shop", "main")


def test_a_fork_pays_only_for_its_own_calls(tmp_path):
    session = session_of(
        tmp_path,
        event("session.info", -9, infoType="fork", message=f'Forked from "a" ({ELDER}) as "b" ({PARENT}).'),
        prompt("inherited", -8),
        event("session.usage_record", -7, usage=spent(100)),
        event("session.info", infoType="fork", message=f'Forked from "b" ({PARENT}) as "c" ({ID}).'),
        prompt("own"),
        event("session.usage_record", usage=spent(1)),
        event("session.compaction_complete", compactionTokensUsed=spent(2)),
        event("session.info", infoType="fork", message=f'Forked this session into "d" ({ELDER}).'),
        event("session.shutdown", modelMetrics={"m": {"usage": spent(101)}}),
    )
    assert (session.parent_id, session.relation, texts(session, "copied")) == (PARENT, "fork", ["inherited"])
    assert tokens(session) == (18, 3, 12, 0)


def test_running_totals_count_until_calls_have_records(tmp_path):
    first, second, last = (event("session.shutdown", modelMetrics={"m": {"usage": spent(n)}}) for n in (1, 3, 7))
    session = session_of(tmp_path, prompt("go"), first, second, event("session.usage_record", usage=spent(4)), last)
    assert tokens(session) == (42, 7, 28, 0)


def test_an_older_exit_code_is_only_in_the_text(tmp_path):
    session = session_of(
        tmp_path,
        *tool("bash", {"command": "make"}, "no rule\n<exited with exit code 2>"),
        *tool("bash", {"command": "true"}, "<exited with exit code 0>"),
        *tool("bash", {"command": "serve"}, "<command with shellId: 1 is still running after 30 seconds.>"),
    )
    outcomes = [(entry.text, entry.status) for entry in session.entries]
    assert outcomes == [("make", "failed"), ("no rule", ""), ("true", "ok"), ("serve", "")]


def test_plans_answers_and_refusals(tmp_path):
    rejected = "Plan not approved. User feedback:\n\nkeep cents\n\nPlease update the plan based on this feedback."
    refused = {"message": "The user rejected this tool call. User feedback: not that folder"}
    session = session_of(
        tmp_path,
        *tool("ask_user", {"question": "Which currency?"}, "User selected: Euro"),
        *tool("ask_user", {"question": "Why?"}, "User skipped question"),
        *tool("create", {"path": f"/h/.copilot/session-state/{ID}/plan.md", "file_text": "Round it"}),
        *tool("exit_plan_mode", {"summary": "In short"}, rejected),
        *tool("exit_plan_mode", {"summary": "Use cents"}, "Plan approved! Exited plan mode."),
        *tool("bash", {"command": "rm -r out"}, success=False, error=refused),
    )
    assert of_kind(session, "user") == ["Euro", "keep cents", "not that folder"]
    plans = [(entry.text, entry.status) for entry in session.entries if entry.kind == "plan"]
    assert plans == [("Round it", "rejected"), ("Use cents", "approved")]
    assert changes(session) == []


def test_the_todo_list_is_rebuilt_from_its_sql(tmp_path):
    insert = "INSERT INTO todos (title, id) VALUES ('Find Bo''s; bug', 'a'), ('Mend', 'b'), ('Drop', 'c')"
    counting = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n"
    session = session_of(
        tmp_path,
        *tool("sql", {"query": insert}),
        prompt("go on"),
        *tool("sql", {"query": "update todos set status = 'done' where id in ('a'); delete from todos where id = 'c'"}),
        *tool("sql", {"query": "DELETE FROM todos"}, success=False),
        *tool("sql", {"query": f"ATTACH '{tmp_path}/todos.db' AS other; CREATE TABLE other.t (a)"}),
        *tool("sql", {"query": f"UPDATE todos SET title = ({counting})"}),
        *tool("sql", {"query": "DROP TABLE todos"}),
    )
    assert of_kind(session, "todo") == ["[ ] Find Bo's; bug\n[ ] Mend\n[ ] Drop", "[x] Find Bo's; bug\n[ ] Mend"]
    assert not (tmp_path / "todos.db").exists()


def test_calls_to_recall_leave_no_trace(tmp_path):
    session = session_of(
        tmp_path,
        *tool("recall-search", {"query": "tax"}, "a hit", server="recall"),
        *tool("view", {"path": "/h/.copilot/skills/recall/SKILL.md"}, "how to"),
        *tool("recall-ai-join", {"room": "7"}, server="recall-ai"),
        deep=DEEP,
    )
    assert said(session) == [("call", "recall-ai-join\nroom: 7")]


@pytest.mark.parametrize(("shown", "is_whole"), [("a\nb\n", True), ("a\r\nb\r\n", True), ("1. a\n2. b\n3. ", False)])
def test_a_plain_view_gives_the_file_before_an_edit(tmp_path, shown, is_whole):
    session = session_of(
        tmp_path,
        *tool("view", {"path": "x"}, shown, "\n@@ -1,3 +1,3 @@\n a\n b\n \n"),
        *tool(
            "edit", {"path": "x", "old_str": "b", "new_str": "c"}, "", split_diff("/work/shop/x", "a\nb\n", "a\nc\n")
        ),
    )
    patch = session.entries[-1]
    assert patch.text.replace("\r", "") == "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
    assert patch.change.before == (shown if is_whole else None)


def test_each_file_of_a_patch_gets_its_recorded_diff(tmp_path):
    patch = "*** Begin Patch\n*** Update File: x\n-b\n+c\n*** Update File: y\n-d\n+e\n*** End Patch\n"
    diffs = split_diff("/work/shop/y", "d\nend", "e\nend") + split_diff("/work/shop/x", "a\nb\n", "a\nc\n")
    assert of_kind(session_of(tmp_path, *tool("apply_patch", patch, "", diffs)), "patch") == [
        "@@ -1,2 +1,2 @@\n a\n-b\n+c\n",
        "@@ -1,2 +1,2 @@\n-d\n+e\n end\n\\ No newline at end of file\n",
    ]


def test_other_edit_tools_follow_the_working_folder(tmp_path):
    session = session_of(
        tmp_path,
        *tool("apply_patch", "*** Begin Patch\n*** Add File: a\n+one\n*** Delete File: b\n*** End Patch\n"),
        event("session.context_changed", cwd="/work/api"),
        *tool("str_replace_editor", {"command": "create", "path": "c", "file_text": "two"}),
    )
    expected = [("/work/shop/a", "create", True), ("/work/shop/b", "delete", True), ("/work/api/c", "create", True)]
    assert (changes(session), session.cwd) == (expected, "/work/shop")


def test_older_layouts_are_read_and_the_agents_own_files_are_not(tmp_path):
    call = {"callId": "c", "name": "bash", "arguments": {"command": "make"}}
    timeline = [
        {"type": "user", "text": "build", "timestamp": at(1)},
        {"type": "tool_call_requested"} | call,
        {"type": "tool_call_completed", "result": {"type": "failure", "log": "no rule"}} | call,
        {"type": "copilot", "text": "It fails."},
    ]
    document = {"sessionId": ELDER, "startTime": at(0), "timeline": timeline}
    store(tmp_path, event("session.import_legacy", legacySession=document), name=f"{ID}.jsonl")
    store(tmp_path, prompt("a fixture"), name=f"{PARENT}/files/events.jsonl")
    (tmp_path / ".copilot/history-session-state").mkdir()
    (tmp_path / ".copilot/history-session-state/session_1.json").write_text(json.dumps(document, indent=2))
    expected = [("user", "build"), ("command", "make"), ("error", "no rule"), ("assistant", "It fails.")]
    found = [(reading.transcript.id, said(reading.transcript)) for reading in readings(tmp_path, "copilot")]
    assert found == [(ID, expected), (ELDER, expected)]
