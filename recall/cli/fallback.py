"""A command whose name once began a search still does, wherever the line makes no sense as that command."""

import os
import re
import sys
from collections.abc import Callable

from recall.cli.commands.search import parse_search, run_search
from recall.cli.parsing.table import SEARCH_WORDS
from recall.cli.render.output import tell
from recall.errors import RecallError
from recall.model.session import ID_START

# A slash, an extension, a range or an id shows that the command was meant, and then its error helps more than a search.
_PATH_OR_RANGE = r"[/~*]|\.\w|:\d"


def _is_plain(name: str, word: str) -> bool:
    if re.match(ID_START, word):
        return False
    takes_no_path = name == "name"
    return takes_no_path or not (re.search(_PATH_OR_RANGE, word) or os.path.lexists(word))


def _takes_flags(name: str, arguments: list[str]) -> bool:
    from recall.cli.app import build, sort_for

    return not sort_for(build([name]), name, arguments).unknown


def run_or_search(name: str, arguments: list[str], run: Callable[[str, list[str]], int]) -> int:
    """Search if the command cannot take these words or flags, or if its first word is plain and names nothing."""
    search = parse_search([name, *arguments])
    if search is None:
        return run(name, arguments)
    words = search[0][1:]
    if len(words) in SEARCH_WORDS[name]:
        try:
            return run(name, arguments)
        except RecallError as error:
            names_nothing = error.type == "not_found" and words and _is_plain(name, words[0])
            if not names_nothing and (error.type != "usage" or _takes_flags(name, arguments)):
                raise
    run_search("search", *search)
    if sys.stderr.isatty():
        sys.stdout.flush()
        tell(f'Searched for "{" ".join(search[0])}". For the command of that name: recall {name} --help')
    return 0
