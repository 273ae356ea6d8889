"""The systemd user units that run `recall index`. Those in contrib/systemd are this text, with the usual path."""

import re
from collections.abc import Sequence
from pathlib import Path

from recall.system.folders import Environment, xdg_config_folder
from recall.system.schedulers.base import Command, Scheduler

_TIMER_NAME = "recall-index.timer"
_SERVICE_NAME = "recall-index.service"

_SERVICE = """\
# Written by `recall setup`, or copied from contrib/systemd.
[Unit]
Description=Index coding-agent sessions for recall

[Service]
Type=oneshot
{variables}ExecStart={program} index --quiet
Nice=10
IOSchedulingClass=idle
"""
_TIMER = """\
# Written by `recall setup`, or copied from contrib/systemd.
[Unit]
Description=Index coding-agent sessions for recall every 15 minutes

[Timer]
OnCalendar=*:0/15
RandomizedDelaySec=60
Persistent=true

[Install]
WantedBy=timers.target
"""


def _quoted(word: str) -> str:
    """Quote as systemd.syntax says, and keep % from being read as a specifier."""
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return word if re.fullmatch(r"[\w/.=+-]+", word) else f'"{escaped}"'


def units(program: str, variables: dict[str, str]) -> dict[str, str]:
    """The text of each unit, by file name. `program` is already in systemd's syntax."""
    lines = "".join(f"Environment={_quoted(f'{name}={value}')}\n" for name, value in variables.items())
    return {_SERVICE_NAME: _SERVICE.format(variables=lines, program=program), _TIMER_NAME: _TIMER}


def _service_command(words: list[str]) -> str:
    """A program and its arguments in systemd's syntax."""
    if re.search(r"""["'\\$]""", words[0]):  # systemd refuses these in a program's path, but not in an argument.
        words = ["/bin/sh", "-c", 'exec "$0" "$@"', *words]
    return " ".join(_quoted(word.replace("$", "$$")) for word in words)


class Systemd(Scheduler):
    status_command = ("systemctl", "--user", "status", _SERVICE_NAME)
    suggests_cron = True

    def __init__(self, environment: Environment, *, is_available: bool) -> None:
        self._folder = xdg_config_folder(environment) / "systemd/user"
        self.paths = [self._folder / _SERVICE_NAME, self._folder / _TIMER_NAME]
        self.is_available = is_available

    def files(self, program: list[str], variables: dict[str, str]) -> dict[Path, str]:
        return {self._folder / name: text for name, text in units(_service_command(program), variables).items()}

    def start_commands(self) -> Sequence[Command]:
        return [("systemctl", "--user", "daemon-reload"), ("systemctl", "--user", "enable", "--now", _TIMER_NAME)]

    def stop_commands(self, *, has_files: bool) -> Sequence[Command]:
        return [("systemctl", "--user", "disable", "--now", _TIMER_NAME)] if has_files else []

    def is_installed(self) -> bool:
        return (self._folder / "timers.target.wants" / _TIMER_NAME).exists()


def cron_line(shell_line: str) -> str:
    return "*/15 * * * * " + shell_line.replace("%", r"\%")
