"""Handing the terminal to another program: the editor, the pager or a harness."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from recall.errors import RecallError, describe
from recall.system.shell import Launch, shell_line
from recall.system.windows.commands import safe_command, split_command

DEFAULT_EDITOR = "notepad" if sys.platform == "win32" else ""


def runnable(command: Sequence[str]) -> Sequence[str] | str:
    """The command as `subprocess` must be given it. It may raise OSError, as starting it may."""
    return safe_command(command, os.environ.get("PATH", "")) if sys.platform == "win32" else command


@contextmanager
def _leaving_interrupts() -> Iterator[None]:
    """Ctrl-C belongs to the other program. A handler is used because that program would inherit SIG_IGN."""
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _editor_command(editor: str) -> list[str]:
    if os.path.isabs(editor) and os.path.isfile(editor):  # Its path may hold spaces.
        return [editor]
    if sys.platform == "win32":
        try:
            return split_command(editor)
        except ValueError as error:
            raise OSError(str(error)) from error
    return ["/bin/sh", "-c", f'trap : INT; {editor} "$0"']


def run_editor(editor: str, file: Path) -> int:
    """Returns the exit status. As for Git, the editor may have arguments, such as `code --wait`."""
    command = runnable([*_editor_command(editor), str(file)])
    with _leaving_interrupts():
        return subprocess.call(command, stdout=None if sys.stdout.isatty() else sys.stderr)


def show_in_pager(text: str) -> None:
    """The text is written directly if it fits on the screen, or if no pager starts."""
    if text.count("\n") >= shutil.get_terminal_size().lines - 1:
        less_options = os.environ["LESS"] + " -R" if "LESS" in os.environ else "FRX"  # R lets colours through.
        split = split_command if sys.platform == "win32" else shlex.split
        with suppress(OSError, ValueError, IndexError):
            command = runnable(split(os.environ.get("PAGER", "less")))
            subprocess.run(command, input=text.encode(), env={**os.environ, "LESS": less_options}, check=False)
            return
    sys.stdout.write(text)


def replace_process(launch: Launch) -> NoReturn:
    """Windows has no such thing, so there recall waits for the program and ends with its status."""
    folder = launch.folder or os.getcwd()
    changed = {**os.environ, **launch.variables, "PWD": folder}
    environment = {name: value for name, value in changed.items() if value is not None}
    sys.stdout.flush()
    if (first := launch.preparation) and (status := _call(first, folder, environment)):
        raise RecallError("not_resumable", f"`{shell_line(first)}` failed with status {status}")
    if sys.platform == "win32":
        with _leaving_interrupts():
            sys.exit(_call(launch.arguments, folder, environment))
    program = _found(launch.arguments[0])
    os.chdir(folder)
    os.execve(program, list(launch.arguments), environment)


def _call(command: Sequence[str], folder: str, environment: dict[str, str]) -> int:
    program = None if sys.platform == "win32" else _found(command[0])
    try:
        return subprocess.call(runnable(command), executable=program, cwd=folder, env=environment)
    except OSError as error:
        raise RecallError("not_resumable", f"cannot start `{command[0]}`: {describe(error)}") from error


def _found(program: str) -> str:
    """PATH may hold relative folders, which mean something else after a change of folder."""
    return os.path.abspath(shutil.which(program) or program)


def program_at(path: str) -> str | None:
    """The program that was started by this name, if another could start it too without a shell."""
    if sys.platform == "win32":
        path = path if path.lower().endswith(".exe") else f"{path}.exe"  # Its launcher drops the ending.
    return path if not path.endswith(".py") and os.path.isfile(path) and os.access(path, os.X_OK) else None
