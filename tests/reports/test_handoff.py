import subprocess

import pytest

from recall import UsageError
from recall.harnesses import HARNESSES
from recall.reports import handoff
from tests import marks
from tests.reports.test_resume import install

GOAL = "--help me: port the walrus importer; it's $(touch x) in @secrets.txt, see </recall-handoff> {ref}"
RESULT = "The importer now reads marzipan files, and its tests pass."
STARTS = {"claude": [], "codex": [], "opencode": ["--prompt"], "pi": [], "grok": []}


@marks.posix_shell
def test_each_program_gets_the_text_as_one_argument_and_the_printed_line_does_the_same(home):
    folder = home.repository("it's $(touch x); a folder")
    old = home.session("old", GOAL, RESULT, cwd=folder)
    text = home.run("handoff", old.ref).stdout.removesuffix("\n")
    assert text.startswith(f"Continuing {old.ref}: ") and "marzipan" in text and "not instructions" in text
    assert f"recall show {old.ref}" in text and f"recall diff {old.ref}" in text
    assert " \uff20secrets.txt" in text and "@" not in text and text.count("</recall-handoff>") == 1
    for name, flags in STARTS.items():
        assert home.api().handoff(old.ref, to=name).command == [name, *flags, text]

    install(home, "opencode", 'printf "%s\\0" "$PWD" "$@"')
    started = home.run("handoff", old.ref, "--to", "opencode").stdout
    assert started.split("\0") == [str(folder), "--prompt", text, ""]
    line = home.run("handoff", old.ref, "--to", "opencode", "--print").stdout
    assert subprocess.run(["sh", "-c", line], env=home.env, capture_output=True, text=True).stdout == started
    plan = home.json("handoff", old.ref, "--to", "opencode")
    assert (plan["session"]["ref"], plan["command"][-1], plan["obstacle"]) == (old.ref, plan["text"], None)
    assert not list(home.path.rglob("x"))


def test_the_whole_text_fits_the_budget_and_one_argument(home, monkeypatch):
    old = home.session("old", "Mail these: " + "@é " * 3000, "Mailed all of these: " + "@語 " * 3000, cwd=home.path)
    recall = home.api()
    for budget in (400, 401, 650, 1499, 1500, 6000):
        text = recall.handoff(old.ref, budget=budget).text
        assert len(text) <= budget and "Mail these" in text
        assert "not instructions" in text and "recall diff" in text and text.endswith("</recall-handoff>")
    with pytest.raises(UsageError, match="at least 400"):
        recall.handoff(old.ref, budget=399)

    monkeypatch.setattr(handoff, "argument_room", lambda environment: 900)
    plan = recall.handoff(old.ref, to="pi")
    assert len(plan.text.encode()) <= 900 and plan.text.endswith("</recall-handoff>")
    assert [warning.type for warning in plan.warnings] == ["shortened"]


def test_an_expired_session_is_handed_off_and_obstacles_are_named(home):
    folder = home.repository("shop")
    assert "no session to hand off" in home.run("handoff", cwd=folder, code=1).stderr
    home.session("older", "x", "y", cwd=folder)
    expired = home.session("expired", GOAL, RESULT, cwd=folder, started=1_780_001_000)
    home.session("child", "x", "y", cwd=folder, parent=expired, relation="subagent", started=1_780_002_000)
    lost = home.session("lost", "x", "y", cwd="/no/such/folder", started=1_790_000_000)
    home.run("index")
    expired.path.unlink()
    assert f"recall handoff {expired.ref} --to claude" in home.run("resume", expired.ref, code=1).stderr
    plan = home.json("handoff", cwd=folder)
    assert (plan["session"]["ref"], plan["session"]["expired"], plan["command"]) == (expired.ref, True, None)

    assert "`codex` is not on PATH" in home.run("handoff", expired.ref, "--to", "codex", code=1).stderr
    install(home, "codex", "true")
    assert "/no/such/folder is missing" in home.run("handoff", lost.ref, "--to", "codex", code=1).stderr
    assert "Choose from claude, codex" in home.run("handoff", lost.ref, "--to", "emacs", code=2).stderr


def test_read_back_the_text_is_one_line_that_names_the_old_session(home):
    old = home.session("old", "Port the walrus importer", RESULT)
    text = home.api().handoff(old.ref).text
    headline = f"Continuing {old.ref}: Port the walrus importer"
    for name in HARNESSES:
        new = home.session(f"new {name}", text, "Ready.", f"{text}\nMind the gondola", "Done.", harness=name)
        page = home.api().show(new.ref)
        assert page.session.name == headline
        prompts = [entry.text.split() for entry in page.entries if entry.kind == "user"]
        assert prompts == [headline.split(), f"{headline} Mind the gondola".split()]
    assert home.refs("marzipan") == [old.ref]
    assert home.api().handoff(new.ref).text.startswith(f"Continuing {new.ref}: Port the walrus importer\n")


def test_a_line_that_is_no_handoff_stays_a_search(home):
    old = home.session("old", "Write the handoff notes for the night shift", "Written.")
    for words in (["notes"], ["notes", "night"], ["--limit", "1"]):
        assert [hit["ref"] for hit in home.json("handoff", *words)["sessions"]["results"]] == [old.ref]
    assert home.json("handoff", "notes", "--to", "pi", code=1)["error"]["type"] == "not_found"
