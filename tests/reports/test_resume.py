import subprocess

import pytest


@pytest.fixture
def with_claude(home):
    """A stand-in that prints where and how it was started."""
    program = home.path / "bin/claude"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$PWD" "$@"\n')
    program.chmod(0o755)
    home.env["PATH"] += f":{program.parent}"
    return home


@pytest.mark.parametrize("name", ["it's $(touch x); a folder", "bell\x07and\nnewline"])
def test_resume_starts_the_newest_in_its_folder_and_the_printed_line_does_the_same(with_claude, name):
    home, folder = with_claude, with_claude.repository(name)
    home.session("older", "x", "y", cwd=folder)
    newest = home.session("newer", "x", "y", cwd=folder, started=1_780_001_000)
    home.session("elsewhere", "x", "y", started=1_790_000_000)
    expected = f"{folder}\n--resume\n{newest.id}\n"
    assert home.run("resume", cwd=folder).stdout == expected
    line = home.run("resume", newest.ref, "--print").stdout
    assert subprocess.run(["bash", "-c", line], env=home.env, capture_output=True, text=True).stdout == expected


def test_resume_explains_what_is_in_the_way(with_claude):
    home = with_claude
    parent = home.session("parent", "x", "y", cwd="/no/such/folder")
    cases = {
        "/no/such/folder is missing": parent,
        f"recall resume {parent.ref}": home.session("child", "x", "y", parent=parent, relation="subagent"),
        "`codex` is not on PATH": home.session("codex", "x", "y", harness="codex", cwd=home.path),
        "has expired": home.session("expired", "x", "y"),
    }
    home.run("index")
    cases["has expired"].path.unlink()
    for cause, written in cases.items():
        assert cause in home.run("resume", written.ref, code=1).stderr
