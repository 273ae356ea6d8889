"""The entry point. It imports nothing up front, and runs `version`, `hook`, `diff` and a plain search without typer."""

import os
import sys

from recall import __version__
from recall.cli.parsing.table import COMMANDS, SEARCH_COMMANDS, SEARCH_WORDS
from recall.system.streams import prepare_streams

_HELP = ("help", "--help", "-help", "-h")
_VERSION = ("version", "--version", "-version", "-v")
_TYPER_FLAGS = ("--install-completion", "--show-completion")


def main() -> None:
    prepare_streams()
    arguments = sys.argv[1:]
    if len(arguments) == 1 and arguments[0] in _VERSION:
        print(__version__)
        return
    if arguments == ["--worker"] and getattr(sys, "frozen", False):
        from recall.system.worker import serve

        serve()
        return
    import gc

    from recall.system.debug import is_debugging

    gc.freeze()
    gc.set_threshold(50_000)  # Start-up allocates much and frees little.
    try:
        code = _run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    except KeyboardInterrupt:
        code = 130
    # A search has closed all that it opened, and Python's teardown adds a tenth to it. Profilers need it, though.
    if "typer" not in sys.modules and not is_debugging():
        sys.stderr.flush()
        os._exit(code)
    sys.exit(code)


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["hook"] and not set(_HELP).intersection(arguments):
        from recall.cli.commands.hook import run_hook

        run_hook(arguments[1:])
        return 0
    from recall.system.startup import load_libraries

    load_libraries()
    from recall.cli.render.output import report_failure
    from recall.errors import RecallError, describe

    try:
        return _dispatch(arguments)
    except BrokenPipeError:
        raise
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        return report_failure(RecallError("io", describe(error) + where), arguments)
    except RecallError as error:
        return report_failure(error, arguments)


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else "help"
    command = first if first in COMMANDS else "search"
    rest = arguments[1:] if first in COMMANDS else arguments
    if first in _HELP or first.partition("=")[0] in _TYPER_FLAGS or "_RECALL_COMPLETE" in os.environ:
        from recall.cli.app import run_general

        return run_general(arguments)
    if command in SEARCH_WORDS:
        from recall.cli.fallback import run_or_search

        return run_or_search(command, rest, _run_command)
    return _run_command(command, rest)


def _run_command(command: str, rest: list[str]) -> int:
    if command == "diff":
        from recall.cli.commands.diff import parse_diff, run_diff

        if parsed := parse_diff(rest):
            run_diff(*parsed)
            return 0
    if command in SEARCH_COMMANDS:
        from recall.cli.commands.search import parse_search, run_search

        if request := parse_search(rest):
            run_search(command, *request)
            return 0
    from recall.cli.app import run_command

    return run_command(command, rest)
