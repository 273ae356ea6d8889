"""What the list holds for a query: the hits, or with no query the newest sessions and memories."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from recall.api import Recall
from recall.errors import Notice, RecallError
from recall.model.results import MemoryHit, SearchResult, Session
from recall.text.terminal import counted

if TYPE_CHECKING:
    from recall.memories.record import Memory

MEMORIES, SESSIONS = "MEMORIES", "SESSIONS"
FIRST_LIMITS = {MEMORIES: 3, SESSIONS: 25}  # few memories, so that the sessions start on the first screen
MOST_HITS = 100  # that one search gives
_REASONS = {"otherProjects": "other projects", "currentSession": "the calling session"}


class More(NamedTuple):
    """The row that lengthens a section."""

    section: str


Item: TypeAlias = "Session | MemoryHit | Memory | More"


class Section(NamedTuple):
    title: str
    items: Sequence[Item]
    note: str = ""
    weak: bool = False


class Listing(NamedTuple):
    sections: Sequence[Section] = ()
    remarks: Sequence[str] = ()
    warnings: Sequence[Notice] = ()
    sessions_error: RecallError | None = None


def key_of(item: Item) -> str:
    if isinstance(item, More):
        return item.section
    return item.ref if isinstance(item, Session) else item.id


def _cut(title: str, items: Sequence[Item], limit: int, *, more: bool) -> list[Item]:
    return [*items[:limit], *([More(title)] if more or len(items) > limit else [])]


def _nothing(start: str, left_out: Mapping[str, int]) -> str:
    reasons = ", ".join(f"{count:,} ({_REASONS.get(why, why)})" for why, count in left_out.items())
    return f"{start} Left out: {reasons}." if reasons else start


def _no_sessions(left_out: Mapping[str, int]) -> str:
    return _nothing("None." if left_out else "None on this machine: `recall doctor` shows where it looked.", left_out)


def _scope(filters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: filters[name] for name in ("project", "all_projects") if name in filters}


def _recent(recall: Recall, filters: Mapping[str, Any], limits: Mapping[str, int]) -> Listing:
    try:
        found = recall.memories.list(**_scope(filters))
        memories, warnings = found.results, found.warnings
    except RecallError as error:
        if error.type != "unknown_project":
            raise
        found = recall.memories.list(is_global=True)  # a project may have sessions and no memory
        memories, warnings = found.results, found.warnings
    note = "newest" if memories else 'None yet: `recall remember "text"` adds one.'
    first = Section(MEMORIES, _cut(MEMORIES, memories, limits[MEMORIES], more=False), note)
    try:
        # Subagents cannot be resumed, and would bury the sessions that can.
        listed = recall.sessions(**{**filters, "no_subagents": True}, limit=limits[SESSIONS])
    except RecallError as error:
        return Listing([first], warnings=warnings, sessions_error=error)
    items = _cut(SESSIONS, listed.results, limits[SESSIONS], more=bool(listed.next_offset))
    second = Section(SESSIONS, items, "newest" if items else _no_sessions(listed.left_out))
    return Listing([first, second], warnings=[*warnings, *listed.warnings])


def _remarks(result: SearchResult) -> list[str]:
    corrections = ", ".join(f'"{fix.typed}" to "{fix.corrected}"' for fix in result.corrections)
    # Those that start with a count name matches outside the filters. Their remedy is a flag, but here it is a key.
    elsewhere = [hint.message.partition(": ")[0] for hint in result.suggestions if hint.message[:1].isdigit()]
    return [*([f"Corrected {corrections}."] if corrections else []), *(f"{text}." for text in elsewhere)]


def _hits(recall: Recall, query: str, filters: Mapping[str, Any], limits: Mapping[str, int]) -> Listing:
    limit, failure = min(max(limits.values()), MOST_HITS), None
    try:
        result = recall.search(query, limit=limit, **filters)
    except RecallError as error:
        if error.type != "index_unavailable":
            raise
        result, failure = recall.search(query, limit=limit, source="memories", **_scope(filters)), error
    memories, sessions, coverage = result.memories, result.sessions, result.sessions.coverage
    items = _cut(MEMORIES, memories.results, limits[MEMORIES], more=bool(memories.next_offset) and limit < MOST_HITS)
    sections = [Section(MEMORIES, items, "" if items else "No matches.", memories.weak and bool(items))]
    if not failure:
        items = _cut(
            SESSIONS, sessions.results, limits[SESSIONS], more=bool(sessions.next_offset) and limit < MOST_HITS
        )
        searched = counted(coverage.searched, "session")
        note = f"{searched} searched" if items else _nothing(f"No matches in {searched}.", coverage.left_out)
        note = note if coverage.searched else _no_sessions(coverage.left_out)
        sections.append(Section(SESSIONS, items, note, sessions.weak and bool(items)))
    return Listing(sections, _remarks(result), result.warnings, failure)


def fetch_listing(recall: Recall, query: str, filters: Mapping[str, Any], limits: Mapping[str, int]) -> Listing:
    return _hits(recall, query, filters, limits) if query.strip() else _recent(recall, filters, limits)
