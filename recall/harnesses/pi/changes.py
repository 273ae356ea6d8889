"""What the result of a Pi tool shows of a file."""

import re

from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.proposals import edit_in_arguments, edit_in_diff
from recall.harnesses.kit.records import Json, decode_any, field, items, string
from recall.harnesses.pi.lines import Message
from recall.text.diffs import Hunk

_DISPLAY_LINE = re.compile(r"([-+ ]) *(\d{1,9})[ |](.*)")  # The bar is oh-my-pi's.
_READ_NOTICE = re.compile(
    r"\A(?:Read image file|Error: |\[Line \d+ is )|\n\n(?:\[|\.\.\. \()[^\n]*(?:offset=|truncated)[^\n]*\Z"
)
_CUT_LENGTH = 499_000  # oh-my-pi cuts the strings that it stores at 500,000 characters.
_UNKNOWN_END = "the record does not show whether the file ends in a line feed"


def _displayed_hunks(diff: str) -> list[Hunk]:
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


def _may_change_the_end(hunks: list[Hunk]) -> bool:
    return hunks[-1].lines[-1][0] != " "


def recorded_edit(arguments: Json, details: object) -> Edit:
    """A diff is better than the pieces, which Pi matches loosely, and all against the original file."""
    proposed = edit_in_arguments(arguments)
    if (patch := field(details, "patch")) is not None:
        return edit_in_diff(proposed.path, patch)
    hunks = _displayed_hunks(string(details, "diff"))
    return Edit(proposed.path, hunks=hunks) if hunks and not _may_change_the_end(hunks) else proposed


def reported_edits(details: object, *, failed: bool) -> list[tuple[Edit, bool]]:
    """oh-my-pi's edits, each with whether it was applied. Its arguments have many shapes, and its result has one."""
    if files := items(details, "perFileResults"):
        outcomes = [(file, not field(file, "isError")) for file in files]
    else:
        outcomes = [(details, not failed)]
    return [(_reported_edit(file), applied) for file, applied in outcomes if string(file, "path")]


def _uncut(text: object) -> str | None:
    return text if isinstance(text, str) and len(text) < _CUT_LENGTH else None


def _reported_edit(file: object) -> Edit:
    edit = Edit(string(file, "sourcePath") or string(file, "path"), before=_uncut(field(file, "oldText")))
    if string(file, "op") == "delete":
        return edit._replace(action="delete")
    target = string(file, "move") or string(file, "path")
    if target != edit.path:
        edit = edit._replace(action="move", moved_to=target)
    elif string(file, "op") == "create":
        edit = edit._replace(action="create")
    if (after := _uncut(field(file, "newText"))) is not None:
        return edit._replace(after=after)
    hunks = _displayed_hunks(string(file, "diff"))
    return edit._replace(hunks=hunks, doubt=_UNKNOWN_END if hunks and _may_change_the_end(hunks) else "")


def whole_file(result: Message) -> str | None:
    """What `read` gave, if that is the file to the letter."""
    text = result.text
    details = decode_any(result.details)
    is_cut = field(details, "truncation", "truncated") or _READ_NOTICE.search(text)
    is_decorated = field(details, "meta") or field(details, "displayContent")  # oh-my-pi numbers the lines.
    return None if is_cut or is_decorated or "\ufffd" in text else text
