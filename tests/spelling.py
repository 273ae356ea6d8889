"""recall prints `C:/a/b` for what Windows and the harnesses there write with backslashes. Tests need both."""

import re
from pathlib import Path

from tests.marks import WINDOWS

DRIVE = "C:" if WINDOWS else ""  # makes a made-up `/folder` absolute


class PrintedPath(type(Path())):
    """A path whose text is the one that recall prints, so that one expectation holds on every system."""

    def __str__(self):
        return super().__str__().replace("\\", "/")


def printed(path):
    return PrintedPath(path) if WINDOWS else path


def native(value):
    """As text. A path on a drive of this system gets its backslashes back, as it would reach recall."""
    text = str(value)
    return text.replace("/", "\\") if WINDOWS and isinstance(value, Path) and re.match("[A-Z]:/", text) else text
