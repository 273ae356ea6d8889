"""Oh My Pi: telling it from Pi, and what it records differently."""

import json

import pytest

from tests.harnesses.pi.test_pi import USAGE, A, B, message, write
from tests.harnesses.pi.test_pi_work import call
from tests.harnesses.support import at, changes, cost, of_kind, only, readings, said, sessions, texts
from tests.transcripts import uuid, write_lines

FOLDER = ".omp/agent/sessions/-w"
MODEL = {"type": "model_change", "model": "acme/large"}


def omp(home, *entries, name=A, folder=FOLDER, **header):
    (home / ".pi/agent/sessions").mkdir(parents=True, exist_ok=True)
    return write(home, name, *entries, folder=folder, **header)


def chained(*entries):
    return [{"id": str(place), "parentId": str(place - 1)} | entry for place, entry in enumerate(entries)]


def test_it_is_named_wherever_a_session_is_shown(home):
    omp(home.path, message("user", "walrus"), *call("write", {"path": "a.py", "content": "x\n"}))
    write(home.path, B, message("user", "walrus"))
    found = {session["sessionId"]: session for session in home.json("sessions")["results"]}
    assert (found[A]["harness"], found[A]["program"], "program" in found[B]) == ("pi", "omp", False)
    ref = found[A]["ref"]
    for command in (["walrus"], ["show", ref], ["show", ref, "--brief"], ["diff", ref]):
        assert "omp" in home.run(*command).stdout.replace(".omp", "").replace("prompt", ""), command
    assert [session["ref"] for session in home.json("sessions", "--harness", "omp")["results"]] == [ref]
    assert len(home.json("sessions", "--harness", "pi")["results"]) == 2
    counts = home.json("status")["sessions"]
    assert (counts["byHarness"]["pi"], counts["byProgram"]["pi"], counts["byProgram"]["omp"]) == (2, 1, 1)
    assert home.json("handoff", ref, "--to", "omp")["command"][0] == "omp"


def test_doctor_does_not_miss_pi(home):
    write(home.path, A, message("user", "a"), folder=FOLDER)
    home.run("index")
    findings = [finding for finding in home.json("doctor")["findings"] if finding["check"] in ("pi", "omp")]
    assert {finding["level"] for finding in findings} == {"ok"}
    assert "Oh My Pi wrote 1" in findings[-1]["message"]


def test_the_program_outlives_the_transcript(home):
    home.configure('[archive]\nkeep = ["pi"]\n')
    path = omp(home.path, message("user", "a"))
    home.run("index")
    path.unlink()
    home.run("index", "--rebuild")
    (session,) = home.json("sessions")["results"]
    assert (session["expired"], session["program"]) == (True, "omp")
    assert "--to omp" in home.run("resume", session["ref"], code=1).stderr


@pytest.mark.parametrize(
    ("folder", "marks", "given", "program", "variables"),
    [
        (FOLDER, [], {}, "omp", {}),
        (FOLDER, [], {"PI_PROFILE": "job"}, "omp", {"PI_PROFILE": None}),
        (FOLDER, [], {"PI_CODING_AGENT_DIR": "~/pi"}, "omp", {"PI_CODING_AGENT_DIR": None}),
        (".local/share/omp/profiles/job/sessions/-w", [], {}, "omp", {"OMP_PROFILE": "job"}),
        (".mine/agent/sessions/-w", [], {"PI_CONFIG_DIR": ".mine"}, "omp", {"PI_CONFIG_DIR": ".mine"}),
        (".pi/agent/sessions/-w", [MODEL], {}, "omp", {}),
        (".pi/agent/sessions/--w--", [], {"PI_CONFIG_DIR": ".pi"}, "pi", {}),
    ],
)
def test_resume_starts_the_program_that_wrote_it(home, folder, marks, given, program, variables):
    path = omp(home.path, *marks, message("user", "a"), folder=folder)
    plan = home.json("resume", A, env=given)
    assert (plan["command"][0], plan["command"][-1], plan.get("variables", {})) == (program, str(path), variables)


