"""`digest` and `name`. Each docstring is the command's help."""

from typing import Annotated

from typer import Argument, Option

from recall.api import Recall
from recall.cli.parsing.parameters import JsonFlag
from recall.cli.render.output import report


def name(
    recall: Recall,
    ref: Annotated[str, Argument(metavar="REF", help="The session.")],
    text: Annotated[list[str] | None, Argument(metavar="[TEXT]", help="Its name. Default: show the name.")] = None,
    remove: Annotated[bool, Option(help="Take the name away.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Give a session your own name, to search for it and to resume it by."""
    named = recall.name(ref, " ".join(text) if text else None, remove=remove)
    report(named, as_json, f"{named.ref}  {named.name}" if named.name else f"{named.ref} has no name of yours.")
