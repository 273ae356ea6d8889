"""The terms in which `options.py` declares an option."""

from typing import Literal, TypeVar, get_origin

from msgspec import Struct
from msgspec.structs import replace

_Note = TypeVar("_Note")


class Flag(Struct, frozen=True):
    placeholder: str  # A switch has none, and a LIST takes names with commas between them.
    help: str
    name: str = ""  # The default is the field's name, with dashes.
    only: Literal["sessions", "memories"] | None = None  # A search of the other source refuses the flag.
    repeatable: bool = False  # `flags_of` sets this for a field that is a tuple.


class Where(Struct, frozen=True):
    """Compares a column of the index's `session` table with `value`, or without one with the option's value."""

    column: str
    test: Literal["is", "is not", "is one of", "contains"]
    value: str | None = None


class Filter(Struct, frozen=True):
    where: Where | None = None  # Without it, a function in `index/read/selection.py` picks the sessions.
    reason: str = ""  # This is its key in `leftOut`. The default is the field's name.
    any_project: bool = False  # It takes the place of the default scope, which is the current project.
    tools: tuple[str, ...] = ()  # These MCP tools take it as an argument, described by `tool_help`.
    tool_help: str = ""


def _notes(shape: type, kind: type[_Note]) -> dict[str, _Note]:
    annotated = {field: getattr(annotation, "__metadata__", ()) for field, annotation in shape.__annotations__.items()}
    return {field: note for field, notes in annotated.items() for note in notes if isinstance(note, kind)}


def flags_of(shape: type) -> dict[str, Flag]:
    flags = {}
    for field, flag in _notes(shape, Flag).items():
        repeatable = get_origin(shape.__annotations__[field].__origin__) is tuple
        flags[field] = replace(flag, name=flag.name or "--" + field.replace("_", "-"), repeatable=repeatable)
    return flags


def filters_of(shape: type) -> dict[str, Filter]:
    return {field: replace(note, reason=note.reason or field) for field, note in _notes(shape, Filter).items()}
