"""What Grok Build's tool calls leave: changes, plans, to-do lists, calls and commits."""

from tests import edit_records
from tests.harnesses.grok.test_sessions import prompt, update, write
from tests.harnesses.support import at, only, readings, said
from tests.transcripts import on_disk, write_lines

PATH = "/w/a.py"


def call(name, arguments, output=None, text="", status="completed"):
    content = [{"type": "content", "content": {"type": "text", "text": text}}]
    return [
        update("tool_call", toolCallId="c", title=name, rawInput=arguments),
        update("tool_call_update", toolCallId="c", status=status, content=content, rawOutput=output),
    ]


def edited(before, after, old=None, new=None, **options):
    event = on_disk(PATH, before, after, old, new, **options)
    return [update(kind, **fields) for kind, fields in edit_records.grok_updates(event, "c")]


def of_kind(transcript, kind):
    return [entry for entry in transcript.entries if entry.kind == kind]


def entries(home, kind, *updates):
    write(home, "s", prompt("go", {"promptIndex": 0}), *updates)
    return of_kind(only(home, "grok"), kind)


def snapshots(home, before, after, taken=1):
    point = {
        "prompt_index": 0,
        "file_snapshots": {"a.py": {"content": before, "captured_at": at(taken)}},
        "after_snapshots": {"a.py": {"content": after}},
    }
    write_lines(home / ".grok/sessions/%2Fw/s/rewind_points.jsonl", [point])


def test_a_file_is_followed_from_its_creation(tmp_path):
    found = entries(
        tmp_path,
        "patch",
        *edited(None, "a\nb\nb\n"),
        *edited("a\nb\nb\n", "a\nc\nc\n", "b", "c", everywhere=True),
        *edited("by hand\n", "new\n"),
    )
    assert found[1].text == "@@ -1,3 +1,3 @@\n a\n-b\n-b\n+c\n+c\n"
    starts = [(patch.change.action, patch.change.before) for patch in found]
    assert starts == [("create", ""), ("modify", None), ("modify", "by hand\n")]


def test_an_edit_on_another_line_shows_that_the_file_had_changed(tmp_path):
    _, moved = entries(tmp_path, "patch", *edited(None, "a\n"), *edited("top\na\n", "top\nb\n", "a", "b"))
    assert moved.change.form == "fragment"
    assert "does not fit" in moved.change.doubt


def test_a_whole_read_or_the_turns_snapshot_gives_the_file_before(tmp_path):
    edit = edited("a\nb\n", "a\nc\n", "b", "c")
    content = {"FileContent": {"raw_output": "a\nb\n", "total_lines": 3}}
    (by_read,) = entries(tmp_path, "patch", *call("read_file", {"target_file": PATH}, content), *edit)
    (by_part,) = entries(tmp_path, "patch", *call("read_file", {"target_file": PATH, "limit": 2}, content), *edit)
    snapshots(tmp_path, "a\nb\n", "a\nc\n")
    (by_snapshot,) = entries(tmp_path, "patch", *edit)
    snapshots(tmp_path, "a\nb\n", "a\nc\n", taken=600)
    (by_later_snapshot,) = entries(tmp_path, "patch", *edit)
    found = [patch.change.before for patch in (by_read, by_part, by_snapshot, by_later_snapshot)]
    assert found == ["a\nb\n", None, "a\nb\n", None]


def test_a_command_in_the_same_turn_may_have_changed_the_file(tmp_path):
    snapshots(tmp_path, "a\nb\n", "formatted\nc\n")
    formatter = call("run_terminal_command", {"command": "make format"})
    (patch,) = entries(tmp_path, "patch", *formatter, *edited("a\nb\n", "a\nc\n", "b", "c"))
    assert "something else changed the file" in patch.change.doubt


def test_a_call_that_did_not_succeed_changed_nothing(home):
    arguments = {"file_path": PATH, "old_string": "a", "new_string": "b"}
    found = entries(
        home.path,
        "patch",
        *edited("x\n", "x\n", "a", "b", failed=True),
        *call("search_replace", arguments, {"type": "SearchReplace", "NoMatchesFound": {}}),
        update("tool_call", toolCallId="open", title="search_replace", rawInput=arguments),
        update("tool_call_update", toolCallId="open", content=[{"type": "diff", "oldText": "a", "newText": "b"}]),
    )
    assert [patch.change.applied for patch in found] == [False] * 3
    assert home.json("sql", "SELECT total(changes) FROM files")["rows"] == [[0]]


