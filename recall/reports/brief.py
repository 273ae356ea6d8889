"""`show --brief`: what a session set out to do and what came of it, quoted and cited, within a budget."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from msgspec.structs import asdict

from recall.errors import Notice, UsageError
from recall.index.read.reader import Reader
from recall.model.results import Result, Session
from recall.model.session import TranscriptEntry
from recall.text.dates import local_time, to_datetime
from recall.text.terminal import one_line

_LEAST_BUDGET = 200
_ITEM_WIDTH = 140
_LOOKING_AROUND = r"(?:cd \S+ && )?(?:ls|cat|cd|pwd|echo|head|tail|sed|rg|grep|find|wc|git (?:status|diff|log|show))\b"
_NOT_A_SHELL = r"(?i)grep|glob|search|fetch|list|find|^ls$"
_ERROR_LINE = r"(?im)^.*(?:error|exception|fail|fatal|denied|not found|panic).*$"
_HEADINGS = {"files": "Files changed", "commands": "Commands", "errors": "Errors", "subagents": "Subagents"}


class BriefItem(Result, frozen=True, kw_only=True):
    cite: str
    text: str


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
    files: list[BriefItem]
    commands: list[BriefItem]
    errors: list[BriefItem]
    subagents: list[BriefItem]
    omitted: int  # items that the budget had no room for
    text: str  # all of the above, within the budget


class Brief(BriefBody, frozen=True, kw_only=True):
    session: Session
    warnings: list[Notice]


def _by_frequency(ref: str, labelled: Iterable[tuple[TranscriptEntry, str]]) -> list[BriefItem]:
    """Each text once, citing its last occurrence; the most repeated first, then the latest."""
    counts = Counter[str]()
    last = {}
    for entry, text in labelled:
        counts[text] += 1
        last[text] = entry.seq
    ordered = sorted(last, key=lambda text: (-counts[text], -last[text]))
    return [BriefItem(cite=f"{ref}:{last[text]}", text=one_line(text, _ITEM_WIDTH)) for text in ordered]


def _error_line(text: str) -> str:
    lines = re.findall(_ERROR_LINE, text) or text.strip().splitlines() or [""]
    return str(lines[-1])


def _changed_paths(entries: list[TranscriptEntry]) -> list[tuple[TranscriptEntry, str]]:
    """Once for each applied change. Where patches were not kept, the `file` entries tell."""
    applied = [(entry, entry.change) for entry in entries if entry.change and entry.change.applied]
    patched = [(entry, path) for entry, change in applied for path in (change.path, change.moved_to) if path]
    known = {path for _, path in patched}
    listed = [(entry, entry.text) for entry in entries if entry.kind == "file" and entry.changed]
    return patched + [(entry, path) for entry, path in listed if path not in known]


def _lists(row: Subject, entries: list[TranscriptEntry]) -> dict[str, list[BriefItem]]:
    commands = [entry for entry in entries if entry.kind == "command" and not re.search(_NOT_A_SHELL, entry.tool)]
    commands = [entry for entry in commands if not re.match(_LOOKING_AROUND, entry.text)] or commands
    changed = _changed_paths(entries)
    errors = [entry for entry in entries if entry.kind == "error"]
    folder = row.cwd + "/" if row.cwd else ""
    return {
        "files": _by_frequency(row.ref, ((entry, path.removeprefix(folder)) for entry, path in changed)),
        "commands": _by_frequency(row.ref, ((entry, entry.text) for entry in commands)),
        "errors": _by_frequency(row.ref, ((entry, _error_line(entry.text)) for entry in errors)),
    }


def _line(label: str, item: BriefItem) -> str:
    return f"{label} {item.text} [{item.cite}]"


def read_brief(reader: Reader, target: str, budget: int) -> Brief:
    if budget < _LEAST_BUDGET:
        raise UsageError(f"--budget must be at least {_LEAST_BUDGET} characters")
    row = reader.resolve_cite(target)[0]
    subject = Subject(row.ref, row.name, row.harness, row.cwd, row.updated_at, row.generated_summary)
    children = reader.children(row, "subagent")
    subagents = [BriefItem(cite=f"{child.ref}:1", text=one_line(child.name, _ITEM_WIDTH)) for child in children]
    body = compose_brief(subject, reader.entries(row.id), subagents, budget)
    return Brief(session=reader.session(row), **asdict(body), warnings=reader.warnings)


def compose_brief(
    row: Subject, everything: list[TranscriptEntry], subagents: list[BriefItem], budget: int
) -> BriefBody:
    entries = [entry for entry in everything if not entry.abandoned and not entry.copied] or everything
    prompts = [entry for entry in entries if entry.kind == "user"]
    opening = next((entry for entry in prompts[:3] if len(entry.text) >= 12), prompts[0] if prompts else None)
    closing = next((entry for entry in reversed(entries) if entry.kind == "assistant"), None)

    def quote(entry: TranscriptEntry | None, share: float) -> BriefItem | None:
        width = max(int(budget * share) - 30, 20)
        return BriefItem(cite=f"{row.ref}:{entry.seq}", text=one_line(entry.text, width)) if entry else None

    goal = quote(opening, 0.2)
    outcome = quote(closing, 0.3)
    day = local_time(to_datetime(row.updated_at))
    lines = [f"{one_line(row.name, budget // 10)} ({row.harness}, {day}, {row.ref})"]
    lines += [_line(label, item) for label, item in (("Goal:", goal), ("Outcome:", outcome)) if item]
    if row.generated_summary and budget >= 2 * _LEAST_BUDGET:
        lines.append(f"Summary (generated): {one_line(row.generated_summary, budget // 6)}")
    lists = _lists(row, entries) | {"subagents": subagents}
    room = budget - len("\n".join(lines)) - 1
    kept: dict[str, list[BriefItem]] = {name: [] for name in lists}
    for items in zip_longest(*lists.values()):  # a round at a time, so that no list crowds out the others
        for name, item in zip(lists, items, strict=True):
            if item and (cost := len(_line("-", item)) + 1 + (0 if kept[name] else len(_HEADINGS[name]) + 2)) <= room:
                kept[name].append(item)
                room -= cost
    for name, some in kept.items():
        lines += [f"{_HEADINGS[name]}:", *(_line("-", item) for item in some)] if some else []
    return BriefBody(
        goal=goal,
        outcome=outcome,
        **kept,
        omitted=sum(map(len, lists.values())) - sum(map(len, kept.values())),
        text="\n".join(lines),
    )
