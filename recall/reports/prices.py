"""What a model's tokens cost: the configuration's prices, else the list that comes with genai-prices.

The list takes longer to import than a whole search, so it is imported only when a call needs it. Its updater is never
started. Its calculator is too slow for a history's calls, so only its rates are taken.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from recall.config import Price
from recall.text.dates import to_datetime

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice

_QUARTER_HOUR = 900_000  # Listed prices change at midnight, and for off-peak hours on the half hour.
_RELEASE_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")
_BEDROCK = re.compile(r"(?:^|\.)anthropic\.(claude-.+)")
# The maker's price says nothing about a model that runs on the user's machine, or that is given away.
_NOT_SOLD = re.compile(r"^(?:ollama|lm-?studio|llama[.-]?cpp|vllm|local)/|[:-]free$")


class Tier(NamedTuple):
    """Dollars a million tokens, for all tokens of a call whose prompt is longer than `above`."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float


class Prices:
    def __init__(self, configured: Mapping[str, Price]) -> None:
        self._configured = {name.lower(): price for name, price in configured.items()}
        self._tiers: dict[tuple[str, int], tuple[Tier, ...]] = {}

    def tiers(self, model: str, at: int) -> tuple[Tier, ...]:
        """Those in force at that time, the lowest first. A model without a price has none."""
        key = (model, at // _QUARTER_HOUR)
        if key not in self._tiers:
            self._tiers[key] = self._look_up(model.lower(), at)
        return self._tiers[key]

    def _look_up(self, model: str, at: int) -> tuple[Tier, ...]:
        for _, name in _readings(model):
            if price := self._configured.get(name) or self._configured.get(_RELEASE_DATE.sub("", name)):
                return (_tier(0, price.input, price.output, price.cache_read, price.cache_write),)
        for listed in _listings(model):
            if tiers := _listed_tiers(listed.get_prices(to_datetime(at))):
                return tiers
        return ()


def _tier(above: int, uncached: float, output: float, read: float | None, write: float | None) -> Tier:
    """Cached tokens without a price of their own are plain input."""
    return Tier(above, uncached, output, uncached if read is None else read, uncached if write is None else write)


def _readings(model: str) -> Iterator[tuple[str | None, str]]:
    """A name such as `openrouter/openai/gpt-5` as provider and model, from the most exact to the bare model."""
    yield None, model
    name = model
    while "/" in name:
        provider, _, name = name.partition("/")
        yield provider, name
        yield None, name
    if on_bedrock := _BEDROCK.search(name):
        yield "aws", name
        yield None, on_bedrock[1]


@cache
def _listings(model: str) -> list[ModelInfo]:
    if not model or _NOT_SOLD.search(model):
        return []
    from genai_prices.data_snapshot import get_snapshot

    found = []
    for provider, name in _readings(model):
        try:
            _, listed = get_snapshot().find_provider_model(name, None, provider, None)
        except LookupError:
            continue
        found.append(listed)
    return found


def _listed_tiers(price: ModelPrice) -> tuple[Tier, ...]:
    from genai_prices.types import TieredPrices

    rates = [price.input_mtok, price.output_mtok, price.cache_read_mtok, price.cache_write_mtok]
    starts = {tier.start for rate in rates if isinstance(rate, TieredPrices) for tier in rate.tiers}
    tiers = []
    for above in sorted({0, *starts}):
        dollars = []
        for rate in rates:
            if isinstance(rate, TieredPrices):
                reached = [tier.price for tier in rate.tiers if tier.start <= above]
                rate = reached[-1] if reached else rate.base
            dollars.append(None if rate is None else float(rate))
        uncached, output, read, write = dollars
        if uncached is None or output is None:  # The list also names models that it has no token prices for.
            return ()
        tiers.append(_tier(above, uncached, output, read, write))
    return tuple(tiers)
