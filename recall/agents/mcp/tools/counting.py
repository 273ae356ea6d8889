"""The tools that count: `stats` and `sql`."""

from typing import Annotated, Literal

from msgspec import Meta

from recall.agents.mcp.tools.base import BUDGET, Arguments, Call, Offset, Reply, fitting, next_page, tool
from recall.index.read.views import VIEWS
from recall.reports.sql import Value
from recall.reports.stats import StatsRow

_MOST_ROWS = 200
_CELL_WIDTH = 2000
_Grouping = Literal["model", "project", "harness", "day", "week", "month"]


class Stats(Arguments, frozen=True, kw_only=True):
    by: Annotated[_Grouping, Meta(description="How to group.")] = "model"
    offset: Offset = 0


class Sql(Arguments, frozen=True, kw_only=True):
    statement: Annotated[str, Meta(description="One SQLite SELECT.")]
    offset: Offset = 0


class StatsReply(Reply, frozen=True, kw_only=True):
    groups: list[StatsRow]
    total: StatsRow
    unpriced_models: list[str]
    left_out: dict[str, int] | None = None


class SqlReply(Reply, frozen=True, kw_only=True):
    columns: list[str]
    rows: list[list[Value]]


def stats(call: Call, given: Stats) -> StatsReply:
    """Count past sessions, tokens and cost. estimatedCost adds list prices to the recorded cost."""
    found = call.access.recall.stats(given.by, **call.filters(given))
    call.note(found.warnings)
    groups = fitting(found.results[given.offset :])
    end = given.offset + len(groups)
    following = next_page(end, more=end < len(found.results))
    return StatsReply(
        groups=groups,
        total=found.total,
        unpriced_models=found.unpriced_models,
        left_out=found.left_out or None,
        next=following,
    )


def sql(call: Call, given: Sql) -> SqlReply:
    """Query past sessions with read-only SQL, for what the other tools cannot count. Filter entries by ref."""
    found = call.access.recall.sql(given.statement, limit=given.offset + _MOST_ROWS)
    call.note(notice for notice in found.warnings if notice.type != "truncated")
    width = min(_CELL_WIDTH, BUDGET // max(len(found.columns), 1))
    whole = found.rows[given.offset :]

    def cut(value: Value) -> Value:
        return value[:width] + "…" if isinstance(value, str) and len(value) > width else value

    rows = fitting([cut(value) for value in row] for row in whole)
    if rows != whole[: len(rows)]:
        call.warnings.append(f"values were cut to {width:,} characters: substr() gives the rest")
    following = next_page(given.offset + len(rows), more=found.truncated or len(rows) < len(whole))
    return SqlReply(columns=[name[:100] for name in found.columns], rows=rows, next=following)


_VIEWS = ", ".join(f"{name}({' '.join(view.columns)})" for name, view in VIEWS.items())
TOOLS = (tool(stats), tool(sql, more_help=f" Views: {_VIEWS}"))
