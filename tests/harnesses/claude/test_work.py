"""What Claude Code's tool calls leave: changes, plans, to-do lists, calls and commits."""

import json

import pytest

from recall.harnesses.claude.appended import CheckpointingReader
from recall.harnesses.kit.jsonl import checkpoint
from tests import edit_records, marks
from tests.harnesses.claude.test_sessions import prompt, reply, result, tool, write
from tests.harnesses.support import DEEP, only, readings, said
from tests.index.snapshot import fresh_snapshot, snapshot
from tests.transcripts import on_disk

PATH = "/w/a.py"


def call(name, arguments, record=None, output="", failed=False):
    recorded = {} if record is None else {"toolUseResult": record}
    return [reply([tool(name, **arguments)]), result(name, output, failed, **recorded)]


def edited(before, after, old=None, new=None, **overrides):
    event = on_disk(PATH, before, after, old, new)
    return call(*edit_records.claude_call(event), edit_records.claude_result(event) | overrides)


def read(content, total_lines=None):
    lines = content.count("\n") + 1
    file = {"content": content, "numLines": lines, "startLine": 1, "totalLines": total_lines or lines}
    return call("Read", {"file_path": PATH}, {"type": "text", "file": file})


def of_kind(transcript, kind):
    return [entry for entry in transcript.entries if entry.kind == kind]


def patches(home, *records):
    write(home, "s", prompt("go"), *records)
    return of_kind(only(home, "claude"), "patch")


def test_a_file_is_followed_from_its_creation(tmp_path):
    found = patches(
        tmp_path,
        *edited(None, "a\nb\n"),
        *edited("a\nb\n", "a\nc\n", "b", "c"),
        *edited("by hand\n", "new\n"),
    )
    hunks = ["@@ -0,0 +1,2 @@\n+a\n+b\n", "@@ -1,2 +1,2 @@\n a\n-b\n+c\n", "@@ -1,1 +1,1 @@\n-by hand\n+new\n"]
    assert [patch.text for patch in found] == hunks
    starts = [(patch.change.action, patch.change.before, patch.change.continues) for patch in found]
    assert starts == [("create", "", False), ("modify", None, True), ("modify", "by hand\n", False)]


@pytest.mark.parametrize(
    ("before", "after", "old", "new", "lines"),
    [
        ("\ta\n\tb\n", "\ta\n\t  c\n", "b", "  c", " \ta\n-\tb\n+\t  c\n"),
        ("\t\u201ca\u201d\n", "\t\u201cb\u201d\n", "a", "b", "-\t\u201ca\u201d\n+\t\u201cb\u201d\n"),
        ("\u201ca\u201d\n", "\u201cb\u201d\n", "\u201ca\u201d", '"b"', "-\u201ca\u201d\n+\u201cb\u201d\n"),
        ("\ta\nb\nc\n", "\ta\nc\n", "b", "", " \ta\n-b\n c\n"),
        ("a\n", "altered\n", "a", "proposed", "-a\n+altered\n"),
    ],
    ids=["tabs", "tabs and quotes", "curled quotes", "deleted line", "altered by the user"],
)
def test_a_change_is_what_reached_the_disk(tmp_path, before, after, old, new, lines):
    (patch,) = patches(tmp_path, *edited(before, after, old, new))
    assert patch.text.partition("\n")[2] == lines
    assert (patch.change.before, patch.change.doubt) == (before, "")


def test_only_a_whole_read_stands_in_for_a_missing_original(tmp_path):
    large = edited("a\nb\n", "a\nc\n", "b", "c", originalFile=None)
    (whole,) = patches(tmp_path, *read("a\nb\n"), *large)
    (partial,) = patches(tmp_path, *read("a\nb\n", total_lines=90), *large)
    _, stale = patches(tmp_path, *edited(None, "a\nb\n"), *read("a\nb\n", total_lines=90), *large)
    assert [patch.change.before for patch in (whole, partial, stale)] == ["a\nb\n", None, None]
    assert whole.text == partial.text == stale.text
    assert not stale.change.continues
    assert "not recorded" in stale.change.doubt


def test_older_releases(tmp_path):
    pieces = [{"old_string": "a", "new_string": "b"}, {"old_string": "b", "new_string": "c", "replace_all": True}]
    overwrite, multiple, bare = patches(
        tmp_path,
        *edited("x\nb\n", "a\nb\n", originalFile=None),
        *call("MultiEdit", {"file_path": PATH, "edits": pieces}, {"edits": pieces, "originalFileContents": "a\nb\n"}),
        *call("Edit", {"file_path": "other.py", "old_string": "p", "new_string": "q"}),
    )
    assert overwrite.change.before == "x\nb\n"
    assert multiple.text == "@@ -1,2 +1,2 @@\n-a\n-b\n+c\n+c\n"
    assert (bare.change.path, bare.change.form, bare.change.applied) == ("/w/other.py", "fragment", True)


