"""What a test may need that Windows or Wine lacks. `make windows` lists the skipped tests by these reasons."""

import os
import shutil
import sys

import pytest

WINDOWS = sys.platform == "win32"
WINE = WINDOWS and "WINELOADER" in os.environ
HAS_GIT = shutil.which("git") is not None


def _not_on_windows(need):
    return pytest.mark.skipif(WINDOWS, reason=f"needs {need}")


git = pytest.mark.skipif(not HAS_GIT, reason="needs Git, which is not installed")
crowded_folder = pytest.mark.skipif(WINE, reason="fills a folder, which Wine reads whole for every new file")
posix_shell = _not_on_windows("a POSIX shell")
terminal = _not_on_windows("a pseudo-terminal")
symlinks = _not_on_windows("symbolic links, which Wine cannot make and Windows allows only to some")
permissions = _not_on_windows("POSIX file modes")
change_times = _not_on_windows("the time of a file's last change, where Python on Windows gives that of its creation")
xdg_folders = _not_on_windows("the default folders of Linux and macOS")
flock = _not_on_windows("flock")
signals = _not_on_windows("POSIX signals")
special_files = _not_on_windows("named pipes or devices among the files")
posix_names = _not_on_windows("file names that Windows forbids")


def require(mark):
    """For a helper or a fixture, which cannot carry a mark: skip the test that uses it."""
    if mark.args[0]:
        pytest.skip(mark.kwargs["reason"])


def allow_late_hook(errors):
    if WINE and "recall hook: out of time" in errors:
        pytest.skip("a hook ran out of time, which Wine on a busy machine cannot help")


def open_terminal(rows=0, columns=0):
    """Both ends of a pseudo-terminal."""
    require(terminal)
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (rows, columns))
    return ours, theirs