def test_other_toolsets(tmp_path):
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-a\n+b\n*** Delete File: c.py\n*** End Patch"
    )
    found = entries(
        tmp_path,
        "patch",
        *call("hashline_edit", {"file_path": "a.py", "edits": [{"op": "write", "content": "a\n"}]}),
        *call("apply_patch", {"patch": patch}),
        *call("edit", {"filePath": "b.py", "oldString": "b", "newString": "c"}),
        *call("hashline_edit", {"file_path": "b.py", "edits": [{"op": "replace", "anchor": "1:ab", "content": "d"}]}),
    )
    changes = [(patch.change.action, patch.change.path) for patch in found]
    assert changes == [("create", PATH), ("move", PATH), ("delete", "/w/c.py"), *[("modify", "/w/b.py")] * 2]
    assert found[3].text == "@@ -1,1 +1,1 @@\n-b\n+c\n"
    assert "hashes" in found[4].change.doubt


def test_a_damaged_edit_costs_only_itself(tmp_path):
    arguments = {"file_path": PATH, "old_string": "a", "new_string": "b"}
    write(
        tmp_path,
        "s",
        *call("search_replace", {"file_path": PATH, "operations": 7}),
        *call("search_replace", arguments, {"type": "SearchReplace", "EditsApplied": {"edits": "torn"}}),
        *edited("b\n", "c\n"),
    )
    (reading,) = readings(tmp_path, "grok")
    assert reading.skipped == 2
    assert [bool(patch.change.doubt) for patch in of_kind(reading.transcript, "patch")] == [True, False]


def test_a_rewind_abandons_changes_and_what_they_left(tmp_path):
    undone, redone = entries(
        tmp_path,
        "patch",
        *edited(None, "a\n"),
        update("rewind_marker", target_prompt_index=0),
        prompt("again", {"promptIndex": 0}),
        *edited("a\n", "b\n", "a", "b"),
    )
    assert (undone.abandoned, redone.abandoned, redone.change.form) == (True, False, "fragment")


def test_plans(tmp_path):
    plan_file = {"file_path": "/home/me/.grok/sessions/%2Fw/s/plan.md", "content": "drafted\n"}
    plans = entries(
        tmp_path,
        "plan",
        *call("write", plan_file),
        *call("exit_plan_mode", {}, text="The user wants to revise the plan. The user said:\nshorter"),
        *call("exit_plan_mode", {}, {"PlanReady": {"plan_content": "short"}}, text="Your plan has been approved."),
    )
    assert [(plan.text, plan.status) for plan in plans] == [("drafted\n", "rejected"), ("short", "approved")]


def test_a_partial_list_is_merged_into_the_last(tmp_path):
    todos = [{"id": "1", "content": "tax", "status": "pending"}, {"id": "2", "content": "docs", "status": "pending"}]
    lists = entries(
        tmp_path,
        "todo",
        *call("todo_write", {"todos": todos}),
        prompt("on", {"promptIndex": 1}),
        *call("todo_write", {"merge": True, "todos": [{"id": "1", "status": "completed"}]}),
        *call("todo_write", {"todos": [{"id": "3", "content": "refused"}]}, status="failed"),
    )
    assert [entry.text for entry in lists] == ["[ ] tax\n[ ] docs", "[x] tax\n[ ] docs"]


def test_calls_commits_and_outcomes(tmp_path):
    write(
        tmp_path,
        "s",
        *call("tracker__file", {"title": "lost orders"}),
        *call("run_terminal_command", {"command": "git commit -m Tax"}, {"exit_code": 0}, "[main 1a2b3c4] Tax\n"),
        *call("run_terminal_command", {"command": "make"}, {"type": "BackgroundTaskStarted"}),
        *call("run_terminal_command", {"command": "false"}, {"exit_code": 1}),
    )
    session = only(tmp_path, "grok")
    assert said(session)[0] == ("call", "tracker__file\ntitle: lost orders")
    assert [entry.text for entry in of_kind(session, "commit")] == ["1a2b3c4 Tax"]
    assert [entry.status for entry in of_kind(session, "command")] == ["ok", "", "failed"]
