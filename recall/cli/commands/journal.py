"""`digest` and `name`. Each docstring is the command's help."""

from typing import Annotated

from typer import Argument, Option

from recall.api import Recall
from recall.cli.parsing.parameters import Filters, JsonFlag
from recall.cli.render.digest import print_digest, print_digest_markdown
from recall.cli.render.output import report
from recall.errors import UsageError


def digest(
    recall: Recall,
    filters: Filters,
    markdown: Annotated[bool, Option(help="Print Markdown, for a stand-up note.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what was asked, changed, committed and left open, by day and project.

    By default it covers every project since yesterday. `--project .` keeps to this one.
    """
    if markdown and as_json:
        raise UsageError("--json and --markdown cannot be used together")
    report(recall.digest(**filters), as_json, print_digest_markdown if markdown else print_digest)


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
