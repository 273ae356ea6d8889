"""`diff`. Like a search, it runs without typer unless there is help or a usage error to print."""

import sys
from typing import Any

from recall.api import Recall
from recall.cli.parsing.arguments import sort_arguments
from recall.cli.parsing.flags import DIFF_FLAGS, SETTING_FLAGS
from recall.cli.render.output import report, tell, trace_start_up, warn
from recall.cli.render.progress import show_progress
from recall.errors import UsageError

_FLAGS = DIFF_FLAGS | SETTING_FLAGS
_JSON_PAGE = 50


def parse_diff(arguments: list[str]) -> tuple[str, dict[str, Any], dict[str, str]] | None:
    """The target, the options and the settings. None where typer has something to say."""
    given = sort_arguments(arguments, {flag.name: bool(flag.placeholder) for flag in _FLAGS.values()})
    if given.unknown or len(given.words) != 1:
        return None
    keys = {flag.name: key for key, flag in _FLAGS.items()}
    values: dict[str, Any] = {keys[name]: True if value is None else value for name, value in given.flags}
    settings = {key: values.pop(key) for key in SETTING_FLAGS if key in values}
    return given.words[0], values, settings


def _number(values: dict[str, Any], key: str) -> int | None:
    try:
        return int(values[key]) if key in values else None
    except ValueError:
        raise UsageError(f"--{key} takes a whole number, not {values[key]!r}") from None


def run_diff(target: str, values: dict[str, Any], settings: dict[str, str]) -> None:
    from recall.cli.render.diffs import page_changes, print_patch, print_stat
    from recall.work.diff import DiffRequest, find_steps

    trace_start_up()
    for one, other in (("all", "limit"), ("stat", "json")):
        if one in values and other in values:
            raise UsageError(f"--{one} and --{other} cannot be used together")
    offset = _number(values, "offset") or 0
    request = DiffRequest(target, values.get("file"), "failed" in values, offset, _number(values, "limit"))
    recall = Recall(settings=settings, refresh="no_refresh" not in values, progress=show_progress)
    if "json" in values:
        if request.limit is None and "all" not in values:
            request = request._replace(limit=_JSON_PAGE)
        report(recall.diff(**request._asdict()), as_json=True, text="")
        return
    cwd = recall._cwd
    page = recall._read(lambda reader: find_steps(reader, request, cwd))
    if not page.steps:
        tell(f"No changes in {target}" + (f" from --offset {offset} on." if offset else "."))
    elif "stat" in values:
        print_stat(page.steps)
    elif sys.stdout.isatty():
        page_changes(page.steps)
    else:
        from recall.work.patching.patch import build_patch

        print_patch(build_patch(recall._config, page.steps, cwd))
    sys.stdout.flush()
    warn(page.warnings)
    if page.next_offset is not None:
        tell(f"There is more: --offset {page.next_offset}")
