"""Codex's patches, to-do lists, calls and commits."""

import json

import pytest

from recall.model.session import make_ref
from tests.harnesses.codex.test_sessions import A, B, call, event, header, item, prompt, response, uuid7, write
from tests.harnesses.support import changes, of_kind, only, readings

ADD = "*** Add File: a.py\n+one = 1"
APPLIED = "Success. Updated the following files:\nA a.py\n"
ADDED = {"/w/a.py": {"type": "add", "content": "one = 1\n"}}


def patch(body):
    return f"*** Begin Patch\n{body}\n*** End Patch"


def tool(call_id, text, output, *events, name="apply_patch"):
    request = response("custom_tool_call", call_id=call_id, name=name, input=text)
    return request, *events, response("custom_tool_call_output", call_id=call_id, output=output)


def ended(call_id, files, success=True):
    return event("patch_apply_end", call_id=call_id, success=success, changes=files)


def shell(call_id, command, output=APPLIED, code=0, **arguments):
    wrapped = json.dumps({"output": output, "metadata": {"exit_code": code}})
    return call(call_id, "shell", wrapped, command=command, **arguments)


def test_only_what_was_applied_changes_files(home):
    update = {"type": "update", "unified_diff": "@@ -1 +1 @@\n-one = 1\n+one = 2\n", "move_path": "/w/b.py"}
    files = {"/w/a.py": update, "/w/old.py": {"type": "delete", "content": "gone\n"}}
    body = "*** Update File: a.py\n*** Move to: b.py\n@@\n-one = 1  \n+one = 2\n*** Delete File: old.py"
    write(
        home.path,
        A,
        header(A),
        prompt("tidy up"),
        *tool("1", patch(ADD), APPLIED, ended("1", ADDED)),
        *tool("2", patch(body), APPLIED, ended("2", files)),
        *tool("3", patch("*** Delete File: refused.py"), "patch rejected by user"),
        item("FileChange", id="4", status="declined", changes={"/w/declined.py": {"type": "add", "content": "x\n"}}),
        tool("5", patch("*** Delete File: unanswered.py"), "")[0],
    )
    listed = home.json("diff", make_ref("codex", A), "--failed")["changes"]
    assert [(change["path"], change["action"], change["applied"]) for change in listed] == [
        ("/w/a.py", "create", True),
        ("/w/a.py", "move", True),
        ("/w/old.py", "delete", True),
        ("/w/refused.py", "delete", False),
        ("/w/declined.py", "create", False),
        ("/w/unanswered.py", "delete", False),
    ]
    changed = home.json("sql", "select path from files where changes order by path")["rows"]
    assert changed == [["/w/a.py"], ["/w/b.py"], ["/w/old.py"]]
    assert home.run("recover", "/w/b.py").stdout == "one = 2\n"
    assert home.run("recover", "/w/old.py").stdout == "gone\n"


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("apply_patch <<'EOF'\n{}\nEOF", "/w/a.py"),
        ("cd 'my lib' && applypatch <<EOF\n{}\nEOF", "/w/my lib/a.py"),
        ("(cd lib; make)\napply_patch '{}'", "/w/a.py"),
        ("cat <<'EOF' | apply_patch\n{}\nEOF", "/w/a.py"),
        ("cat > notes.txt <<'EOF'\n{}\nEOF", None),
    ],
)
def test_a_patch_sent_through_the_shell(tmp_path, script, path):
    write(tmp_path, A, header(A), *shell("1", ["bash", "-lc", script.format(patch(ADD))]))
    assert changes(only(tmp_path, "codex")) == ([(path, "create", True)] if path else [])


def test_the_output_of_an_early_release_tells_the_outcome(tmp_path):
    script = ["bash", "-lc", f"apply_patch <<'EOF'\n{patch(ADD)}\nEOF\nmake"]
    write(
        tmp_path,
        A,
        header(A),
        *shell("1", ["apply_patch", patch(ADD)], workdir="/w/lib"),
        *shell("2", ["apply_patch", patch(ADD)], "Invalid patch", 1),
        *shell("3", script, APPLIED + "make: no rule", 2),
        *shell("4", script, "bash: apply_patch: command not found"),
        *call("5", "shell", "exec command rejected by user", command=script),
    )
    found = changes(only(tmp_path, "codex"))
    assert found[0][0] == "/w/lib/a.py"
    assert [applied for _, _, applied in found] == [True, False, True, False, False]


@pytest.mark.parametrize("output", [[{"text": "Script completed\n"}], "Script completed\n"])
def test_a_script_counts_each_patch_once(tmp_path, output):
    patches = (patch(ADD), patch("*** Delete File: kept.py"))
    code = "".join(f"await tools.apply_patch({json.dumps(text)});" for text in patches)
    code += 'await tools.update_plan({plan: [{step: "Ship", status: "pending"}]})'
    applied = item("FileChange", id="inner", status="completed", changes=ADDED)
    write(tmp_path, A, header(A), *tool("1", code, output, applied, name="exec"))
    session = only(tmp_path, "codex")
    assert sorted(changes(session)) == [("/w/a.py", "create", True), ("/w/kept.py", "delete", False)]
    assert of_kind(session, "todo") == ["[ ] Ship"]


@pytest.mark.parametrize("damaged", [7, {"type": "chmod"}, {"type": "add"}, {"type": "update", "unified_diff": "?"}])
def test_a_damaged_change_costs_only_itself(tmp_path, damaged):
    write(tmp_path, A, header(A), ended("1", {"/w/bad.py": damaged} | ADDED))
    [reading] = readings(tmp_path, "codex")
    assert (reading.skipped, changes(reading.transcript)) == (1, [("/w/a.py", "create", True)])


def test_the_copy_in_a_fork_is_the_same_change(home):
    turn = [event("task_started", turn_id=uuid7(11)), prompt("add it"), ended("1", ADDED)]
    write(home.path, A, header(A), *turn)
    write(home.path, B, header(B, forked_from_id=A), *turn, event("task_started", turn_id=uuid7(21)), prompt("go on"))
    assert [change["sessionId"] for change in home.json("diff", "/w/a.py")["changes"]] == [A]


def test_calls_and_commits(tmp_path):
    report = "Chunk ID: 1\nProcess exited with code 0\nOutput:\n[main 1a2b3c4] Add one\n"
    write(
        tmp_path,
        A,
        header(A),
        *call("1", "exec_command", report, cmd="git commit -am 'Add one'"),
        *call("2", "exec_command", report, cmd="cat old.log"),
        item("McpToolCall", id="3", server="tracker", tool="file", arguments={"title": "Slow cart"}),
        item("McpToolCall", id="4", server="recall", tool="search", arguments={"query": "cart"}),
    )
    session = only(tmp_path, "codex")
    assert of_kind(session, "commit") == ["1a2b3c4 Add one"]
    assert of_kind(session, "call") == ["mcp__tracker__file\ntitle: Slow cart"]
