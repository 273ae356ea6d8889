"""`recall hook`, run without typer. A harness takes exit 2 as a veto of the prompt, so nothing here may fail."""

import os
import threading
from contextlib import suppress

from recall.system.debug import is_debugging, phase, trace_exception

_SECONDS = 1.2  # With the interpreter's start, this stays within the 1.5 s that are promised.
_USAGE = (
    "usage: recall hook start|prompt|compact --harness NAME, with the event as JSON on standard input\n"
    'To search for the word instead: recall search "hook …"'
)


def _read_event() -> bytes:
    # This avoids sys.stdin, whose lock a thread that is still waiting would hold at exit.
    return b"" if os.isatty(0) else b"".join(iter(lambda: os.read(0, 1 << 16), b""))


def _write(descriptor: int, text: str) -> None:
    with suppress(OSError), open(descriptor, "wb", closefd=False) as stream:
        stream.write(text.encode(errors="replace") + b"\n")


def _collect(arguments: list[str], answers: list[str]) -> None:
    try:
        from recall.agents.hooks.answers import respond

        match [word for argument in arguments for word in argument.split("=", 1)]:
            case [hook, "--harness", harness] | ["--harness", harness, hook]:
                for answer in respond(hook, harness, _read_event()):
                    answers.append(answer)  # Each is kept at once, since the deadline may come before the next.
            case _:
                _write(2, _USAGE)
    except Exception as error:
        trace_exception()
        _write(2, f"recall hook: {error}")


def run_hook(arguments: list[str]) -> None:
    """Print the best answer that is ready by the deadline, if any."""
    answers: list[str] = []
    worker = threading.Thread(target=_collect, args=(arguments, answers), daemon=True)
    worker.start()
    with suppress(KeyboardInterrupt), phase("hook"):
        worker.join(_SECONDS)
    if answers:
        _write(1, answers[-1])
    if worker.is_alive():
        _write(2, "recall hook: out of time")
        if not is_debugging():
            os._exit(0)  # The worker only reads, and may be stuck in a call that cannot be interrupted.
