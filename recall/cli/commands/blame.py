"""`blame`. The docstring is the command's help."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from recall.api import Recall
from recall.cli.parsing.parameters import JsonFlag
from recall.cli.render.blame import print_blame
from recall.cli.render.output import report
from recall.errors import RecallError, describe
from recall.work.source import decode


def _read(name: str) -> str:
    try:
        return decode(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes())
    except OSError as error:
        raise RecallError("unreadable", f"cannot read --contents {name}: {describe(error)}") from error


def blame(
    recall: Recall,
    path: Annotated[str, Argument(metavar="PATH", help="A file; PATH:LINE; or PATH:FIRST-LAST.")],
    contents: Annotated[
        str | None, Option(metavar="FILE", help="Take the lines from this file instead; - is standard input.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the change and the prompt behind each line of a file."""
    report(recall.blame(path, contents=None if contents is None else _read(contents)), as_json, print_blame)
