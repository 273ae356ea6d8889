"""A change: what one tool call did, or tried to do, to one file. Its `patch` entry holds the hunks."""

from typing import Literal

from msgspec import Struct

Action = Literal["create", "modify", "delete", "move"]
# How to read the hunks:
#   lines       whole lines, with or without line numbers
#   whole       the added lines are the new file; what it held before is not recorded
#   fragment    each hunk replaces one piece of text, which may start and end within a line
#   everywhere  the same, at every place where that text stands
Form = Literal["lines", "whole", "fragment", "everywhere"]


class FileChange(Struct, array_like=True, omit_defaults=True, kw_only=True, gc=False):
    """The index packs these by position, so a new field goes last."""

    path: str
    action: Action = "modify"
    applied: bool = True
    form: Form = "lines"
    moved_to: str = ""
    doubt: str = ""  # why the disk may have got something other than the hunks say
    # The whole file before the change, where the record has it. It is archived, and never indexed.
    before: str | None = None
    # In place of `before`: the file was just as this session's previous change to it left it.
    continues: bool = False


def changed_lines(diff: str) -> str:
    """The lines that our own hunks add or remove, without their signs."""
    return "\n".join([line[1:] for line in diff.split("\n") if line and line[0] in "+-"])
