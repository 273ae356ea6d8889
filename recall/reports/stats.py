"""`stats`: sessions, tokens and cost, by group."""

from collections import defaultdict
from functools import cache
from operator import attrgetter

from recall.errors import Notice, UsageError
from recall.index.read.reader import Reader
from recall.index.read.selection import select
from recall.index.schema import SessionRow
from recall.model.options import SessionFilter
from recall.model.results import Result, Tokens
from recall.model.session import Usage
from recall.reports.costs import Estimate, Estimator
from recall.text.dates import local_time, to_datetime

_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
GROUPINGS = ("model", "project", "harness", *_PERIODS)
_QUARTER_HOUR = 900_000  # every time zone's day starts on one


class StatsRow(Result, frozen=True, kw_only=True):
    key: str
    sessions: int
    tokens: Tokens
    cost: float | None  # None: no session in the group recorded any
    sessions_without_cost: int
    estimated_cost: float | None  # None: nothing in the group could be priced
    unpriced_models: tuple[str, ...] = ()  # Their calls are not in the estimate.


class Stats(Result, frozen=True, kw_only=True):
    by: str
    results: list[StatsRow]
    total: StatsRow
    unpriced_models: list[str]
    left_out: dict[str, int]
    warnings: list[Notice]


class _Tally:
    def __init__(self) -> None:
        self.sessions = self.unrecorded = 0
        self.tokens = dict.fromkeys(Tokens.__struct_fields__, 0)
        self.cost: float | None = None
        self.estimate = Estimate()

    def add(self, row: SessionRow, calls: list[Usage]) -> None:
        self.sessions += 1
        self.unrecorded += row.cost is None
        for name in self.tokens:
            self.tokens[name] += sum(map(attrgetter(name), calls))
        if costs := [call.cost for call in calls if call.cost is not None]:
            self.cost = (self.cost or 0) + sum(costs)

    def row(self, key: str) -> StatsRow:
        tokens = Tokens(**self.tokens)
        cost = None if self.cost is None else round(self.cost, 10)
        return StatsRow(
            key=key,
            sessions=self.sessions,
            tokens=tokens,
            cost=cost,
            sessions_without_cost=self.unrecorded,
            estimated_cost=self.estimate.beside(cost),
            unpriced_models=tuple(sorted(self.estimate.unpriced)),
        )


def count_usage(reader: Reader, by: str, wanted: SessionFilter, cwd: str) -> Stats:
    if by not in GROUPINGS:
        raise UsageError(f"--by: {by!r} is not one of {', '.join(GROUPINGS)}")
    selection = select(reader, wanted, cwd)
    low = selection.since or 0
    high = selection.before or 1 << 62
    model = (wanted.model or "").lower()

    @cache
    def period(quarter_hour: int) -> str:
        return local_time(to_datetime(quarter_hour * _QUARTER_HOUR), _PERIODS[by])

    def counted(row: SessionRow) -> list[Usage]:
        calls = reader.orphans.calls(row) if row.id in selection.sessions else []
        return [call for call in calls if low <= (call.at or row.last_at) <= high and model in call.model.lower()]

    estimator = Estimator(reader, counted)
    groups = defaultdict[str, _Tally](_Tally)
    total = _Tally()
    for row in [reader.completed(row) for row in reader.rows() if row.id in selection.sessions]:
        calls = counted(row)
        covered = estimator.has_total(row) or estimator.is_in_parents_total(row)
        total.add(row, calls)
        parts = defaultdict[str, list[Usage]](list)
        if by in ("project", "harness"):
            parts[row.harness if by == "harness" else row.project or reader.spellings.usual(row.cwd) or "unknown"] = (
                calls
            )
        else:
            for call in calls or [Usage(min(max(row.first_at, low), high), row.models.partition("\n")[0])]:
                key = call.model or "unknown" if by == "model" else period((call.at or row.last_at) // _QUARTER_HOUR)
                parts[key].append(call)
        for key, some in parts.items():
            groups[key].add(row, some)
            estimate = estimator.estimate(row, some, covered=covered)
            groups[key].estimate.include(estimate)
            total.estimate.include(estimate)
    largest_first = sorted(groups, key=lambda key: (-sum(groups[key].tokens.values()), key))
    keys = sorted(groups) if by in _PERIODS else largest_first
    return Stats(
        by=by,
        results=[groups[key].row(key) for key in keys],
        total=total.row("total"),
        unpriced_models=sorted(total.estimate.unpriced),
        left_out=selection.left_out(),
        warnings=reader.warnings,
    )
