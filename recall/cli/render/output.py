"""Results go to stdout; warnings go to stderr, or into the JSON. Imports no rich: a search prints through here."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from recall.cli.parsing.arguments import sort_arguments
from recall.errors import Notice, RecallError
from recall.system.debug import phase, trace, trace_exception
from recall.text.terminal import printable, valid_text

Result = TypeVar("Result")


def use_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(text: str = "") -> None:
    print(printable(text))


def tell(text: str) -> None:
    """A remark that is no part of the result."""
    print(printable(text), file=sys.stderr)


def warn(warnings: Iterable[Notice]) -> None:
    for warning in warnings:
        tell(f"warning: {warning.message}")


def _encodable(value: Any) -> Any:
    """Replace the surrogates that stand for undecodable bytes in paths and arguments."""
    if isinstance(value, str):
        return valid_text(value)
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    return [_encodable(item) for item in value] if isinstance(value, list | tuple) else value


def _print_json(result: object) -> None:
    try:
        encoded = msgspec.json.encode(result, enc_hook=str)
    except UnicodeEncodeError:
        encoded = msgspec.json.encode(_encodable(msgspec.to_builtins(result, enc_hook=str)))
    text = msgspec.json.format(encoded).decode()
    if not text.isascii() or "\x7f" in text:  # JSON may hold C1 controls raw, and a terminal would obey them.
        text = text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)})
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode() + b"\n")


def report(result: Result, as_json: bool, text: str | Callable[[Result], None], *, with_warnings: bool = True) -> None:
    """Print a command's result as JSON, or else its warnings and `text`, which may be a function that prints it."""
    with phase("output"):
        if as_json:
            _print_json(result)
            return
        if with_warnings:
            warn(getattr(result, "warnings", ()))
        if callable(text):
            text(result)
        elif text:
            say(text)


def trace_start_up() -> None:
    """Only the processor's clock has run since before the interpreter started."""
    trace(f"start-up took {time.process_time() * 1000:.1f} ms of processor time")


def report_failure(error: RecallError, arguments: list[str]) -> int:
    trace_exception()
    with suppress(RecallError):
        arguments = sort_arguments(arguments, {"--json": False}).canonical()
    if arguments[:1] == ["--json"]:
        _print_json({"error": {"type": error.type, "message": error.message}})
    else:
        tell(f"error: {error.message}")
    return error.exit_code
