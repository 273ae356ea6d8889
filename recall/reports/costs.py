"""Estimated cost: what a harness recorded, and for the calls that no record covers, their tokens at list prices."""

from collections.abc import Callable
from math import isclose

from msgspec.structs import replace

from recall.harnesses import HARNESSES
from recall.index.read.reader import Reader
from recall.index.schema import SessionRow
from recall.model.results import Session
from recall.model.session import Usage
from recall.reports.prices import Prices, Tier


class Estimate:
    """A sum of dollars, which is None until something was priced, and the models that it leaves out."""

    def __init__(self) -> None:
        self._amounts: list[float] = []
        self.unpriced: set[str] = set()

    def beside(self, recorded: float | None) -> float | None:
        """The dollars. They are exactly `recorded` if nothing was added to it, which is how a reader tells."""
        if not self._amounts:
            return None
        dollars = sum(self._amounts)
        return recorded if recorded is not None and isclose(dollars, recorded, abs_tol=1e-9) else round(dollars, 10)

    def add(self, amounts: list[float]) -> None:
        if amounts:
            self._amounts.append(sum(amounts))

    def include(self, other: "Estimate") -> None:
        self._amounts += other._amounts
        self.unpriced |= other.unpriced


class Estimator:
    """`counted` gives the calls of a session that a report counts. A total that it leaves out covers nothing."""

    def __init__(self, reader: Reader, counted: Callable[[SessionRow], list[Usage]] | None = None) -> None:
        self._reader = reader
        self._counted = counted or reader.orphans.calls
        self._prices = Prices(reader.config.prices)
        self._totals: dict[int, bool] = {}

    def session(self, row: SessionRow) -> Session:
        """The public session, with its estimate."""
        session = self._reader.session(row)
        estimate = self._whole(row)
        return replace(
            session,
            estimated_cost=estimate.beside(session.cost),
            unpriced_models=tuple(sorted(estimate.unpriced)),
            cost_in_parent=self.is_in_parents_total(row),
        )

    def dearest_first(self, sessions: set[int]) -> list[int]:
        rows = [row for row in self._reader.all_rows("newest") if row.id in sessions]
        dollars = {row.id: self._whole(row).beside(None) or 0 for row in rows}
        return sorted(dollars, key=dollars.__getitem__, reverse=True)

    def _whole(self, row: SessionRow) -> Estimate:
        return self.estimate(row, self._counted(row), covered=self.has_total(row))

    def estimate(self, row: SessionRow, calls: list[Usage], *, covered: bool) -> Estimate:
        """`covered` says that a recorded total has paid for the calls that have no cost of their own."""
        estimate = Estimate()
        amounts = [call.cost for call in calls if call.cost is not None]
        by_call = HARNESSES[row.harness].usage_by_call
        for call in () if covered else calls:
            if call.cost is not None or not _has_tokens(call):
                continue
            if tiers := self._prices.tiers(call.model, call.at or row.last_at):
                # The sum of many short prompts is not a long one.
                amounts.append(_dollars(call, tiers if by_call else tiers[:1]))
            else:
                estimate.unpriced.add(call.model or "unknown")
        estimate.add(amounts)
        return estimate

    def has_total(self, row: SessionRow) -> bool:
        """A cost that was recorded for the session as a whole is an item without tokens."""
        if row.id not in self._totals:
            calls = [] if self._reader.completed(row).cost is None else self._counted(row)
            self._totals[row.id] = any(call.cost and not _has_tokens(call) for call in calls)
        return self._totals[row.id]

    def is_in_parents_total(self, row: SessionRow) -> bool:
        if not HARNESSES[row.harness].total_includes_subagents:
            return False
        seen = {row.id}
        while row.relation == "subagent" and (parent := self._reader.parent(row)) and parent.id not in seen:
            if self.has_total(parent):
                return True
            seen.add(parent.id)
            row = parent
        return False


def _has_tokens(call: Usage) -> bool:
    return bool(call.input or call.output or call.cache_read or call.cache_write)


def _dollars(call: Usage, tiers: tuple[Tier, ...]) -> float:
    prompt = call.input + call.cache_read + call.cache_write
    rates = tiers[0]
    for tier in tiers:
        if prompt > tier.above:
            rates = tier
    uncached = call.input * rates.input + call.output * rates.output
    cached = call.cache_read * rates.cache_read + call.cache_write * rates.cache_write
    return (uncached + cached) / 1e6
