"""`digest`: what was asked, changed, committed and left open, by local day and project."""

import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct, field
from msgspec.structs import replace

from recall.errors import Notice
from recall.index.read.reader import Reader
from recall.index.read.selection import Selection, select
from recall.index.schema import SessionRow
from recall.model import choices
from recall.model.options import SessionFilter
from recall.model.results import Quoted, Result
from recall.model.session import TranscriptEntry
from recall.text.dates import to_datetime
from recall.text.remarks import without_cheer
from recall.text.terminal import one_line

_WIDTH = 300
# A subagent follows its parent through every other filter: it may well have another model or folder.
_OWN_REASONS = {"subagents", "exclude", "dates"}


class DigestSession(Result, frozen=True, kw_only=True):
    """One day's part of a session and its subagents."""

    ref: str
    name: str
    harness: str
    program: str | None = None
    requests: list[Quoted]
    files: list[Quoted]  # the most often changed first
    commits: list[Quoted]
    open: list[Quoted]
    outcome: Quoted | None


class DigestProject(Result, frozen=True, kw_only=True):
    project: str | None  # its key, or outside any project the folder
    sessions: list[DigestSession]


class DigestDay(Result, frozen=True, kw_only=True):
    date: str
    projects: list[DigestProject]


class Digest(Result, frozen=True, kw_only=True):
    days: list[DigestDay]
    left_out: dict[str, int]
    warnings: list[Notice]


class _Part(Struct):
    """What a session and its subagents did in one day."""

    row: SessionRow
    began: int
    entries: dict[str, list[TranscriptEntry]] = field(default_factory=dict)  # by ref
    rest_of_turn: list[TranscriptEntry] = field(default_factory=list)  # The answer may come after midnight.


def _with_defaults(wanted: SessionFilter) -> SessionFilter:
    """A day's work is seldom in one project, so every project is covered unless one is asked for."""
    is_bounded = wanted.since or wanted.before or wanted.within
    return replace(wanted, all_projects=not wanted.project, since=wanted.since if is_bounded else "yesterday")


def _covered(reader: Reader, selection: Selection) -> list[SessionRow]:
    family = reader.with_descendants(map(reader.row, selection.sessions))
    return [row for row in family if _OWN_REASONS.isdisjoint(selection.reasons(row.id))]


def _leader(reader: Reader, row: SessionRow) -> SessionRow:
    """The session that a subagent works for. One whose parent is gone stands alone."""
    line = [row]
    while line[-1].relation == "subagent" and (parent := reader.parent(line[-1])) and parent not in line:
        line.append(parent)
    return line[-1]


def _own_entries(reader: Reader, row: SessionRow) -> list[TranscriptEntry]:
    """Each has a time, if need be that of the one before it. A rewind takes back no commit."""
    own = reader.orphans.adopted_entries(row) + [entry for entry in reader.entries(row.id) if not entry.copied]
    at = row.started_at
    for entry in own:
        at = entry.at or at
        entry.at = at
    return [entry for entry in own if not entry.abandoned or entry.kind == "commit"]


def _days_of(entries: list[TranscriptEntry], selection: Selection) -> dict[datetime.date, list[int]]:
    """The positions of the entries within the period."""
    days = defaultdict(list)
    for position, entry in enumerate(entries):
        is_late = selection.before is not None and entry.at > selection.before
        if entry.at >= (selection.since or 1) and not is_late:
            days[to_datetime(entry.at).astimezone().date()].append(position)
    return days


def _parts(reader: Reader, selection: Selection) -> dict[tuple[datetime.date, str], _Part]:
    parts: dict[tuple[datetime.date, str], _Part] = {}
    for row in sorted(_covered(reader, selection), key=lambda row: (row.started_at, row.ref)):
        leader = _leader(reader, row)
        entries = _own_entries(reader, row)
        for day, positions in _days_of(entries, selection).items():
            began = entries[positions[0]].at
            part = parts.setdefault((day, leader.ref), _Part(leader, began))
            part.began = min(part.began, began)
            part.entries[row.ref] = [entries[position] for position in positions]
            if row.ref == leader.ref:
                part.rest_of_turn = list(takewhile(lambda entry: entry.kind != "user", entries[positions[-1] + 1 :]))
    return parts


