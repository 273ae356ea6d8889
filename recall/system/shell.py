"""Command lines, spelt so that the user can paste them into a shell: PowerShell on Windows."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import astuple

Variables = Mapping[str, str | None]  # None removes a variable.

_LONGEST_ARGUMENT = 128 * 1024  # Linux refuses more in one argument, however much all may hold together.
_LONGEST_WINDOWS_LINE = 32_767
_RESERVE = 4096  # for the other arguments, and those that a wrapper adds


class Launch(Struct, frozen=True):
    """How to start a program. It is data, so that it can be run as well as spelt for a shell."""

    folder: str  # empty: wherever the user is
    variables: Variables
    arguments: Sequence[str]  # the program first
    preparation: Sequence[str] = ()  # a command that must succeed first


def argument_room(environment: Mapping[str, str]) -> int:
    """The bytes that one argument may have. Arguments share their space with the variables and a pointer to each."""
    if sys.platform == "win32":
        return (_LONGEST_WINDOWS_LINE - _RESERVE) // 2  # Quoting may double a character.
    taken = sum(len(os.fsencode(f"{name}={value}")) + 9 for name, value in environment.items())
    return min(os.sysconf("SC_ARG_MAX") - taken, _LONGEST_ARGUMENT) - _RESERVE


def shell_line(command: Iterable[str], platform: str = sys.platform) -> str:
    if platform == "win32":
        from recall.system.windows.powershell import command_line

        return command_line(command)
    return shlex.join(command)


def one_off_line(variables: Mapping[str, str], command: Sequence[str], platform: str = sys.platform) -> str:
    """For a shell of the system's usual kind that is started for this one line."""
    if platform == "win32":
        from recall.system.windows.powershell import assignments

        return "; ".join([*assignments(variables), shell_line(command, platform)])
    return launch_line(Launch("", variables, command), platform)


def launch_line(launch: Launch, platform: str = sys.platform) -> str:
    if platform == "win32":
        from recall.system.windows.powershell import script_line

        return script_line(*astuple(launch))
    unset = [f"-u {name}" for name, value in launch.variables.items() if value is None]
    assigned = [f"{name}={shlex.quote(value)}" for name, value in launch.variables.items() if value is not None]
    prefix = ["env", *unset, *assigned] if unset else assigned
    steps = [shlex.join(["cd", launch.folder])] if launch.folder else []
    steps += [" ".join([*prefix, shlex.join(command)]) for command in (launch.preparation, launch.arguments) if command]
    return " && ".join(steps)


def pasteable(line: str) -> str:
    """A folder's name may hold control characters, which only a shell's `$'…'` can spell safely."""

    def escaped(control: re.Match[str]) -> str:
        return "'$'" + "".join(f"\\x{byte:02x}" for byte in control[0].encode()) + "''"

    return re.sub(r"[\x00-\x1f\x7f-\x9f]", escaped, line)
