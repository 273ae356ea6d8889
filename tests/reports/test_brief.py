"""What a brief chooses, and what it leaves out."""

import pytest

from recall.index.blocks import number_turns
from recall.model.changes import FileChange
from recall.model.kinds import KINDS
from recall.model.session import TranscriptEntry
from recall.reports.brief import Subject, compose_brief
from recall.text.failures import telling_line
from recall.text.remarks import is_request, reports_result
from tests.transcripts import assistant, command, edit, user

REFUSED = "The user doesn't want to proceed with this tool use."


def texts(items):
    return [item["text"] if isinstance(item, dict) else item.text for item in items]


def brief_of(*entries, budget=2000):
    number_turns(entries, KINDS)
    return compose_brief(Subject("s_1", "A name", "claude", "/work/shop", 0), list(entries), [], budget)


def said(kind, text, **fields):
    return TranscriptEntry(kind=kind, text=text, **fields)


def ran(script, error=""):
    entry = said("command", script, tool="Bash", status="failed" if error else "ok")
    return [entry, said("error", error, tool="Bash", command_distance=1)] if error else [entry]


def test_a_wandering_session_has_a_brief_to_work_from(home):
    written = home.session(
        "one",
        user("/mode"),
        user("Make the importer stream its input"),
        command("mkdir -p out && date"),
        command("pytest tests/test_rows.py", "E   KeyError: 'sku'\nExit code 1", failed=True),
        edit("/work/shop/importer.py"),
        command("uv run pytest -q"),
        command("git commit -am stream", "[main 1a2b3c4] Stream the importer"),
        assistant("It streams now."),
        user("Now type the exporter"),
        command("npm install", f"{REFUSED} To tell you how to proceed, the user said:\nuse pnpm here", failed=True),
        command("mypy .", "Exit code 1\nexport.py:3: error: Missing return\nFound 1 error", failed=True),
        assistant("Perfect! The exporter is typed, but for one function."),
        user("thanks!"),
        assistant("👍"),
        harness="claude",
    )
    brief = home.json("show", written.ref, "--brief")
    assert brief["session"]["name"] == brief["goal"]["text"] == "Make the importer stream its input"
    assert brief["session"]["digest"] == brief["outcome"]["text"] == "The exporter is typed, but for one function."
    assert texts(brief["requests"]) == ["Now type the exporter"]
    assert texts(brief["corrections"]) == ["Refused npm install: use pnpm here"]
    assert texts(brief["commits"]) == ["1a2b3c4 Stream the importer"]
    endings = [(item["text"], item["status"]) for item in brief["commands"]]
    assert endings == [("mypy .", "failed"), ("uv run pytest -q", "passed")]
    assert texts(brief["errors"]) == ["export.py:3: error: Missing return"]
    assert brief["open"] == []


def test_what_is_open_and_the_plan_that_stands():
    brief = brief_of(
        said("user", "Release the shop"),
        said("plan", "Rewrite it all", status="rejected"),
        said("user", "only bump the version"),
        said("plan", "Bump, tag, publish", status="approved"),
        said("todo", "[x] Bump\n[>] Tag\n[ ] Publish\n[-] Announce"),
        said("assistant", "The version is bumped."),
        said("user", "yes, go ahead"),
        *ran("make publish | tail"),
        said("assistant", "That looks wrong. Let me check the token:"),
    )
    assert brief.outcome.text == "The version is bumped."
    assert texts(brief.plan) == ["Bump, tag, publish"]
    assert texts(brief.corrections) == ["Refused the plan: only bump the version"]
    assert texts(brief.open) == ["yes, go ahead", "That looks wrong. Let me check the token:", "Tag", "Publish"]
    assert [item.status for item in brief.commands] == ["unknown"]


@pytest.mark.parametrize(
    ("failed", "then", "stays"),
    [
        ("pytest tests/a.py::test_b", "python -m pytest tests -v", False),
        ("cd /work/shop && pytest /work/shop/a.py", "pytest a.py", False),
        ("pytest tests/a.py::test_b tests/c.py", "pytest tests/a.py", False),
        ("pytest tests/a.py", "pytest tests/", False),
        ("pytest tests/ab.py", "pytest tests/a", True),
        ("grep -n total cart.py", "ls", False),
        ("python -c 'import cart'", "ls", False),
        ("pytest", "pytest tests/a.py", True),
        ("make test", "make", True),
        ("cd api && npm test", "cd web && npm test", True),
        ("./deploy.sh", "ls", True),
    ],
)
def test_an_error_stays_until_its_job_passes(failed, then, stays):
    entries = [said("user", "Mend the cart"), *ran(failed, "OSError: no"), *ran(then), said("assistant", "Mended.")]
    assert texts(brief_of(*entries).errors) == (["OSError: no"] if stays else [])


