"""Dress ranked sessions as hits: excerpt, cite, context and, for an error, what came of it."""

from msgspec import Struct

from recall.index.blocks import searchable_text
from recall.index.read.entries import public_entry
from recall.index.read.reader import Reader
from recall.index.schema import SessionRow
from recall.model.kinds import KINDS
from recall.model.options import SearchOptions
from recall.model.results import Entry, ErrorHit, Fix, Ranks, SessionHit
from recall.model.session import GENERATED, TranscriptEntry
from recall.search.present.excerpt import Finder, make_excerpt
from recall.search.rank.ranking import Quote, Ranked

_CONTEXT_WIDTH = 600
_NEARLY = 0.6  # of the best quote's score


class Found(Struct, frozen=True):
    ranked: Ranked
    finder: Finder
    missing: list[str]
    match_count: int
    lexical_rank: int | None


def telling(quotes: list[Quote]) -> Quote:
    """Of the quotes nearly as good as the best, one with the terms together. The title is in the heading already."""
    nearly_best = [quotes[0], *(quote for quote in quotes[1:] if quote.score >= _NEARLY * quotes[0].score)]
    return max(nearly_best, key=lambda quote: (quote.together, quote.entry.kind != "title"))


def _outcome(reader: Reader, session: int, ref: str, quote: Quote) -> Entry | None:
    """The reply that closed the error's turn, or else the next: that is where a fix is reported."""
    for number in (quote.turn, quote.turn + 1):
        for entry in reversed(reader.turn(session, number)):
            if entry.kind == "assistant" and entry.seq > quote.entry.seq:
                return public_entry(ref, entry, make_excerpt(entry.text, None).text)
    return None


def _fix(reader: Reader, row: SessionRow, error: TranscriptEntry) -> Fix | None:
    if not error.command_distance:
        return None
    from recall.work.fixes import find_fix

    return find_fix(row, reader.entries(row.id), error)


def _context(reader: Reader, session: int, ref: str, found: Found, count: int) -> list[Entry]:
    """Of the kinds that `show` hides, it holds only the hit itself."""
    hit = telling(found.ranked.quotes).entry
    return [
        public_entry(ref, entry, make_excerpt(searchable_text(entry), found.finder, _CONTEXT_WIDTH).text)
        if len(entry.text) > _CONTEXT_WIDTH
        else public_entry(ref, entry)
        for entry in reader.entries_between(session, hit.seq - count, hit.seq + count)
        if KINDS[entry.kind].shown or (entry.seq, entry.kind) == (hit.seq, hit.kind)
    ]


def explained(shares: dict[str, float], top: float, fuzzy_share: float) -> dict[str, float]:
    """The parts of the score, and under `lexical` and `fuzzy` the same total split by how the words matched."""
    by_words = sum(share for name, share in shares.items() if name not in ("semantic", "exact"))
    channels = {"lexical": by_words * (1 - fuzzy_share), "fuzzy": by_words * fuzzy_share}
    return {name: round(share / top, 4) for name, share in (channels | shares).items() if share}


def ranks_of(lexical: int | None, fuzzy_share: float, semantic: int | None, *, exact: bool) -> Ranks:
    return Ranks(
        exact=1 if exact else None,
        lexical=lexical if fuzzy_share < 1 else None,
        fuzzy=lexical if fuzzy_share > 0 else None,
        semantic=semantic,
    )


def build_hit(reader: Reader, found: Found, rank: int, options: SearchOptions, top: float) -> SessionHit:
    item = found.ranked
    quote = telling(item.quotes)
    entry = quote.entry
    row = reader.row(item.session)
    excerpt = make_excerpt(searchable_text(entry), found.finder)
    is_error = entry.kind == "error"
    shape = ErrorHit if is_error else SessionHit
    return shape(
        **reader.session_fields(row),
        rank=rank,
        ranks=ranks_of(found.lexical_rank, quote.fuzzy_share, item.semantic_rank, exact="exact" in item.shares),
        score=round(min(max(item.score / top, 0), 1), 4),
        match_count=found.match_count,
        cite=f"{row.ref}:{entry.seq}",
        entry_id=f"{row.ref}:{entry.seq}",
        kind=entry.kind,
        excerpt=excerpt.text,
        highlights=excerpt.highlights,
        abandoned=entry.abandoned,
        copied=entry.copied,
        missing_terms=found.missing,
        match="partial" if found.missing else "full",
        generated=entry.tool == GENERATED,
        semantic_similarity=None if item.similarity is None else round(item.similarity, 4),
        path=entry.change.path if entry.change else None,
        applied=entry.change.applied if entry.change else None,
        outcome=_outcome(reader, item.session, row.ref, quote) if is_error else None,
        fix=_fix(reader, row, entry) if is_error else None,
        context=_context(reader, item.session, row.ref, found, options.context) if options.context else None,
        explain=explained(item.shares, top, quote.fuzzy_share) if options.explain else None,
    )
