"""Standard streams that behave as on other systems: UTF-8, line ends left alone, and colours on the console."""

import errno
import io
import os
import sys
from typing import Any

_OUTPUT_HANDLES = {"stdout": -11, "stderr": -12}
_INTERPRET_ESCAPES = 0x4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING


class _Redirected(io.FileIO):
    def isatty(self) -> bool:
        return False  # Windows calls NUL a terminal.

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:  # Windows' word for a pipe whose reader has gone
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
            raise


def _as_text(raw: _Redirected, name: str) -> io.TextIOWrapper:
    buffer = io.BufferedReader(raw) if name == "stdin" else io.BufferedWriter(raw)
    return io.TextIOWrapper(buffer, "utf-8", "replace", newline="\n", line_buffering=name == "stderr")


def _show_colours(name: str) -> None:
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        handle = ctypes.c_void_p(kernel.GetStdHandle(_OUTPUT_HANDLES[name]))
        mode = ctypes.c_ulong()
        if kernel.GetConsoleMode(handle, ctypes.byref(mode)):
            kernel.SetConsoleMode(handle, mode.value | _INTERPRET_ESCAPES)


def adapt_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:  # A program without a window has none.
            raw = _Redirected(os.devnull, mode)
        elif stream is not getattr(sys, f"__{name}__"):
            continue
        elif isinstance(getattr(stream.buffer, "raw", stream.buffer), io.FileIO):
            raw = _Redirected(stream.fileno(), mode, closefd=False)
        else:
            if name in _OUTPUT_HANDLES:
                _show_colours(name)
            continue
        setattr(sys, name, _as_text(raw, name))
