import gzip

from tests.harnesses.support import at, cost, depends, only, own_calls, said, sessions, texts, tokens
from tests.transcripts import uuid, write_lines

A, B = uuid("a"), uuid("b")
USAGE = {"input": 10, "cost": {"total": 0.5}}


def message(role, content="", time=1, **fields):
    return {"type": "message", "timestamp": at(time), "message": {"role": role, "content": content, **fields}}


def write(home, name, *entries, folder=".pi/agent/sessions/--w--", **header):
    first = {"type": "session", "id": name, "timestamp": at(0), "cwd": "/w", **header}
    return write_lines(home / folder / f"2026_{name}.jsonl", [first, *entries])


def test_wrappers_summaries_and_side_usage(tmp_path):
    wrapped = '<skill name="s" location="/s">\nbody\n</skill>\n\n<file name="/f">\ntext\n</file>\nship it'
    lead_in = "The user explored a different conversation branch before returning here.\nSummary of that exploration:"
    write(
        tmp_path,
        A,
        message("system", "rules"),
        message("user", wrapped),
        message("assistant", [{"type": "toolCall", "name": "ticket", "arguments": {"query": "q"}}], usage=USAGE),
        message("toolResult", "fine", usage=USAGE),
        message("bashExecution", command="false", output="no", exitCode=1),
        {"type": "custom_message", "content": "brief"},
        {"type": "compaction", "summary": "gist", "usage": USAGE},
        {"type": "branch_summary", "summary": f"{lead_in}\n\ndetour"},
        {"type": "session_info", "name": "Named"},
        {"type": "session_info", "name": ""},
    )
    session = only(tmp_path, "pi")
    assert texts(session) == ["ship it", "ticket\nquery: q", "false", "no", "gist", "detour"]
    assert (session.title, tokens(session)[0], cost(session)) == ("", 30, 1.5)


def test_the_last_line_decides_the_branch(tmp_path):
    links = [("a", None), ("b", "a"), ("c", "a"), ("d", None), ("e", "b")]
    write(tmp_path, A, *(message("user", name) | {"id": name, "parentId": parent} for name, parent in links))
    assert texts(only(tmp_path, "pi"), "abandoned") == ["c", "d"]


def test_a_fork_finds_its_parent_by_file_name(tmp_path):
    old = message("assistant", "old", time=1, usage=USAGE, model="x")
    parent = write(tmp_path, "other-name", old, id=A, folder=".pi/agent/sessions/--elsewhere--")
    write(tmp_path, B, old, message("user", "new", time=6), timestamp=at(5), branchedFrom=f"/gone/{parent.name}")
    fork = sessions(tmp_path, "pi")[B]
    assert (fork.relation, fork.parent_id, texts(fork, "copied"), own_calls(fork), fork.models) == (
        "fork",
        A,
        ["old"],
        [],
        [],
    )
    assert depends(tmp_path, "pi", B, A) and not depends(tmp_path, "pi", A, B)


def test_a_chosen_id_is_qualified_by_its_start(tmp_path):
    write(tmp_path, "nightly", message("user", "a"))
    write(tmp_path, A, message("user", "a"))
    assert {key: session.qualifier for key, session in sessions(tmp_path, "pi").items()} == {"nightly": at(0), A: ""}


def test_sessions_in_the_agent_folder_and_in_a_folder_from_the_settings(tmp_path):
    write(tmp_path, A, message("user", "a"), folder=".pi/agent")
    write(tmp_path, B, message("user", "b"), folder="mine")
    write_lines(tmp_path / ".pi/agent/settings.json", [{"sessionDir": "~/mine"}])
    assert sessions(tmp_path, "pi").keys() == {A, B}


def test_oh_my_pi(tmp_path):
    (tmp_path / ".pi/agent/sessions").mkdir(parents=True)
    parent = write(
        tmp_path, A, message("user", "a"), {"type": "model_usage", "usage": USAGE}, folder=".omp/agent/sessions/-w"
    )
    parent.write_bytes(b'{"type":"title","title":"Slot"}    \n' + parent.read_bytes())
    write(
        tmp_path,
        "kid",
        {"type": "session_init", "task": "scout"},
        message("user", "scout"),
        folder=parent.with_suffix(""),
    )
    old = write(tmp_path, B, message("user", "b"), folder=".omp/profiles/job/agent/archive/sessions", parentSession=A)
    old.with_suffix(".jsonl.gz").write_bytes(gzip.compress(old.read_bytes()))
    old.unlink()
    found = sessions(tmp_path, "pi")
    assert (found[A].title, cost(found[A])) == ("Slot", 0.5)
    assert (found["kid"].relation, found["kid"].parent_id, said(found["kid"])) == ("subagent", A, [("user", "scout")])
    assert (found[B].archived, found[B].parent_id) == (True, A)
    assert {session.program for session in found.values()} == {"omp"}
