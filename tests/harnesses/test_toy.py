"""Every command works on a harness that is one file and one line in the registry."""

import json
import shutil
from pathlib import Path

import pytest

import recall
from recall.model.session import make_ref
from tests.agents.wire import Wire

REF = make_ref("toy", "first")
LINES = [
    {"type": "user", "text": "Why does the walrus migration stall?"},
    {"type": "call", "call": "1", "tool": "bash", "arguments": {"command": "make migrate"}},
    {"type": "result", "call": "1", "text": "waiting for the gondola lock"},
    {"type": "call", "call": "2", "tool": "edit", "arguments": {"path": "db.py", "oldText": "a", "newText": "b"}},
    {"type": "result", "call": "2"},
    {"type": "assistant", "text": "The walrus migration stalls on a marzipan index.", "tokens": [70, 7]},
]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """A folder with a copy of recall to which the toy was added."""
    folder = tmp_path_factory.mktemp("package")
    harnesses = shutil.copytree(Path(recall.__file__).parent, folder / "recall") / "harnesses"
    shutil.copy(Path(__file__).with_name("toy.py"), harnesses)
    with (harnesses / "__init__.py").open("a") as registry:
        registry.write("from recall.harnesses.kit.registered import Place\n")
        registry.write('REGISTRY["toy"] = Registered("Toy", "Toy", (Place(".toy", "chats", ("TOY_HOME",)),), True)\n')
    return folder


@pytest.fixture
def shop(home):
    return home.repository("shop", "git@example.org:acme/shop.git")


@pytest.fixture(autouse=True)
def transcript(home, package, shop):
    home.env["PYTHONPATH"] = str(package)
    path = home.path / ".toy/chats/first.jsonl"
    path.parent.mkdir(parents=True)
    append(path, {"type": "start", "cwd": str(shop)}, *LINES)
    return path


def append(path, *lines):
    with path.open("a") as file:
        file.writelines(json.dumps(line | {"time": "2026-05-28T20:00:00Z"}) + "\n" for line in lines)


def test_finding(home):
    assert home.refs("walrus", "--harness", "toy") == [REF]
    assert home.refs("gondola") == []
    assert home.refs("gondola", "--deep") == [REF]
    assert [session["ref"] for session in home.json("sessions")["results"]] == [REF]
    assert "marzipan" in home.json("ask", "Why does the walrus migration stall?")["answer"]["text"]


def test_reading_and_resuming(home):
    assert [entry["kind"] for entry in home.json("show", REF)["entries"]] == ["user", "command", "file", "assistant"]
    assert "db.py" in home.json("show", REF, "--brief")["text"]
    assert "walrus" in home.json("show", REF, "--outline")["nodes"][0]["line"]
    assert home.json("resume", REF)["command"] == ["toy", "--continue", "first"]


def test_changes_and_commits(home, shop, transcript):
    def call(tool, text="", failed=False, **arguments):
        request = {"type": "call", "call": "3", "tool": tool, "arguments": arguments}
        append(transcript, request, {"type": "result", "call": "3", "text": text, "failed": failed})

    call("write", path="lock.py", content="TIMEOUT = 1\n")
    call("edit", path="lock.py", oldText="1", newText="2")
    call("edit", failed=True, path="lock.py", oldText="2", newText="3")
    call("bash", "[main 1a2b3c4] Wait longer", command="git commit -a")
    assert [change["action"] for change in home.json("diff", REF)["changes"]] == ["modify", "create", "modify"]
    assert home.json("recover", shop / "lock.py")["content"] == "TIMEOUT = 2\n"
    assert home.refs("1a2b3c4") == [REF]


def test_reports_and_upkeep(home):
    assert home.json("index")["indexed"] == 1
    assert home.json("stats")["total"]["tokens"]["input"] == 70
    assert home.json("sql", "select harness, output_tokens from sessions")["rows"] == [["toy", 7]]
    assert home.json("status")["sessions"]["byHarness"]["toy"] == 1
    findings = [finding for finding in home.json("doctor")["findings"] if finding["check"] == "toy"]
    assert [finding["message"] for finding in findings] == [f"1 transcript in {home.path}/.toy/chats"]


def test_changes_to_the_transcript_and_its_side_file_are_noticed(home, transcript):
    assert home.refs("nutmeg") == []
    append(transcript, {"type": "user", "text": "Add nutmeg"})
    assert home.refs("nutmeg") == [REF]
    for title in ("Airships", "Zeppelins"):
        transcript.with_suffix(".about").write_text(json.dumps({"title": title}))
        assert [hit["name"] for hit in home.hits(title)] == [title]
    assert home.refs("Zeppelins", "--deep") == [REF]


def test_an_expired_session_is_archived_until_it_is_purged(home, transcript):
    home.run("index")
    transcript.unlink()
    assert home.json("index")["expired"] == 1
    home.run("index", "--rebuild")
    assert [(hit["ref"], hit["expired"]) for hit in home.hits("walrus")] == [(REF, True)]
    home.run("purge", REF, "--yes")
    assert home.refs("walrus") == []
    assert b"marzipan" not in home.stored_bytes()


def test_pins_hooks_and_mcp(home, shop):
    def hook(name, **event):
        return home.run("hook", name, "--harness", "toy", stdin=json.dumps({"cwd": str(shop), **event})).stdout

    home.run("pin", REF, cwd=shop)
    assert REF in hook("start")
    assert REF in hook("prompt", prompt="What did we decide about the walrus migration?")
    assert "marzipan" in hook("compact", session_id="first", source="compact")
    with Wire(home, shop) as wire:
        assert REF in json.dumps(wire.call("search", query="walrus"))


def test_setup_says_that_it_has_nothing_to_install(home):
    assert "nothing to set up for Toy" in home.run("setup", "toy", "--yes", code=1).stderr


def test_a_harness_that_is_not_installed_is_not_imported(home, package):
    profiled = {"PYTHONVERBOSE": "1"}
    assert "recall.harnesses.toy" in home.run("search", "walrus", env=profiled).stderr
    shutil.rmtree(home.path / ".toy")
    shutil.rmtree(home.data)
    assert "recall.harnesses.toy" not in home.run("search", "walrus", env=profiled).stderr
