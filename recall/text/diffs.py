"""The hunks of a unified diff: making, reading, writing and applying them. Only a line feed ends a line."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from recall.text.alignment import positions, signed_lines

_CONTEXT = 3
_NO_NEWLINE = "\\ No newline at end of file\n"
_HEADER = re.compile(r"@@ -(\d{1,9})(?:,(\d+))? \+(\d{1,9})(?:,(\d+))? @@")
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\xa0", "''\"\"-- ")
# Harnesses forgive a model this much when they look for its old text, and try in this order.
_TOLERANCES: tuple[Callable[[str], str], ...] = (
    lambda line: line.rstrip("\r\n"),
    str.rstrip,
    str.strip,
    lambda line: "".join(line.translate(_STRAIGHT).split()),
)


class Hunk(NamedTuple):
    lines: list[str]  # each with its sign, and with its line ending if it has one
    old_offset: int | None = None  # the number of lines before it; None if the record does not say
    new_offset: int | None = None

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def new(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]


class Patched(NamedTuple):
    text: str
    verified: bool  # each hunk's old lines stood there to the letter, and in the one place that was meant


def split_lines(text: str) -> list[str]:
    """With their endings. `str.splitlines` would also split at form feeds and the like."""
    lines = text.splitlines(keepends=True)
    if len(lines) == text.count("\n") + (not text.endswith("\n")):  # It split nowhere else, and is much faster.
        return lines
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def compare(before: str, after: str, context: int = _CONTEXT) -> list[Hunk]:
    old, new = split_lines(before), split_lines(after)
    if not old or not new:
        lines = ["-" + line for line in old] + ["+" + line for line in new]
        return [Hunk(lines, 0, 0)] if lines else []
    return _grouped(signed_lines(old, new), context)


def _grouped(lines: list[str], context: int) -> list[Hunk]:
    """Cut the signed lines of a whole file down to its changes and their context."""
    spans: list[list[int]] = []
    for number in [number for number, line in enumerate(lines) if line[0] != " "]:
        if spans and number - context <= spans[-1][1]:
            spans[-1][1] = number + 1 + context
        else:
            spans.append([max(number - context, 0), number + 1 + context])
    hunks = []
    added = removed = 0
    for start, end in spans:
        hunk = Hunk(lines[start:end], start - added, start - removed)
        added += len(hunk.lines) - len(hunk.old)
        removed += len(hunk.lines) - len(hunk.new)
        hunks.append(hunk)
    return hunks


def _range(offset: int, count: int) -> str:
    return f"{offset + 1 if count else offset},{count}"


def write_hunks(hunks: Iterable[Hunk]) -> str:
    """A hunk without line numbers has a bare `@@` for its header."""
    pieces = []
    for lines, old_offset, new_offset in hunks:
        if old_offset is None or new_offset is None:
            pieces.append("@@\n")
        else:
            signs = [line[0] for line in lines]
            old = _range(old_offset, len(lines) - signs.count("+"))
            new = _range(new_offset, len(lines) - signs.count("-"))
            pieces.append(f"@@ -{old} +{new} @@\n")
        pieces += [line if line[-1] == "\n" else f"{line}\n{_NO_NEWLINE}" for line in lines]
    return "".join(pieces)


def _offset(start: str, count: str | None) -> int:
    return int(start) if count == "0" else max(int(start) - 1, 0)


def read_hunks(diff: str) -> list[Hunk]:
    """What stands before the first hunk is skipped. A header's counts are not trusted, since masking can join lines."""
    hunks: list[Hunk] = []
    lines: list[str] = []  # of the last hunk
    for line in split_lines(diff.removesuffix("\n") + "\n"):
        if line[0] in " +-":
            lines.append(line)
        elif line.startswith("@@"):
            header = _HEADER.match(line)
            offsets = (_offset(header[1], header[2]), _offset(header[3], header[4])) if header else ()
            lines = []
            hunks.append(Hunk(lines, *offsets))
        elif line[0] == "\\" and lines:
            lines[-1] = lines[-1].removesuffix("\n")
        elif line == "\n":  # some writers trim a blank line of context
            lines.append(" \n")
    return [hunk for hunk in hunks if hunk.lines]


def hunks_of_split_text(diff: str, context: int = 3) -> list[Hunk]:
    """Of a diff between the pieces of `text.split("\\n")`, the last of which is no whole line.

    Empty if that piece itself changed.
    """
    hunks = read_hunks(diff)
    if not hunks or not hunks[-1].lines[-1].startswith(" "):
        return []
    lines = hunks[-1].lines
    is_at_end = not all(line.startswith(" ") for line in lines[-context:])
    last = lines.pop()
    if is_at_end and last != " \n":
        lines.append(last.removesuffix("\n"))
    return hunks


