"""The entry point of the standalone program."""

import os
import sys


def keep_bundled_libraries_private() -> None:
    """PyInstaller points the loader at its own libraries, which would break Git, an editor or a resumed harness.

    The loader has read the variable by now, so it can be put back. Without PyInstaller's own variables, a worker or a
    recall that a harness starts sets it afresh.
    """
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", ""):
            os.environ["LD_LIBRARY_PATH"] = original


keep_bundled_libraries_private()
# `setup` registers this path. The single file lasts, and the folder that it unpacks does not.
sys.argv[0] = os.environ.pop("_RECALL_LAUNCHER", sys.executable)

from recall.cli.main import main  # noqa: E402

main()
