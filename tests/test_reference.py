"""What is derived from the command line's definitions: the reference, the help and shell completion."""

import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from recall.cli.app import build
from recall.cli.parsing.table import COMMANDS
from scripts.reference import reference
from tests import marks

REFERENCE = Path(__file__).parent.parent / "docs/reference.md"


def test_the_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == reference(), "run `make docs`"


def test_every_command_and_parameter_has_help_and_is_in_the_reference():
    text = reference()
    for name, command in build(COMMANDS).commands.items():
        assert command.help and f"### {name}\n" in text, name
        for parameter in command.params:
            assert parameter.hidden or (parameter.help and all(flag in text for flag in parameter.opts if "-" in flag))


def in_bash(home, script):
    result = subprocess.run(["bash", "-c", script], env=home.env, cwd=home.path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def completions(home, setup, line):
    """Call the function that bash has for `recall`, as it would on Tab."""
    words = line.split(" ")
    script = f"""set -e
        {setup}
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        "$(complete -p recall | sed 's/.*-F \\([^ ]*\\).*/\\1/')" recall
        echo "${{COMPREPLY[@]}}"
    """
    return set(in_bash(home, script).split())


@marks.posix_shell
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("recall ", set(COMMANDS)),
        ("recall ses", {"session", "sessions"}),
        ("recall search --all", {"--all-projects"}),
        ("recall show s_12 --out", {"--outline"}),
    ],
)
def test_the_shown_script_completes_in_bash(home, line, expected):
    assert completions(home, 'eval "$(recall --show-completion; true)"', line) == expected


@marks.posix_shell
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_installed_completion_works_in_the_next_bash(home):
    in_bash(home, "recall --install-completion; exit $?")  # with one command, bash would not stay as its parent
    assert completions(home, "source ~/.bashrc", "recall bro") == {"browse"}
