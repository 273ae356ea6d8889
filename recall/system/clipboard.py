"""The desktop's clipboard, for terminals that ignore the escape sequence that Textual copies with."""

import os
import shutil
import subprocess
from contextlib import suppress

# A program is tried only if its variable shows that its desktop is running.
_PROGRAMS = (
    ("", ["pbcopy"]),
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--clipboard", "--input"]),
)


def copy_to_desktop(text: str) -> None:
    for variable, command in _PROGRAMS:
        if (not variable or os.environ.get(variable)) and shutil.which(command[0]):
            with suppress(OSError, subprocess.SubprocessError):
                quiet = subprocess.DEVNULL
                subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=5, check=True)
                return
