"""`recall handoff` starts each real harness in a terminal, and the mock model gets the text."""

from contextlib import closing

import pytest

from tests.home import RECALL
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
)
from tests.integration.terminal import Terminal
from tests.integration.test_agents_harnesses import model  # noqa: F401

pytestmark = pytest.mark.integration

RESULT = "The importer now reads marzipan files, as @private.txt says; it's `$(touch x)` that fails."


@pytest.mark.parametrize("kind", [Claude, Codex, OpenCode1, OpenCode2, Pi, Grok, Gemini, Copilot, Qwen, OhMyPi])
def test_the_text_reaches_the_model_and_is_read_back_as_its_headline(kind, home, model):  # noqa: F811
    project = home.repository("shop")
    (project / "private.txt").write_text("Nobody asked for this gondola.")
    source = "codex" if kind in (Pi, OhMyPi) else "pi"
    old = home.session("old", "--help me port the walrus importer", RESULT, harness=source, cwd=project)
    text = home.json("handoff", old.ref)["text"]
    harness = kind(home, project, model.address)
    harness.put_on_path()

    def answered():
        listed = home.api().sessions(all_projects=True, harness=[harness.indexed_as]).results
        return [one for one in listed if any(entry.text == "Noted." for entry in home.api().show(one.ref).entries)]

    command = [*RECALL, "handoff", old.ref, "--to", harness.name]
    with closing(Terminal(command, home.path, harness.env)) as terminal:
        terminal.wait_until(lambda: model.requests)
        terminal.wait_until(answered)
        assert terminal.process.poll() is None, "it did not stay open for the user"
    assert "marzipan" in text and text in model.requests[0]
    assert "gondola" not in model.requests[0] and not (project / "x").exists()

    (new,) = answered()
    prompts = [entry.text for entry in home.api().show(new.ref).entries if entry.kind == "user"]
    assert prompts == [text.partition("\n")[0]]
    assert new.cwd == str(project) and "recall-handoff" not in new.name
    assert home.refs("marzipan", cwd=project) == [old.ref]
