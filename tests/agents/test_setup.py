import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from recall.agents.hooks.answers import REMINDER
from recall.agents.setup.integration import INTEGRATIONS
from recall.system.schedulers.systemd import units
from tests import marks
from tests.home import RECALL

REPOSITORY = Path(__file__).parents[2]
PROGRAM = Path(RECALL[0]).as_posix()
THEIR_HOOK = {"hooks": [{"type": "command", "command": "echo hello"}]}
SETTINGS = json.dumps({"model": "ünï", "hooks": {"SessionStart": [THEIR_HOOK]}}, indent=4, ensure_ascii=False)
TOML = (
    '# mine\nmodel = "m"  # why\n\n[mcp_servers.other]\ncommand = "x"\n\n# about features\n[features]\napps = false\n'
)
COMMENTED = '{\n  // why\n  "mcpServers": {\n    "a": {"command": "b"} /* mine */\n  }\n}\n'
THEIR_FILES = {
    "claude": {".claude.json": '{"userID":"x","mcpServers":{"a":{"command":"b"}}}', ".claude/settings.json": SETTINGS},
    "codex": {".codex/config.toml": TOML, ".codex/hooks.json": SETTINGS},
    "opencode": {".config/opencode/opencode.jsonc": '// top\r\n{\r\n\t/* a */ "model": "http://m", // why\r\n}\r\n'},
    "pi": {".pi/agent/mcp.json": '\ufeff{\n  "autoStart": 1.50\n}\n'},
    "grok": {".grok/config.toml": TOML.replace("\n", "\r\n")},
    "gemini": {".gemini/settings.json": COMMENTED},
    "copilot": {".copilot/mcp-config.json": COMMENTED},
    "qwen": {".qwen/settings.json": COMMENTED},
    "omp": {".omp/agent/mcp.json": SETTINGS},
    "cursor": {".cursor/mcp.json": COMMENTED},
}


def place(home, files):
    for name, text in files.items():
        (home.path / name).parent.mkdir(parents=True, exist_ok=True)
        (home.path / name).write_bytes(text.encode())


def files_in(home):
    return {
        path.relative_to(home.path).as_posix(): path.read_bytes().decode()
        for path in home.path.rglob("*")
        if path.is_file()
    }


def hook_lines(home):
    events = json.loads((home.path / ".claude/settings.json").read_text())["hooks"]
    return [hook["command"] for groups in events.values() for group in groups for hook in group["hooks"]]


@pytest.mark.parametrize("harness", THEIR_FILES)
def test_setup_is_idempotent_and_removal_restores_every_byte(home, harness):
    place(home, THEIR_FILES[harness])
    report = home.json("setup", harness, "--yes", "--hooks", "all" if INTEGRATIONS[harness].hooks else "none")
    written = files_in(home)
    assert report["applied"] and all(PROGRAM in written[name] for name in THEIR_FILES[harness])
    assert sum(name.endswith("skills/recall/SKILL.md") for name in written) == 1
    assert "Nothing to change" in home.run("setup", harness).stdout
    home.run("setup", harness, "--remove", "--yes")
    assert files_in(home) == THEIR_FILES[harness]


@pytest.mark.parametrize(
    ("harness", "variables", "file"),
    [
        ("gemini", {"GEMINI_CLI_HOME": "~/moved"}, "moved/.gemini/settings.json"),
        ("copilot", {"COPILOT_HOME": "~/moved"}, "moved/mcp-config.json"),
        ("qwen", {"QWEN_HOME": "~/moved", "QWEN_RUNTIME_DIR": "~/sessions"}, "moved/settings.json"),
        ("omp", {"PI_CONFIG_DIR": ".moved", "OMP_PROFILE": "default"}, ".moved/agent/mcp.json"),
        ("omp", {"PI_CODING_AGENT_DIR": "~/moved"}, "moved/mcp.json"),
        ("omp", {"PI_CODING_AGENT_DIR": "~/moved", "OMP_PROFILE": "job"}, ".omp/profiles/job/agent/mcp.json"),
    ],
)
def test_setup_follows_the_variables_that_move_the_settings(home, harness, variables, file):
    home.run("setup", harness, "--yes", env=variables)
    written = files_in(home)
    assert json.loads(written[file])["mcpServers"]["recall"]["args"] == ["mcp"]
    assert (Path(file).parent / "skills/recall/SKILL.md").as_posix() in written


def test_nothing_is_written_without_a_yes(home):
    assert "+[mcp_servers.recall]" in home.run("setup", "codex", "--dry-run", "--yes").stdout
    assert "Create" in home.run("setup", "codex", stdin="n\n", code=1).stdout
    assert "--yes" in home.run("setup", "codex", code=2).stderr
    assert files_in(home) == {}
    assert "trust the hooks" in home.run("setup", "codex", "--hooks", "start", stdin="y\n").stdout
    home.run("setup", "codex", "--remove", stdin="y\n")
    assert files_in(home) == {}


