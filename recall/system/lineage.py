"""Which process started this one."""

import os
import sys


def was_started_by(pid: int) -> bool:
    """On Windows, launchers such as `recall.exe` stay in between, since no process can replace itself there."""
    if sys.platform == "win32":
        import psutil

        return any(ancestor.pid == pid for ancestor in psutil.Process().parents())
    return os.getppid() == pid
