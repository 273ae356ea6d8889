"""The entry point of the single executable file."""

import os
import sys


def keep_bundled_libraries_private() -> None:
    """PyInstaller points LD_LIBRARY_PATH at its own libraries, which would break Git, an editor or a resumed harness.

    The loader has read the variable by now, so it can be put back. A worker, which shares the unpacked files and so
    inherits the variable as it was put back, starts itself again with it.
    """
    bundle, path = sys._MEIPASS, os.environ.get("LD_LIBRARY_PATH", "")
    first, _, rest = path.partition(":")
    if first != bundle:
        os.execve(sys.executable, sys.argv, {**os.environ, "LD_LIBRARY_PATH": f"{bundle}:{path}".rstrip(":")})
    if rest:
        os.environ["LD_LIBRARY_PATH"] = rest
    else:
        del os.environ["LD_LIBRARY_PATH"]


if sys.platform == "linux":
    keep_bundled_libraries_private()

from recall.cli.main import main  # noqa: E402

main()
