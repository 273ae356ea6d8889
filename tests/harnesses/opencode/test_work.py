"""OpenCode's edits, in each generation of its records."""

from contextlib import closing

import pytest

from tests.harnesses.opencode.test_sessions import NEW_SCHEMA, REPLY, Store
from tests.harnesses.support import changes, of_kind, only, readings, sessions
from tests.transcripts import OPENCODE_SCHEMA

DEDENTED = "@@ -7,2 +7,2 @@\n if ready:\n-    go(1)\n+    go(2)\n"
INDENTED = "@@ -7,2 +7,2 @@\n     if ready:\n-        go(1)\n+        go(2)\n"


def tool(name, arguments, status="completed", output="", **metadata):
    state = {"status": status, "input": arguments, "output": output, "metadata": metadata}
    return {"type": "tool", "tool": name, "state": state}


def edit(old, new, status="completed", **metadata):
    return tool("edit", {"filePath": "a.py", "oldString": old, "newString": new}, status, **metadata)


def write(home, *parts):
    store = Store(home, OPENCODE_SCHEMA)
    with closing(store.database):
        store.session("s")
        store.old("s", 11, REPLY, *parts)


@pytest.mark.parametrize(
    ("parts", "diff"),
    [
        ([edit("        go(1)", "        go(2)", diff=DEDENTED)], INDENTED),
        (
            [
                tool("read", {"filePath": "/w/a.py"}, output="<content>\n7:     if ready:\n8:         go(1)\n"),
                edit("1", "2", filediff={"patch": DEDENTED}),
            ],
            INDENTED,
        ),
        ([edit("1", "2", diff=DEDENTED)], "@@\n-    go(1)\n+    go(2)\n"),
        ([edit("1", "2", diff=DEDENTED, filediff={"before": " 1\n", "after": " 2\n"})], "@@ -1,1 +1,1 @@\n- 1\n+ 2\n"),
    ],
    ids=["from the call", "from a read", "unknown", "whole files"],
)
def test_the_indentation_that_a_diff_lost(tmp_path, parts, diff):
    write(tmp_path, *parts)
    assert of_kind(only(tmp_path, "opencode"), "patch") == [diff]


def test_a_read_tells_the_indentation_though_a_line_has_changed_since(tmp_path):
    read = tool("read", {"filePath": "/w/a.py"}, output="<content>\n7:     if ready:\n8:         go(1)\n9:     old()\n")
    write(tmp_path, read, edit("1", "2", diff=DEDENTED.replace(",2", ",3") + " new()\n"))
    assert of_kind(only(tmp_path, "opencode"), "patch") == [INDENTED.replace(",2", ",3") + "     new()\n"]


def test_outcomes(tmp_path):
    pieces = [{"oldString": "a", "newString": "b"}, {"oldString": "c", "newString": "d"}]
    write(
        tmp_path,
        tool("write", {"filePath": "new.py", "content": "x\n"}, exists=False),
        tool("write", {"filePath": "old.py", "content": "x\n"}, exists=True),
        tool("multiedit", {"filePath": "many.py", "edits": pieces}),
        edit("a", "b", "error"),
        edit("a", "b", "running"),
        edit("a", "b", diff="damaged"),
        tool("todowrite", {"todos": [{"content": "Ship", "status": "in_progress"}]}),
        tool("bash", {"command": "git commit -a"}, output="[main 1a2b3c4] Add x\n", exit=0),
    )
    [reading] = readings(tmp_path, "opencode")
    assert reading.skipped == 1
    assert changes(reading.transcript) == [
        ("/w/new.py", "create", True),
        ("/w/old.py", "modify", True),
        ("/w/many.py", "modify", True),
        ("/w/a.py", "modify", False),
        ("/w/a.py", "modify", False),
    ]
    assert of_kind(reading.transcript, "todo") == ["[>] Ship"]
    assert of_kind(reading.transcript, "commit") == ["1a2b3c4 Add x"]


def test_a_second_generation_patch_and_its_copy_in_a_fork(home):
    text = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-1\n+2\n*** Delete File: c.py\n*** End Patch"
    files = [
        {"file": "b.py", "status": "modified", "patch": "@@ -1 +1 @@\n-1\n+2\n"},
        {"file": "c.py", "status": "deleted", "patch": "@@ -1 +0,0 @@\n-gone\n"},
    ]
    part = tool("patch", {"patchText": text}, files=files)
    store = Store(home.path, NEW_SCHEMA)
    with closing(store.database):
        store.session("origin", "session_v2")
        store.session("fork", "session_v2", created=15, fork_session_id="origin")
        for name in ("origin", "fork"):
            store.new(name, 11, "assistant", content=[part])
        store.new("fork", 16, "user", text="go on")
    origin = sessions(home.path, "opencode")["origin"]
    assert changes(origin) == [("/w/a.py", "move", True), ("/w/c.py", "delete", True)]
    listed = home.json("diff", "/w/b.py")["changes"]
    assert [(change["sessionId"], change["movedTo"]) for change in listed] == [("origin", "/w/b.py")]
    assert home.run("recover", "/w/c.py").stdout == "gone\n"
