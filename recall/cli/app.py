"""Builds the typer application, which owns help, completion, usage errors and every command but a plain search."""

import inspect
import shlex
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperGroup, TyperOption

from recall.api import Recall
from recall.cli.parsing.arguments import Arguments, sort_arguments
from recall.cli.parsing.flags import FILTER_FLAGS, SEARCH_FLAGS, Flag
from recall.cli.parsing.parameters import LooksLikeQuery
from recall.cli.parsing.table import COMMANDS, SEARCH_COMMANDS, SETTING_FLAGS
from recall.cli.render.progress import show_progress
from recall.errors import RecallError, UsageError
from recall.model.progress import no_progress

_ABOUT = """Search your coding-agent sessions and hand-written memories.

Start with:  recall "what you remember of it"

Anything that is not a command is a query. `recall search --help` lists the search options."""
_SETTINGS = {key.replace(".", "_"): (flag, key, value, text) for flag, (key, value, text) in SETTING_FLAGS.items()}


def _keyword(name: str, shape: Any, info: Any, default: object = None) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[shape, info])


def _flag_parameters(flags: Iterable[Flag]) -> list[inspect.Parameter]:
    return [
        _keyword(
            flag.field,
            list[str] | None if flag.repeatable else str | None if flag.value else bool,
            typer.Option(*flag.names, metavar=flag.value or None, help=flag.help),
            None if flag.value else False,
        )
        for flag in flags
    ]


def _setting_parameters() -> list[inspect.Parameter]:
    return [
        _keyword(name, str | None, typer.Option(flag, metavar=value, help=text, rich_help_panel="Settings"))
        for name, (flag, _, value, text) in _SETTINGS.items()
    ]


def _take(values: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Remove the names from `values`, and return those that were given."""
    taken = {name: values.pop(name) for name in names}
    return {name: value for name, value in taken.items() if value not in (None, False, [])}


def _take_settings(values: dict[str, Any]) -> dict[str, str]:
    return {_SETTINGS[name][1]: value for name, value in _take(values, _SETTINGS).items()}


def _signed(function: Callable[..., Any], parameters: list[inspect.Parameter], text: str | None) -> Callable[..., Any]:
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    function.__doc__ = text
    return function


def search_callback(name: str, run: Callable[..., None]) -> Callable[..., Any]:
    def callback(query: list[str] | None, **values: Any) -> None:
        settings = _take_settings(values)
        run(name, query or [], _take(values, list(values)), settings)

    query = _keyword("query", list[str] | None, typer.Argument(help="What you remember of it.", show_default=False))
    return _signed(callback, [query, *_flag_parameters(SEARCH_FLAGS), *_setting_parameters()], SEARCH_COMMANDS[name])


def _callback(name: str) -> Callable[..., Any]:
    """Wrap a command's function, turning its `recall` and `filters` parameters into flags."""
    module = import_module(f"recall.cli.commands.{COMMANDS[name]}")
    if name in SEARCH_COMMANDS:
        return search_callback(name, module.run_search)
    function = getattr(module, "list_" if name == "list" else name)
    declared = inspect.signature(function).parameters
    parameters = [value for key, value in declared.items() if key not in ("recall", "filters")]
    parameters += _flag_parameters(FILTER_FLAGS) if "filters" in declared else []
    parameters += _setting_parameters() if "recall" in declared else []

    def callback(**values: Any) -> Any:
        if "filters" in declared:
            values["filters"] = _take(values, [flag.field for flag in FILTER_FLAGS])
        if "recall" in declared:
            progress = no_progress if values.get("quiet") else show_progress
            values["recall"] = Recall(settings=_take_settings(values), progress=progress)
        return function(**values)

    return _signed(callback, parameters, function.__doc__)


def build(names: Iterable[str]) -> TyperGroup:
    app = typer.Typer(help=_ABOUT, context_settings={"help_option_names": ["-h", "--help"]})
    app.callback()(lambda: None)  # keeps a single command a subcommand
    for name in names:
        app.command(name)(_callback(name))
    group = typer.main.get_command(app)
    assert isinstance(group, TyperGroup)
    return group


def _invoke(group: TyperGroup, arguments: list[str]) -> int:
    try:
        code = group.main(arguments, prog_name="recall", standalone_mode=False)
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # typer would call that a failure
            return 0
        raise
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        raise UsageError(f"{error.format_message()} See: recall {arguments[0]} --help") from error
    return code if isinstance(code, int) else 0


def _search_line(name: str, words: list[str]) -> str:
    return shlex.join(["recall", "search", " ".join([name, *words])])


def _as_query(name: str, words: list[str]) -> UsageError:
    line = _search_line(name, words)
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


def run_command(name: str, arguments: list[str]) -> int:
    group = build([name])
    given = sort_for(group, name, arguments)
    counts = [parameter.nargs for parameter in group.commands[name].params if isinstance(parameter, TyperArgument)]
    if given.unknown and -1 in counts:
        from difflib import get_close_matches

        known = [spelling for parameter in group.commands[name].params for spelling in parameter.opts]
        guess = "".join(f" Did you mean {flag}?" for flag in get_close_matches(given.unknown[0], known, 1, 0.7))
        line = shlex.join(["recall", name, "--", *(argument for argument in arguments if argument != "--")])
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
        if error.type != "not_found" or not "".join(given.words).isalpha():
            raise
        hint = _search_line(name, given.words)
        raise RecallError(error.type, f"{error}. To search for the words:\n  {hint}") from error


def _flag_splits_text(group: TyperGroup, name: str, arguments: list[str]) -> bool:
    """A flag between `edit`'s id and its text splits nothing."""
    if name == "edit":
        arguments = arguments.copy()
        arguments.remove(sort_for(group, name, arguments).words[0])
    return sort_for(group, name, arguments).interleaved
