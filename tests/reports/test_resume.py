import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests import marks
from tests.home import Home


@pytest.fixture
def with_claude(home):
    """A stand-in that prints where and how it was started."""
    program = home.path / "bin/claude"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$PWD" "$@"\n')
    program.chmod(0o755)
    if marks.WINDOWS:
        program.with_suffix(".cmd").touch()  # It is found there, but does nothing.
    home.env["PATH"] += f"{os.pathsep}{program.parent}"
    return home


@pytest.mark.parametrize("name", ["it's $(touch x); a folder", "bell\x07and\nnewline"])
@marks.posix_shell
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


PROFILES = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude", "projects"),
    "codex": ("CODEX_HOME", ".codex", "sessions"),
    "grok": ("GROK_HOME", ".grok", "sessions"),
    "pi": ("PI_CODING_AGENT_DIR", ".pi/agent", "sessions"),
    "opencode": ("XDG_DATA_HOME", ".local/share", "opencode"),
}


def install(home, program, script):
    marks.require(marks.posix_shell)
    path = home.path / "bin" / program
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    home.env["PATH"] += f":{path.parent}"


def started_both_ways(home, written, **env):
    line = home.run("resume", written.ref, "--print", env=env).stdout
    pasted = subprocess.run(["sh", "-c", line], env=home.env | env, capture_output=True, text=True).stdout
    assert home.run("resume", written.ref, env=env).stdout == pasted
    return pasted.strip()


@pytest.mark.parametrize("harness", PROFILES)
def test_each_session_is_resumed_in_its_own_profile(home, harness):
    variable, folder, below = PROFILES[harness]
    install(home, harness, f'echo "${{{variable}-unset}}"')
    second = home.session("second", "x", "y", harness=harness, cwd=home.path)
    work = (home.path / folder).rename(home.path / "my work")
    first = home.session("first", "x", "y", harness=harness, cwd=home.path)
    home.configure(f'[sources]\n{harness} = ["~/{folder}/{below}", "~/my work/{below}"]')
    assert started_both_ways(home, second) == str(work)
    assert started_both_ways(home, first, **{variable: str(work)}) == "unset"


def test_a_backup_is_no_profile_and_a_stray_transcript_is_an_obstacle(with_claude):
    home = with_claude
    kept = home.session("kept", "x", "y", cwd=home.path)
    shutil.copytree(home.path / ".claude", home.path / ".backup")
    stray = home.session("stray", "x", "y", cwd=home.path)
    (home.path / "loose").mkdir()
    stray.path.rename(home.path / "loose" / stray.path.name)
    home.configure('[sources]\nclaude = ["~/.backup/projects", "~/.claude/projects", "~/loose"]')
    assert home.json("resume", kept.ref)["variables"] == {}
    assert "does not look for" in home.run("resume", stray.ref, code=1).stderr


def test_an_archived_codex_thread_is_brought_back_first(home):
    install(home, "codex", 'echo "$1"; test -z "$REFUSE"')
    written = home.session("old", "x", "y", harness="codex", cwd=home.path)
    (home.path / ".codex/archived_sessions").mkdir()
    written.path.rename(home.path / ".codex/archived_sessions" / written.path.name)
    assert started_both_ways(home, written) == "unarchive\nresume"
    assert "codex unarchive" in home.run("resume", written.ref, env={"REFUSE": "1"}, code=1).stderr


def test_source_paths_follow_a_moved_home(tmp_path):
    old = Home(tmp_path / "a")
    for harness in PROFILES:
        old.session(harness, "x", "y", harness=harness)
    old.run("index")
    new = Home(old.path.rename(tmp_path / "b"))
    listed = new.json("sessions")
    assert [Path(one["sourcePath"]).is_relative_to(new.path) for one in listed["results"]] == [True] * len(PROFILES)
    assert str(old.path) not in str(listed)


def test_a_tilde_in_a_variable_is_the_home_folder(home):
    (home.path / "mine.toml").write_text('memory_directory = "~/notes"')
    home.run("remember", "--global", "x", env={"RECALL_CONFIG": "~/mine.toml", "XDG_DATA_HOME": "~/data"})
    assert list(home.path.glob("notes/records/*.json"))
    assert (home.path / "data/recall").is_dir()


@marks.posix_shell
def test_resume_passes_on_what_follows_the_dashes_and_nothing_else(with_claude):
    home = with_claude
    session = home.session("one", "x", "y", cwd=home.path)
    home.run("name", session.ref, "cart")
    passed = ["--json", "it's $(x)", "--", "--help"]
    expected = [str(home.path), "--resume", session.id, *passed]
    assert home.run("resume", "cart", "--", *passed).stdout.splitlines() == expected
    assert home.run("resume", "--", *passed).stdout.splitlines() == expected
    assert home.json("resume", "cart", "--", *passed)["command"][1:] == expected[1:]
    line = home.run("resume", "cart", "--print", "--", *passed).stdout
    printed = subprocess.run(["bash", "-c", line], env=home.env, capture_output=True, text=True)
    assert printed.stdout.splitlines() == expected
    assert "after `--`" in home.run("resume", "cart", "--model", "x", code=2).stderr
    assert "To search" in home.run("resume", "cart", "later", code=2).stderr
