"""`browse`. The docstring is the command's help."""

import os
import sys
from functools import partial
from typing import Annotated

from typer import Argument

from recall.api import Recall
from recall.cli.commands.reading import resume
from recall.cli.parsing.parameters import Filters, Settings
from recall.errors import UsageError
from recall.model.options import SessionFilter, parse_options


def browse(
    filters: Filters,
    settings: Settings,
    query: Annotated[list[str] | None, Argument(help="The query to start with.", show_default=False)] = None,
) -> None:
    """Search as you type, preview the match and resume, in a terminal UI. F1 lists its keys."""
    parse_options(SessionFilter, filters)
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        raise UsageError("browse needs a terminal. Without one, use `recall search QUERY` or `recall sessions`")
    from recall.browse.app import Browser

    browser = Browser(partial(Recall, settings=settings), " ".join(query or []), filters)
    if ref := browser.run():
        resume(browser.recall, ref)
    elif browser.return_code:
        sys.exit(browser.return_code)
