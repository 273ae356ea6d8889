"""What the list holds for a query: the hits, or with no query the newest sessions and memories."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from recall.api import Recall
from recall.errors import Notice, RecallError
from recall.memories.record import Memory
from recall.model.results import MemoryHit, MemoryResults, SearchResult, Session, SessionResults
from recall.search.present.advice import PARTIAL
from recall.text.terminal import counted

MEMORIES = "MEMORIES"
SESSIONS = "SESSIONS"
FIRST_LIMITS = {MEMORIES: 3, SESSIONS: 25}  # With few memories, the sessions start on the first screen.
MOST_HITS = 100  # One search gives no more than this.
_REASONS = {"otherProjects": "other projects", "currentSession": "the calling session"}


class More(NamedTuple):
    """The row that lengthens a section."""

    section: str


Item = Session | MemoryHit | Memory | More


class Section(NamedTuple):
    title: str
    items: Sequence[Item]
    note: str = ""
    weak: bool = False


class Contents(NamedTuple):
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


def _recent(recall: Recall, filters: Mapping[str, Any], limits: Mapping[str, int]) -> Contents:
    try:
        found = recall.memories.list(**_scope(filters))
    except RecallError as error:
        if error.type != "unknown_project":
            raise
        found = recall.memories.list(is_global=True)  # A project may have sessions and no memory.
    note = "newest" if found.results else 'None yet: `recall remember "text"` adds one.'
    first = Section(MEMORIES, _cut(MEMORIES, found.results, limits[MEMORIES], more=False), note)
    try:
        # Subagents cannot be resumed, and would bury the sessions that can.
        listed = recall.sessions(**{**filters, "no_subagents": True}, limit=limits[SESSIONS], estimate=False)
    except RecallError as error:
        return Contents([first], warnings=found.warnings, sessions_error=error)
    items = _cut(SESSIONS, listed.results, limits[SESSIONS], more=bool(listed.next_offset))
    second = Section(SESSIONS, items, "newest" if items else _no_sessions(listed.left_out))
    return Contents([first, second], warnings=[*found.warnings, *listed.warnings])


def _remarks(result: SearchResult, *, lengthened: bool) -> list[str]:
    corrections = ", ".join(f'"{fix.typed}" to "{fix.corrected}"' for fix in result.corrections)
    remarks = [f"Corrected {corrections}."] if corrections else []
    # A suggestion with a count names matches outside the filters. Its remedy is a flag, but here it is a key.
    unseen = [one for one in result.suggestions if one.count is not None and not (lengthened and PARTIAL in one.about)]
    return remarks + [f"{suggestion.finding}." for suggestion in unseen]


def _hits(recall: Recall, query: str, filters: Mapping[str, Any], limits: Mapping[str, int]) -> Contents:
    limit = min(max(limits.values()), MOST_HITS)
    failure = None
    try:
        result = recall.search(query, limit=limit, concise=True, **filters)
    except RecallError as error:
        if error.type != "index_unavailable":
            raise
        failure = error
        filters = {"source": "memories", **_scope(filters)}
        result = recall.search(query, limit=limit, concise=True, **filters)
    padded = {name.upper() for one in result.suggestions if PARTIAL in one.about for name in one.about}
    lengthened = {title for title in limits if limits[title] > FIRST_LIMITS[title]}

    def section(title: str, found: MemoryResults | SessionResults, note: str, nothing: str) -> Section:
        hits: list[Item] = [*found.results]
        if title in padded & lengthened and not found.next_offset:  # "More" goes on to the partial hits.
            everything = recall.search(query, limit=limit, **filters)
            found = everything.memories if title == MEMORIES else everything.sessions
            shown = set(map(key_of, hits))
            hits += [hit for hit in found.results if key_of(hit) not in shown]
        more = title in padded - lengthened or (bool(found.next_offset) and limit < MOST_HITS)
        items = _cut(title, hits, limits[title], more=more)
        return Section(title, items, note if items else nothing, found.weak and bool(items))

    sections = [section(MEMORIES, result.memories, "", "No matches.")]
    if not failure:
        coverage = result.sessions.coverage
        searched = counted(coverage.searched, "session")
        left_out = coverage.left_out
        nothing = _nothing(f"No matches in {searched}.", left_out) if coverage.searched else _no_sessions(left_out)
        sections.append(section(SESSIONS, result.sessions, f"{searched} searched", nothing))
    return Contents(sections, _remarks(result, lengthened=bool(padded & lengthened)), result.warnings, failure)


def fetch_contents(recall: Recall, query: str, filters: Mapping[str, Any], limits: Mapping[str, int]) -> Contents:
    return _hits(recall, query, filters, limits) if query.strip() else _recent(recall, filters, limits)
