"""What `RECALL_DEBUG=1` prints on standard error."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager


def is_debugging() -> bool:
    return os.environ.get("RECALL_DEBUG", "") not in ("", "0")


def trace(message: str) -> None:
    if is_debugging():
        print(f"debug: {message}", file=sys.stderr)


def trace_exception() -> None:
    """The traceback of the exception being handled, which the user otherwise sees as one line."""
    if is_debugging():
        import traceback

        traceback.print_exc()


@contextmanager
def phase(name: str) -> Iterator[None]:
    started = time.perf_counter()
    try:
        yield
    finally:
        trace(f"{name} took {(time.perf_counter() - started) * 1000:.1f} ms")
