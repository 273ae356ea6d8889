"""What each system's scheduler is given. Neither launchd nor the Task Scheduler runs here."""

import os
import plistlib
import sys
import time
from xml.etree import ElementTree

import pytest

from recall.agents.setup.base import whole_file
from recall.system.schedulers import scheduler_of
from tests import marks

needs_unix = pytest.mark.skipif(marks.WINDOWS, reason="launchd's domain is named after a Unix user id")


def age(path, days):
    os.utime(path, (time.time() - days * 86_400,) * 2)


@needs_unix
def test_the_launchd_agent_carries_awkward_paths_and_catches_up():
    program, variables = ["/Users/zoë/a & <plist b/recall"], {"RECALL_CONFIG": '/Users/zoë/"c".toml'}
    [(path, text)] = scheduler_of({"HOME": "/Users/zoë"}, "darwin").files(program, variables).items()
    agent = plistlib.loads(text.encode())
    assert str(path) == f"/Users/zoë/Library/LaunchAgents/{agent['Label']}.plist"
    assert agent["ProgramArguments"] == [*program, "index", "--quiet"]
    assert agent["EnvironmentVariables"] == variables
    assert [when["Minute"] for when in agent["StartCalendarInterval"]] == [0, 15, 30, 45]


@marks.posix_shell
@pytest.mark.parametrize(
    ("platform", "status", "start", "stop"),
    [
        ("darwin", 113, ["enable", "bootstrap"], []),
        ("darwin", 0, ["bootout", "enable", "bootstrap"], ["bootout"]),
        ("win32", 1, ["/Create"], []),
        ("win32", 0, ["/Create"], ["/Delete"]),
    ],
)
def test_only_a_timer_that_the_scheduler_knows_is_stopped(tmp_path, monkeypatch, platform, status, start, stop):
    scheduler = scheduler_of({"HOME": str(tmp_path)}, platform)
    program = tmp_path / scheduler.status_command[0]
    program.write_text(f"#!/bin/sh\nexit {status}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert [command[1] for command in scheduler.start_commands()] == start
    assert [command[1] for command in scheduler.stop_commands(has_files=False)] == stop


def test_the_windows_task_carries_awkward_paths_and_runs_on_battery(tmp_path):
    scheduler = scheduler_of({"HOME": str(tmp_path), "LOCALAPPDATA": str(tmp_path / "Zoë & co")}, "win32")
    files = scheduler.files(["C:/100% mine/recall.exe"], {"CODEX_HOME": "C:/Zoë & %PATH%"})
    definition, script = scheduler.paths
    task = ElementTree.fromstring(files[definition].encode("ascii"))
    assert task.findtext(".//{*}WorkingDirectory") == str(script.parent)
    assert task.findtext(".//{*}Arguments").endswith(script.name)
    assert task.findtext(".//{*}DisallowStartIfOnBatteries") == "false"
    assert task.findtext(".//{*}StartWhenAvailable") == "true"
    assert 'set "CODEX_HOME=C:/Zoë & %%PATH%%"\r\n"C:/100%% mine/recall.exe" index --quiet' in files[script]


@pytest.mark.parametrize("platform", ["linux", pytest.param("darwin", marks=needs_unix), "win32"])
def test_every_file_of_a_timer_can_be_removed(tmp_path, platform):
    scheduler = scheduler_of({"HOME": str(tmp_path)}, platform)
    files = scheduler.files(["/bin/recall"], {})
    assert [whole_file(path, "").revise(files.pop(path)) for path in scheduler.paths] == [""] * len(scheduler.paths)
    assert not files


def timer_warnings(home):
    findings = home.json("doctor")["findings"]
    return [finding["remedy"] for finding in findings if finding["check"] == "timer" and finding["level"] != "ok"]


def test_doctor_misses_a_timer_only_when_transcripts_are_about_to_expire(home):
    session = home.session("old", "x", "y")
    assert timer_warnings(home) == []
    age(session.path, 25)
    home.run("index")
    assert len(timer_warnings(home)) == 1
    home.run("index", "--quiet")
    assert timer_warnings(home) == []
    [stamp] = home.path.rglob("timer-ran")
    age(stamp, 2)
    assert len(timer_warnings(home)) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it enables a systemd unit")
def test_doctor_tells_a_stalled_timer_from_none(home):
    age(home.session("old", "x", "y").path, 25)
    assert timer_warnings(home) == ["run `recall setup timer`"]
    enabled = home.path / ".config/systemd/user/timers.target.wants/recall-index.timer"
    enabled.parent.mkdir(parents=True)
    enabled.touch()
    [remedy] = timer_warnings(home)
    assert "systemctl --user status" in remedy
