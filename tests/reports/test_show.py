import os
import re

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from recall.cli.render.markdown import for_terminal
from tests import marks
from tests.transcripts import assistant, command, edit, read, user


def on_terminal(home, *arguments, env=None):
    """What the command writes to a terminal."""
    ours, theirs = marks.open_terminal()
    output = b""
    with home.start(*arguments, stdout=theirs, stderr=theirs, env={"TERM": "xterm", "PAGER": "cat"} | (env or {})):
        os.close(theirs)
        try:
            while chunk := os.read(ours, 65536):
                output += chunk
        except OSError:  # how Linux says that the other side has closed
            pass
    os.close(ours)
    return output.decode()


def seqs(page):
    return [entry["seq"] for entry in page["entries"]]


def test_pages_cover_the_session_and_say_how_to_go_on(home):
    written = home.session("one", *(f"message {number}" for number in range(1, 101)))
    first = home.json("show", written.ref)
    assert (seqs(first), first["previous"], first["next"]) == (list(range(1, 41)), None, 41)
    last = home.json("show", written.id[:8], "--from", "81", "--limit", "30")
    assert (seqs(last), last["previous"], last["next"]) == (list(range(81, 101)), 51, None)
    assert seqs(home.json("show", f"{written.ref}:50", "--context", "1")) == [49, 50, 51]
    assert seqs(home.json("show", f"{written.ref}:7-9")) == [7, 8, 9]
    assert f"recall show {written.ref} --from 41" in home.run("show", written.ref).stdout
    assert "its last is 100" in home.run("show", f"{written.ref}:101", code=1).stderr


def test_an_ambiguous_prefix_lists_the_candidates(home):
    refs = [home.session(name, "x", "y").ref for name in "ab"]
    assert all(ref in home.run("show", "s_", code=1).stderr for ref in refs)


def test_a_page_is_bounded_and_keeps_the_match(home):
    text = "filler " * 30_000 + "zeppelin " + "filler " * 30_000
    written = home.session("one", *[text] * 20)
    assert len(home.run("show", written.ref).stdout) < 70_000
    entry = home.json("show", f"{written.ref}:2", "--context", "0", "--query", "Zeppelin")["entries"][0]
    assert ("zeppelin" in entry["text"], entry["truncated"], len(entry["text"]) <= 30_000) == (True, True, True)
    assert home.json("show", f"{written.ref}:2", "--context", "0", "--all")["entries"][0]["text"] == text


def test_a_terminal_gets_rendered_markdown_through_the_pager(home):
    written = home.session("one", *[user("ask"), assistant("Use **bold** `Vec<T>` and <div>"), command("make")] * 20)
    shown = on_terminal(home, "show", written.ref, env={"PAGER": "sed s/^/paged:/"})
    plain = re.sub(r"\x1b\[[0-9;]*m", "", shown)
    assert all(text in plain for text in ("paged:", "Use bold Vec<T> and <div>", "$ make"))
    assert "\x1b[" in shown
    assert "\x1b[" not in on_terminal(home, "show", written.ref, env={"NO_COLOR": "1"})


def test_markdown_export_is_whole_and_its_fences_hold(home):
    written = home.session("one", *["x"] * 60, command("echo '```'"), assistant("```py\ncut"), title="Title")
    exported = home.run("show", written.ref, "--markdown").stdout
    assert exported.startswith("# Title\n")
    assert exported.endswith("cut\n```\n")
    assert "````sh\necho '```'\n````" in exported


@pytest.mark.parametrize(
    "arguments",
    [
        ["zeppelin"],
        ["sessions"],
        ["show"],
        ["show", "--outline"],
        ["show", "--brief"],
        ["ask", "zeppelin"],
        ["stats", "--by", "project"],
        ["resume", "--print"],
        ["sql", "select name, cwd from sessions"],
    ],
)
def test_control_sequences_never_reach_the_terminal_and_markup_stays_text(home, arguments):
    text = "zeppelin [bold]x[/nope] \x1b]0;owned\x07 \x1b[2J \x9b2J \x07 \x1bc"
    written = home.session("one", text, text, title=text, cwd="/work/\x1b[2J\x07[red]")
    shown = on_terminal(home, *arguments, *[written.ref] * (arguments[0] == "show"))
    assert not re.search(r"[\x00-\x08\x1b\x9b]", re.sub(r"\x1b\[[0-9;]*m", "", shown))
    assert "[bold]x[/nope]" in shown or "[red]" in shown