@pytest.mark.parametrize(
    ("harness", "name", "text", "cause"),
    [
        ("claude", ".claude/settings.json", '{"model": "m",}', "line 1 column"),
        ("claude", ".claude/settings.json", '{"hooks": []}', "hooks is not an object"),
        ("claude", ".claude.json", '{"mcpServers": {"recall": {"url": "http://localhost/"}}}', "another server"),
        ("codex", ".codex/config.toml", "model = \n", "not valid TOML"),
        ("opencode", ".config/opencode/opencode.json", "{ /* open", "not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_edited_stops_every_change(home, harness, name, text, cause):
    place(home, {name: text})
    message = home.run("setup", harness, "--hooks", "all", "--yes", code=1).stderr
    assert name in message.replace("\\", "/") and cause in message
    assert files_in(home) == {name: text}


def test_hooks_are_chosen_one_by_one(home):
    assert home.json("setup", "claude", "--yes")["hooks"] == []
    assert not (home.path / ".claude/settings.json").exists()
    home.run("setup", "claude", "--yes", "--hooks", "start,prompt")
    home.run("setup", "claude", "--yes", "--remove", "--hooks", "start")
    lines = [re.sub("PYTHONPATH='.*' ", "", line) for line in hook_lines(home)]  # Wine finds the checkout by it.
    assert lines == [f"RECALL_EMBEDDING_PROVIDER=none {PROGRAM} hook prompt --harness claude"]
    assert "no start hook for Grok" in home.run("setup", "grok", "--hooks", "start", code=2).stderr


@marks.symlinks
def test_links_modes_and_the_users_own_additions_survive(home):
    entry = '[mcp_servers.recall]\ncommand = "recall"\nargs = ["mcp"]\nenabled = false # off\n'
    place(home, {"dotfiles/codex.toml": entry + '[mcp_servers.recall.env]\nTZ = "UTC"\nCODEX_HOME = "/gone"\n'})
    place(home, {".agents/skills/recall/SKILL.md": "my own"})
    target, link = home.path / "dotfiles/codex.toml", home.path / ".codex/config.toml"
    target.chmod(0o664)
    link.parent.mkdir()
    link.symlink_to(target)
    assert "alone" in home.run("setup", "codex", "--yes").stderr
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o664 and "false # off" in target.read_text()
    server = tomllib.loads(target.read_text())["mcp_servers"]["recall"]
    assert server["command"] == RECALL[0] and server["env"] == {"TZ": "UTC", "RECALL_EMBEDDING_PROVIDER": "none"}
    home.run("setup", "codex", "--yes", "--remove")
    assert link.is_symlink() and (home.path / ".agents/skills/recall/SKILL.md").read_text() == "my own"


def test_what_a_harness_wrote_while_the_user_was_asked_is_kept(home):
    with home.start("setup", "claude", stdin=subprocess.PIPE) as process:
        assert process.stderr.read(4) == "Make"
        place(home, {".claude.json": '{"numStartups": 2}'})
        process.communicate("y\n")
    assert set(json.loads((home.path / ".claude.json").read_text())) == {"numStartups", "mcpServers"}


@marks.symlinks
def test_the_recorded_line_runs_from_an_empty_environment(home):
    program = home.path / "it's a $dir/recall"
    program.parent.mkdir()
    program.symlink_to(RECALL[0])
    env = home.env | {"RECALL_CONFIG": "my config.toml", "GROK_HOME": "/elsewhere", "SECRET": "x"}
    (home.path / "my config.toml").write_text("")
    subprocess.run([program, "setup", "claude", "--yes", "--hooks", "start"], env=env, check=True, capture_output=True)
    (home.path / "my config.toml").write_text("not TOML")
    (line,) = hook_lines(home)
    done = subprocess.run(
        line, shell=True, cwd="/", env={"HOME": str(home.path)}, input="{}", capture_output=True, text=True
    )
    assert done.stdout == REMINDER + "\n" and "my config.toml is not valid TOML" in done.stderr
    server = json.loads((home.path / ".claude.json").read_text())["mcpServers"]["recall"]
    assert server["command"] == str(program)
    assert set(server["env"]) == {"RECALL_CONFIG", "RECALL_EMBEDDING_PROVIDER", "GROK_HOME"}


def test_python_m_recall_is_recorded_as_such(home):
    subprocess.run(
        [sys.executable, "-m", "recall", "setup", "pi", "--yes"], env=home.env, check=True, capture_output=True
    )
    server = json.loads((home.path / ".pi/agent/mcp.json").read_text())["mcpServers"]["recall"]
    assert [server["command"], *server["args"]] == [Path(sys.executable).as_posix(), "-P", "-m", "recall", "mcp"]


@pytest.mark.skipif(sys.platform != "linux", reason="the timer needs systemd")
def test_the_timer_is_started_and_stopped_or_the_user_is_told_how(home):
    env = {"PATH": str(home.path / "bin")}
    said = home.run("setup", "timer", "--yes", env=env)
    assert "failed" in said.stderr and f"{RECALL[0]} index --quiet" in said.stdout.partition("crontab")[2]
    place(home, {"bin/systemctl": '#!/bin/sh\necho "$2" >> "$HOME/calls"\n'})
    (home.path / "bin/systemctl").chmod(0o755)
    home.run("setup", "timer", "--yes", env=env)
    home.run("setup", "timer", "--yes", "--remove", env=env)
    assert (home.path / "calls").read_text().split() == ["daemon-reload", "enable", "disable"]
    assert list((home.path / ".config/systemd/user").iterdir()) == []


def test_the_units_in_contrib_are_those_that_setup_writes():
    shipped = {path.name: path.read_text() for path in (REPOSITORY / "contrib/systemd").iterdir()}
    assert shipped == units("%h/.local/bin/recall", {})
