"""The desktop's clipboard, for terminals that ignore the escape sequence that Textual copies with."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

from recall.system.programs import runnable

# A program is tried only if its variable shows that its desktop is running.
_PROGRAMS = (
    ("", ["clip" if sys.platform == "win32" else "pbcopy"]),
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--clipboard", "--input"]),
)
_ENCODING = "utf-16-le" if sys.platform == "win32" else "utf-8"


def copy_to_desktop(text: str) -> None:
    for variable, command in _PROGRAMS:
        if (not variable or os.environ.get(variable)) and shutil.which(command[0]):
            with suppress(OSError, subprocess.SubprocessError):
                quiet = subprocess.DEVNULL
                data = text.encode(_ENCODING)
                subprocess.run(runnable(command), input=data, stdout=quiet, stderr=quiet, timeout=5, check=True)
                return
