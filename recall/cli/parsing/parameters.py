"""What the typer commands share."""

import sys
from typing import Annotated, Any

import typer

from recall.errors import RecallError, UsageError

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
CsvFlag = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
YesFlag = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]

# A command's parameters `filters: Filters`, `settings: Settings` and `recall: Recall` are filled in by `app.py`,
# which gives the command the filter flags for the first, and the settings flags for the other two.
Filters = dict[str, Any]
Settings = dict[str, str]


class LooksLikeQuery(Exception):
    """The arguments make no sense for this command, so its name was probably the first word of a query."""


def confirm(question: str) -> None:
    """Raises unless the user says yes."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if not answer and not sys.stdin.isatty():
        print(file=sys.stderr)
        raise UsageError("this needs confirmation, and nobody can be asked: add --yes")
    if answer.strip().lower() not in ("y", "yes"):
        raise RecallError("declined", "not confirmed, so nothing was changed")
