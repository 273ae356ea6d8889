"""Results go to stdout; warnings go to stderr, or into the JSON. Imports no rich: a search prints through here."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from recall.cli.parsing.arguments import sort_arguments
from recall.errors import Notice, RecallError
from recall.text.terminal import printable, valid_text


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


def print_json(result: object) -> None:
    try:
        encoded = msgspec.json.encode(result, enc_hook=str)
    except UnicodeEncodeError:
        encoded = msgspec.json.encode(_encodable(msgspec.to_builtins(result, enc_hook=str)))
    text = msgspec.json.format(encoded).decode()
    if not text.isascii() or "\x7f" in text:  # JSON may hold C1 controls raw, and a terminal would obey them
        text = text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)})
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode() + b"\n")


def report_failure(error: RecallError, arguments: list[str]) -> int:
    with suppress(RecallError):
        arguments = sort_arguments(arguments, {"--json": False}).canonical()
    if arguments[:1] == ["--json"]:
        print_json({"error": {"type": error.type, "message": error.message}})
    else:
        tell(f"error: {error.message}")
    return error.exit_code
