"""`stats` and `sql`. Each docstring is the command's help."""

import csv
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated

from msgspec.structs import astuple
from rich.cells import cell_len
from typer import Argument, Option

from recall.api import Recall
from recall.cli.parsing.parameters import CsvFlag, Filters, JsonFlag, LooksLikeQuery
from recall.cli.render.output import report, say, tell
from recall.cli.render.sessions import dollars_text
from recall.errors import UsageError
from recall.index.read.views import VIEWS
from recall.model.options import OTHER_PROJECTS
from recall.reports.sql import SqlResult
from recall.reports.stats import Stats, StatsRow
from recall.text.terminal import counted, one_line, printable

_BAR_WIDTH = 16
_IN_A_TOTAL = "in a total"


def _print_csv(rows: Iterable[Sequence[object]]) -> None:
    def inert(cell: object) -> object:
        """A spreadsheet runs text that starts like a formula."""
        if not isinstance(cell, str):
            return cell
        text = printable(cell)
        return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith("\t") else text

    csv.writer(sys.stdout, lineterminator="\n").writerows([inert(cell) for cell in row] for row in rows)


def _print_table(rows: list[list[str]], right_aligned: Sequence[bool]) -> None:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = []
        for cell, width, right in zip(row, widths, right_aligned, strict=True):
            gap = " " * (width - cell_len(cell))
            padded.append(gap + cell if right else cell + gap)
        say("  ".join(padded).rstrip())


def _one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise UsageError("--json and --csv cannot be used together")


def _short(number: int) -> str:
    for size, unit in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if number >= 10 * size:
            return f"{number / size:,.1f}{unit}"
    return f"{number:,}"


def _cost(row: StatsRow) -> str:
    if row.estimated_cost is not None:
        return dollars_text(row.estimated_cost, row.cost, partial=bool(row.unpriced_models))
    return _IN_A_TOTAL if any(astuple(row.tokens)) and not row.unpriced_models else "not recorded"


def _explain_costs(found: Stats) -> None:
    if found.total.estimated_cost != found.total.cost:
        say("~ marks an estimate: calls without a recorded cost are priced by their tokens.")
    if _IN_A_TOTAL in map(_cost, found.results):
        say(f'"{_IN_A_TOTAL}": the harness recorded one cost for the whole session, which is in another row.')
    if found.unpriced_models:
        names = ", ".join(one_line(model, 80) for model in found.unpriced_models)
        mark = "" if found.total.estimated_cost is None else "; + marks a sum without those calls"
        say(f'No price is known for {names}{mark}. Add [prices."MODEL"] to the configuration.')


def _print_stats(found: Stats) -> None:
    most = max((sum(astuple(row.tokens)) for row in found.results), default=0) or 1

    def cells(row: StatsRow) -> list[str]:
        tokens = astuple(row.tokens)
        bar = "" if row is found.total else "█" * math.ceil(sum(tokens) * _BAR_WIDTH / most)
        counts = [_short(count) if bar or row is found.total else "-" for count in tokens]
        return [one_line(row.key, 50), f"{row.sessions:,}", *counts, _cost(row), bar]

    heading = [found.by, "sessions", "input", "output", "cache read", "cache write", "cost", ""]
    _print_table([heading, *map(cells, [*found.results, found.total])], [False, *[True] * 6, False])
    _explain_costs(found)
    if elsewhere := found.left_out.get(OTHER_PROJECTS):
        say(f"Not counted: {counted(elsewhere, 'session')} in other projects. Add --all-projects.")


def stats(
    recall: Recall,
    filters: Filters,
    by: Annotated[str, Option(metavar="GROUP", help="model, project, harness, day, week or month.")] = "model",
    as_csv: CsvFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Count sessions, tokens and cost."""
    _one_format(as_json, as_csv)
    report(recall.stats(by.lower(), **filters), as_json, _print_stats_csv if as_csv else _print_stats)


def _print_stats_csv(found: Stats) -> None:
    heading = [found.by, "sessions", "input", "output", "cacheRead", "cacheWrite", "cost", "sessionsWithoutCost"]

    def cells(row: StatsRow) -> list[object]:
        costs = [row.cost, row.sessions_without_cost, row.estimated_cost, " ".join(row.unpriced_models)]
        return [row.key, row.sessions, *astuple(row.tokens), *costs]

    _print_csv([[*heading, "estimatedCost", "unpricedModels"], *map(cells, found.results)])


def _print_schema(as_json: bool) -> None:
    views = [{"name": name, "row": view.row, "columns": list(view.columns)} for name, view in VIEWS.items()]
    lines = [f"-- Each row is {view['row']}.\n{view['name']} ({', '.join(view['columns'])})" for view in views]
    report({"views": views, "warnings": []}, as_json, "\n".join(lines))


def _print_rows(found: SqlResult) -> None:
    cells = [["NULL" if value is None else one_line(str(value), 120) for value in row] for row in found.rows]
    numeric = [isinstance(value, int | float) for value in (found.rows[0] if found.rows else found.columns)]
    _print_table([[one_line(name, 120) for name in found.columns], *cells], numeric)
    if not found.rows:
        tell("No rows.")


def sql(
    recall: Recall,
    statement: Annotated[
        str | None, Argument(metavar="[STATEMENT]", help="One SELECT, in quotes; - reads standard input.")
    ] = None,
    schema: Annotated[bool, Option(help="List the views and their columns.")] = False,
    limit: Annotated[int, Option(metavar="N", help="Rows at most.")] = 1000,
    as_csv: CsvFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run one read-only SQL statement over all sessions and memories."""
    _one_format(as_json, as_csv)
    if schema:
        _print_schema(as_json)
        return
    if statement and statement.isalpha() and statement.lower() not in ("vacuum", "analyze", "reindex", "begin"):
        raise LooksLikeQuery
    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if statement == "-" else statement or ""
    found = recall.sql(text, limit=limit)
    report(found, as_json, (lambda _: _print_csv([found.columns, *found.rows])) if as_csv else _print_rows)
