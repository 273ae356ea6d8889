"""Handing the terminal to another program: the editor, the pager or a harness."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from recall.errors import RecallError
from recall.system.shell import Launch, shell_line


def run_editor(editor: str, file: Path) -> int:
    """Returns the exit status. It goes through the shell, as Git does, so that `code --wait` works."""
    is_program = os.path.isabs(editor) and os.path.isfile(editor)  # Its path may hold spaces.
    command = [editor] if is_program else ["/bin/sh", "-c", f'trap : INT; {editor} "$0"']
    # Ctrl-C belongs to the editor. A handler is used because the editor would inherit SIG_IGN.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.call([*command, file], stdout=None if sys.stdout.isatty() else sys.stderr)
    finally:
        signal.signal(signal.SIGINT, previous)


def show_in_pager(text: str) -> None:
    """The text is written directly if it fits on the screen, or if no pager starts."""
    if text.count("\n") >= shutil.get_terminal_size().lines - 1:
        less_options = os.environ["LESS"] + " -R" if "LESS" in os.environ else "FRX"  # R lets colours through.
        with suppress(OSError, ValueError, IndexError):
            command = shlex.split(os.environ.get("PAGER", "less"))
            subprocess.run(command, input=text.encode(), env={**os.environ, "LESS": less_options}, check=False)
            return
    sys.stdout.write(text)


def replace_process(launch: Launch) -> NoReturn:
    folder = launch.folder or os.getcwd()
    changed = {**os.environ, **launch.variables, "PWD": folder}
    environment = {name: value for name, value in changed.items() if value is not None}
    sys.stdout.flush()
    if first := launch.preparation:
        status = subprocess.call(first, executable=_found(first[0]), cwd=folder, env=environment)
        if status:
            raise RecallError("not_resumable", f"`{shell_line(first)}` failed with status {status}")
    program = _found(launch.arguments[0])
    os.chdir(folder)
    os.execve(program, list(launch.arguments), environment)


def _found(program: str) -> str:
    """PATH may hold relative folders, which mean something else after a change of folder."""
    return os.path.abspath(shutil.which(program) or program)
