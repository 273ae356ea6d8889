"""Lines that fit the terminal. A pipe has no width, and gets each of them whole, for grep."""

import os
import sys
from collections.abc import Iterable
from unicodedata import combining, east_asian_width

from recall.text.terminal import without_escapes

_NARROWEST = 20
_USUAL_COLUMNS = 80


def room(indent: int = 0) -> int | None:
    """The columns to the right of an indent. Importing shutil for this would slow a search."""
    if not sys.stdout.isatty():
        return None
    named = os.environ.get("COLUMNS", "")
    columns = int(named) if named.isdecimal() else os.get_terminal_size(sys.stdout.fileno()).columns
    return max(_NARROWEST, (columns or _USUAL_COLUMNS) - indent)


def cells(text: str) -> int:
    shown = without_escapes(text)
    if shown.isascii():
        return len(shown)
    return sum(0 if combining(one) else 2 if east_asian_width(one) in "WF" else 1 for one in shown)


def clipped(text: str, width: int | None, beside: str = "") -> str:
    """Unstyled text, cut so that it fits on one line with what stands `beside` it."""
    if width is None or cells(text + beside) <= width:
        return text
    left = max(width - cells(beside), _NARROWEST // 2)
    kept = text[:left]
    while cells(kept) >= left:
        kept = kept[:-1]
    return text if cells(text) <= left else kept.rstrip(" …") + "…"


def packed(parts: Iterable[str], width: int | None, joint: str = " · ") -> list[str]:
    """As many parts to a line as fit. None is broken, so a cite or a command can be copied."""
    lines: list[str] = []
    for part in parts:
        if lines and (width is None or cells(lines[-1] + joint + part) <= width):
            lines[-1] += joint + part
        else:
            lines.append(part)
    return lines


def folded(text: str, width: int | None, most: int | None = None) -> list[str]:
    """Broken between words. Each line keeps the indent of the first. Only unstyled text can be cut to `most` lines."""
    words = text.lstrip(" ")
    indent = text.removesuffix(words)
    inner = width and width - len(indent)
    lines = packed(words.split(" "), inner, " ")
    if most:
        kept = [*lines[: most - 1], " ".join(lines[most - 1 :])]
        lines = [clipped(line, inner) for line in kept if line]
    return [indent + line for line in lines]
