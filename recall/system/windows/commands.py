"""Starting a program without letting cmd.exe read its arguments, as it does for every `.cmd` and `.bat` file."""

import errno
import os
import re
import shlex
from collections.abc import Sequence

from recall.system.files import read_regular
from recall.system.windows.powershell import CMD_SYNTAX

_BATCH = (".cmd", ".bat")
_RUNNABLE = (".com", ".exe", ".bat", ".cmd")
# The line with which a shim of npm, pnpm or Yarn starts its target: a program, or a script and its interpreter.
_SHIM_CALL = re.compile(
    r'(?m)(?:(?P<interpreter>"%_prog%"|node|bun) +(?P<options>(?:-[\w=.-]+ +)*)|^[ @]*)'
    r'"%(?:~dp0|dp0%)\\?(?P<target>[^"%]+)" +%\*\s*$'
)
_SHIM_VARIABLES = {"dp0", "_prog", "pathext", "node_path"}


def split_command(line: str) -> list[str]:
    """A command as a variable holds it. Backslashes are parts of paths."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split = True
    words.escape = words.commenters = ""
    return list(words)


def find_program(name: str, path: str) -> str:
    """Windows and `shutil.which` would look in the current folder first, which may be anybody's repository."""
    folders = [""] if os.path.dirname(name) else [folder.strip('"') for folder in path.split(os.pathsep) if folder]
    endings = [""] if name.lower().endswith(_RUNNABLE) else _RUNNABLE
    for folder in folders:
        for ending in endings:
            if os.path.isfile(candidate := os.path.join(folder, name + ending)):
                return os.path.abspath(candidate)
    raise FileNotFoundError(errno.ENOENT, "no such program on PATH", name)


def _behind_shim(shim: str, path: str) -> list[str] | None:
    """What a package manager's shim starts. None for any other batch file, such as one that sets variables."""
    text = read_regular(shim).decode(errors="replace")
    variables = {name.lower() for name in re.findall(r'(?i)\bSET +"?(\w+)=', text)}
    calls = list(_SHIM_CALL.finditer(text))
    if not calls or not variables <= _SHIM_VARIABLES:
        return None
    call = calls[-1]
    folder = os.path.dirname(shim)
    target = os.path.normpath(os.path.join(folder, *call["target"].split("\\")))
    command = [target]
    if call["interpreter"]:
        named = re.search(r'SET "_prog=(\w+)"', text)
        interpreter = find_program(named[1] if named else call["interpreter"], folder + os.pathsep + path)
        command = [interpreter, *call["options"].split(), target]
    return command if command[0].lower().endswith(".exe") and os.path.isfile(target) else None


def _through_cmd(batch: str, arguments: Sequence[str]) -> str:
    if "%" in batch or re.search(CMD_SYNTAX, "".join(arguments)):
        reason = "it is a batch file, and cmd.exe would run parts of the text that it is given"
        raise OSError(errno.EINVAL, reason, batch)
    shell = os.path.join(os.environ.get("SYSTEMROOT", "C:\\Windows"), "System32", "cmd.exe")
    # Backslashes before a closing quote are doubled, so that the program behind the batch file keeps them.
    words = [re.sub(r"\\+$", r"\g<0>\g<0>", word) for word in arguments]
    quoted = [word if re.fullmatch(r"[\w./:-]+", word) else f'"{word}"' for word in words]
    line = " ".join([f'"{batch}"', *quoted])
    return f'"{shell}" /d /v:off /s /c "{line}"'


def safe_command(command: Sequence[str], path: str) -> list[str] | str:
    """For `subprocess`. Raises OSError if the program is missing, or its arguments cannot reach it as they are."""
    program = find_program(command[0], path)
    if not program.lower().endswith(_BATCH):
        return [program, *command[1:]]
    if target := _behind_shim(program, path):
        return [*target, *command[1:]]
    return _through_cmd(program, command[1:])
