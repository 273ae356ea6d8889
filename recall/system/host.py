"""What tells this computer from others."""

import re
import sys
from pathlib import Path


def host_name() -> str:
    """Its first label, reduced to what is safe in a folder's name."""
    import platform  # It is slow to import, and needed only until the name is remembered.

    label = platform.node().lower().partition(".")[0]
    return re.sub(r"[^a-z0-9-]", "", label)[:32] or "machine"


def host_id() -> bytes:
    """Empty where the system keeps none."""
    try:
        if sys.platform == "win32":
            import winreg

            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SOFTWARE\Microsoft\Cryptography") as key:
                return str(winreg.QueryValueEx(key, "MachineGuid")[0]).encode()
        return Path("/etc/machine-id").read_bytes()
    except OSError:
        return b""