def test_an_import_is_a_copy_that_cost_nothing(home):
    imported = {"type": "custom", "customType": "foreign_session_import"}
    omp(home.path, message("assistant", "old", usage=USAGE), imported, message("assistant", "new", usage=USAGE))
    assert texts(only(home.path, "pi"), "copied") == ["old"]
    assert home.json("sessions")["results"][0]["cost"] == 0.5


def test_a_checkpoint_abandons_and_repeats_nothing(tmp_path):
    asked, answered = call("bash", {"command": "make"})
    asked["message"]["usage"] = USAGE
    report = {"type": "branch_summary", "parentId": "0", "summary": "found it", "details": {"startedAt": at(1)}}
    omp(tmp_path, *chained(message("user", "look"), asked, answered, report, asked, answered, asked, answered))
    session = only(tmp_path, "pi")
    assert (texts(session), texts(session, "abandoned"), cost(session)) == (["look", "make", "found it", "make"], [], 1)


def test_selectors_devices_and_background_commands(tmp_path):
    omp(
        tmp_path,
        *call("read", {"path": "a.py:5-16,90+3:raw"}),
        *call("write", {"path": "[b.py#1A2B]", "content": "x\n"}),
        *call("write", {"path": "xd://lsp", "content": json.dumps({"symbol": "total"})}),
        *call("write", {"path": "xd://mcp__recall_search", "content": "{}"}, "no index", isError=True),
        *call("bash", {"command": "make"}, details={"async": {"state": "running"}}),
    )
    session = only(tmp_path, "pi")
    assert (of_kind(session, "file"), len(changes(session))) == (["/w/a.py", "/w/b.py"], 1)
    assert (of_kind(session, "call"), of_kind(session, "error")) == (["lsp\nsymbol: total"], [])
    assert (session.entries[-1].text, session.entries[-1].status) == ("make", "")


def test_a_write_that_was_stored_cut_is_reported(tmp_path):
    content = "x" * 499_950 + "\n\n[Session persistence truncated large content]"
    omp(tmp_path, *call("write", {"path": "a.py", "content": content}))
    (reading,) = readings(tmp_path, "pi")
    assert (changes(reading.transcript), reading.skipped) == ([], 1)


def test_a_rename_without_a_title_line_and_a_guest(tmp_path):
    guest = {"type": "custom_message", "customType": "collab-prompt", "attribution": "user", "content": "hello"}
    omp(tmp_path, guest, {"type": "title_change", "title": "New"}, title="Old")
    session = only(tmp_path, "pi")
    assert (session.title, said(session)) == ("New", [("user", "hello")])


def test_subagents_know_their_parents(tmp_path):
    def agent(path, name, *entries, **header):
        write_lines(path, [{"type": "session", "id": name, "timestamp": at(5), "cwd": "/w", **header}, *entries])

    task = {"type": "session_init", "task": "scout", "timestamp": at(6)}
    parent = omp(tmp_path, message("user", "a"))
    own = parent.with_suffix("")
    other = omp(tmp_path, message("user", "b"), name=B).with_suffix("")
    agent(own / "__advisor.jsonl", "advisor", message("assistant", "careful"))
    agent(own / "Tan.jsonl", "tangent", message("user", "a"), task, message("user", "scout", time=6), parentSession=A)
    agent(other / "Copied.jsonl", "copied", task, parentSession=str(parent))
    for name, folder in (("first", own), ("second", other)):
        agent(folder / "Lead.jsonl", uuid(name), task)
        agent(folder / "Lead/Help.jsonl", name, task, parentSession=str(folder / "Lead.jsonl"))
    found = sessions(tmp_path, "pi")
    expected = {"advisor": A, "tangent": A, "copied": A, "first": uuid("first"), "second": uuid("second")}
    assert {name: found[name].parent_id for name in expected} == expected
    assert {found[name].relation for name in expected} == {"subagent"}
    assert texts(found["tangent"]) == ["a", "scout"]
