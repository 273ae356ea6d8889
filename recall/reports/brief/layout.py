"""Fit a brief's lists into the room that is left."""

from collections.abc import Iterator
from typing import NamedTuple

from recall.model.results import Result


class BriefItem(Result, frozen=True, kw_only=True):
    cite: str
    text: str


class Line(NamedTuple):
    item: BriefItem
    shown: str  # the item's text, with whatever a reader needs beside it

    def __str__(self) -> str:
        return f"- {self.shown} [{self.item.cite}]"


class _Section(NamedTuple):
    heading: str
    per_round: int
    oldest_first: bool = False  # It is chosen from its end, and read from its start.


# In the order in which they get room.
_SECTIONS = {
    "open": _Section("Still open", 3),
    "errors": _Section("Errors not seen fixed", 1),
    "requests": _Section("Later requests", 4, oldest_first=True),
    "files": _Section("Files changed", 1),
    "commits": _Section("Commits", 4, oldest_first=True),
    "commands": _Section("Commands", 1),
    "corrections": _Section("Corrections", 1, oldest_first=True),
    "plan": _Section("Plan", 1),
    "subagents": _Section("Subagents", 1),
}
_NAMES_SHARE = 10  # One part in so many of the room is set aside for the names of files that get no line.
_READING_ORDER = ("requests", "corrections", "plan", "files", "commits", "commands", "subagents", "errors", "open")


def _heading(name: str, shown: int, total: int) -> str:
    return _SECTIONS[name].heading + (f" ({shown} of {total}):" if shown < total else ":")


def _in_turns(lists: dict[str, list[Line]]) -> Iterator[tuple[str, Line]]:
    """The first of each list, and then a few of each at a time, so that none crowds out the others."""
    ranked = [
        ((place and 1 + place // section.per_round, order), name, line)
        for order, (name, section) in enumerate(_SECTIONS.items())
        for place, line in enumerate(lists[name])
    ]
    for _, name, line in sorted(ranked, key=lambda one: one[0]):
        yield name, line


def _fit(lists: dict[str, list[Line]], room: int) -> dict[str, list[Line]]:
    """As much of the start of each list as `room` characters hold."""
    kept: dict[str, list[Line]] = {name: [] for name in lists}
    full = set()
    for name, line in _in_turns(lists):
        total = len(lists[name])
        longest_heading = 0 if kept[name] else len(_heading(name, max(total - 1, 1), total)) + 1
        cost = len(str(line)) + 1 + longest_heading
        if name in full or cost > room:
            full.add(name)
        else:
            kept[name].append(line)
            room -= cost
    for name, lines in kept.items():
        if _SECTIONS[name].oldest_first:
            lines.sort(key=lambda line: int(line.item.cite.rpartition(":")[2]))
    return kept


def _other_files(files: list[Line], room: int) -> str:
    """Bare names cost a fifth of a cited path, and still show how far the work reached."""
    line = ""
    for name in dict.fromkeys(file.item.text.rpartition("/")[2] for file in files):
        longer = f"{line}, {name}" if line else f"  also {name}"
        if len(longer) >= room:
            break
        line = longer
    return line


def lay_out(lists: dict[str, list[Line]], room: int) -> tuple[dict[str, list[Line]], list[str]]:
    """The items that fit in `room` characters, and the lines of text that show them."""
    kept = _fit(lists, room)
    if 0 < len(kept["files"]) < len(lists["files"]):
        names = _other_files(lists["files"][len(kept["files"]) :], room // _NAMES_SHARE)
        fewer = _fit(lists, room - len(names) - 1)
        kept = fewer if fewer["files"] else kept
    spare = room - sum(len(line) + 1 for line in _written(kept, lists, ""))
    others = _other_files(lists["files"][len(kept["files"]) :], spare)
    return kept, list(_written(kept, lists, others))


def _written(kept: dict[str, list[Line]], lists: dict[str, list[Line]], other_files: str) -> Iterator[str]:
    for name in _READING_ORDER:
        if kept[name]:
            yield _heading(name, len(kept[name]), len(lists[name]))
            yield from map(str, kept[name])
            if name == "files" and other_files:
                yield other_files
