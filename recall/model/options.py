"""What can be asked of a search or a list. `Recall` takes these fields as keyword arguments.

Each option is declared here once. Its flag, MCP argument, SQL condition, `leftOut` reason and advice follow from that.
"""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from recall.errors import UsageError, in_words
from recall.model.declarations import Filter, Flag, Where, filters_of, flags_of
from recall.model.kinds import INDEXABLE_KINDS, KindName
from recall.text.terminal import valid_text

OTHER_PROJECTS = "otherProjects"
_Count = Annotated[int, Meta(ge=0, le=10**9)]
_Text = str | None
_Texts = tuple[str, ...]
_SessionFlag = partial(Flag, only="sessions")
_LISTING_TOOLS = ("search", "sessions")
_FILTERING_TOOLS = (*_LISTING_TOOLS, "stats")
_NARROWING_TOOLS = (*_FILTERING_TOOLS, "digest")  # A digest covers every project unless it is narrowed.


class SessionFilter(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A session that fails several filters is counted under the first of them."""

    all_projects: Annotated[
        bool,
        Flag("", "Cover every project, not only the current one."),
        Filter(reason=OTHER_PROJECTS, tools=(*_FILTERING_TOOLS, "ask", "memories"), tool_help="Not only this project."),
    ] = False
    project: Annotated[
        _Text,
        Flag("PATH|KEY|NAME", "Cover this project."),
        Filter(reason=OTHER_PROJECTS, tools=_NARROWING_TOOLS, tool_help="Another project's name or path."),
    ] = None
    path: Annotated[_Text, Flag("DIR", "Only sessions that ran in this folder or below."), Filter(any_project=True)] = (
        None
    )
    harness: Annotated[
        _Texts,
        Flag("LIST", "Only these harnesses, comma-separated."),
        Filter(Where("harness", "is one of"), tools=_NARROWING_TOOLS, tool_help="{harnesses}."),
    ] = ()
    since: Annotated[
        _Text,
        Flag("WHEN", "Only sessions active since: 2026-08-03, RFC 3339, 36h, 7d, 2w, '3 days ago', yesterday."),
        Filter(reason="dates", tools=(*_NARROWING_TOOLS, "ask"), tool_help="Such as 7d or 2026-08-03."),
    ] = None
    before: Annotated[
        _Text,
        Flag("WHEN", "Only sessions active up to then, that day included."),
        Filter(reason="dates", tools=_NARROWING_TOOLS, tool_help="Latest date."),
    ] = None
    model: Annotated[
        _Text, Flag("TEXT", "Only sessions with a model whose name holds this."), Filter(Where("models", "contains"))
    ] = None
    branch: Annotated[_Text, Flag("NAME", "Only sessions on this Git branch."), Filter(Where("branch", "is"))] = None
    file: Annotated[
        _Text,
        Flag("PATH", "Only sessions that read or changed this file, or a file in this folder."),
        Filter(tools=_LISTING_TOOLS, tool_help="Only sessions that touched this path."),
    ] = None
    within: Annotated[
        _Texts,
        Flag("REF", "Only this session and its subagents. Repeatable.", name="--in"),
        Filter(reason="in", any_project=True, tools=("search",), tool_help="List the matches inside this session ref."),
    ] = ()
    exclude: Annotated[_Texts, Flag("REF", "Leave out this session and its subagents. Repeatable."), Filter()] = ()
    no_subagents: Annotated[
        bool, Flag("", "Leave out subagents."), Filter(Where("relation", "is not", "subagent"), reason="subagents")
    ] = False


class ListOptions(SessionFilter, frozen=True, kw_only=True):
    sort: Literal["newest", "oldest", "tokens", "cost", "estimate", "length"] = "newest"
    limit: Annotated[int, Meta(ge=1, le=10**9)] = 20
    offset: _Count = 0


class SearchOptions(SessionFilter, frozen=True, kw_only=True):
    source: Literal["both", "sessions", "memories"] = "both"
    limit: Annotated[int, Meta(ge=1, le=100), Flag("N", "Hits for each source, 1 to 100. Default: 5.")] = 5
    offset: Annotated[_Count, Flag("N", "Skip this many hits.")] = 0
    match: Annotated[
        Literal["smart", "words", "literal", "regex"],
        Flag("MODE", "smart (default); words: every word, uncorrected; literal: a substring; regex."),
    ] = "smart"
    alternatives: Annotated[_Texts, Flag("QUERY", "Also match this query. Repeatable.", name="--or")] = ()
    concise: bool = False  # This is for output that is read, and leaves out padding. JSON keeps every hit.
    partial: Annotated[bool, Flag("", "Also print the hits that hold only part of the query.")] = False
    explain: Annotated[bool, Flag("", "Show the parts of each hit's score.")] = False
    lexical_only: Annotated[bool, Flag("", "Use no embeddings.")] = False
    semantic: Annotated[bool, Flag("", "Use embeddings even when the words match well.")] = False
    semantic_threshold: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None, Flag("0..1", "Similarity that admits a hit with no matching word.")
    ] = None
    role: Annotated[
        tuple[Literal["user", "assistant"], ...], _SessionFlag("LIST", "Only text by user or assistant.")
    ] = ()
    kind: Annotated[
        tuple[KindName, ...],
        _SessionFlag("LIST", "Only these kinds: user, assistant, command, file, error, plan, todo, call, patch…"),
    ] = ()
    include_current: Annotated[bool, _SessionFlag("", "Include the calling agent's own session.")] = False
    fallback: Annotated[bool, _SessionFlag("", "Widen to all projects when the result is weak.")] = False
    group: Annotated[
        Literal["session", "message"], _SessionFlag("BY", "One hit for each session (default) or message.")
    ] = "session"
    sort: Annotated[Literal["relevance", "newest"], _SessionFlag("BY", "relevance (default) or newest.")] = "relevance"
    context: Annotated[int, Meta(ge=0, le=50), _SessionFlag("N", "Show N entries before and after each hit.")] = 0
    deep: Annotated[
        bool,
        _SessionFlag("", "Also read tool output and reasoning, from transcripts or the archive, newest first."),
    ] = False
    deep_seconds: Annotated[float, Meta(gt=0, le=86400), _SessionFlag("N", "Time budget of --deep. Default: 10.")] = 10
    cursor: Annotated[_Text, _SessionFlag("CURSOR", "Continue a --deep search.")] = None
    is_global: Annotated[bool, Flag("", "Only global memories.", name="--global", only="memories")] = False
    include_archived: Annotated[bool, Flag("", "Include forgotten memories.", only="memories")] = False


FILTERS = filters_of(SessionFilter)
FLAGS = flags_of(SessionFilter) | flags_of(SearchOptions)
DEFAULTS = SearchOptions()
_EXCLUSIVE = (
    ("is_global", "project"),
    ("is_global", "all_projects"),
    ("project", "all_projects"),
    ("lexical_only", "semantic"),
    ("deep", "offset"),
    ("deep", "semantic"),
)
Options = TypeVar("Options", bound=SessionFilter)


def flag_name(field: str) -> str:
    return FLAGS[field].name if field in FLAGS else f"--{field}"


def split_names(lists: Iterable[object]) -> list[str]:
    return [name.strip().lower() for names in lists for name in str(names).split(",") if name.strip()]


def _choices(annotation: object) -> tuple[str, ...]:
    while get_origin(annotation) in (Annotated, tuple):
        annotation = get_args(annotation)[0]
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def _prepared(field: str, value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        value = valid_text(str(value))
    if field not in FLAGS or not FLAGS[field].repeatable:
        return value
    items = [value] if isinstance(value, str) else value
    if FLAGS[field].placeholder == "LIST" and isinstance(items, list | tuple):
        return split_names(items)
    return items


def parse_options(shape: type[Options], given: Mapping[str, Any]) -> Options:
    """Check the values, reading numbers from text and lists from one item or from comma-separated names."""
    values = {key: _prepared(key, value) for key, value in given.items() if value is not None}
    try:
        options = msgspec.convert(values, shape, strict=False)
    except msgspec.ValidationError as error:
        cause, _, place = in_words(error).partition(" - at `$.")
        field = place.rstrip("`").partition("[")[0]
        if choices := _choices(shape.__annotations__.get(field)):
            cause = f"{cause.rpartition('value ')[2]} is not one of {', '.join(choices)}"
        raise UsageError(f"{flag_name(field)}: {cause}" if field else cause) from error
    for first, second in _EXCLUSIVE:
        if getattr(options, first, None) and getattr(options, second, None):
            raise UsageError(f"{flag_name(first)} and {flag_name(second)} cannot be used together")
    if isinstance(options, SearchOptions):
        _refuse_inapplicable(options)
    return options


def _refuse_inapplicable(options: SearchOptions) -> None:
    for field, flag in FLAGS.items():
        # Memories have a project too, but no other filter says anything about them.
        source = "sessions" if field in FILTERS and FILTERS[field].reason != OTHER_PROJECTS else flag.only
        if source and options.source not in (source, "both") and getattr(options, field) != getattr(DEFAULTS, field):
            raise UsageError(f"{flag.name} does not apply to a search of {options.source}")
    if options.cursor and not options.deep:
        raise UsageError("--cursor continues a --deep search: add --deep")
    if options.semantic and options.match != "smart":
        raise UsageError(f"--semantic does not apply to --match {options.match}")
    if not options.deep and (unindexed := set(options.kind) - set(INDEXABLE_KINDS)):
        raise UsageError(f"--kind {min(unindexed)} is not indexed: add --deep")