def _quoted(ref: str, entry: TranscriptEntry, text: str) -> Quoted:
    return Quoted(cite=f"{ref}:{entry.seq}", text=one_line(text, _WIDTH))


def _unadorned(reply: str) -> str:
    """The marks of headings and of bold text only clutter a reply that is put on one line."""
    plain = re.sub(r"(?m)^#{1,6} +(.*?):?$", r"\1:", without_cheer(reply))
    return re.sub(r"(?<![\w/*])\*\*([^\s*/][^*\n]*)\*\*(?!\w)", r"\1", plain)


def _once_each(items: list[Quoted]) -> list[Quoted]:
    """In order of first appearance, with the cite of the last."""
    return list({item.text: item for item in items}.values())


def _files(part: _Part) -> list[Quoted]:
    inside = f"{part.row.cwd}/" if part.row.cwd else ""
    changes = [
        _quoted(ref, change.entry, change.text.removeprefix(inside))
        for ref, entries in part.entries.items()
        for change in choices.changed_files(entries)
    ]
    counts = Counter(change.text for change in changes)
    return sorted(_once_each(changes), key=lambda change: -counts[change.text])


def _commits(part: _Part) -> list[Quoted]:
    made = [(ref, entry) for ref, entries in part.entries.items() for entry in entries if entry.kind == "commit"]
    made.sort(key=lambda commit: commit[1].at)
    return _once_each([_quoted(ref, entry, entry.text) for ref, entry in made])


def _open(ref: str, own: list[TranscriptEntry], rest_of_turn: list[TranscriptEntry]) -> list[Quoted]:
    items = [_quoted(ref, todo.entry, todo.text) for todo in choices.open_todos(own + rest_of_turn)]
    request = choices.unanswered_request(own)
    if request and choices.unanswered_request(own + rest_of_turn):
        items.insert(0, _quoted(ref, request, f"No result for: {request.text}"))
    return items


def _told(part: _Part) -> DigestSession | None:
    """None for a day with nothing to tell. A subagent's prompts and to-dos are not the user's."""
    ref = part.row.ref
    own = part.entries.get(ref, [])
    result = choices.last_result(own)
    told = DigestSession(
        ref=ref,
        name=part.row.name,
        harness=part.row.harness,
        program=part.row.program or None,
        requests=_once_each([_quoted(ref, entry, entry.text) for entry in choices.requests(own)]),
        files=_files(part),
        commits=_commits(part),
        open=_open(ref, own, part.rest_of_turn),
        outcome=_quoted(ref, result, _unadorned(result.text)) if result else None,
    )
    return told if told.requests or told.files or told.commits or told.open or told.outcome else None


def _days(reader: Reader, selection: Selection) -> Iterator[DigestDay]:
    days: dict[datetime.date, dict[str, list[DigestSession]]] = defaultdict(lambda: defaultdict(list))
    parts = _parts(reader, selection)
    for day, ref in sorted(parts, key=lambda key: (parts[key].began, key)):
        part = parts[day, ref]
        if told := _told(part):
            days[day][reader.completed(part.row).project or reader.spellings.usual(part.row.cwd)].append(told)
    for day, projects in days.items():
        listed = [DigestProject(project=key or None, sessions=sessions) for key, sessions in projects.items()]
        yield DigestDay(date=day.isoformat(), projects=listed)


def read_digest(reader: Reader, wanted: SessionFilter, cwd: str) -> Digest:
    """Days, projects and sessions come in the order in which their work began."""
    selection = select(reader, _with_defaults(wanted), cwd)
    return Digest(days=list(_days(reader, selection)), left_out=selection.left_out(), warnings=reader.warnings)
