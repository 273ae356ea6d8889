"""Say why a result is empty or weak, each time with a command that can be pasted."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from recall.index.read.selection import CURRENT_SESSION, OTHER_PROJECTS, Selection
from recall.model.options import SearchOptions, flag_name
from recall.model.results import Suggestion
from recall.search.memory_search import MemoryOutcome
from recall.search.session_search import SessionOutcome
from recall.text.terminal import counted

_DEFAULTS = SearchOptions()
_EVERYWHERE = {"all_projects": True, "project": None, "is_global": False}
_FILTER_FIELDS = {"dates": ("since", "before"), "in": ("within",), "subagents": ("no_subagents",)}
_PLACES = {OTHER_PROJECTS: "in other projects", CURRENT_SESSION: "in the calling session"}
_REGEX_SIGNS = r"\.[*+]|\\[dwsb]|\[\^?\w+-\w+\]|\w\|\w|\(\?|^\^\w|\w\$$|\{\d+,?\d*\}"


def command_line(query: str, options: SearchOptions, **changes: Any) -> str:
    """The same search with some options changed, from its first page."""
    options = replace(options, **{"offset": 0, "cursor": None, **changes})
    words = ["recall", "search", *{"sessions": ["-s"], "memories": ["-m"], "both": []}[options.source]]
    for field in SearchOptions.__struct_fields__:
        value = getattr(options, field)
        if field != "source" and value != getattr(_DEFAULTS, field):
            for item in value if isinstance(value, tuple) else [value]:
                words += [flag_name(field)] if item is True else [flag_name(field), str(item)]
    return shlex.join([*words, *(["--"] if query.startswith("-") else []), query])


def _lifting(reasons: tuple[str, ...], options: SearchOptions) -> tuple[str, str, dict[str, Any]]:
    """Where such sessions are, what to do about it, and the same as changes to the options."""
    changes: dict[str, Any] = {}
    added, dropped = list[str](), list[str]()
    for reason in reasons:
        if reason == OTHER_PROJECTS:
            changes |= _EVERYWHERE
            added.append("--all-projects")
        elif reason == CURRENT_SESSION:
            changes["include_current"] = True
            added.append("--include-current")
        else:
            fields = [field for field in _FILTER_FIELDS.get(reason, (reason,)) if getattr(options, field)]
            changes |= {field: getattr(_DEFAULTS, field) for field in fields}
            dropped += map(flag_name, fields)
            if reason in ("path", "in") and not options.project:  # these stood in for the project scope
                changes |= _EVERYWHERE
    where = _PLACES.get(reasons[0]) if len(reasons) == 1 else None
    steps = [f"{verb} {' and '.join(flags)}" for verb, flags in (("add", added), ("drop", dropped)) if flags]
    return where or "removed by filters", ", ".join(steps), changes


def _matches(count: int) -> str:
    return counted(count, "match", "matches")


def session_advice(
    query: str, options: SearchOptions, outcome: SessionOutcome, selection: Selection
) -> Iterator[Suggestion]:
    def suggest(message: str, **changes: Any) -> Suggestion:
        return Suggestion(message=message, command=command_line(query, options, **changes))

    results = outcome.results
    if results.next_cursor:
        remaining = counted(results.coverage.left_out.get("notReached", 0), "older session")
        yield suggest(f"{remaining} not searched yet: continue with --cursor", cursor=results.next_cursor)
    if not results.weak:
        return
    for reasons, count in Counter(map(selection.reasons, outcome.full_outside)).most_common(3):
        where, remedy, changes = _lifting(reasons, options)
        yield suggest(f"{_matches(count)} {where}: {remedy}", **changes)
    if outcome.other_kinds:
        flags = " and ".join(flag_name(field) for field in ("role", "kind") if getattr(options, field))
        yield suggest(f"{_matches(outcome.other_kinds)} in other kinds of text: drop {flags}", role=(), kind=())
    if options.deep and (elsewhere := selection.failing.get(OTHER_PROJECTS)):
        yield suggest(
            f"{counted(len(elsewhere), 'session')} in other projects not searched: add --all-projects", **_EVERYWHERE
        )
    if options.match != "regex" and re.search(_REGEX_SIGNS, query):
        yield suggest("this looks like a regular expression: add --match regex", match="regex", semantic=False)
    if options.match in ("words", "literal") and not results.results:
        yield suggest(f"--match {options.match} forgives no spelling: drop it", match="smart")
    if not options.deep and selection.sessions:
        yield suggest("tool output, reasoning and patches are not indexed: add --deep", deep=True, semantic=False)


def memory_advice(query: str, options: SearchOptions, outcome: MemoryOutcome) -> Iterator[Suggestion]:
    if outcome.results.weak and outcome.other_projects:
        message = f"{counted(outcome.other_projects, 'memory', 'memories')} in other projects: add --all-projects"
        yield Suggestion(message=message, command=command_line(query, options, **_EVERYWHERE))
    if outcome.results.weak and outcome.archived:
        message = f"{counted(outcome.archived, 'forgotten memory', 'forgotten memories')}: add --include-archived"
        yield Suggestion(message=message, command=command_line(query, options, include_archived=True))
