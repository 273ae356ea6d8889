import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall import __version__
from recall.cli.app import build, search_command, sort_for
from recall.cli.commands.search import parse_search
from recall.cli.parsing.flags import SEARCH_FLAGS, SETTING_FLAGS
from recall.cli.parsing.table import COMMANDS
from recall.system.shell import shell_line
from tests import marks
from tests.home import RECALL
from tests.reports.test_show import on_terminal


def test_the_quick_parser_agrees_with_typer():
    seen = []
    group = build([])
    group.add_command(search_command("search", lambda name, *request: seen.append(request)))
    flags = (SEARCH_FLAGS | SETTING_FLAGS).values()
    values = st.sampled_from(["x", "a b", "-1", "--json", "k=v"])
    takes_value = [flag.name for flag in flags if flag.placeholder]
    pieces = st.one_of(
        st.sampled_from([[flag.name] for flag in flags if not flag.placeholder]),
        st.tuples(st.sampled_from(takes_value), values).map(list),
        st.sampled_from([["word"], ["two words"], ["--"], ["-json"], ["--json=false"], ["-limit=3"], ["-"], ["-n 1"]]),
    )

    @given(st.lists(pieces, max_size=6).map(lambda some: [argument for piece in some for argument in piece]))
    def check(arguments):
        group.main(["search", *sort_for(group, "search", arguments).canonical()], standalone_mode=False)
        assert parse_search(arguments) == seen[-1]

    check()


def test_flags_go_anywhere_in_the_go_tools_spellings_too(home):
    home.session("one", "use --no-verify on the index", "Done.")
    assert home.run("-limit=1", "verify", "-json", "-explain=false", "use").stdout.count('"query": "verify use"') == 1
    assert home.json("search", "--", "index", "--no-verify")["query"] == "index --no-verify"
    assert "--no-verify on" in home.run("--", "index").stdout
    assert home.json("search", "-", stdin="\ufeffverify\r\n")["query"] == "verify"
    assert shell_line(["recall", "search", "--", "--no-verify"]) in home.run("--no-verify", code=2).stderr
    assert {home.run(word).stdout for word in ("version", "-v", "--version")} == {f"{__version__}\n"}


@pytest.mark.parametrize(
    "words",
    [
        "index corruption bug",
        "forget about it",
        "help me out",
        "config file",
        "sql injection",
        "status page down",
        "purge old rows",
    ],
)
def test_a_query_that_starts_with_a_command_has_no_effect(home, words):
    assert f"recall search '{words}'" in home.run(*words.split(), code=2).stderr
    assert not home.data.exists()


def test_a_terminal_is_told_when_a_command_took_the_first_word(home):
    assert "recall search 'memory leak'" in on_terminal(home, "memory", "leak")
    assert home.run("memory", "leak").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x", "-s", "-m"], "drop one"),
        (["x", "-m", "--since", "1d"], "--since does not apply"),
        (["x", "-s", "--global"], "--global does not apply"),
        (["x", "-m", "--index", "i"], "--index does not apply"),
        (["x", "--global", "--all-projects"], "cannot be used together"),
        (["x", "--limit", "101"], "--limit"),
        (["x", "--limit"], "needs a value"),
        (["x", "--match", "fuzzy"], "smart, words, literal, regex"),
        (["x", "--harness", "emacs"], "claude, codex"),
        (["x", "--since", "03/08/2026"], "ambiguous"),
        (["x", "--cursor", "1"], "--deep"),
        (["x" * 17_000], "16 kB"),
        ([" "], "empty"),
    ],
)
def test_a_wrong_request_exits_2_and_names_the_cause(home, arguments, cause):
    error = home.json("search", *arguments, code=2)["error"]
    assert (error["type"], cause in error["message"]) == ("usage", True), error


def test_help_names_every_command(home):
    text = home.run().stdout
    assert all(f" {name} " in text for name in COMMANDS)
    assert "--all-projects" in home.run("help", "search").stdout


@marks.posix_shell
def test_a_closed_pipe_ends_quietly(home):
    written = home.session("one", *["words " * 5000] * 20)
    for arguments in (f"show {written.ref} --all", f"show {written.ref} --all --json"):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", f"{RECALL[0]} {arguments} | head -1"], env=home.env, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")


@marks.posix_names
def test_undecodable_arguments_and_folders_cause_no_traceback(home):
    folder = home.path / "caf\udce9"
    folder.mkdir()
    written = home.session("one", "zeppelin", "Done.")
    assert home.refs("zeppelin\udcff", "--exclude", written.ref, "--path", "\udcff", cwd=folder) == []
    assert home.json("show", "\udcff", code=1, cwd=folder)["error"]["type"] == "not_found"