def test_any_of_a_thousand_turns_is_three_outlines_away(home):
    written = home.session(
        "one", *(text for turn in range(1, 1001) for text in (f"please do task number {turn} now", "Done."))
    )
    recall = home.api()
    for wanted in (1, 577, 1000):
        target = written.ref
        for _ in range(3):
            nodes = recall.outline(target).nodes
            node = next(node for node in nodes if node.first_turn <= wanted <= node.last_turn)
            target = node.range
            assert len(nodes) <= 12
        assert (node.line, node.first_turn, node.last_turn) == (f"please do task number {wanted} now", wanted, wanted)
    assert home.json("show", written.ref, "--outline", "--depth", "2")["nodes"][0]["children"][1]["firstTurn"] == 8


def test_the_brief_cites_everything_and_keeps_its_budget(home):
    events = [user("Make the importer stream its input"), read("/work/shop/notes.md"), edit("/work/shop/importer.py")]
    events += [
        command("ls"),
        command("pytest", "collecting\nValueError: bad row\n1 done", failed=True),
        assistant("It streams now."),
    ]
    parent = home.session("one", *events, *(command(f"make target{number}") for number in range(50)))
    child = home.session("child", "check the tests", "Fine.", parent=parent, relation="subagent")
    brief = home.json("show", parent.ref, "--brief")
    assert (brief["goal"]["cite"], brief["outcome"]["text"]) == (f"{parent.ref}:1", "It streams now.")
    assert brief["files"] == [{"cite": f"{parent.ref}:3", "text": "importer.py"}]
    assert (brief["errors"][0]["text"], brief["subagents"][0]["cite"]) == ("ValueError: bad row", f"{child.ref}:1")
    assert all(len(home.api().brief(parent.ref, budget=budget).text) < budget for budget in (200, 333, 700, 2000))


def test_sessions_folds_subagents_and_answers_who_touched_a_file(home):
    parent = home.session("one", user("go"), edit("/work/shop/src/app.py"), assistant("Changed it."))
    child = home.session("child", "look around", "Seen.", parent=parent, relation="subagent", started=1_780_000_100)
    listed = home.run("sessions").stdout
    assert (
        listed.index(parent.ref)
        < listed.index("files: app.py")
        < listed.index("└ look around")
        < listed.index(child.ref)
    )
    assert [session["ref"] for session in home.json("sessions", "--file", "app.py")["results"]] == [parent.ref]
    page = home.json("sessions", "--limit", "1")
    assert (page["results"][0]["ref"], page["nextOffset"]) == (child.ref, 1)


@pytest.mark.parametrize(
    "text", ["1. Run:\n   ```sh\n   ls", "> ```\n> ls", "- a\n  ~~~\n  b\n~~~", "````\n```", "<!-- x", "<script>\nx"]
)
def test_nothing_left_open_swallows_the_rest_of_an_export(home, text):
    written = home.session("open", "how?", text, "next", "done")
    export = home.run("show", written.ref, "--markdown").stdout
    assert text in export
    assert MarkdownIt().render(export).count("<h2>") == 4


def test_a_terminal_shows_what_looks_like_markup_as_it_was_written():
    lines = ["List<T> &lt; [bold]x[/bold] :smile:", r"__init__.py a*b*c src/*.py lib/*.js C:\.cache", "[1]: note"]
    lines += ["<!-- hidden -->", "![alt](a.png)", "<div>"]
    console = Console(width=100, color_system=None)
    with console.capture() as shown:
        console.print(for_terminal("\n".join(lines) + "\n\n    if a <b: pass\n\n**Done**"))
    assert [line.strip() for line in shown.get().split("\n") if line.strip()] == [*lines, "if a <b: pass", "Done"]
