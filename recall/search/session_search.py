"""One search of the sessions: choose how to match, then order, group and page the hits."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from recall.errors import RecallError
from recall.index.read.reader import Reader
from recall.index.read.selection import Selection
from recall.index.schema import SessionRow
from recall.model.kinds import varieties_of
from recall.model.options import SearchOptions
from recall.model.results import Coverage, SessionResults
from recall.search.present.hits import Found, build_hit
from recall.search.present.outcomes import SessionOutcome
from recall.search.present.padding import TermsHeld, WithoutScattered, is_concise, without_padding
from recall.search.query.expand import expand
from recall.search.rank.commits import Commits
from recall.search.rank.ranking import TURNS_READ, Quote, Ranked, Ranking
from recall.system.debug import phase

if TYPE_CHECKING:
    from recall.search.rank.semantic import Semantic

PARTIAL_ALTERNATIVE = 0.6  # Among `--or` queries, one that is matched whole goes first.
_HITS_BEFORE_OTHERS = 2  # With --group message, further hits wait until every session has had its turn.
_GAPS = ("source_unavailable", "unreadable_source", "no_permission")  # These mean that something was not searched.
_OUTSIDE_SECONDS = 0.5


def wanted_kinds(options: SearchOptions) -> set[str] | None:
    """The varieties of text to search; None for all. `--role` names the two kinds of prose."""
    if options.role and options.kind:
        return varieties_of(options.role) & varieties_of(options.kind)
    return varieties_of({*options.role, *options.kind}) or None


def _once_per_call(quotes: list[Quote]) -> list[Quote]:
    """A file and its patch, or a command and its commit, are one message under one cite. The best stands for it."""
    kinds: dict[tuple[int, str], str] = {}
    return [
        quote
        for quote in quotes
        if not quote.entry.tool
        or kinds.setdefault((quote.entry.seq, quote.entry.tool), quote.entry.kind) == quote.entry.kind
    ]


def _peek(items: Iterable[Ranked]) -> tuple[Ranked | None, Iterable[Ranked]]:
    first = next(rest := iter(items), None)
    return first, chain([first] if first else [], rest)


def _noting_ranks(items: Iterable[Ranked], ranks: dict[int, int]) -> Iterator[Ranked]:
    for rank, item in enumerate(items, 1):
        ranks[item.session] = rank
        yield item


def _full_matches(rankings: list[Ranking]) -> set[int]:
    return set().union(*[ranking.candidates.full_matches() for ranking in rankings])


def _found(item: Ranked, ranking: Ranking, missing: list[str], rank: int | None) -> Found:
    """A session that was ranked by an estimate is read only now."""
    if rank and not item.quotes:
        item.quotes = ranking.quotes(item.session, TURNS_READ)
    return Found(item, ranking.finder, missing, ranking.candidates.match_count(item.session), rank)


class SessionSearch(Struct):
    reader: Reader
    queries: list[str]
    options: SearchOptions
    selection: Selection
    kinds: set[str] | None
    semantic: "Semantic | None"

    def run(self) -> SessionOutcome:
        commits = Commits(self.reader, self.queries, self.options, self.selection.sessions, self.kinds)
        if self.options.deep:
            return self._deep(commits)
        outcome = self._by_pattern(commits) if self.options.match in ("literal", "regex") else self._by_words(commits)
        outcome.full_outside |= commits.outside
        return outcome

    @phase("expansion and look-up")
    def _rankings(self, kinds: set[str] | None) -> list[Ranking]:
        exact = self.options.match == "words"
        expansions = [expand(query, self.reader.fulltext, exact=exact) for query in self.queries]
        rankings = [Ranking(self.reader, expansion, self.selection.sessions, kinds) for expansion in expansions]
        if exact:
            for ranking in rankings:
                ranking.candidates.keep_only(ranking.candidates.full_matches())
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

    def _by_words(self, commits: Commits) -> SessionOutcome:
        covered = self.selection.sessions
        rankings = self._rankings(self.kinds)
        full = _full_matches(rankings) - self.reader.hidden
        named = [row.id for query in self.queries for row in self._named(query.strip())]
        is_exact = bool(named or commits.quotes)
        lexical: dict[int, int] = {}  # each session's rank by words, filled in as far as the ranking is consumed
        with phase("ranking"):
            best, ranked = _peek(_noting_ranks(self._merged(rankings), lexical))
        error = None
        if self.semantic and not is_exact and (self.options.semantic or not (best and best.close)):
            best, ranked = _peek(self.semantic.blend_sessions(self.reader, list(ranked), covered, self.kinds))
            error = self.semantic.error
        top = (best.score if best else 1.0) * (2 if is_exact else 1)
        ranked = chain([self._exact(one, top) for one in named], (one for one in ranked if one.session not in named))
        held = TermsHeld(rankings, (full & covered).union(named))
        ranked, unshown = self._trimmed(ranked, held, len(commits.quotes))
        if self.options.sort == "newest":
            # Full matches go first, or any recent session with one common word of the query would lead.
            recency = rankings[0].candidates.recency
            ranked = sorted(
                ranked, key=lambda one: (one.session in named, one.session in full, recency[one.session]), reverse=True
            )
        if self.options.group == "message":
            ranked = self._per_message(ranked, lambda one: rankings[one.alternative].quotes(one.session, None))
        ranked = commits.ahead_of(ranked, top)

        def found(item: Ranked) -> Found:
            if commits.is_hit(item):
                return Found(item, commits, [], 1, None)
            return _found(item, rankings[item.alternative], held.missing(item), lexical.get(item.session))

        weak = not is_exact and not full & covered
        results = self._page(map(found, islice(ranked, self.options.offset, None)), top, weak)
        corrections = [correction for ranking in rankings for correction in ranking.corrections() if not is_exact]
        outcome = SessionOutcome(replace(results, semantic_error=error), corrections, full - covered)
        outcome.unshown = unshown()
        if weak and self.kinds is not None:
            outcome.other_kinds = len(_full_matches(self._rankings(None)) & covered)
        return outcome

    def _trimmed(
        self, ranked: Iterable[Ranked], held: TermsHeld, commit_hits: int
    ) -> tuple[Iterable[Ranked], Callable[[], int]]:
        """The hits less the padding, and a count of those left out, to be asked once the page has been taken."""
        if not is_concise(self.options):
            return ranked, lambda: 0
        kept, shown = without_padding(ranked, len(held.full) + commit_hits, held.share, held.is_noise)
        scraps = max(held.partial_count() - shown, 0)
        several_terms = any(len(ranking.expansion.terms) > 1 for ranking in held.rankings)
        if not several_terms or self.options.match != "smart" or self.options.sort == "newest":
            return kept, lambda: scraps
        together = WithoutScattered(kept, held.rankings, held.full)
        return together, lambda: scraps + together.left_out

    def _named(self, query: str) -> list[SessionRow]:
        """A pasted id, ref or cite, or a telling start of one."""
        if re.fullmatch(r"(?:s_[0-9a-f]{6,}|[0-9a-f]{8}[0-9a-f-]*|ses_\w{8,})(?::[\d-]+)?", query):
            with suppress(RecallError):
                return [self.reader.resolve_cite(query)[0]]
        return self.reader.named(query)

    def _exact(self, session: int, score: float) -> Ranked:
        opening = ((number, entry) for number, turn in enumerate(self.reader.turns(session)) for entry in turn)
        quotes = [Quote(1.0, number, entry) for number, entry in islice(opening, 3) if entry.seq][:1]
        return Ranked(session, score, {"exact": score}, quotes, close=True)

    def _per_message(self, ranked: Iterable[Ranked], every_quote: Callable[[Ranked], list[Quote]]) -> Iterator[Ranked]:
        waiting = []
        for item in ranked:
            quotes = _once_per_call(every_quote(item) or item.quotes)
            if self.options.sort == "newest":
                quotes.sort(key=lambda quote: -quote.entry.seq)
            hits = [replace(item, quotes=[quote], matches=len(quotes)) for quote in quotes]
            yield from hits[:_HITS_BEFORE_OTHERS]
            waiting += hits[_HITS_BEFORE_OTHERS:]
        yield from waiting

    def _by_pattern(self, commits: Commits) -> SessionOutcome:
        from recall.search.scan.indexed import Scan
        from recall.search.scan.patterns import AnyPattern, Pattern

        options = self.options
        finder = AnyPattern([Pattern(query, is_regex=options.match == "regex") for query in self.queries])
        scan = Scan(self.reader, finder, self.selection.sessions, self.kinds)
        items = scan.matches(self.selection.sessions, newest_first=options.sort == "newest")
        if options.group == "message":
            items = self._per_message(items, lambda item: item.quotes)
        page = list(islice(items, options.offset + options.limit + 1 + len(commits.quotes)))
        page = list(commits.ahead_of(page, 2 * max((item.score for item in page), default=1.0)))
        found = (
            Found(item, commits if commits.is_hit(item) else finder, [], item.matches or len(item.quotes), rank)
            for rank, item in enumerate(page, 1)
        )
        top = max((item.score for item in page), default=1.0)
        outcome = SessionOutcome(self._page(islice(found, options.offset, None), top, weak=not page))
        if not page:
            deadline = time.monotonic() + _OUTSIDE_SECONDS
            for item in scan.matches(set().union(*self.selection.failing.values()), newest_first=True):
                outcome.full_outside.add(item.session)
                if time.monotonic() > deadline:
                    break
        return outcome

    def _deep(self, commits: Commits) -> SessionOutcome:
        from recall.search.scan.deep import Cursor, DeepSearch
        from recall.search.scan.patterns import Pattern
        from recall.search.scan.probe import Probe

        options = self.options
        rankings: list[Ranking] = []
        indexed = {}
        cursor = Cursor.parse(options.cursor) if options.cursor else None
        if options.match in ("literal", "regex"):
            alternatives = [[Pattern(query, is_regex=options.match == "regex")] for query in self.queries]
        else:
            rankings = self._rankings(self.kinds)
            alternatives = [[Pattern(term.text, is_regex=False) for term in one.expansion.terms] for one in rankings]
            full = _full_matches(rankings)
            indexed = {item.session: item for item in self._merged(rankings) if item.session in full}
        indexed |= {item.session: item for item in commits.hits(1.0)}
        probe = Probe(self.reader.config, list(filter(None, alternatives)), self.kinds)
        search = DeepSearch(self.reader, probe, self.selection.sessions, indexed)
        page = search.page(cursor, options.limit, options.deep_seconds, per_message=options.group == "message")

        def found(rank: int, item: Ranked) -> Found:
            if commits.is_hit(item):
                return Found(item, commits, [], 1, None)
            if "pattern" in item.shares:
                return Found(item, probe.finder, [], len(item.quotes), rank)
            return _found(item, rankings[item.alternative], [], rank)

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

    @phase("hits")
    def _page(self, found: Iterable[Found], top: float, weak: bool) -> SessionResults:
        """`found` starts at the offset."""
        options = self.options
        freshness = self.reader.freshness
        page = list(islice((item for item in found if item.ranked.quotes), options.limit + 1))
        shown = enumerate(page[: options.limit], options.offset + 1)
        troubled = any(notice.type in _GAPS for notice in freshness.warnings)
        return SessionResults(
            results=[build_hit(self.reader, item, rank, options, top) for rank, item in shown],
            weak=weak,
            next_offset=options.offset + options.limit if len(page) > options.limit else None,
            next_cursor=None,
            coverage=Coverage(
                searched=len(self.selection.sessions),
                left_out=self.selection.left_out(),
                complete=not (freshness.stale or troubled),
                stale=freshness.stale,
                pending=freshness.pending,
            ),
        )
