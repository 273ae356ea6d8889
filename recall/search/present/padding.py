"""Choose which hits a reader is shown. The text output, MCP and `browse` all ask for this, with `concise`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from recall.model.options import SearchOptions

_WEAK_HITS = 3
_SCRAP = 0.5  # A hit that holds no more than this share of the terms has only a scrap of the query.
_BY_MEANING = 0.75
_Hit = TypeVar("_Hit")


def is_concise(options: SearchOptions) -> bool:
    """Whoever insists on meaning has asked for hits that lack the words."""
    return options.concise and not options.partial and not options.semantic


def share_held(missing: int, terms: int, *, by_meaning: bool) -> float:
    """A hit that the model found close is no scrap, whichever words it lacks."""
    if not missing:
        return 1.0
    return _BY_MEANING if by_meaning else 1 - missing / terms


def without_padding(
    ranked: Iterable[_Hit], full_count: int, held: Callable[[_Hit], float]
) -> tuple[Iterator[_Hit], int]:
    """The hits to show, in their order, and how many of them are partial. `held` is a hit's share of the terms.

    A long session may hold every word by chance, so a hit that outranks all full ones stays, unless it is a scrap.
    """
    rest = iter(ranked)
    if not full_count:
        few = list(islice(rest, _WEAK_HITS))
        return iter(few), len(few)
    leading: list[_Hit] = []
    for hit in rest:
        share = held(hit)
        if share == 1:
            other_full = islice((other for other in rest if held(other) == 1), full_count - 1)
            return chain(leading, [hit], other_full), len(leading)
        if share > _SCRAP and len(leading) < _WEAK_HITS:
            leading.append(hit)
    return iter(leading), len(leading)