def test_notebooks(tmp_path):
    arguments = {"notebook_path": "/w/n.ipynb", "new_source": "y = 2"}
    deletion = {"notebook_path": "/w/n.ipynb", "new_source": "", "edit_mode": "delete", "cell_id": "c1"}
    whole, cell, deleted, refused = patches(
        tmp_path,
        *call("NotebookEdit", arguments, {"original_file": "y = 1\n", "updated_file": "y = 2\n", "error": ""}),
        *call("NotebookEdit", arguments, arguments),
        *call("NotebookEdit", deletion, deletion),
        *call("NotebookEdit", arguments, {"error": "Cell not found"}),
    )
    assert (whole.text, whole.change.doubt) == ("@@ -1,1 +1,1 @@\n-y = 1\n+y = 2\n", "")
    assert "+y = 2" in cell.text
    assert all("cell" in patch.change.doubt and patch.change.applied for patch in (cell, deleted))
    assert not refused.change.applied


def test_a_call_that_did_not_succeed_changed_nothing(home):
    arguments = {"file_path": PATH, "old_string": "a", "new_string": "b"}
    write(
        home.path,
        "s",
        prompt("go"),
        *call("Edit", arguments, "Error: String to replace not found", "not found", failed=True),
        *call("Edit", arguments, "User rejected tool use", "The tool use was rejected.", failed=True),
        *edited("a\n", "b\n", "a", "b", staged=True),
        reply([tool("Write", file_path=PATH, content="never answered\n")]),
    )
    assert [patch.change.applied for patch in of_kind(only(home.path, "claude"), "patch")] == [False] * 4
    assert home.json("sql", "SELECT total(changes) FROM files")["rows"] == [[0]]


def test_a_damaged_edit_costs_only_itself(tmp_path):
    write(
        tmp_path,
        "s",
        *edited(None, "a\n"),
        *call("Edit", {"file_path": PATH, "operations": [7]}, {"filePath": PATH}),
        *edited("b\n", "c\n", "b", "c", structuredPatch="torn"),
        *edited("c\n", "d\n", "c", "d"),
    )
    (reading,) = readings(tmp_path, "claude")
    created, torn, sound = of_kind(reading.transcript, "patch")
    assert reading.skipped == 2
    assert [bool(patch.change.doubt) for patch in (created, torn, sound)] == [False, True, False]
    assert sound.change.before == "c\n"


def test_a_fork_copies_changes_and_a_subagent_makes_its_own(home):
    parent = home.session("p", "go", on_disk(PATH, None, "a\n"))
    later = {"parent": parent, "started": parent.started + 60}
    fork = home.session("f", "more", on_disk(PATH, "a\n", "b\n", "a", "b"), relation="fork", **later)
    later["started"] += 60
    subagent = home.session("s", "help", on_disk(PATH, "b\n", "c\n", "b", "c"), relation="subagent", **later)
    history = [(change["ref"], change["action"]) for change in home.json("diff", PATH)["changes"]]
    assert history == [(parent.ref, "create"), (fork.ref, "modify"), (subagent.ref, "modify")]
    recovered = home.json("recover", PATH, "--at", fork.ref)
    assert (recovered["content"], recovered["exact"]) == ("b\n", True)


def test_plans(tmp_path):
    plan_file = {"file_path": "/home/me/.claude/plans/calm-otter.md", "content": "drafted\n"}
    write(
        tmp_path,
        "s",
        *call("ExitPlanMode", {"plan": "first"}, "User rejected tool use", "rejected", failed=True),
        *call("Write", plan_file, {"type": "create", "content": "drafted\n"}),
        *call("ExitPlanMode", {}),
        *call("ExitPlanMode", {"plan": "proposed"}, {"plan": "edited", "planWasEdited": True}),
        reply([tool("ExitPlanMode", plan="waiting")]),
    )
    session = only(tmp_path, "claude")
    plans = [(plan.text, plan.status) for plan in of_kind(session, "plan")]
    assert plans == [("first", "rejected"), ("drafted\n", "approved"), ("edited", "approved"), ("waiting", "")]
    assert of_kind(session, "patch") == []