class _Finder:
    """Finds hunks in one file. Its lines are indexed only when a hunk is not where its header says."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._indexes: dict[int, tuple[list[str], dict[str, list[int]]]] = {}  # by tolerance

    def locate(self, hunk: Hunk, start: int) -> tuple[int, bool] | None:
        """Where the hunk's old lines are, from `start` on, and whether that is beyond doubt."""
        meant = hunk.old_offset
        if not (old := hunk.old):
            if meant is None:  # a patch without line numbers appends
                return len(self._lines), True
            return min(max(meant, start), len(self._lines)), not self._lines  # no context shows that it belongs there
        for strictness, tolerant in enumerate(_TOLERANCES):
            wanted = [tolerant(line) for line in old]
            there = self._lines[meant : meant + len(old)] if meant is not None and meant >= start else []
            if meant is not None and wanted == [*map(tolerant, there)]:
                return meant, strictness == 0
            places = self._places(wanted, strictness, start)
            if meant is None and (found := list(islice(places, 2))):
                return found[0], strictness == 0 and len(found) == 1
            if meant is not None and (found := list(places)):  # They have moved: something else changed the file too.
                return min(found, key=lambda place: abs(place - meant)), False
        return None

    def _places(self, wanted: list[str], strictness: int, start: int) -> Iterator[int]:
        if strictness not in self._indexes:
            seen = [*map(_TOLERANCES[strictness], self._lines)]
            self._indexes[strictness] = seen, positions(seen)
        seen, where = self._indexes[strictness]
        rarest = min(range(len(wanted)), key=lambda number: len(where.get(wanted[number], ())))
        candidates = (number - rarest for number in where.get(wanted[rarest], ()))
        return (place for place in candidates if place >= start and seen[place : place + len(wanted)] == wanted)


def _replacement(found: Sequence[str], hunk: Hunk, newline: str) -> list[str]:
    """Context stays as the file has it, and new lines take the file's ending where the record shows none."""
    kept = iter(found)
    lines = []
    for line in hunk.lines:
        original = "" if line[0] == "+" else next(kept)
        if line[0] == " ":
            lines.append(original)
        elif line[0] == "+":
            lines.append(line[1:].replace("\n", newline))
    return lines


def _hidden_newline(text: str, recorded: str) -> str:
    """Several harnesses record the edit of a CRLF file with plain line feeds."""
    is_crlf = "\r\n" in text and text.count("\r\n") == text.count("\n")
    return "\r\n" if is_crlf and "\r\n" not in recorded else "\n"


def apply_hunks(text: str, hunks: Sequence[Hunk]) -> Patched | None:
    """None if the old lines of a hunk are not there."""
    lines = split_lines(text)
    newline = _hidden_newline(text, "".join(line for hunk in hunks for line in hunk.lines))
    finder = _Finder(lines)
    result: list[str] = []
    verified = True
    position = 0
    for hunk in hunks:
        if not (located := finder.locate(hunk, position)):
            return None
        place, sure = located
        end = place + len(hunk.old)
        result += lines[position:place] + _replacement(lines[place:end], hunk, newline)
        ends_the_file = any(not line.endswith("\n") for line in hunk.lines)
        verified &= sure and (end == len(lines) or not ends_the_file)
        position = end
    result += lines[position:]
    ended = [line if line.endswith("\n") else line + newline for line in result[:-1]]
    return Patched("".join(ended + result[-1:]), verified)


def replace_text(text: str, old: str, new: str, *, everywhere: bool) -> Patched | None:
    """The old text may start and end within a line. None if it is not there, even as loosely matching lines."""
    newline = _hidden_newline(text, old + new)
    spelt = old.replace("\n", newline)
    if count := text.count(spelt) if old else 0:
        return Patched(
            text.replace(spelt, new.replace("\n", newline), -1 if everywhere else 1), everywhere or count == 1
        )
    loosely = apply_hunks(text, [fragment_hunk(old, new)]) if old.strip() else None
    return loosely and Patched(loosely.text, False)


def fragment_hunk(old: str, new: str) -> Hunk:
    """A replacement as one hunk. Each side gains a line feed, which `fragments_of` takes off again."""
    hunks = compare(old + "\n", new + "\n", context=len(old) + 1)
    return Hunk(hunks[0].lines if hunks else [" " + line for line in split_lines(old + "\n")])


def fragments_of(hunk: Hunk) -> tuple[str, str]:
    return "".join(hunk.old).removesuffix("\n"), "".join(hunk.new).removesuffix("\n")
