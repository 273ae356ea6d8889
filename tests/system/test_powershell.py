"""Lines for Windows, read by a real PowerShell where one is on PATH."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from recall.system.shell import Launch, launch_line, one_off_line, pasteable

POWERSHELL = shutil.which("pwsh")
OFFLINE = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
TEXTS = [
    "a & b; $(exit 3) `n %PATH% ^",
    "it's \u2019 \u201c",
    'a "b"\n$HOME `\u201d\t\x1b',
    "",
    "--",
    "-a.b",
    "2kb",
    "@x",
]
REPORT = "import json, os, sys; print(json.dumps([os.getcwd(), os.getenv('ONE'), os.getenv('TWO'), sys.argv[1:]]))"


def test_a_resume_line_needs_no_quotes_or_ampersands():
    launch = Launch("C:/Users/dev/shop", {}, ["claude", "--resume", "0199e5aa-1b2c"])
    expected = "cd -LiteralPath C:/Users/dev/shop -ErrorAction Stop; claude --resume 0199e5aa-1b2c"
    assert launch_line(launch, "win32") == expected


def test_a_hook_whose_program_is_quoted_is_called_and_not_printed():
    line = one_off_line({"CODEX_HOME": "D:/it's"}, ["C:/Program Files/recall.exe", "hook", "start"], "win32")
    assert line == "$env:CODEX_HOME = 'D:/it''s'; & 'C:/Program Files/recall.exe' hook start"


def printed_by(line):
    if not POWERSHELL:
        pytest.skip("needs PowerShell 7")
    done = subprocess.run(
        [POWERSHELL, "-NoProfile", "-Command", line], env=os.environ | OFFLINE, capture_output=True, timeout=60
    )
    return [json.loads(row) for row in done.stdout.splitlines()]


@pytest.mark.integration
def test_every_argument_arrives_and_the_shell_keeps_its_variables(tmp_path):
    folder = tmp_path / "it's [a] $x"
    folder.mkdir()
    report = [sys.executable, "-c", REPORT]
    line = launch_line(Launch(str(folder), {"ONE": "a'$b", "TWO": None}, [*report, *TEXTS], report), "win32")
    assert pasteable(line) == line
    assert printed_by(f"$env:TWO = 'mine'; {line}; {one_off_line({}, report, 'win32')}") == [
        [str(folder), "a'$b", None, []],
        [str(folder), "a'$b", None, TEXTS],
        [str(folder), None, "mine", []],
    ]


@pytest.mark.integration
def test_nothing_starts_after_a_step_that_failed(tmp_path):
    report = [sys.executable, "-c", REPORT]
    assert printed_by(launch_line(Launch(str(tmp_path / "gone"), {}, report), "win32")) == []
    assert printed_by(launch_line(Launch("", {}, report, [sys.executable, "-c", "exit(1)"]), "win32")) == []
