"""One file's part of a patch, in Git's syntax."""

from collections.abc import Sequence

from recall.text.diffs import Hunk, write_hunks

UNNUMBERED = "line numbers not recorded"
_ESCAPES = {code: f"\\{code:03o}" for code in (*range(0x20), 0x7F)} | {ord('"'): '\\"', ord("\\"): "\\\\"}


def _quoted(name: str) -> str:
    escaped = name.translate(_ESCAPES)
    return name if escaped == name else f'"{escaped}"'


def _side(prefix: str, name: str | None) -> str:
    if name is None:
        return "/dev/null"
    return _quoted(prefix + name) + ("\t" if " " in name else "")


def is_numbered(hunks: Sequence[Hunk]) -> bool:
    return all(hunk.old_offset is not None for hunk in hunks)


def _with_numbers(hunks: Sequence[Hunk]) -> str:
    """Git searches for a hunk that is not where it claims to be, unless it claims the first line."""
    pieces = []
    old_offset = new_offset = 1
    for hunk in hunks:
        pieces.append(write_hunks([Hunk(hunk.lines, old_offset, new_offset)]).replace("\n", f" {UNNUMBERED}\n", 1))
        old_offset += len(hunk.old)
        new_offset += len(hunk.new)
    return "".join(pieces)


def file_patch(old: str | None, new: str | None, hunks: Sequence[Hunk]) -> str:
    """A new file has no `old` name, and a deleted one no `new` name."""
    lines = [f"diff --git {_quoted(f'a/{old or new}')} {_quoted(f'b/{new or old}')}"]
    if old is None:
        lines.append("new file mode 100644")
    elif new is None:
        lines.append("deleted file mode 100644")
    elif old != new:
        lines += [f"rename from {_quoted(old)}", f"rename to {_quoted(new)}"]
    if hunks:
        lines += [f"--- {_side('a/', old)}", f"+++ {_side('b/', new)}"]
    return "\n".join(lines) + "\n" + (write_hunks(hunks) if is_numbered(hunks) else _with_numbers(hunks))
