"""`search`, `session` and `memory`, and the quick parser that spares them typer's import."""

import os
import sys
from typing import Any

from recall.api import Recall
from recall.cli.parsing.arguments import sort_arguments
from recall.cli.parsing.flags import SEARCH_FLAGS, SETTING_FLAGS
from recall.cli.render.output import report, tell, trace_start_up
from recall.cli.render.progress import show_progress
from recall.errors import UsageError
from recall.model.results import SearchResult
from recall.search.query.parse import QUERY_BYTES
from recall.system.shell import shell_line

_FLAGS = SEARCH_FLAGS | SETTING_FLAGS
_KEYS = {flag.name: key for key, flag in _FLAGS.items()}
_TAKES_VALUE = {flag.name: bool(flag.placeholder) for flag in _FLAGS.values()}


def parse_search(arguments: list[str]) -> tuple[list[str], dict[str, Any], dict[str, str]] | None:
    """The words, the options and the settings. None where typer has something to say: help, or an unknown flag."""
    given = sort_arguments(arguments, _TAKES_VALUE)
    if given.unknown:
        return None
    values: dict[str, Any] = {}
    for name, value in given.flags:
        key = _KEYS[name]
        if _FLAGS[key].repeatable:
            values[key] = (*values.get(key, ()), value)
        else:
            values[key] = True if value is None else value
    settings = {key: values.pop(key) for key in SETTING_FLAGS if key in values}
    return given.words, values, settings


def _source(command: str, values: dict[str, Any], settings: dict[str, str]) -> str:
    sessions = values.pop("sessions_only", False) or command == "session"
    memories = values.pop("memories_only", False) or command == "memory"
    if sessions and memories:
        raise UsageError("a search cannot be of sessions only and of memories only: drop one, or both")
    if not sessions and not memories:
        return "both"
    source = "sessions" if sessions else "memories"
    for key, flag in SETTING_FLAGS.items():
        if key in settings and flag.only not in (None, source):
            raise UsageError(f"{flag.name} does not apply to a search of {source}")
    return source


def _query(words: list[str]) -> str:
    if words != ["-"]:
        return " ".join(words)
    data = sys.stdin.buffer.read(QUERY_BYTES * 4)
    if b"\0" in data:
        raise UsageError("standard input is not UTF-8 text: it holds NUL bytes, like UTF-16")
    try:
        return data.decode("utf-8-sig", "ignore" if len(data) > QUERY_BYTES else "strict").strip()
    except UnicodeDecodeError as error:
        raise UsageError(f"standard input is not UTF-8 text (byte {error.start})") from error


def search_line(command: str, words: list[str]) -> str:
    return shell_line(["recall", "search", " ".join([command, *words])])


def tell_how_to_search(command: str, words: list[str], what: str) -> None:
    """`recall memory leak` is a valid command, but may have been meant as a query."""
    if sys.stderr.isatty() and sys.argv[1:2] == [command] and words and " " not in words[0]:
        tell(f'{what} "{" ".join(words)}". To search for all the words: {search_line(command, words)}')


def run_search(command: str, words: list[str], values: dict[str, Any], settings: dict[str, str]) -> None:
    trace_start_up()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Starting its threads costs more than they save on one query.
    source = _source(command, values, settings)
    as_json = values.pop("json", False)
    recall = Recall(settings=settings, refresh=not values.pop("no_refresh", False), progress=show_progress)

    def print_text(result: SearchResult) -> None:
        from recall.cli.render.search import print_result

        print_result(result, source, values.get("offset"))
        if command != "search":
            tell_how_to_search(command, words, f"Searched {source} for")

    report(recall.search(_query(words), source=source, concise=not as_json, **values), as_json, print_text)
