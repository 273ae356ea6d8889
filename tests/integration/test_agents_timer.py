"""The units, as systemd itself reads them."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.home import RECALL

pytestmark = [pytest.mark.integration, pytest.mark.skipif(sys.platform != "linux", reason="the timer needs systemd")]


def link_program(path):
    path.parent.mkdir(parents=True)
    path.symlink_to(RECALL[0])
    return path


def verify(home, folder):
    command = ["systemd-analyze", "verify", "--user", "--recursive-errors=no", *sorted(folder.glob("recall-index.*"))]
    env = home.env | {"XDG_RUNTIME_DIR": str(home.path), "SYSTEMD_LOG_LEVEL": "debug"}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def test_the_units_in_contrib_are_valid(home):
    link_program(home.path / ".local/bin/recall")
    assert f"{home.path}/.local/bin/recall index --quiet" in verify(home, Path(__file__).parents[2] / "contrib/systemd")


@pytest.mark.parametrize("folder", ["100% my tools", "it's $here"])
def test_awkward_paths_reach_systemd_intact(home, folder):
    program, config = link_program(home.path / folder / "recall"), f'{home.path}/%h "a" \\b $c.toml'
    env = home.env | {"RECALL_CONFIG": config, "PATH": str(program.parent)}  # no systemctl, so nothing is started
    subprocess.run([program, "setup", "timer", "--yes"], env=env, check=True, capture_output=True)
    understood = verify(home, home.path / ".config/systemd/user")
    assert f"Environment: RECALL_CONFIG={config}\n" in understood
    assert folder.partition("$")[0] in understood.partition("Command Line:")[2]
