"""The edits and nested calls of Pi and oh-my-pi."""

from tests.harnesses.pi.test_pi import A, message, write
from tests.harnesses.support import changes, of_kind, only, readings


def call(name, arguments, output="", **result):
    block = {"type": "toolCall", "id": "c", "name": name, "arguments": arguments}
    return message("assistant", [block]), message("toolResult", output, toolCallId="c", **result)


def edit(old, new, **result):
    return call("edit", {"path": "a.py", "oldText": old, "newText": new}, **result)


def test_a_file_follows_from_a_read_and_the_edits_that_were_applied(home):
    write(
        home.path,
        A,
        message("user", "count"),
        *call("read", {"path": "a.py"}, "one\ntwo\nthree\n"),
        *edit("one ", "1", details={"diff": "-1 one\n+1 1\n 2 two\n 3 three"}),
        *edit("two", "2", details={"patch": "--- a.py\n+++ a.py\n@@ -1,3 +1,3 @@\n 1\n-two\n+2\n three\n"}),
        *edit("three", "3", isError=True),
    )
    recovered = home.json("recover", "/w/a.py")
    assert (recovered["content"], recovered["exact"]) == ("1\n2\nthree\n", True)
    assert home.json("sql", "select changes from files")["rows"] == [[2]]


def test_a_cut_or_numbered_read_is_not_the_file(tmp_path):
    overwrite = call("write", {"path": "a.py", "content": "new\n"})
    cut = call("read", {"path": "a.py"}, "one\n\n[9 more lines in file. Use offset=2 to continue.]")
    numbered = call("read", {"path": "a.py"}, "[a.py#0000]\n1:one", details={"displayContent": {"text": "one"}})
    for read in (cut, numbered):
        write(tmp_path, A, *read, *overwrite)
        assert of_kind(only(tmp_path, "pi"), "patch") == ["@@ -0,0 +1,1 @@\n+new\n"]


def test_nested_calls_and_damaged_edits(tmp_path):
    nested = [
        {"name": "write", "arguments": {"path": "b.py", "content": "x\n"}, "status": "ok"},
        {"name": "write", "arguments": {"path": "c.py", "content": "x\n"}, "status": "error"},
        {"name": "write", "status": "ok"},
        {"name": "bash", "arguments": {"command": "git commit -a"}, "status": "ok"},
        {"name": "bash", "arguments": {"command": "recall search cart"}, "status": "ok"},
    ]
    script = call("codemode", {"code": "run()"}, "[main 1a2b3c4] Add b", nestedCalls={"calls": nested})
    write(tmp_path, A, *script, *edit("a", "b", details={"patch": 7}), *call("edit", {"input": "?"}))
    [reading] = readings(tmp_path, "pi")
    assert reading.skipped == 3
    assert changes(reading.transcript) == [("/w/b.py", "create", True), ("/w/c.py", "create", False)]
    assert of_kind(reading.transcript, "call") == ["bash\ncommand: git commit -a"]
    assert of_kind(reading.transcript, "commit") == ["1a2b3c4 Add b"]


def test_oh_my_pi_names_files_and_tasks_only_in_results(tmp_path):
    files = [
        {"path": "/w/new.py", "sourcePath": "/w/a.py", "op": "update", "oldText": "1\n", "newText": "2\n"},
        {"path": "/w/b.py", "op": "delete", "oldText": "b\n"},
        {"path": "/w/c.py", "isError": True},
    ]
    write(
        tmp_path,
        A,
        *call("edit", {"input": "..."}, details={"perFileResults": files}),
        *call("edit", {"input": "..."}, details={"path": "/w/d.py", "op": "update", "diff": "-3|x\n+3|y\n 4|z"}),
        *call("todo", {"op": "done"}, details={"phases": [{"tasks": [{"content": "Ship", "status": "completed"}]}]}),
    )
    session = only(tmp_path, "pi")
    assert changes(session) == [
        ("/w/a.py", "move", True),
        ("/w/b.py", "delete", True),
        ("/w/c.py", "modify", False),
        ("/w/d.py", "modify", True),
    ]
    assert of_kind(session, "patch")[-1] == "@@ -3,2 +3,2 @@\n-x\n+y\n z\n"
    assert of_kind(session, "todo") == ["[x] Ship"]
    assert of_kind(session, "file") == []
