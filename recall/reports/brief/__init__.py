"""`show --brief`: what a session set out to do and what came of it, quoted and cited, within a budget."""

from typing import Any, NamedTuple

from msgspec.structs import asdict

from recall.errors import Notice, UsageError
from recall.index.read.reader import Reader
from recall.model import choices
from recall.model.results import Result, Session
from recall.model.session import TranscriptEntry
from recall.reports.brief.layout import BriefItem, Line, lay_out
from recall.reports.brief.lists import BriefCommand, Lists
from recall.text.dates import local_time, to_datetime
from recall.text.remarks import without_cheer
from recall.text.terminal import one_line

__all__ = ["Brief", "BriefBody", "BriefItem", "Subject", "compose_brief", "read_brief"]

_LEAST_BUDGET = 200
_NAME_WIDTH = 140


class Subject(NamedTuple):
    """What a brief needs to know of a session, which need not be indexed."""

    ref: str
    name: str
    harness: str
    cwd: str
    updated_at: int
    generated_summary: str = ""


class BriefBody(Result, frozen=True, kw_only=True):
    goal: BriefItem | None
    outcome: BriefItem | None
    requests: list[BriefItem]
    corrections: list[BriefItem]
    plan: list[BriefItem]
    files: list[BriefItem]
    commits: list[BriefItem]
    commands: list[BriefCommand]
    errors: list[BriefItem]
    open: list[BriefItem]
    subagents: list[BriefItem]
    omitted: int  # items that the budget had no room for
    text: str  # all of the above, within the budget


class Brief(BriefBody, frozen=True, kw_only=True):
    session: Session
    warnings: list[Notice]


def read_brief(reader: Reader, target: str, budget: int) -> Brief:
    if budget < _LEAST_BUDGET:
        raise UsageError(f"--budget must be at least {_LEAST_BUDGET} characters")
    row = reader.resolve_cite(target)[0]
    subject = Subject(row.ref, row.name, row.program or row.harness, row.cwd, row.updated_at, row.generated_summary)
    children = reader.children(row, "subagent")
    subagents = [BriefItem(cite=f"{child.ref}:1", text=one_line(child.name, _NAME_WIDTH)) for child in children]
    body = compose_brief(subject, reader.entries(row.id), subagents, budget)
    return Brief(session=reader.session(row), **asdict(body), warnings=reader.warnings)


def compose_brief(
    row: Subject, everything: list[TranscriptEntry], subagents: list[BriefItem], budget: int
) -> BriefBody:
    entries = choices.standing(everything)

    def quote(entry: TranscriptEntry | None, share: float) -> BriefItem | None:
        if not entry:
            return None
        text = without_cheer(entry.text) if entry.kind == "assistant" else entry.text
        return BriefItem(cite=f"{row.ref}:{entry.seq}", text=one_line(text, max(int(budget * share) - 30, 20)))

    goal = quote(choices.opening(entries), 0.17)
    outcome = quote(choices.last_result(entries), 0.22)
    day = local_time(to_datetime(row.updated_at))
    name = one_line(row.name, budget // 10)
    if goal and goal.text.startswith(name.removesuffix("…")):
        name = "Session"  # It is named after its goal, which the next line quotes.
    lines = [f"{name} ({row.harness}, {day}, {row.ref})"]
    lines += [f"{label}: {item.text} [{item.cite}]" for label, item in (("Goal", goal), ("Outcome", outcome)) if item]
    if row.generated_summary and budget >= 2 * _LEAST_BUDGET:
        lines.append(f"Summary (generated): {one_line(row.generated_summary, budget // 6)}")
    found = Lists(row.ref, row.cwd, entries, budget)
    lists = {
        "requests": found.requests(),
        "corrections": found.corrections(),
        "plan": found.plan(),
        "files": found.files(),
        "commits": found.commits(),
        "commands": found.commands(),
        "errors": found.errors(),
        "open": found.open(),
        "subagents": [Line(item, item.text) for item in subagents],
    }
    kept, listed = lay_out(lists, budget - len("\n".join(lines)) - 1)
    items: dict[str, Any] = {name: [line.item for line in some] for name, some in kept.items()}
    return BriefBody(
        goal=goal,
        outcome=outcome,
        **items,
        omitted=sum(map(len, lists.values())) - sum(map(len, kept.values())),
        text="\n".join([*lines, *listed]),
    )
