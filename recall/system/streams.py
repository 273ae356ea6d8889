"""The standard streams of the command."""

import sys


def prepare_streams() -> None:
    """No text may fail to print."""
    if sys.platform == "win32":
        from recall.system.windows.streams import adapt_streams

        adapt_streams()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
