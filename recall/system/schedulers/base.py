"""What `setup` and `doctor` ask of a scheduler."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from recall.errors import Notice
from recall.system.shell import shell_line
from recall.text.terminal import one_line

Command = Sequence[str]

ARGUMENTS = ("index", "--quiet")
MARK = "Written by `recall setup`"  # Only a file that says so is ever deleted.


class Scheduler(ABC):
    paths: Sequence[Path]  # the files that define the timer
    status_command: Command  # shows the user how the timer fares
    is_available = True
    suggests_cron = False  # for where its commands fail

    @abstractmethod
    def files(self, program: list[str], variables: dict[str, str]) -> dict[Path, str]:
        """The text of each of `paths`, for a timer that starts `program` with ARGUMENTS."""

    @abstractmethod
    def start_commands(self) -> Sequence[Command]:
        """They run once the files are written, and replace a timer that is there."""

    @abstractmethod
    def stop_commands(self, *, has_files: bool) -> Sequence[Command]:
        """They run before the files are deleted. There are none if there is nothing to stop."""

    def is_installed(self) -> bool:
        return run([self.status_command]) is None


def run(commands: Sequence[Command]) -> Notice | None:
    """Stop at the first command that fails, and return a warning about it."""
    for command in commands:
        try:
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=30)
        except (OSError, subprocess.SubprocessError) as error:
            said = getattr(error, "stderr", None)
            cause = one_line(said.decode(errors="replace") if said else str(error), 200)
            return Notice(f"{command[0]}_failed", f"`{shell_line(command)}` failed: {cause}")
    return None
