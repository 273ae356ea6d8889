"""Say why a result is empty or weak, each time with a command that can be pasted."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from recall.index.read.selection import CURRENT_SESSION, Selection
from recall.model.options import DEFAULTS, FILTERS, FLAGS, OTHER_PROJECTS, SearchOptions, flag_name
from recall.model.results import Suggestion
from recall.search.present.outcomes import MemoryOutcome, SessionOutcome
from recall.system.shell import shell_line
from recall.text.terminal import counted

NOT_REACHED = "notReached"
ARCHIVED = "archived"
PARTIAL = "partial"
_EVERYWHERE = {"all_projects": True, "project": None, "is_global": False}
_PLACES = {OTHER_PROJECTS: "in other projects", CURRENT_SESSION: "in the calling session"}
_SOURCE_FLAGS = {"sessions": ["-s"], "memories": ["-m"], "both": []}
_REGEX_SIGNS = r"\.[*+]|\\[dwsb]|\[\^?\w+-\w+\]|\w\|\w|\(\?|^\^\w|\w\$$|\{\d+,?\d*\}"


def _command_line(query: str, options: SearchOptions, changes: dict[str, Any]) -> str:
    """The same search with some options changed, from its first page."""
    options = replace(options, **{"offset": 0, "cursor": None, **changes})
    words = ["recall", "search", *_SOURCE_FLAGS[options.source]]
    for field in SearchOptions.__struct_fields__:
        value = getattr(options, field)
        if field in FLAGS and value != getattr(DEFAULTS, field):
            for item in value if isinstance(value, tuple) else [value]:
                words += [flag_name(field)] if item is True else [flag_name(field), str(item)]
    return shell_line([*words, "--", query] if query.startswith("-") else [*words, query])


def _suggestion(
    query: str, options: SearchOptions, about: list[str], count: int | None, finding: str, remedy: str, **changes: Any
) -> Suggestion:
    message = f"{finding}: {remedy}"
    command = _command_line(query, options, changes)
    return Suggestion(message=message, command=command, finding=finding, about=about, count=count, changes=changes)


def _lifting(reasons: tuple[str, ...], options: SearchOptions) -> tuple[str, dict[str, Any]]:
    """How to reach the sessions that were left out for these reasons, in words and as changes to the options."""
    changes: dict[str, Any] = {}
    added = []
    dropped = []
    if OTHER_PROJECTS in reasons:
        changes |= _EVERYWHERE
        added.append("--all-projects")
    if CURRENT_SESSION in reasons:
        changes["include_current"] = True
        added.append("--include-current")
    for field, declared in FILTERS.items():
        if declared.reason in reasons and declared.reason != OTHER_PROJECTS and getattr(options, field):
            changes[field] = getattr(DEFAULTS, field)
            dropped.append(flag_name(field))
            if declared.any_project and not options.project:
                changes |= _EVERYWHERE
    steps = [f"{verb} {' and '.join(flags)}" for verb, flags in (("add", added), ("drop", dropped)) if flags]
    return ", ".join(steps), changes


def session_advice(
    query: str, options: SearchOptions, outcome: SessionOutcome, selection: Selection
) -> Iterator[Suggestion]:
    suggest = partial(_suggestion, query, options)
    results = outcome.results
    if results.next_cursor:
        count = results.coverage.left_out.get(NOT_REACHED, 0)
        finding = f"{counted(count, 'older session')} not searched yet"
        yield suggest([NOT_REACHED], count, finding, "continue with --cursor", cursor=results.next_cursor)
    if not results.weak:
        return
    for reasons, count in Counter(map(selection.reasons, outcome.full_outside)).most_common(3):
        place = _PLACES.get(reasons[0]) if len(reasons) == 1 else None
        finding = f"{counted(count, 'match', 'matches')} {place or 'removed by filters'}"
        remedy, changes = _lifting(reasons, options)
        yield suggest(list(reasons), count, finding, remedy, **changes)
    if count := outcome.other_kinds:
        finding = f"{counted(count, 'match', 'matches')} in other kinds of text"
        flags = " and ".join(flag_name(field) for field in ("role", "kind") if getattr(options, field))
        yield suggest(["otherKinds"], count, finding, f"drop {flags}", role=(), kind=())
    if options.deep and (count := len(selection.failing.get(OTHER_PROJECTS, ()))):
        finding = f"{counted(count, 'session')} in other projects not searched"
        yield suggest([OTHER_PROJECTS], count, finding, "add --all-projects", **_EVERYWHERE)
    if options.match != "regex" and re.search(_REGEX_SIGNS, query):
        finding = "this looks like a regular expression"
        yield suggest(["regex"], None, finding, "add --match regex", match="regex", semantic=False)
    if options.match in ("words", "literal") and not results.results:
        yield suggest(["spelling"], None, f"--match {options.match} forgives no spelling", "drop it", match="smart")
    if not options.deep and selection.sessions:
        finding = "tool output and reasoning are not indexed"
        yield suggest(["notIndexed"], None, finding, "add --deep", deep=True, semantic=False)


def padding_advice(query: str, options: SearchOptions, sessions: int, memories: int) -> Iterator[Suggestion]:
    """The counts are of the partial hits that were left out."""
    counts = [counted(sessions, "more session")] if sessions else []
    counts += [counted(memories, "more memory", "more memories")] if memories else []
    if counts:
        finding = f"{' and '.join(counts)} with only scraps of the query"
        about = [PARTIAL, *(name for name, count in (("sessions", sessions), ("memories", memories)) if count)]
        yield _suggestion(query, options, about, sessions + memories, finding, "add --partial", partial=True)


def memory_advice(query: str, options: SearchOptions, outcome: MemoryOutcome) -> Iterator[Suggestion]:
    suggest = partial(_suggestion, query, options)
    if outcome.results.weak and (count := outcome.other_projects):
        finding = f"{counted(count, 'memory', 'memories')} in other projects"
        yield suggest([OTHER_PROJECTS], count, finding, "add --all-projects", **_EVERYWHERE)
    if outcome.results.weak and (count := outcome.archived):
        finding = counted(count, "forgotten memory", "forgotten memories")
        yield suggest([ARCHIVED], count, finding, "add --include-archived", include_archived=True)
