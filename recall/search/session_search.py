"""One search of the sessions: choose how to match, then order, group and page the hits."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from recall.errors import RecallError
from recall.index.read.reader import Reader
from recall.index.read.selection import Selection
from recall.index.schema import SessionRow
from recall.model.options import SearchOptions
from recall.model.results import Coverage, SessionResults
from recall.search.present.hits import Found, build_hits
from recall.search.present.outcomes import SessionOutcome
from recall.search.query.expand import Expander, exactly
from recall.search.rank.ranking import TURNS_READ, Quote, Ranked, Ranking

if TYPE_CHECKING:
    from recall.search.rank.semantic import Semantic

PARTIAL_ALTERNATIVE = 0.6  # of `--or` queries, one that is matched whole goes first
_HITS_BEFORE_OTHERS = 2  # with --group message: a session's further hits wait until every session has had its turn
_GAPS = ("source_unavailable", "unreadable_source", "no_permission")  # warnings that mean: something was not searched
_OUTSIDE_SECONDS = 0.5


def wanted_kinds(options: SearchOptions) -> set[str] | None:
    """`--role` names the two kinds of prose."""
    if options.role and options.kind:
        return {kind for kind in options.kind if kind in options.role}
    return {*options.role, *options.kind} or None


def _peek(items: Iterable[Ranked]) -> tuple[Ranked | None, Iterable[Ranked]]:
    first = next(rest := iter(items), None)
    return first, chain([first] if first else [], rest)


def _noting_ranks(items: Iterable[Ranked], ranks: dict[int, int]) -> Iterator[Ranked]:
    for rank, item in enumerate(items, 1):
        ranks[item.session] = rank
        yield item


class SessionSearch:
    def __init__(
        self,
        reader: Reader,
        queries: list[str],
        options: SearchOptions,
        selection: Selection,
        semantic: "Semantic | None",
    ) -> None:
        self._reader, self._queries, self._options = reader, queries, options
        self._selection, self._semantic, self._kinds = selection, semantic, wanted_kinds(options)
        self._covered = selection.sessions

    def run(self) -> SessionOutcome:
        if self._options.deep:
            return self._deep()
        return self._by_pattern() if self._options.match in ("literal", "regex") else self._by_words()

    def _rankings(self, kinds: set[str] | None) -> list[Ranking]:
        exact, expander = self._options.match == "words", Expander(self._reader.fulltext)
        rankings = []
        for query in self._queries:
            rankings.append(
                Ranking(self._reader, exactly(query) if exact else expander.expand(query), self._covered, kinds)
            )
            if exact:
                rankings[-1].candidates.keep_only(rankings[-1].candidates.full_matches())
        return rankings

    def _merged(self, rankings: list[Ranking]) -> Iterator[Ranked]:
        if len(rankings) == 1:
            return rankings[0].ranked()
        best: dict[int, Ranked] = {}
        for number, ranking in enumerate(rankings):
            full = ranking.candidates.full_matches()
            for item in ranking.ranked():
                factor = 1 if item.session in full else PARTIAL_ALTERNATIVE
                if item.session not in best or item.score * factor > best[item.session].score:
                    shares = {name: share * factor for name, share in item.shares.items()}
                    best[item.session] = replace(item, score=item.score * factor, shares=shares, alternative=number)
        return iter(sorted(best.values(), key=lambda item: -item.score))

    def _by_words(self) -> SessionOutcome:
        options, rankings = self._options, self._rankings(self._kinds)
        named = [row.id for query in self._queries for row in self._named(query.strip())]
        lexical: dict[int, int] = {}  # each session's rank by words, filled in as far as the ranking is consumed
        best, ranked = _peek(_noting_ranks(self._merged(rankings), lexical))
        semantic_error = None
        if self._semantic and not named and (options.semantic or not (best and best.close)):
            best, ranked = _peek(self._semantic.blend_sessions(self._reader, list(ranked), self._covered, self._kinds))
            semantic_error = self._semantic.error
        top = (best.score if best else 1.0) * (2 if named else 1)
        ranked = chain(
            [self._exact(session, top) for session in named], (item for item in ranked if item.session not in named)
        )
        if options.sort == "newest":
            ranked = self._newest_first(ranked, rankings)

        def found(item: Ranked) -> Found:
            ranking = rankings[item.alternative]
            if item.session in lexical and not item.quotes:
                item.quotes = ranking.quotes(item.session, TURNS_READ)
            missing = [] if item.session in named else ranking.missing(item.session)
            return Found(item, ranking.finder, missing, ranking.match_count(item.session), lexical.get(item.session))

        def every_quote(item: Ranked) -> list[Quote]:
            return rankings[item.alternative].quotes(item.session, None) or item.quotes

        items = self._per_message(ranked, every_quote) if options.group == "message" else iter(ranked)
        full = set().union(*[ranking.candidates.full_matches() for ranking in rankings]) - self._reader.hidden
        weak = not named and not full & self._covered
        outcome = SessionOutcome(
            replace(
                self._page(map(found, islice(items, options.offset, None)), top, weak), semantic_error=semantic_error
            ),
            [correction for ranking in rankings for correction in ranking.corrections() if not named],
            full - self._covered,
        )
        if weak and self._kinds is not None:
            unfiltered = [ranking.candidates.full_matches() for ranking in self._rankings(None)]
            outcome.other_kinds = len(set().union(*unfiltered) & self._covered)
        return outcome

    def _newest_first(self, ranked: Iterable[Ranked], rankings: list[Ranking]) -> Iterable[Ranked]:
        """Full matches go first, or any recent session with one common word of the query would lead."""
        full = set().union(*[ranking.candidates.full_matches() for ranking in rankings])
        recency = rankings[0].candidates.recency
        return sorted(
            ranked, key=lambda item: ("exact" not in item.shares, item.session not in full, -recency[item.session])
        )

    def _named(self, query: str) -> list[SessionRow]:
        """A pasted id, ref or cite, or a telling start of one."""
        if re.fullmatch(r"(?:s_[0-9a-f]{6,}|[0-9a-f]{8}[0-9a-f-]*|ses_\w{8,})(?::[\d-]+)?", query):
            with suppress(RecallError):
                return [self._reader.resolve_cite(query)[0]]
        return self._reader.named(query)

    def _exact(self, session: int, score: float) -> Ranked:
        opening = ((number, entry) for number, turn in enumerate(self._reader.turns(session)) for entry in turn)
        quotes = [Quote(1.0, number, entry) for number, entry in islice(opening, 3) if entry.seq][:1]
        return Ranked(session, score, {"exact": score}, quotes, close=True)

    def _per_message(self, ranked: Iterable[Ranked], every_quote: Callable[[Ranked], list[Quote]]) -> Iterator[Ranked]:
        waiting = []
        for item in ranked:
            quotes = every_quote(item)
            if self._options.sort == "newest":
                quotes.sort(key=lambda quote: -quote.entry.seq)
            hits = [replace(item, quotes=[quote], matches=len(quotes)) for quote in quotes]
            yield from hits[:_HITS_BEFORE_OTHERS]
            waiting += hits[_HITS_BEFORE_OTHERS:]
        yield from waiting

    def _by_pattern(self) -> SessionOutcome:
        from recall.search.scan.indexed import Scan
        from recall.search.scan.patterns import AnyPattern, Pattern

        options = self._options
        finder = AnyPattern([Pattern(query, is_regex=options.match == "regex") for query in self._queries])
        scan = Scan(self._reader, finder, self._covered, self._kinds)
        items = scan.matches(self._covered, newest_first=options.sort == "newest")
        if options.group == "message":
            items = self._per_message(items, lambda item: item.quotes)
        page = list(islice(items, options.offset + options.limit + 1))
        found = (Found(item, finder, [], item.matches or len(item.quotes), rank) for rank, item in enumerate(page, 1))
        top = max((item.score for item in page), default=1.0)
        outcome = SessionOutcome(self._page(islice(found, options.offset, None), top, weak=not page))
        if not page:
            deadline = time.monotonic() + _OUTSIDE_SECONDS
            for item in scan.matches(set().union(*self._selection.failing.values()), newest_first=True):
                outcome.full_outside.add(item.session)
                if time.monotonic() > deadline:
                    break
        return outcome

    def _deep(self) -> SessionOutcome:
        from recall.search.scan.deep import Cursor, DeepSearch, Probe
        from recall.search.scan.patterns import Pattern

        options, indexed = self._options, {}
        cursor = Cursor.parse(options.cursor) if options.cursor else None
        if options.match in ("literal", "regex"):
            rankings, alternatives = (
                [],
                [[Pattern(query, is_regex=options.match == "regex")] for query in self._queries],
            )
        else:
            rankings = self._rankings(self._kinds)
            alternatives = [[Pattern(term.text, is_regex=False) for term in one.expansion.terms] for one in rankings]
            full = set().union(*[ranking.candidates.full_matches() for ranking in rankings])
            indexed = {item.session: item for item in self._merged(rankings) if item.session in full}
        probe = Probe(self._reader.config, list(filter(None, alternatives)), self._kinds)
        search = DeepSearch(self._reader, probe, self._covered, indexed)
        page = search.page(cursor, options.limit, options.deep_seconds, per_message=options.group == "message")

        def found(rank: int, item: Ranked) -> Found:
            if "pattern" in item.shares:
                return Found(item, probe.finder, [], len(item.quotes), rank)
            ranking = rankings[item.alternative]
            item = replace(item, quotes=item.quotes or ranking.quotes(item.session, TURNS_READ))
            return Found(item, ranking.finder, [], ranking.match_count(item.session), rank)

        top = max((item.score for item in page.found), default=1.0)
        results = self._page((found(*each) for each in enumerate(page.found, 1)), top, weak=not page.found)
        counts = {**results.coverage.left_out, "notReached": page.remaining, "noTranscript": page.indexed_only}
        coverage = replace(
            results.coverage,
            searched=page.searched,
            left_out={reason: count for reason, count in counts.items() if count},
            complete=results.coverage.complete and not page.remaining,
        )
        return SessionOutcome(replace(results, next_cursor=page.next_cursor, coverage=coverage), warnings=page.warnings)

    def _page(self, found: Iterable[Found], top: float, weak: bool) -> SessionResults:
        """`found` starts at the offset."""
        options, freshness = self._options, self._reader.freshness
        page = list(islice((item for item in found if item.ranked.quotes), options.limit + 1))
        left_out = self._selection.left_out()
        troubled = any(notice.type in _GAPS for notice in freshness.warnings)
        return SessionResults(
            results=build_hits(self._reader, page[: options.limit], options, top),
            weak=weak,
            next_offset=options.offset + options.limit if len(page) > options.limit else None,
            next_cursor=None,
            coverage=Coverage(
                searched=len(self._covered),
                left_out=left_out,
                complete=not (freshness.stale or troubled),
                stale=freshness.stale,
                pending=freshness.pending,
            ),
        )
