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
    "requests": _Section("Latest requests", 2, oldest_first=True),
    "files": _Section("Files changed", 2),
    "commits": _Section("Commits", 4, oldest_first=True),
    "commands": _Section("Commands", 1),
    "corrections": _Section("Corrections", 1, oldest_first=True),
    "plan": _Section("Plan", 1),
    "subagents": _Section("Subagents", 1),
}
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


def fit(lists: dict[str, list[Line]], room: int) -> dict[str, list[Line]]:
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


def written(kept: dict[str, list[Line]], lists: dict[str, list[Line]]) -> Iterator[str]:
    for name in _READING_ORDER:
        if kept[name]:
            yield _heading(name, len(kept[name]), len(lists[name]))
            yield from map(str, kept[name])
