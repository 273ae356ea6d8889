"""`search`, `session` and `memory`, and the quick parser that spares them typer's import."""

import os
import shlex
import sys
from typing import Any

from recall.api import Recall
from recall.cli.parsing.arguments import sort_arguments
from recall.cli.parsing.flags import SEARCH_FLAGS
from recall.cli.parsing.table import SETTING_FLAGS
from recall.cli.render.output import print_json, tell
from recall.cli.render.progress import show_progress
from recall.errors import UsageError
from recall.search.query.parse import QUERY_BYTES

Request = tuple[list[str], dict[str, Any], dict[str, str]]  # words, flags by field, settings by key
_FLAGS = {name: flag for flag in SEARCH_FLAGS for name in flag.names}
_TAKES_VALUE = {name: bool(flag.value) for name, flag in _FLAGS.items()} | dict.fromkeys(SETTING_FLAGS, True)
_SOURCE_SETTINGS = {"sessions": ("--memory-directory", "--memory-index"), "memories": ("--index",), "both": ()}


def parse_search(arguments: list[str]) -> Request | None:
    """None where typer has something to say: help, or an unknown flag."""
    given = sort_arguments(arguments, _TAKES_VALUE)
    if given.unknown:
        return None
    values: dict[str, Any] = {}
    settings = {}
    for name, value in given.flags:
        if name in SETTING_FLAGS:
            settings[SETTING_FLAGS[name][0]] = value or ""
        elif _FLAGS[name].repeatable:
            values.setdefault(_FLAGS[name].field, []).append(value)
        else:
            values[_FLAGS[name].field] = True if value is None else value
    return given.words, values, settings


def _source(command: str, values: dict[str, Any], settings: dict[str, str]) -> str:
    sessions = values.pop("sessions_only", False) or command == "session"
    memories = values.pop("memories_only", False) or command == "memory"
    if sessions and memories:
        raise UsageError("a search cannot be of sessions only and of memories only: drop one, or both")
    source = "sessions" if sessions else "memories" if memories else "both"
    for flag in _SOURCE_SETTINGS[source]:
        if SETTING_FLAGS[flag][0] in settings:
            raise UsageError(f"{flag} does not apply to a search of {source}")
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


def tell_how_to_search(command: str, words: list[str], what: str) -> None:
    """`recall memory leak` is a valid command, but may have been meant as a query."""
    if sys.stderr.isatty() and sys.argv[1:2] == [command] and words and " " not in words[0]:
        line = shlex.join(["recall", "search", " ".join([command, *words])])
        tell(f'{what} "{" ".join(words)}". To search for all the words: {line}')


def run_search(command: str, words: list[str], values: dict[str, Any], settings: dict[str, str]) -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its threads costs more than they save on one query
    source = _source(command, values, settings)
    as_json, refresh = values.pop("json", False), not values.pop("no_refresh", False)
    recall = Recall(settings=settings, refresh=refresh, progress=show_progress)
    result = recall.search(_query(words), source=source, **values)
    if as_json:
        print_json(result)
        return
    from recall.cli.render.search import print_result

    print_result(result, source, values.get("offset"))
    if command != "search":
        tell_how_to_search(command, words, f"Searched {source} for")