def test_a_failed_call_is_settled_by_the_next_although_they_share_a_number():
    call = {"kind": "call", "text": "list tickets", "tool": "tracker"}
    entries = [said("user", "List the tickets"), said(**call), said("error", "OSError: no", tool="tracker")]
    assert texts(brief_of(*entries).errors) == ["OSError: no"]
    assert texts(brief_of(*entries, said(**call)).errors) == []


def test_every_budget_holds_and_counts_what_it_left_out():
    entries = []
    for number in range(40):
        entries += [said("user", f"Add feature {number} " * 20), *ran(f"make t{number}", f"error: {number}")]
        entries += [said("commit", f"{number:07} Feature"), said("assistant", "Added. " * 200)]
    for budget in range(200, 6000, 97):
        brief = brief_of(*entries, budget=budget)
        kept = [*brief.requests, *brief.commits, *brief.commands, *brief.errors]
        assert len(brief.text) < budget
        assert len(kept) + brief.omitted == 159
        assert all(item.text in brief.text and item.cite in brief.text for item in kept)


def patched(path, lines):
    return said("patch", "+a line\n" * lines, change=FileChange(path=f"/work/shop/{path}"))


def test_a_long_session_shows_its_largest_work_and_names_more_files():
    entries = [said("user", "A name is wanted for each till"), said("user", "Build the ledger"), patched("book.py", 90)]
    for number in range(30):
        entries += [said("user", f"Nudge button {number} a little to the left"), patched(f"ui/knob{number}.css", 1)]
        entries += [patched("ui/page.css", 1), said("assistant", "Moved.")]
    brief = brief_of(*entries, budget=1000)
    assert texts(brief.requests)[0] == "Build the ledger"
    assert texts(brief.requests)[-1] == "Nudge button 29 a little to the left"
    assert texts(brief.files)[:2] == ["book.py", "ui/page.css"]
    assert "\n  also knob" in brief.text
    assert brief.text.count("A name") == 1
    assert all(len(brief_of(*entries, budget=budget).text) < budget for budget in range(200, 3000, 53))


def test_a_push_is_told_beside_its_commit_and_is_no_check(home):
    written = home.session(
        "one",
        user("Ship the till"),
        command("git commit -am till", "[main 1a2b3c4] Add the till"),
        command("git tag v2 && git push origin v2"),
        command("cd /work/manual && git push"),
        command("git commit -am bell", "[main 5d6e7f8] Ring the bell"),
        assistant("Shipped."),
        harness="claude",
    )
    brief = home.json("show", written.ref, "--brief")
    assert "1a2b3c4 Add the till (then git tag v2, git push origin v2)" in brief["text"]
    assert "5d6e7f8 Ring the bell (no push seen)" in brief["text"]
    assert texts(brief["commands"]) == ["git push"]
    assert "git push (in manual, done)" in brief["text"]


def test_chatter_is_no_request_unless_it_says_more():
    assert not any(map(is_request, ["hey, are you still with me?", "whoa, it all works, you're a wizard", "brb"]))
    assert all(map(is_request, ["it is still there", "everything works but the till", "damn, it crashed", "man grep"]))
    assert reports_result("Everything works.")


def test_requests_and_results_are_told_from_the_rest():
    assert not any(
        map(is_request, ["ok, thank you!", "continue", "/model opus", "/them", "ls -la", "👍", "[Image #1]"])
    )
    assert all(map(is_request, ["use pnpm", "ok, now the tests", "/review 12", "/tmp/a.log is empty", "修复测试", "2"]))
    assert not any(map(reports_result, ["👍", "You're welcome!", "Which file?", "I see. Let me fix it.", "I'll look."]))
    assert all(map(reports_result, ["Done.", "Fixed. Shall I push?", "Fixed. We need to test it.", "It is a race."]))


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("Traceback:\n  raise KeyError(x)\nKeyError: 'a'\n\nCommand exited with code 1", "KeyError: 'a'"),
        ("> tsc\na.ts(1,2): error TS1: bad\nnpm error code 2\nnpm error command failed", "a.ts(1,2): error TS1: bad"),
        ("E  assert 1\nFAILED a.py::test_b - assert 1\n1 failed in 2s", "FAILED a.py::test_b - assert 1"),
        ("Exit code 3\nthe disk is full", "the disk is full"),
        ("Exit code 3", "failed without a message"),
    ],
)
def test_the_telling_line(output, line):
    assert telling_line(output) == line
