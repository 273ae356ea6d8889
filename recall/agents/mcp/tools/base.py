"""What every tool shares: its definition, its call, and the size budget of its reply."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from recall.agents.workplace import Workplace
from recall.errors import Notice, RecallError
from recall.memories.record import Memory
from recall.model.results import Result
from recall.text.terminal import one_line

BUDGET = 10_000  # characters of results in one reply
_MOST_WARNINGS = 5
_RENAMED_FLAGS = {"in": "within", "from": "start"}
_Item = TypeVar("_Item")


class Arguments(Struct, frozen=True, kw_only=True, rename="camel"):
    """An optional argument has a plain default and not null, which keeps the schema short."""


class Reply(Result, frozen=True, kw_only=True):
    next: dict[str, Any] | None = None  # to continue, call again with these arguments changed
    warnings: tuple[str, ...] = ()


class Call(NamedTuple):
    place: Workplace
    find_caller: Callable[[], str | None]
    warnings: list[str]

    def current(self) -> list[str]:
        if caller := self.find_caller():
            return [caller]
        self.warnings.append("your own session could not be identified, so it may be among the results")
        return []

    def note(self, notices: Iterable[Notice]) -> None:
        """A warning about a file names it, and that may be another project's."""
        told = (
            notice.type.replace("_", " ") if self.place.confined and notice.path else one_line(notice.message, 300)
            for notice in notices
        )
        self.warnings.extend(list(dict.fromkeys(told))[:_MOST_WARNINGS])

    def memory(self, id: str) -> Memory:
        memories = self.place.recall.memories
        if not self.place.confined:
            return memories.get(id)
        visible = [memory for memory in memories.list(include_archived=True).results if memory.id.startswith(id)]
        visible = [memory for memory in visible if memory.id == id] or visible
        if len(visible) > 1:
            raise RecallError("ambiguous", f"{len(visible)} memories have an id that starts with {id!r}")
        if not visible:
            raise RecallError("not_found", f"no memory of this project has an id that starts with {id!r}")
        return visible[0]


class Change(NamedTuple):
    """What a writing tool would do, already checked, so that the user is asked only about what can be done."""

    question: str
    make: Callable[[], Reply]


class Tool(NamedTuple):
    name: str
    description: str
    arguments: type[Arguments]
    reply: type[Reply]
    run: Callable[[Call, Any], Reply | Change]
    writes: bool = False
    destructive: bool = False


def fitting(items: Iterable[_Item], budget: int = BUDGET) -> list[_Item]:
    """The first items that fit; always one, so that paging gets on."""
    kept: list[_Item] = []
    for item in items:
        budget -= len(msgspec.json.encode(item).decode()) + 1
        if budget < 0 and kept:
            break
        kept.append(item)
    return kept


def as_arguments(message: str) -> str:
    """Name the command line's flags as the tools do, except within a quoted command."""

    def renamed(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        first, *rest = _RENAMED_FLAGS.get(match[1], match[1]).split("-")
        return first + "".join(map(str.capitalize, rest))

    return re.sub(r"`[^`]*`|(?<![\w-])--([a-z]+(?:-[a-z]+)*)", renamed, message)
