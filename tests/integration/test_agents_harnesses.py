"""Real harnesses, set up by `recall setup`, talking to a mock model."""

import re
import time
from contextlib import closing

import pytest

from recall.agents.hooks.answers import REMINDER
from tests.integration.mock_model import MockModel
from tests.integration.real_harnesses import (
    Claude,
    Codex,
    Copilot,
    Gemini,
    Grok,
    OhMyPi,
    OpenCode1,
    OpenCode2,
    Pi,
    Qwen,
    private_network,
)
from tests.integration.terminal import Terminal
from tests.transcripts import assistant, user, write_session

pytestmark = pytest.mark.integration

WITH_HOOKS = [Claude, Codex, OpenCode1, OpenCode2, Pi]
DECISION = "The walrus migration gets a marzipan rollback."


@pytest.fixture
def model():
    with private_network():
        mock = MockModel()
        yield mock
        mock.close()


@pytest.fixture
def project(home):
    # Harnesses and hooks only find the planted session if setup passes this on.
    home.env["RECALL_CONFIG"] = str(home.path / "my settings/it's.toml")
    (home.path / "my settings").mkdir()
    (home.path / "my settings/it's.toml").write_text('index = "index.sqlite"\n')
    return home.repository("shop", "git@example.org:acme/shop.git")


def set_up(kind, home, project, model, *flags):
    harness = kind(home, project, model.address)
    del harness.env["RECALL_CONFIG"]
    home.run("setup", harness.name, "--yes", *flags)
    home.run("index")
    return harness


def plant(home, project, name, *events):
    return write_session(home.path, "pi", name, events, cwd=project / "old", started=time.time() - 86400)


def own_session(home, project, planted):
    refs = {session.ref for session in planted}
    (own,) = [session for session in home.json("sessions", cwd=project)["results"] if session["ref"] not in refs]
    return own["ref"]


def indexed_text(home, ref):
    return "\n".join(entry["text"] for entry in home.json("show", ref, "--all", "--deep")["entries"])


def speaks_of_the_caller(request):
    replies = request.rpartition("Look up")[2]
    return "currentSession" in replies or "could not be identified" in replies


def search_until_answered(harness, model):
    """A harness may prompt its model before the server has started, or before it has written its session."""

    def script(text):
        if speaks_of_the_caller(text) or len(model.requests) > 30:
            return "Noted."
        time.sleep(min(len(model.requests) - 1, 1))
        return harness.call("search", {"query": "walrus migration"})

    model.requests.clear()
    model.script = script


@pytest.mark.parametrize("kind", [*WITH_HOOKS, Grok, Gemini, Copilot, Qwen, OhMyPi])
def test_search_finds_the_planted_session_and_not_the_callers(kind, home, project, model):
    planted = plant(home, project, "planted", user("Plan the walrus migration"), assistant(DECISION))
    harness = set_up(kind, home, project, model)
    search_until_answered(harness, model)
    harness.run("Look up the walrus migration")

    own, seen = own_session(home, project, [planted]), model.requests[-1]
    assert planted.ref in seen, seen[-3000:]
    if kind is Gemini:  # It tells a server nothing of its session.
        assert "could not be identified" in seen
    else:
        assert "currentSession" in seen and own not in seen and "could not be identified" not in seen, seen[-3000:]
    assert "hand-written memories" in seen or "recall/SKILL.md" in seen, "the skill was not offered"
    assert REMINDER not in seen
    assert "Look up the walrus" in indexed_text(home, own)
    assert planted.ref not in indexed_text(home, own)


def test_claude_is_identified_after_continue(home, project, model):
    planted = plant(home, project, "planted", user("Plan the walrus migration"), assistant(DECISION))
    harness = set_up(Claude, home, project, model)
    harness.run("Hello, walrus migration")
    search_until_answered(harness, model)
    harness.run("Look up the walrus migration", continued=True)
    assert planted.ref in model.requests[-1]
    assert own_session(home, project, [planted]) not in model.requests[-1]


@pytest.mark.parametrize("kind", [Copilot, Qwen])
def test_after_clear_the_session_before_is_found_and_the_new_one_is_not(kind, home, project, model):
    harness = set_up(kind, home, project, model)
    command = [*harness.program(), "--yolo", "-i", "Plan the walrus migration"]
    with closing(Terminal(command, project, harness.env)) as terminal:
        terminal.wait_until(lambda: home.api(cwd=project).search("Noted").sessions.results)
        before = own_session(home, project, [])
        terminal.enter("/clear")
        search_until_answered(harness, model)
        terminal.enter("Look up the walrus migration again")
        terminal.wait_until(lambda: model.requests and speaks_of_the_caller(model.requests[-1]))
    assert set(re.findall(r"s_[0-9a-f]{12}", model.requests[-1].rpartition("Look up")[2])) == {before}


@pytest.mark.parametrize("kind", [Gemini, Copilot, Qwen, OhMyPi])
def test_an_edit_is_found_and_its_file_recovered(kind, home, project, model):
    harness = kind(home, project, model.address)
    path = project / "tides.py"

    def script(seen):
        if len(model.requests) == 1:
            return harness.create(path, "height = 1\nunit = 'métre'\n")
        if len(model.requests) == 2:
            return harness.change_first_line(path, "height = 1", "height = 2", seen)
        return DECISION

    model.script = script
    harness.run("Write down the tides")
    assert path.read_text() == "height = 2\nunit = 'métre'\n"
    path.unlink()

    (hit,) = home.hits("marzipan", cwd=project)
    assert hit["harness"] == harness.indexed_as
    assert "-height = 1\n+height = 2\n" in home.run("diff", hit["ref"], cwd=project).stdout
    assert home.run("recover", path, cwd=project).stdout == "height = 2\nunit = 'métre'\n"


@pytest.mark.parametrize("kind", [Claude, Pi])
def test_a_change_is_refused_where_nobody_can_confirm_it(kind, home, project, model):
    (home.path / "my settings/it's.toml").write_text('agents.access = "ask-changes"')
    harness = set_up(kind, home, project, model)
    remember = harness.call("remember", {"content": "Unasked"})
    model.script = lambda text: "Noted." if "not_confirmed" in text or len(model.requests) > 30 else remember
    harness.run("Remember something")
    assert "not_confirmed" in model.requests[-1]
    assert home.json("list", cwd=project)["results"] == []


@pytest.mark.parametrize("kind", WITH_HOOKS)
def test_hooks_reach_the_model_and_are_not_indexed(kind, home, project, model):
    planted = plant(home, project, "planted", user("Plan the walrus migration"), assistant(DECISION))
    pinned = plant(home, project, "pinned", user("Tune the gondola cache"), assistant("It now holds nutmeg."))
    harness = set_up(kind, home, project, model, "--hooks", "all")
    home.run("pin", pinned.ref, cwd=project)

    harness.run("What did we decide about the walrus migration?")
    seen = model.requests[-1]
    assert seen.count(REMINDER) == 1 and "nutmeg" in seen
    assert f"[{planted.ref}:" in seen and "marzipan" in seen
    assert "before it was compacted" not in seen

    harness.compact(model)
    harness.run("And now?", continued=True)
    harness.run("And after a restart?", continued=True)
    brief = model.requests[-1].partition("before it was compacted")[2]
    own = own_session(home, project, [planted, pinned])
    assert "walrus migration?" in brief and f"[{own}:1]" in brief

    stored = indexed_text(home, own)
    assert "walrus" in stored
    for injected in ("marzipan", "nutmeg", "never happened", "before it was compacted"):
        assert injected not in stored
