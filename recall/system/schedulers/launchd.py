"""The launchd agent of macOS, as launchd.plist(5) and launchctl(1) describe it."""

import os
import plistlib
import sys
from collections.abc import Sequence
from pathlib import Path

from recall.system.folders import Environment, home_folder
from recall.system.schedulers.base import ARGUMENTS, MARK, Command, Scheduler

_LABEL = "local.recall.index"


class Launchd(Scheduler):
    def __init__(self, environment: Environment) -> None:
        self._plist = home_folder(environment) / f"Library/LaunchAgents/{_LABEL}.plist"
        self._log = home_folder(environment) / "Library/Logs/recall-index.log"
        user = 0
        if sys.platform != "win32":  # Windows has no such number, and only tests come here there.
            user = os.getuid()
        self._domain = f"gui/{user}"
        self._service = f"{self._domain}/{_LABEL}"
        self.paths = [self._plist]
        self.status_command = ("launchctl", "print", self._service)

    def files(self, program: list[str], variables: dict[str, str]) -> dict[Path, str]:
        agent = {
            "Label": _LABEL,
            "ProgramArguments": [*program, *ARGUMENTS],
            "EnvironmentVariables": variables,
            # Unlike StartInterval, this makes up on waking for a run that was missed in sleep.
            "StartCalendarInterval": [{"Minute": minute} for minute in range(0, 60, 15)],
            "RunAtLoad": True,
            "ProcessType": "Background",
            "LowPriorityIO": True,
            "Nice": 10,
            "StandardErrorPath": str(self._log),
        }
        text = plistlib.dumps(agent, sort_keys=False).decode()
        return {self._plist: text.replace("<plist ", f"<!-- {MARK}. -->\n<plist ", 1)}

    def start_commands(self) -> Sequence[Command]:
        """launchd reads the file only as it loads the agent, and refuses one that is loaded or disabled."""
        return [
            *self.stop_commands(has_files=True),
            ("launchctl", "enable", self._service),
            ("launchctl", "bootstrap", self._domain, str(self._plist)),
        ]

    def stop_commands(self, *, has_files: bool) -> Sequence[Command]:
        return [("launchctl", "bootout", self._service)] if self.is_installed() else []
