"""OpenCode 1 cuts the indentation that all lines of a diff share. Lines known from elsewhere give it back."""

import os
import re
from collections.abc import Sequence

from recall.harnesses.kit.conversation import text_of
from recall.harnesses.kit.records import string
from recall.harnesses.opencode.rows import ToolState
from recall.text.diffs import Hunk

_CLUES = 20  # lines that are enough to tell an indentation
_LATEST_VIEWS = 5
_NUMBERED_LINE = re.compile(r"^(?:<content>)?\d+[:|] (.*)", re.MULTILINE)


def margin_from_call(spelt: list[str], shown: list[str]) -> str | None:
    """The least indentation with which the diff's lines begin as the call's do."""
    clues = [line for line in spelt if line.strip()][:_CLUES]
    if not clues:
        return None
    shared = os.path.commonprefix(clues)  # noqa: RUF071  These are lines, not paths.
    for width in range(len(shared) - len(shared.lstrip()) + 1):
        text = "".join([f"\n{shared[:width]}{line}" for line in shown])
        if all("\n" + clue in text for clue in clues):
            return shared[:width]
    return None


def _lines_shown(view: ToolState) -> list[str]:
    written = string(view.input, "content")
    return written.split("\n") if written else _NUMBERED_LINE.findall(text_of(view.output))


def margin_from_views(views: Sequence[ToolState], hunks: Sequence[Hunk]) -> str | None:
    """The one indentation with which the diff's old lines stand in a recent `read` or `write` of the file."""
    old = [line.rstrip() for hunk in hunks for line in hunk.old if line.strip()]
    for view in reversed(views[-_LATEST_VIEWS:]) if old else ():
        known = {line.rstrip() for line in _lines_shown(view)}
        texts = {line.lstrip() for line in known}
        seen = [line for line in old if line.lstrip() in texts]  # Edits since then may have brought the others.
        if 2 * len(seen) <= len(old):
            continue
        leads = {line.removesuffix(seen[0]) for line in known if line.endswith(seen[0])}
        margins = [lead for lead in leads if not lead.strip() and all(lead + line in known for line in seen)]
        if margins:
            return margins[0] if len(margins) == 1 else None
    return None


def with_margin(hunks: Sequence[Hunk], margin: str) -> Sequence[Hunk]:
    def indented(line: str) -> str:
        return line[0] + margin + line[1:] if line[1:].strip("\r\n") else line

    return [hunk._replace(lines=[*map(indented, hunk.lines)]) for hunk in hunks] if margin else hunks
