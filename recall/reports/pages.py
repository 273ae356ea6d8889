"""`show`: a bounded page of a session's entries."""

from bisect import bisect_left, bisect_right
from itertools import groupby
from typing import NamedTuple

from recall.errors import Notice, RecallError, UsageError, describe
from recall.index.read.entries import public_entry
from recall.index.read.reader import Reader
from recall.index.schema import SessionRow
from recall.model.kinds import DEEP_KINDS, KINDS
from recall.model.results import Entry, SessionPage
from recall.model.session import TranscriptEntry
from recall.reports.costs import Estimator
from recall.search.present.excerpt import densest

PAGE_ENTRIES = 40
CONTEXT_ENTRIES = 3


class PageRequest(NamedTuple):
    target: str
    start: int | None
    limit: int | None
    everything: bool
    context: int | None
    deep: bool
    query: str | None
    budget: int


def _deep_entries(reader: Reader, row: SessionRow, warnings: list[Notice]) -> list[TranscriptEntry]:
    from recall.index.read.deep import read_again

    cause = "only the archive has this session, without its tool output and reasoning"
    try:
        turns = read_again(reader, row.ref, DEEP_KINDS) or []
        entries = [entry for turn in turns[1:] for entry in turn]
        if reader.transcript_of(row.ref) or any(entry.kind in DEEP_KINDS for entry in entries):
            return entries
    except OSError as error:
        cause = f"cannot read {row.source_path}: {describe(error)}"
    warnings.append(Notice("no_transcript", f"showing the indexed entries only: {cause}", row.source_path))
    return reader.entries(row.id)


def _match_position(text: str, query: str | None, reach: int) -> int | None:
    if not query:
        return None
    from recall.search.query.parse import parse_query
    from recall.search.scan.patterns import AnyPattern, Pattern

    words = [query, *(term.text for term in parse_query(query))]
    spans = sorted(AnyPattern([Pattern(word, is_regex=False) for word in words]).spans(text))
    return densest(spans, reach) if spans else None


def shortened(text: str, size: int, query: str | None) -> str:
    """The region around the query's match, else the head and the tail."""
    if len(text) <= size:
        return text

    def gap(count: int) -> str:
        return f"\n[… {count:,} characters cut …]\n" if count else ""

    room = max(size - 2 * len(gap(len(text))), 20)
    if (position := _match_position(text, query, room // 2)) is None:
        head = room * 2 // 3
        return text[:head] + gap(len(text) - room) + text[head - room :]
    start = max(min(position - room // 3, len(text) - room), 0)
    return gap(start).lstrip() + text[start : start + room] + gap(len(text) - start - room).rstrip()


def _within_budget(ref: str, entries: list[TranscriptEntry], cited: int | None, request: PageRequest) -> list[Entry]:
    """Around a cite, the entries share the budget and the cited one gets most. Otherwise the page ends early."""
    if cited is not None or len({entry.seq for entry in entries}) == 1:
        others = max(request.budget // (2 * len(entries)), 80)
    else:
        others = max(request.budget // 15, 400)
    page: list[Entry] = []
    used = 0
    for seq, group in groupby(entries, lambda entry: entry.seq):  # The next page starts at a number, so none is split.
        together = list(group)
        share = min(others, max(request.budget // len(together), 80))
        long = [entry for entry in together if entry.kind not in DEEP_KINDS and len(entry.text) > share]
        shown = []
        for entry in together:
            size = max(share, request.budget // (2 * len(long))) if seq == cited and entry in long else share
            shown.append(public_entry(ref, entry, shortened(entry.text, size, request.query)))
        used += sum(len(entry.text) for entry in shown)
        if cited is None and used > request.budget and page:
            break
        page += shown
    return page


def _window(
    seqs: list[int], first: int | None, last: int | None, cited: int | None, request: PageRequest
) -> tuple[int, int]:
    """Where the page starts and ends among the session's entry numbers."""
    low = bisect_left(seqs, request.start if request.start is not None else first or 0)
    high = len(seqs) if last is None else bisect_right(seqs, last)
    if cited is None:
        return low, high if request.everything else min(high, low + (request.limit or PAGE_ENTRIES))
    if request.everything and request.context is None:
        return 0, high
    context = CONTEXT_ENTRIES if request.context is None else request.context
    return max(low - context, 0), low + context + 1


def read_page(reader: Reader, request: PageRequest, *, estimate: bool) -> SessionPage:
    if request.limit is not None and request.limit < 1:
        raise UsageError("--limit must be at least 1")
    for flag, value in {"--from": request.start, "--context": request.context}.items():
        if value is not None and value < 0:
            raise UsageError(f"{flag} must be at least 0")
    row, first, last = reader.resolve_cite(request.target)
    warnings = reader.warnings
    if request.deep:
        entries = _deep_entries(reader, row, warnings)
    else:
        entries = [entry for entry in reader.entries(row.id) if KINDS[entry.kind].shown]
    seqs = sorted({entry.seq for entry in entries})
    if first is not None and first > max([row.last_seq, *seqs[-1:]]):
        raise RecallError("not_found", f"{row.ref} has no entry {first}: its last is {row.last_seq}")
    cited = first if last is None and request.start is None else None
    low, high = _window(seqs, first, last, cited, request)
    wanted = set(seqs[low:high])
    chosen = [entry for entry in entries if entry.seq in wanted]
    if request.everything or not chosen:
        page = [public_entry(row.ref, entry) for entry in chosen]
    else:
        page = _within_budget(row.ref, chosen, cited, request)
    after = bisect_right(seqs, page[-1].seq) if page else len(seqs)
    return SessionPage(
        session=Estimator(reader).session(row) if estimate else reader.session(row),
        entries=page,
        previous=seqs[max(min(low, len(seqs)) - (request.limit or PAGE_ENTRIES), 0)] if low and seqs else None,
        next=seqs[after] if after < len(seqs) else None,
        warnings=warnings,
    )
