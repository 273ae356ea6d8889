"""Builds the typer application, which owns help, completion, usage errors and every command but search and diff."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from importlib import import_module
from itertools import takewhile
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption
from typer.main import get_click_param
from typer.utils import get_params_from_function

from recall.api import Recall
from recall.cli.commands.diff import run_diff
from recall.cli.commands.search import run_search, search_line
from recall.cli.parsing.arguments import Arguments, sort_arguments
from recall.cli.parsing.flags import DIFF_FLAGS, FILTER_FLAGS, SEARCH_FLAGS, SETTING_FLAGS
from recall.cli.parsing.parameters import LooksLikeQuery
from recall.cli.parsing.table import COMMANDS, PASSING_COMMANDS, SEARCH_COMMANDS, SEARCH_WORDS
from recall.cli.parsing.topics import EXAMPLES, GROUPS
from recall.cli.render.output import trace_start_up
from recall.cli.render.progress import show_progress
from recall.errors import RecallError, UsageError
from recall.model.declarations import Flag
from recall.model.progress import no_progress
from recall.system.shell import shell_line

_ABOUT = """Search your coding-agent sessions and hand-written memories.

Start with:  recall "what you remember of it"

Anything that is not a command is a query. `recall search --help` lists the search options."""
_DIFF_HELP = """Show what a session changed, or a file's changes in every session.

In a pipe it prints a patch for `git apply`."""


def _typer_options(flags: Mapping[str, Flag], panel: str | None = None) -> list[TyperOption]:
    return [
        TyperOption(
            param_decls=[key.replace(".", "_"), flag.name],
            metavar=flag.placeholder or None,
            is_flag=not flag.placeholder,
            multiple=flag.repeatable,
            help=flag.help,
            rich_help_panel=panel,
        )
        for key, flag in flags.items()
    ]


def _given(values: Mapping[str, Any], flags: Mapping[str, Flag]) -> dict[str, Any]:
    """The values that typer read for these flags, without those that the user left out."""
    read = {key: values.get(key.replace(".", "_")) for key in flags}
    return {key: value for key, value in read.items() if value not in (None, False, ())}


def search_command(name: str, run: Callable[..., None]) -> TyperCommand:
    def callback(query: tuple[str, ...], **values: Any) -> None:
        run(name, list(query), _given(values, SEARCH_FLAGS), _given(values, SETTING_FLAGS))

    query = TyperArgument(param_decls=["query"], nargs=-1, help="What you remember of it.", show_default=False)
    options = _typer_options(SEARCH_FLAGS) + _typer_options(SETTING_FLAGS, "Settings")
    return TyperCommand(name, callback=callback, params=[query, *options], help=SEARCH_COMMANDS[name])


def _diff_command() -> TyperCommand:
    def callback(target: str, **values: Any) -> None:
        run_diff(target, _given(values, DIFF_FLAGS), _given(values, SETTING_FLAGS))

    about = "A session's REF; a cite REF:SEQ; a range REF:A-B; or a file's PATH."
    target = TyperArgument(param_decls=["target"], metavar="TARGET", required=True, help=about)
    options = _typer_options(DIFF_FLAGS) + _typer_options(SETTING_FLAGS, "Settings")
    return TyperCommand("diff", callback=callback, params=[target, *options], help=_DIFF_HELP)


def _command(name: str) -> TyperCommand:
    """Typer reads the function's parameters, except `filters`, `settings` and `recall`, which shared flags fill."""
    function = getattr(import_module(f"recall.cli.commands.{COMMANDS[name]}"), "list_" if name == "list" else name)
    declared = get_params_from_function(function)
    own = {key: get_click_param(declared[key]) for key in declared if key not in ("filters", "settings", "recall")}
    parameters = [parameter for parameter, _ in own.values()]
    for parameter in parameters:
        parameter.secondary_opts = []  # Typer would give each switch a --no-… twin.
    if "filters" in declared:
        parameters += _typer_options(FILTER_FLAGS)
    if "settings" in declared or "recall" in declared:
        parameters += _typer_options(SETTING_FLAGS, "Settings")

    def callback(**values: Any) -> Any:
        trace_start_up()
        arguments = {key: convert(values[key]) if convert else values[key] for key, (_, convert) in own.items()}
        if "filters" in declared:
            arguments["filters"] = _given(values, FILTER_FLAGS)
        if "settings" in declared:
            arguments["settings"] = _given(values, SETTING_FLAGS)
        if "recall" in declared:
            progress = no_progress if values.get("quiet") else show_progress
            arguments["recall"] = Recall(settings=_given(values, SETTING_FLAGS), progress=progress)
        return function(**arguments)

    return TyperCommand(name, callback=callback, params=list(parameters), help=inspect.getdoc(function))


