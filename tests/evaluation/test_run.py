import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("fcntl", reason="the evaluation runs only on Linux and macOS")

from evaluation.agent import put_question
from evaluation.history import write_history
from evaluation.world import temporary_world
from tests.integration.mock_model import MockModel
from tests.integration.real_harnesses import Claude, Codex, private_network

ROOT = Path(__file__).parents[2]


def scripted(manner):
    return shlex.join([sys.executable, "-m", "tests.evaluation.scripted_agent", manner, "{mcp_config}"])


def python(code):
    return [sys.executable, "-c", code, "{mcp_config}"]


def run(home, agent, *options, env=None):
    command = [sys.executable, "-m", "evaluation.run", "--agent", agent, "--seed", "1", *options]
    env = (env or home.env) | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, cwd=home.path, env=env, capture_output=True, text=True, timeout=1200)


def results_of(home, agent, *options, env=None):
    done = run(home, agent, "--report", "report.json", *options, env=env)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return json.loads((home.path / "report.json").read_text())["results"]


def faults(results):
    return [result["mark"]["fault"] for result in results]


@pytest.fixture(scope="module")
def world():
    with temporary_world(seed=1) as world:
        yield world


def test_a_right_agent_scores_and_a_misled_one_does_not(home):
    assert faults(results_of(home, scripted("right"), "--questions", "2")) == [None, None]
    (stale,) = faults(results_of(home, scripted("misled"), "--questions", "1"))
    assert re.fullmatch(r'answered "\d+", not "\d+"', stale)


def test_calls_and_characters_are_counted_at_the_server(home, world):
    code = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
from tests.evaluation.scripted_agent import Configured, Wire
with Wire(Configured(sys.argv[1]), None) as wire:
    assert "remember" not in wire.tools()
    for name, arguments in ("search", {{"query": "thumbnails"}}), ("read", {{"ref": "s_nöne"}}):
        print(wire.request("tools/call", {{"name": name, "arguments": arguments}})["content"][0]["text"], end="")
"""
    attempt = put_question(python(code), "Why?", world.start_server, timeout=60)
    assert (attempt.failure, attempt.calls, attempt.characters) == (None, 2, len(attempt.output))
    assert world.environment["HOME"] not in attempt.output


def test_nothing_that_the_agent_is_given_leads_to_the_answers(home, world):
    code = """
import os, pathlib, sys
assert os.listdir() == []
print(sys.argv[1], os.environ["PWD"], os.environ["HOME"], sys.stdin.read())
print(*(path.read_text() for path in pathlib.Path(sys.argv[1]).parent.iterdir() if path.is_file()))
"""
    question = world.questions[0]
    attempt = put_question(python(code), question.text, world.start_server, timeout=60)
    assert attempt.failure is None and question.text in attempt.output
    secrets = [world.environment["HOME"], str(ROOT), question.kind]
    # The relay needs a Python, and `make integration` installs two of them inside the checkout.
    given = attempt.output.replace(str(Path(sys.executable).resolve()), "")
    assert [secret for secret in secrets if secret in given] == []
    assert question.answer not in re.findall(r"\w+", attempt.output)


def test_the_seed_decides_the_answers(world, tmp_path):
    assert write_history(tmp_path / "same", tmp_path, seed=1) == world.questions
    other = write_history(tmp_path / "other", tmp_path, seed=2)
    assert [question.answer for question in other] != [question.answer for question in world.questions]


def test_an_agent_that_hangs_is_stopped(home, world):
    attempt = put_question(python("import time; time.sleep(600)"), "Why?", world.start_server, timeout=0.2)
    assert attempt.failure == "no reply within 0.2 s"


def test_an_agent_that_fails_fails_the_run(home):
    done = run(home, shlex.join(python("raise SystemExit('$HOME; not logged in')")), "--questions", "1")
    assert done.returncode == 1
    assert "exit 1: $HOME; not logged in" in done.stdout


@pytest.mark.parametrize(
    ("agent", "message"),
    [("", "give a command"), ("absent {mcp_config}", "no such program"), ("cat '{mcp_config}", "No closing quotation")],
)
def test_a_command_that_cannot_work_is_refused(home, agent, message):
    done = run(home, agent)
    assert done.returncode == 2 and message in done.stderr


@pytest.mark.integration
def test_every_question_can_be_answered_through_the_tools(home):
    assert faults(results_of(home, scripted("right"))) == [None] * 35


@pytest.mark.integration
@pytest.mark.parametrize("manner", ["misled", "lister"])
def test_a_wrong_agent_scores_nothing(home, manner):
    results = results_of(home, scripted(manner))
    assert all(result["attempt"]["calls"] for result in results)
    assert None not in faults(results)


@pytest.mark.integration
@pytest.mark.parametrize("kind", [Claude, Codex])
def test_the_documented_command_lines_reach_the_tools(home, kind):
    (line,) = re.findall(rf"AGENT='{kind.name} (.*)'", (ROOT / "docs/evaluation.md").read_text())
    with private_network():
        model = MockModel()
        try:
            harness = kind(home, home.path, model.address)
            if kind is Codex:  # The line ignores the file that names the mock.
                provider = f'{{name="mock", base_url="{model.address}/v1", wire_api="responses", env_key="MOCK_KEY"}}'
                line += f" -m mock -c model_provider=mock -c 'model_providers.mock={provider}'"

            def script(text):
                found = re.search(r'(s_\w+:\d+)","kind":"user","text":"[^"]*expire after (\d+)', text)
                search = harness.call("search", {"query": "product pages expire"})
                return json.dumps({"answer": found[2], "cites": [found[1]]}) if found else search

            model.script = script
            agent = f"{shlex.join(harness.program())} {line}"
            results = results_of(home, agent, "--questions", "1", "--timeout", "90", env=harness.env)
        finally:
            model.close()
    assert faults(results) == [None]
    assert results[0]["attempt"]["calls"] == 1
