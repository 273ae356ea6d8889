"""What every tool shares: its definition, its call, and the size budget of its reply."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Generic, NamedTuple, TypeVar, cast, get_args

import msgspec
from msgspec import Meta, Struct

from recall.agents.access import Access
from recall.errors import Notice, RecallError
from recall.harnesses import HARNESSES
from recall.memories.record import Memory
from recall.model.options import FILTERS, FLAGS
from recall.model.results import Result
from recall.text.terminal import one_line

BUDGET = 10_000  # One reply holds this many characters of results.
_MOST_WARNINGS = 5
_RENAMED_FLAGS = {"in": "within", "from": "start"}
_Item = TypeVar("_Item")
_Reply = TypeVar("_Reply", bound="Reply")
Offset = Annotated[int, Meta(ge=0, le=100_000, description="Results to skip.")]


class Arguments(Struct, frozen=True, kw_only=True, rename="camel"):
    """An optional argument has a plain default and not null, which keeps the schema short."""


class Reply(Result, frozen=True, kw_only=True):
    next: dict[str, Any] | None = None  # To continue, call again with these arguments changed.
    warnings: tuple[str, ...] = ()


class Call(NamedTuple):
    access: Access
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
            notice.type.replace("_", " ") if self.access.confined and notice.path else one_line(notice.message, 300)
            for notice in notices
        )
        self.warnings.extend(list(dict.fromkeys(told))[:_MOST_WARNINGS])

    def filters(self, given: Arguments) -> dict[str, Any]:
        """The filters that were given, as keyword arguments of `Recall`."""
        filters = {field: value for field in FILTERS if (value := getattr(given, field, None))}
        if self.access.confined and ("project" in filters or "all_projects" in filters):
            self.warnings.append("the user has confined recall to this project, so no other was looked at")
            filters |= {"project": None, "all_projects": None}
        elif "project" in filters and "all_projects" in filters:
            self.warnings.append("ignored allProjects, since project was given")
            del filters["all_projects"]
        return filters

    def memory(self, id: str) -> Memory:
        memories = self.access.recall.memories
        if not self.access.confined:
            return memories.get(id)
        visible = [memory for memory in memories.list(include_archived=True).results if memory.id.startswith(id)]
        visible = [memory for memory in visible if memory.id == id] or visible
        if len(visible) > 1:
            raise RecallError("ambiguous", f"{len(visible)} memories have an id that starts with {id!r}")
        if not visible:
            raise RecallError("not_found", f"no memory of this project has an id that starts with {id!r}")
        return visible[0]


class Proposal(NamedTuple, Generic[_Reply]):
    """What a writing tool would do, already checked, so that the user is asked only about what can be done."""

    question: str
    make: Callable[[], _Reply]


class Tool(NamedTuple):
    name: str
    description: str
    arguments: type[Arguments]
    reply: type[Reply]
    run: Callable[[Call, Any], Reply | Proposal[Any]]
    writes: bool
    destructive: bool


def _with_filters(name: str, arguments: type[Arguments]) -> type[Arguments]:
    """The tool's own arguments, and the filters whose declarations name it."""
    fields: list[tuple[str, Any, object]] = []
    for field, declared in FILTERS.items():
        if name in declared.tools:
            default = "" if FLAGS[field].placeholder else False
            description = declared.tool_help.format(harnesses=", ".join(HARNESSES))
            fields.append((field, Annotated[type(default), Meta(description=description)], default))
    extended = msgspec.defstruct(name, fields, bases=(arguments,), kw_only=True)
    return cast("type[Arguments]", extended)


def tool(run: Callable[..., Any], *, destructive: bool = False, more_help: str = "") -> Tool:
    """A tool is a function. The agent reads its docstring, and its annotations give the schemas."""
    annotations = inspect.get_annotations(run)
    proposed = get_args(annotations["return"])
    reply = proposed[0] if proposed else annotations["return"]
    description = " ".join((run.__doc__ or "").split()) + more_help
    arguments = _with_filters(run.__name__, annotations["given"])
    return Tool(run.__name__, description, arguments, reply, run, writes=bool(proposed), destructive=destructive)


def next_page(end: int, *, more: object) -> dict[str, Any] | None:
    return {"offset": end} if more else None


def fitting(items: Iterable[_Item], budget: int = BUDGET) -> list[_Item]:
    """The first items that fit. One is always kept, so that paging makes progress."""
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
