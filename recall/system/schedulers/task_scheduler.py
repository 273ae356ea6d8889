"""The scheduled task of Windows. A task cannot set variables, so it starts a batch file that does."""

import html
from collections.abc import Sequence
from pathlib import Path

from recall.system.folders import Environment, home_folder
from recall.system.schedulers.base import ARGUMENTS, MARK, Command, Scheduler

_SCRIPT = "recall-index.cmd"

# conhost gives the script a console that has no window. The script is named from its own folder, so that no path has
# to survive the quoting rules of both conhost and cmd. A repetition without a duration never ends.
_TASK = """\
<?xml version="1.0"?>
<Task version="1.3" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo>
    <Description>Index coding-agent sessions for recall every 15 minutes. {mark}.</Description>
  </RegistrationInfo>
  <Triggers>
    <TimeTrigger>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
      <Repetition>
        <Interval>PT15M</Interval>
      </Repetition>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="User">
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>%SystemRoot%\\System32\\conhost.exe</Command>
      <Arguments>--headless cmd.exe /d /v:off /c .\\{script}</Arguments>
      <WorkingDirectory>{folder}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>
"""


def _task(folder: Path) -> str:
    """It is ASCII and declares no encoding, since schtasks refuses a file that declares UTF-8."""
    text = _TASK.format(mark=MARK, script=_SCRIPT, folder=html.escape(str(folder), quote=False))
    return text.encode("ascii", "xmlcharrefreplace").decode()


def _quoted(text: str) -> str:
    """Between quotes only % means anything to cmd. No path on Windows holds a quote."""
    return '"' + text.replace("%", "%%") + '"'


def _script(program: list[str], variables: dict[str, str]) -> str:
    lines = [
        "@echo off",
        f"rem {MARK}.",
        "chcp 65001 >nul",  # cmd reads the lines after this one as UTF-8.
        *(f"set {_quoted(f'{name}={value}')}" for name, value in variables.items()),
        " ".join([*map(_quoted, program), *ARGUMENTS, "2>recall-index.log"]),
    ]
    return "".join(f"{line}\r\n" for line in lines)


class TaskScheduler(Scheduler):
    def __init__(self, environment: Environment) -> None:
        local = environment.get("LOCALAPPDATA") or home_folder(environment) / "AppData/Local"
        self._folder = Path(local, "recall/timer")
        self._definition = self._folder / "recall-index.xml"
        user = environment.get("USERNAME") or home_folder(environment).name
        self._name = f"recall-index-{user}"  # All users of a computer share one list of tasks.
        self.paths = [self._definition, self._folder / _SCRIPT]
        self.status_command = ("schtasks", "/Query", "/TN", self._name)

    def files(self, program: list[str], variables: dict[str, str]) -> dict[Path, str]:
        return {self._definition: _task(self._folder), self._folder / _SCRIPT: _script(program, variables)}

    def start_commands(self) -> Sequence[Command]:
        return [("schtasks", "/Create", "/TN", self._name, "/XML", str(self._definition), "/F")]

    def stop_commands(self, *, has_files: bool) -> Sequence[Command]:
        return [("schtasks", "/Delete", "/TN", self._name, "/F")] if self.is_installed() else []
