"""What can be asked of a search or a inventory. `Recall` takes these fields as keyword arguments."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from recall.errors import UsageError, in_words
from recall.model.kinds import KindName
from recall.text.terminal import valid_text

_Count = Annotated[int, Meta(ge=0, le=10**9)]


class SessionFilter(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    all_projects: bool = False
    project: str | None = None
    path: str | None = None
    harness: tuple[str, ...] = ()
    since: str | None = None
    before: str | None = None
    model: str | None = None
    branch: str | None = None
    file: str | None = None
    within: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    no_subagents: bool = False


class ListOptions(SessionFilter, frozen=True, kw_only=True):
    sort: Literal["newest", "oldest", "tokens", "cost", "length"] = "newest"
    limit: Annotated[int, Meta(ge=1, le=10**9)] = 20
    offset: _Count = 0


class SearchOptions(SessionFilter, frozen=True, kw_only=True):
    source: Literal["both", "sessions", "memories"] = "both"
    limit: Annotated[int, Meta(ge=1, le=100)] = 5
    offset: _Count = 0
    match: Literal["smart", "words", "literal", "regex"] = "smart"
    alternatives: tuple[str, ...] = ()
    explain: bool = False
    lexical_only: bool = False
    semantic: bool = False
    semantic_threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    role: tuple[Literal["user", "assistant"], ...] = ()
    kind: tuple[KindName, ...] = ()
    include_current: bool = False
    fallback: bool = False
    group: Literal["session", "message"] = "session"
    sort: Literal["relevance", "newest"] = "relevance"
    context: Annotated[int, Meta(ge=0, le=50)] = 0
    deep: bool = False
    deep_seconds: Annotated[float, Meta(gt=0, le=86400)] = 10
    cursor: str | None = None
    is_global: bool = False
    include_archived: bool = False


Options = TypeVar("Options", bound=SessionFilter)
_LISTS = ("harness", "within", "exclude", "role", "kind", "alternatives")
_FLAG_NAMES = {"within": "in", "alternatives": "or", "is_global": "global"}
_SESSION_FIELDS = (
    *("path", "harness", "role", "kind", "since", "before", "model", "branch", "file", "within", "exclude"),
    *("include_current", "no_subagents", "fallback", "group", "sort", "context", "deep", "deep_seconds", "cursor"),
)
_MEMORY_FIELDS = ("is_global", "include_archived")
_EXCLUSIVE = (("is_global", "project"), ("is_global", "all_projects"), ("project", "all_projects"))


def flag_name(field: str) -> str:
    return "--" + _FLAG_NAMES.get(field, field).replace("_", "-")


def choices_of(shape: type[SessionFilter], field: str) -> tuple[str, ...]:
    annotation = shape.__annotations__.get(field)
    if getattr(annotation, "__origin__", None) is tuple:
        annotation = annotation.__args__[0]  # type: ignore[union-attr]
    return annotation.__args__ if getattr(annotation, "__origin__", None) is Literal else ()  # type: ignore[union-attr]


def _prepared(field: str, value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        value = valid_text(str(value))
    if field not in _LISTS:
        return value
    items = [value] if isinstance(value, str) else value
    if field in ("harness", "role", "kind") and isinstance(items, list | tuple):
        return [name.strip().lower() for item in items for name in str(item).split(",") if name.strip()]
    return items


def parse_options(shape: type[Options], given: Mapping[str, Any]) -> Options:
    """Check the values, reading numbers from text and lists from one item or from comma-separated names."""
    values = {key: _prepared(key, value) for key, value in given.items() if value is not None}
    try:
        options = msgspec.convert(values, shape, strict=False)
    except msgspec.ValidationError as error:
        cause, _, place = in_words(error).partition(" - at `$.")
        field = place.rstrip("`").partition("[")[0]
        if choices := choices_of(shape, field):
            cause = f"{cause.rpartition('value ')[2]} is not one of {', '.join(choices)}"
        raise UsageError(f"{flag_name(field)}: {cause}" if field else cause) from error
    for first, second in (*_EXCLUSIVE, ("lexical_only", "semantic"), ("deep", "offset"), ("deep", "semantic")):
        if getattr(options, first, None) and getattr(options, second, None):
            raise UsageError(f"{flag_name(first)} and {flag_name(second)} cannot be used together")
    if isinstance(options, SearchOptions):
        _refuse_inapplicable(options)
    return options


def _refuse_inapplicable(options: SearchOptions) -> None:
    defaults = SearchOptions()
    other_source = {"memories": _SESSION_FIELDS, "sessions": _MEMORY_FIELDS, "both": ()}[options.source]
    for field in other_source:
        if getattr(options, field) != getattr(defaults, field):
            raise UsageError(f"{flag_name(field)} does not apply to a search of {options.source}")
    if options.cursor and not options.deep:
        raise UsageError("--cursor continues a --deep search: add --deep")
    if options.semantic and options.match != "smart":
        raise UsageError(f"--semantic does not apply to --match {options.match}")
    if not options.deep and (unindexed := {"output", "patch"}.intersection(options.kind)):
        raise UsageError(f"--kind {min(unindexed)} is not indexed: add --deep")
