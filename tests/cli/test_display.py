import os
import shlex
import shutil
from contextlib import suppress

from recall.cli.app import build
from recall.cli.parsing.table import COMMANDS
from recall.cli.parsing.topics import EXAMPLES
from recall.cli.render.excerpts import wrapped
from recall.harnesses.kit.own_calls import without_own_output
from recall.text.terminal import without_escapes
from tests import marks


def test_help_has_every_command_and_its_examples_parse():
    group = build(COMMANDS)
    assert set(group.commands) == set(COMMANDS)
    for name, example in EXAMPLES.items():
        assert group.commands[name].make_context(name, shlex.split(example)[2:]).args == []


def test_excerpts_wrap_around_their_terms_and_keep_code():
    lines = wrapped("word " * 60 + "needle", [(300, 306)], 40, is_prose=True)
    assert len(lines) == 3
    assert "needle" in lines[-1]
    assert wrapped("語" * 15, [], 22, is_prose=True) == ["語" * 10, "語" * 5]
    assert wrapped("**Fix** __init__ a*b `**x**`", [], 80, is_prose=True) == ["Fix __init__ a*b **x**"]
    assert wrapped("see [the guide](https://example.com/a…", [], 80, is_prose=True) == ["see the guide…"]


def test_both_shapes_of_an_empty_section_are_recognised():
    for joint in ("\n", ": "):
        output = f"built\nMEMORIES{joint}No matches.\n\nSESSIONS{joint}No matches in 2 sessions."
        assert without_own_output("make; recall pool", output) == "built"


def in_terminal(home, columns, *arguments, stream="stdout"):
    master, slave = marks.open_terminal(40, columns)
    output = b""
    with home.start(*arguments, **{stream: slave}) as process, open(master, "rb", buffering=0) as screen:
        os.close(slave)
        with suppress(OSError):  # The command has ended.
            while chunk := screen.read(4096):
                output += chunk
    assert process.returncode == 0
    return without_escapes(output.decode()).splitlines()


def test_the_first_search_shows_progress_on_a_terminal_and_nowhere_else(home):
    for number in range(100):
        home.session(f"s{number}", f"Feed walrus {number}", "Fed.")
    home.env["TERM"] = "xterm"
    shown = in_terminal(home, 80, "walrus", stream="stderr")
    bars = [line for line in shown if "Indexing sessions" in line]
    assert " 0/100" in bars[0]
    assert "100/100" in bars[-1]
    assert in_terminal(home, 80, "walrus", stream="stderr") == []
    shutil.rmtree(home.data)
    piped = home.run("walrus")
    assert "Feed walrus" in piped.stdout
    assert "Indexing" not in piped.stdout + piped.stderr


def test_a_terminal_gets_fitted_prose_and_a_whole_resume_line(home):
    reply = (
        "## Cause\n\nThe *walrus* `pool_size` was **too low**, see [the notes](docs/pool.md). " + "More words. " * 30
    )
    home.session("one", "Please look into this long matter " * 5, reply)
    (hit,) = home.hits("walrus")
    assert "*walrus* `pool_size`" in hit["excerpt"]
    assert hit["excerpt"] in home.run("walrus").stdout
    for columns in (60, 80):
        *lines, resume = in_terminal(home, columns, "search", "walrus", "--context", "1")
        listed = in_terminal(home, columns, "sessions")
        assert resume.strip() == hit["resume"]
        assert max(map(len, lines + listed)) <= columns
        assert "Cause The walrus pool_size was too low, see the notes." in " ".join(" ".join(lines).split())
        assert not set("*`#") & set("".join(lines + listed))
