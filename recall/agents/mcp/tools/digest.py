"""The `digest` tool, as a flat list that can be paged."""

from recall.agents.mcp.tools.base import Arguments, Call, Offset, Reply, fitting, next_page, tool
from recall.model.results import Quoted, Result
from recall.reports.digest import DigestSession
from recall.text.terminal import one_line

_MOST_ITEMS = 6
_WIDTH = 160


class Digest(Arguments, frozen=True, kw_only=True):
    offset: Offset = 0


class DayOfSession(Result, frozen=True, kw_only=True):
    date: str
    project: str | None
    ref: str
    name: str
    requests: tuple[str, ...] = ()
    outcome: str | None = None
    files: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()
    open: tuple[str, ...] = ()
    omitted: dict[str, int] | None = None  # by list


class DigestReply(Reply, frozen=True, kw_only=True):
    sessions: list[DayOfSession]
    left_out: dict[str, int] | None = None


def _cited(item: Quoted) -> str:
    return f"{one_line(item.text, _WIDTH)} [{item.cite}]"


def _shortened(date: str, project: str | None, session: DigestSession) -> DayOfSession:
    lists = {"requests": session.requests, "files": session.files, "commits": session.commits, "open": session.open}
    omitted = {name: len(items) - _MOST_ITEMS for name, items in lists.items() if len(items) > _MOST_ITEMS}
    later_requests = session.requests[1:][1 - _MOST_ITEMS :]
    return DayOfSession(
        date=date,
        project=project,
        ref=session.ref,
        name=one_line(session.name, _WIDTH),
        requests=tuple(map(_cited, session.requests[:1] + later_requests)),
        outcome=_cited(session.outcome) if session.outcome else None,
        files=tuple(one_line(file.text, _WIDTH) for file in session.files[:_MOST_ITEMS]),
        commits=tuple(map(_cited, session.commits[-_MOST_ITEMS:])),
        open=tuple(map(_cited, session.open[:_MOST_ITEMS])),
        omitted=omitted or None,
    )


def digest(call: Call, given: Digest) -> DigestReply:
    """What was asked, changed, committed and left open each day. Default: all projects since yesterday."""
    found = call.access.recall.digest(**call.filters(given))
    call.note(found.warnings)
    parts = [
        _shortened(day.date, project.project, session)
        for day in found.days
        for project in day.projects
        for session in project.sessions
    ]
    page = fitting(parts[given.offset :])
    end = given.offset + len(page)
    left_out = None if parts else found.left_out or None
    return DigestReply(sessions=page, left_out=left_out, next=next_page(end, more=end < len(parts)))


TOOLS = (tool(digest),)