def build(names: Iterable[str]) -> TyperGroup:
    app = typer.Typer(help=_ABOUT, context_settings={"help_option_names": ["-h", "--help"]})
    app.callback()(lambda: None)  # A callback makes the application a group of commands.
    group = typer.main.get_command(app)
    assert isinstance(group, TyperGroup)
    panels = {name: title for title, members in GROUPS.items() for name in members}
    for name in sorted(names, key=list(panels).index):
        if name in SEARCH_COMMANDS:
            command = search_command(name, run_search)
        else:
            command = _diff_command() if name == "diff" else _command(name)
        command.rich_help_panel = panels[name]
        command.epilog = f"Example: {EXAMPLES[name]}" if name in EXAMPLES else None
        group.add_command(command)
    return group


def _invoke(group: TyperGroup, arguments: list[str]) -> int:
    try:
        code = group.main(arguments, prog_name="recall", standalone_mode=False)
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # Typer would call a closed pipe a failure.
            return 0
        raise
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        raise UsageError(f"{error.format_message()} See: recall {arguments[0]} --help") from error
    return code if isinstance(code, int) else 0


def _as_query(name: str, words: list[str]) -> UsageError:
    line = search_line(name, words)
    return UsageError(f"`{name}` is a command, and these are not its arguments. To search for the words:\n  {line}")


def run_general(arguments: list[str]) -> int:
    """Help and completion, which need every command."""
    first, *rest = arguments or ["help"]
    if first == "help" and rest and (len(rest) > 1 or rest[0] not in COMMANDS):
        raise _as_query(first, rest)
    if first in ("help", "-help"):
        arguments = [*rest, "--help"]
    return _invoke(build(COMMANDS), arguments)


def sort_for(group: TyperGroup, name: str, arguments: list[str]) -> Arguments:
    options = [option for option in group.commands[name].params if isinstance(option, TyperOption)]
    takes_value = {spelling: not option.is_flag for option in options for spelling in option.opts}
    return sort_arguments(arguments, takes_value | {"--help": False, "-h": False})


def _check_before_dashes(group: TyperGroup, name: str, arguments: list[str]) -> None:
    """Nothing is passed on to another program unless it follows `--`."""
    own = sort_for(group, name, list(takewhile(lambda argument: argument != "--", arguments)))
    if own.unknown:
        raise UsageError(f"{own.unknown[0]} is not an option of `{name}`. To pass it on, put it after `--`")
    if len(own.words) > 1:
        raise _as_query(name, own.words)


def run_command(name: str, arguments: list[str]) -> int:
    group = build([name])
    if name in PASSING_COMMANDS:
        _check_before_dashes(group, name, arguments)
    given = sort_for(group, name, arguments)
    counts = [parameter.nargs for parameter in group.commands[name].params if isinstance(parameter, TyperArgument)]
    if given.unknown and -1 in counts:
        known = [spelling for parameter in group.commands[name].params for spelling in parameter.opts]
        guess = "".join(f" Did you mean {flag}?" for flag in get_close_matches(given.unknown[0], known, 1, 0.7))
        line = shell_line(["recall", name, "--", *(argument for argument in arguments if argument != "--")])
        raise UsageError(f"{given.unknown[0]} is not an option of `{name}`.{guess} To use it as text:\n  {line}")
    if -1 not in counts and len(given.words) > sum(counts) and not given.unknown:
        raise _as_query(name, given.words)
    if given.interleaved and name in ("remember", "edit") and _flag_splits_text(group, name, arguments):
        raise UsageError(f'a flag stands between the words. Put the text in quotes: recall {name} … "the text"')
    try:
        return _invoke(group, [name, *given.canonical()])
    except LooksLikeQuery:
        raise _as_query(name, given.words) from None
    except RecallError as error:
        if name in SEARCH_WORDS or error.type != "not_found" or not "".join(given.words).isalpha():
            raise
        line = search_line(name, given.words)
        raise RecallError(error.type, f"{error}. To search for the words:\n  {line}") from error


def _flag_splits_text(group: TyperGroup, name: str, arguments: list[str]) -> bool:
    """A flag between `edit`'s id and its text splits nothing."""
    if name == "edit":
        arguments = arguments.copy()
        arguments.remove(sort_for(group, name, arguments).words[0])
    return sort_for(group, name, arguments).interleaved
