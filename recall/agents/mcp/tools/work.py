"""The tools that give back the work: `diff`, `blame` and `recover`. None of them writes a file."""

from itertools import groupby
from typing import Annotated, Any

from msgspec import Meta

from recall.agents.mcp.tools.base import BUDGET, Arguments, Call, Offset, Reply, fitting, next_page, tool
from recall.errors import UsageError
from recall.model.results import Change, Result
from recall.text.dates import local_time
from recall.text.terminal import one_line

_PAGE_CHANGES = 30
_PROMPT_WIDTH = 200
_PIECE = BUDGET * 3 // 4  # The rest is for JSON's escapes and the other fields.
_Part = Annotated[int, Meta(ge=1, le=100_000, description="Piece of a long text.")]


class Diff(Arguments, frozen=True, kw_only=True):
    target: Annotated[str, Meta(description="A session's ref, a cite, a range REF:A-B, or a file's path.")]
    path: Annotated[str, Meta(description="Only this path or glob.")] = ""
    failed: Annotated[bool, Meta(description="Also changes that were not applied.")] = False
    offset: Offset = 0
    part: _Part = 1


class Blame(Arguments, frozen=True, kw_only=True):
    path: Annotated[str, Meta(description="PATH, or PATH:A-B for those lines.")]
    offset: Offset = 0


class Recover(Arguments, frozen=True, kw_only=True):
    path: Annotated[str, Meta(description="The file; it need not exist.")]
    at: Annotated[str, Meta(description="The cite of a change. Default: the last.")] = ""
    part: _Part = 1


class Origin(Result, frozen=True, kw_only=True):
    cite: str
    date: str
    prompt: str = ""


class ChangeItem(Origin, frozen=True, kw_only=True):
    path: str
    action: str
    diff: str
    moved_to: str | None = None
    failed: bool = False
    abandoned: bool = False


class Lines(Origin, frozen=True, kw_only=True):
    lines: str


class DiffReply(Reply, frozen=True, kw_only=True):
    changes: list[ChangeItem]


class BlameReply(Reply, frozen=True, kw_only=True):
    ranges: list[Lines]


class RecoverReply(Reply, frozen=True, kw_only=True):
    content: str
    cite: str
    exact: bool
    reasons: tuple[str, ...] = ()


def _origin(change: Change) -> dict[str, Any]:
    prompt = one_line(change.prompt.text, _PROMPT_WIDTH) if change.prompt else ""
    return {"cite": change.cite, "date": local_time(change.at) if change.at else "undated", "prompt": prompt}


def _piece(text: str, part: int) -> tuple[str, bool]:
    """That piece of the text, and whether another follows."""
    start = (part - 1) * _PIECE
    if start and start >= len(text):
        raise UsageError(f"there is no part {part}: the last is {-(-len(text) // _PIECE) or 1}")
    return text[start : start + _PIECE], start + _PIECE < len(text)


def change_item(change: Change, diff: str) -> ChangeItem:
    facts: dict[str, Any] = {"path": change.path, "action": change.action, "moved_to": change.moved_to}
    return ChangeItem(**_origin(change) | facts, diff=diff, failed=not change.applied, abandoned=change.abandoned)


def diff(call: Call, given: Diff) -> DiffReply:
    """What a past session changed, or one file's changes in all sessions."""
    options: dict[str, Any] = {"file": given.path or None, "failed": given.failed, "offset": given.offset}
    found = call.access.recall.diff(given.target.strip(" `"), **options, limit=_PAGE_CHANGES)
    call.note(found.warnings)
    if found.changes and len(found.changes[0].diff) > _PIECE:  # A long diff comes alone, piece by piece.
        text, goes_on = _piece(found.changes[0].diff, given.part)
        shown = [change_item(found.changes[0], text)]
        if goes_on:
            return DiffReply(changes=shown, next={"part": given.part + 1})
    else:
        shown = fitting((change_item(change, change.diff) for change in found.changes), _PIECE)
    following = next_page(given.offset + len(shown), more=found.next_offset or len(shown) < len(found.changes))
    return DiffReply(changes=shown, next=following and following | {"part": 1})


def blame(call: Call, given: Blame) -> BlameReply:
    """Which past change and prompt wrote each line of a file. Lines of unknown origin are left out."""
    found = call.access.recall.blame(given.path)
    call.note(found.warnings)
    ranges = []
    for change, run in groupby(found.lines, lambda line: line.change):
        numbers = [line.line for line in run]
        if change:
            ranges.append(Lines(**_origin(change), lines=f"{numbers[0]}-{numbers[-1]}"))
    shown = fitting(ranges[given.offset :])
    end = given.offset + len(shown)
    return BlameReply(ranges=shown, next=next_page(end, more=end < len(ranges)))


def recover(call: Call, given: Recover) -> RecoverReply:
    """A file's content as past sessions left it, or before it was deleted."""
    found = call.access.recall.recover(given.path, at=given.at or None)
    call.note(found.warnings)
    text, goes_on = _piece(found.content, given.part)
    reasons = tuple(one_line(reason, _PROMPT_WIDTH) for reason in found.reasons[:5])
    following = {"part": given.part + 1} if goes_on else None
    return RecoverReply(content=text, cite=found.cite, exact=found.exact, reasons=reasons, next=following)


TOOLS = (tool(diff), tool(blame), tool(recover))
