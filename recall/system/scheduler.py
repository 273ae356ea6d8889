"""The systemd user units that run `recall index`. Those in contrib/systemd are this text, with the usual path."""

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from recall.errors import Notice
from recall.system.folders import Environment, xdg_config_folder
from recall.text.terminal import one_line

HAS_TIMERS = sys.platform == "linux"
TIMER = "recall-index.timer"
SERVICE = "recall-index.service"
START = (("systemctl", "--user", "daemon-reload"), ("systemctl", "--user", "enable", "--now", TIMER))
STOP = (("systemctl", "--user", "disable", "--now", TIMER),)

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
    return {SERVICE: _SERVICE.format(variables=lines, program=program), TIMER: _TIMER}


def service_command(words: list[str]) -> str:
    """A program and its arguments in systemd's syntax."""
    if re.search(r"""["'\\$]""", words[0]):  # systemd refuses these in a program's path, but not in an argument.
        words = ["/bin/sh", "-c", 'exec "$0" "$@"', *words]
    return " ".join(_quoted(word.replace("$", "$$")) for word in words)


def unit_folder(environment: Environment) -> Path:
    return xdg_config_folder(environment) / "systemd/user"


def is_enabled(environment: Environment) -> bool:
    return (unit_folder(environment) / "timers.target.wants" / TIMER).exists()


def run(commands: Sequence[Sequence[str]]) -> Notice | None:
    """Stop at the first command that fails, and return a warning about it."""
    for command in commands:
        try:
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=30)
        except (OSError, subprocess.SubprocessError) as error:
            said = getattr(error, "stderr", None)
            cause = one_line(said.decode(errors="replace") if said else str(error), 200)
            return Notice("systemctl_failed", f"`{shlex.join(command)}` failed: {cause}")
    return None


def cron_line(shell_line: str) -> str:
    return "*/15 * * * * " + shell_line.replace("%", r"\%")
