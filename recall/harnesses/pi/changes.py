"""What the result of a Pi tool shows of a file."""

import re

from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.proposals import edit_in_arguments, edit_in_diff
from recall.harnesses.kit.records import Json, decode_any, field, string
from recall.harnesses.pi.lines import Message
from recall.text.diffs import Hunk

_DISPLAY_LINE = re.compile(r"([-+ ]) *(\d{1,9})[ |](.*)")  # The bar is Oh My Pi's.
_READ_NOTICE = re.compile(
    r"\A(?:Read image file|Error: |\[Line \d+ is )|\n\n(?:\[|\.\.\. \()[^\n]*(?:offset=|truncated)[^\n]*\Z"
)


def displayed_hunks(diff: str) -> list[Hunk]:
    """From the diff that Pi shows, whose lines are numbered. Empty if it does not tell all that was written."""
    hunks: list[Hunk] = []
    following = None  # the number of the next old line, within a hunk
    shift = 0
    for line in diff.split("\n"):
        if not (match := _DISPLAY_LINE.fullmatch(line)):
            if line.strip() not in ("...", ""):
                return []
            following = None
            continue
        sign, number, text = match.groups()
        old_number = int(number) - shift if sign == "+" else int(number)
        if following is None:
            hunks.append(Hunk([], old_number - 1, old_number - 1 + shift))
        elif old_number != following:
            return []
        hunks[-1].lines.append(f"{sign}{text}\n")
        following = old_number if sign == "+" else old_number + 1
        shift += {"+": 1, "-": -1, " ": 0}[sign]
    return hunks


def may_change_the_end(hunks: list[Hunk]) -> bool:
    return hunks[-1].lines[-1][0] != " "


def recorded_edit(arguments: Json, details: object) -> Edit:
    """A diff is better than the pieces, which Pi matches loosely, and all against the original file."""
    proposed = edit_in_arguments(arguments)
    if (patch := field(details, "patch")) is not None:
        return edit_in_diff(proposed.path, patch)
    hunks = displayed_hunks(string(details, "diff"))
    return Edit(proposed.path, hunks=hunks) if hunks and not may_change_the_end(hunks) else proposed


def whole_file(result: Message) -> str | None:
    """What `read` gave, if that is the file to the letter."""
    text = result.text
    details = decode_any(result.details)
    is_cut = field(details, "truncation", "truncated") or _READ_NOTICE.search(text)
    is_decorated = field(details, "meta") or field(details, "displayContent")  # Oh My Pi numbers the lines.
    return None if is_cut or is_decorated or "\ufffd" in text else text
