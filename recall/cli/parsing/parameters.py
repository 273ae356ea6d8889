"""What the typer commands share."""

import sys
from typing import Annotated, Any

import typer

from recall.errors import UsageError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
CsvFlag = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
YesFlag = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]

# A command with a parameter `filters: Filters` takes the session filter flags, and gets them as keyword arguments.
Filters = dict[str, Any]


class LooksLikeQuery(Exception):
    """The arguments make no sense for this command, so its name was probably the first word of a query."""


def confirm(question: str, *, yes: bool) -> bool:
    if yes:
        return True
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer and not sys.stdin.isatty():
        print(file=sys.stderr)
        raise UsageError("this needs confirmation, and nobody can be asked: add --yes")
    return answer.strip().lower() in ("y", "yes")
