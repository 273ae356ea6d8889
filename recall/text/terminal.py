"""Keep other people's text from acting on a terminal."""

import re

_ESCAPE_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    """Drop escape sequences, control characters other than tab and newline, and bidirectional overrides."""
    return text if text.replace("\n", "").isprintable() else re.sub(f"{_ESCAPE_SEQUENCE}|{_CONTROL}", "", text)


def without_escapes(text: str) -> str:
    """Drop whole escape sequences, whose letters would otherwise stick to the next word."""
    return re.sub(_ESCAPE_SEQUENCE, "", text) if "\x1b" in text else text


def one_line(text: str, width: int | None = None) -> str:
    """Printable text with its whitespace collapsed, cut to `width` characters."""
    line = " ".join(printable(text if width is None else text.lstrip()[: width * 8]).split())
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def first_few(names: list[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (", …" if len(names) > most else "")


def valid_text(text: str) -> str:
    """Replace what stands for the undecodable bytes of a path or an argument: neither JSON nor SQLite can hold it."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)
