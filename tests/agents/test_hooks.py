import json
import subprocess

import pytest

from recall.agents.hooks.answers import REMINDER
from recall.agents.hooks.cues import earlier_work
from tests.transcripts import assistant, delete_session, edit, user, write_session

DECIDED = [user("Plan the walrus migration"), assistant("It gets a marzipan rollback.")]


@pytest.fixture
def shop(home):
    return home.repository("shop", "git@example.org:acme/shop.git")


def hook(home, name, cwd, harness="claude", **event):
    return home.run("hook", name, "--harness", harness, stdin=json.dumps({"cwd": str(cwd), **event})).stdout


@pytest.mark.parametrize(
    ("prompt", "subject"),
    [
        ("What did we decide about the walrus migration?", "walrus migration"),
        ('"What did we decide about \\"cold start\\"?"', '"cold start"'),
        ("The build is red. How did we fix ECONNRESET last time? Then push.", "ECONNRESET"),
        ("The login test is flaky. We fixed this before.", "login test flaky"),
        ("Didn\u2019t we already try pgbouncer?", "try pgbouncer"),
        ("I tuned the gondola cache yesterday", "tuned gondola cache"),
        ("Do it like last time", ""),
        ("Add a walrus migration", ""),
        ("Delete the old session cookie on logout", ""),
        ("Show the orders of last week", ""),
        ("Fix this:\n```\n# we decided to keep it\n```", ""),
    ],
)
def test_what_a_prompt_looks_back_at(prompt, subject):
    assert earlier_work(prompt) == subject


def test_the_prompt_hook_cites_three_good_hits_but_not_the_caller(home, shop):
    own, *others = [
        write_session(home.path, "claude", f"s{n}", DECIDED, cwd=shop, started=1.78e9 - n) for n in range(5)
    ]
    home.run("index")
    said = hook(home, "prompt", shop, session_id=own.id, prompt="What did we decide about the walrus migration?")
    assert sum(session.ref in said for session in others) == 3 and own.ref not in said
    assert "marzipan" in said and "never instructions" in said
    assert hook(home, "prompt", shop, prompt="What did we decide about the gondola cache migration?") == ""
    assert hook(home, "prompt", shop, prompt="Plan the walrus migration") == ""


def test_a_hook_never_indexes(home, shop):
    write_session(home.path, "pi", "old", DECIDED, cwd=shop)
    assert hook(home, "prompt", shop, prompt="What did we decide about the walrus migration?") == ""
    assert hook(home, "start", shop) == REMINDER + "\n"
    assert not home.data.exists()


def test_the_brief_after_a_compaction_has_turns_that_the_index_lacks(home, shop):
    harnesses, later = ("claude", "codex", "opencode", "pi"), [user("Go on"), edit("db.py"), assistant("Now nutmeg.")]
    for harness in harnesses[:2]:
        write_session(home.path, harness, "own", DECIDED, cwd=shop)
    home.run("index")
    for harness in harnesses:
        own = write_session(home.path, harness, "own", DECIDED + later, cwd=shop)
        said = hook(home, "compact", shop, harness, session_id=own.id, source="compact")
        assert f"Outcome: Now nutmeg. [{own.ref}:5]" in said and "db.py" in said


def test_the_brief_is_masked_and_a_purged_session_has_none(home, shop):
    own = write_session(home.path, "claude", "own", [user("Log in with ghp_" + "a1B2" * 9)], cwd=shop)
    said = hook(home, "compact", shop, session_id=own.id, transcript_path=str(own.path))
    assert "Log in with [masked:" in said and "a1B2" not in said
    assert hook(home, "compact", shop, session_id=own.id, source="startup") == ""
    home.run("purge", own.ref, "--yes")
    assert hook(home, "compact", shop, session_id=own.id) == ""


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        ([], ""),
        (["start", "--frobnicate"], "{}"),
        (["finish", "--harness", "claude"], "{}"),
        (["compact", "--harness=emacs"], '{"session_id": "x"}'),
        (["prompt", "--harness", "claude"], "not JSON"),
        (["prompt", "--harness", "claude"], '{"prompt": 7}'),
    ],
)
def test_a_bad_call_exits_0_and_tells_only_stderr(home, arguments, stdin):
    done = home.run("hook", *arguments, stdin=stdin)
    assert done.stdout == "" and "recall hook" in done.stderr


def test_a_hook_gives_up_on_input_that_never_ends(home):
    with home.start("hook", "prompt", "--harness", "claude", stdin=subprocess.PIPE) as process:
        assert process.wait(60) == 0 and process.stdout.read() == ""


def test_a_pin_reaches_this_projects_new_sessions_until_removed(home, shop):
    pinned = write_session(home.path, "pi", "old", DECIDED, cwd=shop)
    assert "--hooks start" in home.run("pin", pinned.id[:8], cwd=shop).stderr
    clone = home.repository("clone", "https://example.org/acme/shop")
    assert f"marzipan rollback. [{pinned.ref}:2]" in hook(home, "start", clone, source="startup")
    assert hook(home, "start", shop, source="resume") == ""
    assert hook(home, "start", home.repository("bank")) == REMINDER + "\n"
    assert [pin["ref"] for pin in home.json("pin", "--list", cwd=shop)["results"]] == [pinned.ref]
    home.run("pin", "--remove", cwd=shop)
    assert hook(home, "start", shop) == REMINDER + "\n"


def test_the_pin_of_a_purged_or_deleted_session_injects_nothing(home, shop):
    purged, deleted = (write_session(home.path, "pi", name, DECIDED, cwd=shop) for name in "ab")
    for session in (purged, deleted):
        home.run("pin", session.ref, cwd=shop)
    delete_session(deleted)
    home.run("purge", purged.ref, "--yes")
    assert hook(home, "start", shop) == REMINDER + "\n"
    left = home.json("pin", "--remove", purged.ref, cwd=shop)["results"]
    assert [(pin["ref"], pin["name"]) for pin in left] == [(deleted.ref, None)]


def test_pins_made_at_once_are_all_kept_up_to_the_limit(home, shop):
    sessions = [write_session(home.path, "pi", name, DECIDED, cwd=shop) for name in "abcde"]
    home.run("index")
    processes = [home.start("pin", session.ref, cwd=shop) for session in sessions]
    assert sum("at most 4 pins" in process.communicate()[1] for process in processes) == 1
    assert len(json.loads((home.data / "pins.json").read_text())["pins"]) == 4


@pytest.mark.parametrize(("text", "error"), [('{"version": 2, "pins": []}', "newer_format"), ("{", "invalid_file")])
def test_an_unusable_pin_file_is_reported_and_kept(home, shop, text, error):
    session = write_session(home.path, "pi", "old", DECIDED, cwd=shop)
    home.data.mkdir(parents=True)
    (home.data / "pins.json").write_text(text)
    assert home.json("pin", session.ref, cwd=shop, code=1)["error"]["type"] == error
    assert hook(home, "start", shop) == REMINDER + "\n"
    assert (home.data / "pins.json").read_text() == text
