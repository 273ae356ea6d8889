"""`browse`. The docstring is the command's help."""

import os
import sys
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

from recall.api import Recall
from recall.cli.commands.reading import resume
from recall.cli.parsing.parameters import Filters
from recall.cli.parsing.table import SETTING_FLAGS
from recall.cli.render.search import resume_line
from recall.errors import UsageError
from recall.model.options import SessionFilter, parse_options


def _setting(flag: str) -> Any:
    _, placeholder, text = SETTING_FLAGS[flag]
    return Option(flag, metavar=placeholder, help=text, rich_help_panel="Settings")


def browse(
    filters: Filters,
    query: Annotated[list[str] | None, Argument(help="The query to start with.", show_default=False)] = None,
    # The UI needs one Recall that never refreshes and one that reports progress to it, so it takes no ready one.
    index: Annotated[str | None, _setting("--index")] = None,
    memory_directory: Annotated[str | None, _setting("--memory-directory")] = None,
    memory_index: Annotated[str | None, _setting("--memory-index")] = None,
    embedding_url: Annotated[str | None, _setting("--embedding-url")] = None,
    embedding_model: Annotated[str | None, _setting("--embedding-model")] = None,
) -> None:
    """Search as you type, preview the match and resume, in a terminal UI. F1 lists its keys."""
    parse_options(SessionFilter, filters)
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        raise UsageError("browse needs a terminal. Without one, use `recall search QUERY` or `recall sessions`")
    given = {
        "index": index,
        "memory_directory": memory_directory,
        "memory_index": memory_index,
        "embedding.url": embedding_url,
        "embedding.model": embedding_model,
    }
    open_recall = partial(Recall, settings={key: value for key, value in given.items() if value is not None})

    from recall.browse.app import Browser

    browser = Browser(open_recall, " ".join(query or []), filters, pasteable=resume_line)
    if ref := browser.run():
        resume(browser.recall, ref)
    elif browser.return_code:
        sys.exit(browser.return_code)