def test_each_turn_keeps_the_list_that_it_left(tmp_path):
    write(
        tmp_path,
        "s",
        prompt("one"),
        *call("TodoWrite", {"todos": [{"content": "tax", "status": "pending"}]}),
        *call("TodoWrite", {"todos": [{"content": "tax", "status": "completed"}]}),
        *call("TodoWrite", {"todos": [{"content": "refused"}]}, failed=True),
        prompt("two"),
        *call("TaskCreate", {"subject": "cart", "description": "round it"}, {"task": {"id": "1"}}),
        *call("TaskCreate", {"subject": "docs"}, output="Task #2 created successfully"),
        prompt("three"),
        *call("TaskUpdate", {"taskId": "1", "status": "in_progress"}),
        *call("TaskUpdate", {"taskId": "1", "status": "completed"}, {"success": False}),
        *call("TaskUpdate", {"taskId": "2", "status": "deleted"}),
    )
    lists = [entry.text for entry in of_kind(only(tmp_path, "claude"), "todo")]
    assert lists == ["[x] tax", "[ ] cart: round it\n[ ] docs", "[>] cart: round it"]


def test_calls_commits_and_outcomes(tmp_path):
    write(
        tmp_path,
        "s",
        *call("mcp__tracker__file", {"title": "lost orders"}),
        *call("Bash", {"command": "git commit -m Tax && git push"}, output="[main 1a2b3c4] Tax\ndenied", failed=True),
        *call("Bash", {"command": "cat old.log"}, output="[main 9f9f9f9] Old"),
        *call("Bash", {"command": "make", "run_in_background": True}),
        *call("Bash", {"command": "make slow"}, {"stdout": "", "backgroundTaskId": "b1"}),
        *call("Bash", {"command": "make stopped"}, {"stdout": "", "interrupted": True}),
    )
    session = only(tmp_path, "claude")
    assert said(session)[0] == ("call", "mcp__tracker__file\ntitle: lost orders")
    assert [entry.text for entry in of_kind(session, "commit")] == ["1a2b3c4 Tax"]
    assert [entry.status for entry in of_kind(session, "command")] == ["failed", "ok", "", "", ""]


@marks.symlinks
def test_spilled_output_is_read_only_from_the_sessions_own_folder(tmp_path):
    def spilled(path):
        notice = f"<persisted-output>\nOutput too large. Full output saved to: {path}\n\nPreview\n</persisted-output>"
        return call("Grep", {"pattern": "row"}, output=notice)

    elsewhere = tmp_path / "elsewhere.txt"
    elsewhere.write_text("private")
    records = [*spilled("/old/home/a.txt"), *spilled("/old/b.json"), *spilled(elsewhere), *spilled("/old/link.txt")]
    folder = write(tmp_path, "s", *records).with_suffix("") / "tool-results"
    folder.mkdir(parents=True)
    (folder / "a.txt").write_text("all rows")
    (folder / "b.json").write_text(json.dumps([{"type": "text", "text": "all blocks"}]))
    (folder / "link.txt").symlink_to(elsewhere)
    outputs = [entry.text for entry in of_kind(only(tmp_path, "claude", DEEP), "output")]
    assert outputs[:2] == ["all rows", "all blocks"]
    assert ["Preview" in text for text in outputs[2:]] == [True, True]


def test_reading_on_remembers_files_and_tasks(home, monkeypatch):
    outcomes = []
    read_on = CheckpointingReader.read_on

    def counting(*arguments):
        outcomes.append(read_on(*arguments))
        return outcomes[-1]

    monkeypatch.setattr(checkpoint, "SMALLEST", 0)
    monkeypatch.setattr(CheckpointingReader, "read_on", counting)
    turns = [
        [*edited(None, "a\nb\n"), *call("TaskCreate", {"subject": "cart"}, {"task": {"id": "1"}})],
        edited("a\nb\n", "a\nc\n", "b", "c", originalFile=None),
        call("TaskUpdate", {"taskId": "1", "status": "completed"}),
        call("Edit", {"file_path": PATH, "old_string": "c", "new_string": "d"}),
    ]
    records = []
    for number, turn in enumerate(turns):
        for record in turn[::2]:
            record["message"]["id"] = f"m{number}"
        records += [prompt(f"step {number}"), *turn]
        write(home.path, "s", *records)
        assert snapshot(home) == fresh_snapshot(home)
    assert [outcome is not None for outcome in outcomes] == [True, True]
    assert of_kind(outcomes[-1].transcript, "patch")[-1].text == "@@ -1,2 +1,2 @@\n a\n-c\n+d\n"
