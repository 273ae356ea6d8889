"""The systemd user units that run `recall index`. Those in contrib/systemd are this text, with the usual path."""

import re
from pathlib import Path

from recall.agents.setup.base import MARK, FileEdit, Launch, whole_file
from recall.system.folders import Environment, xdg_folder

TIMER = "recall-index.timer"
SERVICE = "recall-index.service"
START = (("systemctl", "--user", "daemon-reload"), ("systemctl", "--user", "enable", "--now", TIMER))
STOP = (("systemctl", "--user", "disable", "--now", TIMER),)

_SERVICE = """\
# {mark}, or copied from contrib/systemd.
[Unit]
Description=Index coding-agent sessions for recall

[Service]
Type=oneshot
{variables}ExecStart={program} index --quiet
Nice=10
IOSchedulingClass=idle
"""
_TIMER = f"""\
# {MARK}, or copied from contrib/systemd.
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
    """By the rules of systemd.syntax, with % kept from being read as a specifier."""
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return word if re.fullmatch(r"[\w/.=+-]+", word) else f'"{escaped}"'


def units(program: str, variables: dict[str, str]) -> dict[str, str]:
    """By file name. `program` is already in systemd's syntax."""
    lines = "".join(f"Environment={_quoted(f'{name}={value}')}\n" for name, value in variables.items())
    return {SERVICE: _SERVICE.format(mark=MARK, variables=lines, program=program), TIMER: _TIMER}


def unit_folder(environment: Environment) -> Path:
    return xdg_folder(environment, "XDG_CONFIG_HOME", ".config") / "systemd/user"


def timer_edits(environment: Environment, launch: Launch | None) -> list[FileEdit]:
    folder = unit_folder(environment)
    if launch is None:
        return [whole_file(folder / name, "") for name in (SERVICE, TIMER)]
    words = launch.program
    if re.search(r"""["'\\$]""", words[0]):  # systemd refuses these in a program's path, but not in an argument
        words = ["/bin/sh", "-c", 'exec "$0" "$@"', *words]
    program = " ".join(_quoted(word.replace("$", "$$")) for word in words)

    def replacing(name: str, text: str) -> FileEdit:
        return FileEdit(folder / name, lambda _: text)  # the Go tool's units have these names, and give way

    return [replacing(name, text) for name, text in units(program, launch.variables).items()]


def cron_line(launch: Launch) -> str:
    return "*/15 * * * * " + launch.shell_line("index", "--quiet").replace("%", r"\%")
