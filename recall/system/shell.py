"""Command lines, spelt so that the user can paste them into a shell."""

import re
import shlex
from collections.abc import Iterable


def shell_line(command: Iterable[str]) -> str:
    return shlex.join(command)


def in_folder(cwd: str | None, command: list[str]) -> str:
    """The line that runs a program and its arguments in `cwd`. It is empty if `command` is."""
    line = shell_line(command)
    return f"cd {shlex.quote(cwd)} && {line}" if line and cwd else line


def pasteable(line: str) -> str:
    """A folder's name may hold control characters, which only a shell's `$'…'` can spell safely."""

    def escaped(control: re.Match[str]) -> str:
        return "'$'" + "".join(f"\\x{byte:02x}" for byte in control[0].encode()) + "''"

    return re.sub(r"[\x00-\x1f\x7f-\x9f]", escaped, line)
