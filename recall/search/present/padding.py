"""Choose which hits a reader is shown. The text output, MCP and `browse` all ask for this, with `concise`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Protocol, TypeVar

from msgspec import Struct

from recall.model.options import SearchOptions
from recall.search.present.hits import telling
from recall.search.rank.ranking import TURNS_READ, Quote, Ranked, Ranking

_WEAK_HITS = 3
_SCRAP = 0.5  # A hit that holds no more than this share of the terms has only a scrap of the query.
_BY_MEANING = 0.75  # the share that a hit by meaning is taken to hold
_FAR_BEHIND = 0.6  # of the best score
_CLOSE_BEHIND = 0.8
_MOST_MISSES = 6


class _Scored(Protocol):
    @property
    def score(self) -> float: ...


_Hit = TypeVar("_Hit", bound=_Scored)


def is_concise(options: SearchOptions) -> bool:
    """Whoever insists on meaning has asked for hits that lack the words."""
    return options.concise and not options.partial and not options.semantic


def share_held(missing: int, terms: int, *, by_meaning: bool) -> float:
    """A hit that the model found close is no scrap, whichever words it lacks."""
    if not missing:
        return 1.0
    return _BY_MEANING if by_meaning else 1 - missing / terms


class TermsHeld(Struct, frozen=True):
    """How much of its query each session holds."""

    rankings: list[Ranking]
    full: set[int]  # the covered sessions that hold all of one

    def missing(self, hit: Ranked) -> list[str]:
        return [] if hit.session in self.full else self.rankings[hit.alternative].missing(hit.session)

    def share(self, hit: Ranked) -> float:
        terms = len(self.rankings[hit.alternative].expansion.terms)
        return share_held(len(self.missing(hit)), terms, by_meaning=hit.by_meaning)

    def is_noise(self, hit: Ranked) -> bool:
        """It lacks most terms, and shows only lookalikes or parts of the rest: `found` for ModuleNotFoundError."""
        quote = _quote(self.rankings, hit)
        return quote is not None and self.share(hit) < _SCRAP and quote.fuzzy_share == 1 and not quote.together

    def partial_count(self) -> int:
        matching = set().union(*[ranking.candidates.session_scores for ranking in self.rankings])
        return len(matching - self.full)


def _quote(rankings: list[Ranking], hit: Ranked) -> Quote | None:
    """What would be printed; None for a hit that does not rest on its words."""
    if "exact" in hit.shares or hit.by_meaning:
        return None
    hit.quotes = hit.quotes or rankings[hit.alternative].quotes(hit.session, TURNS_READ)
    return telling(hit.quotes) if hit.quotes else None


class WithoutScattered:
    """The hits, less the full ones whose terms stand apart, unless they are close behind the best full one.

    To tell, a session must be read. So this ends after a run of misses, since the hits further down are weaker still.
    """

    def __init__(self, ranked: Iterable[Ranked], rankings: list[Ranking], full: set[int]) -> None:
        self._ranked = ranked
        self._rankings = rankings
        self._full = full
        self.left_out = 0  # as far as the hits have been consumed

    def __iter__(self) -> Iterator[Ranked]:
        least = 0.0
        misses = 0
        unseen = len(self._full)
        for hit in self._ranked:
            if hit.session not in self._full:
                yield hit
                continue
            unseen -= 1
            quote = _quote(self._rankings, hit)
            together = quote is None or quote.together
            if together or hit.score >= least:
                least = max(least, hit.score * (_CLOSE_BEHIND if together else _FAR_BEHIND))
                misses = 0
                yield hit
                continue
            self.left_out += 1
            misses += 1
            if misses == _MOST_MISSES:
                self.left_out += unseen
                return


def without_padding(
    ranked: Iterable[_Hit],
    full_count: int,
    held: Callable[[_Hit], float],
    noise: Callable[[_Hit], bool] = lambda _: False,
) -> tuple[Iterator[_Hit], int]:
    """The hits to show, in their order, and how many of them are partial. `held` is a hit's share of the terms.

    A long session may hold every word by chance, and not every word of a sentence is meant. So a hit that is no scrap
    stays if it outranks all full ones, or is close behind the best.
    """
    rest = iter(ranked)
    if not full_count:
        few = [hit for hit in islice(rest, _WEAK_HITS) if not noise(hit)]
        few = [hit for hit in few if hit.score >= _FAR_BEHIND * few[0].score]
        return iter(few), len(few)
    leading: list[_Hit] = []
    full = partial = 0
    for hit in rest:
        share = held(hit)
        is_behind = full > 0 and hit.score < _CLOSE_BEHIND * leading[0].score
        if share == 1:
            leading.append(hit)
            full += 1
        elif share > _SCRAP and partial < _WEAK_HITS and not is_behind:
            leading.append(hit)
            partial += 1
        if is_behind or full == _WEAK_HITS:
            break
    other_full = islice((other for other in rest if held(other) == 1), max(full_count - full, 0))
    return chain(leading, other_full), partial
