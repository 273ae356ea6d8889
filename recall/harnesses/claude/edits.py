"""What Claude Code's results say of the files that a tool read or wrote.

A result's `structuredPatch` is made from what reached the disk, but shows a tab as two spaces. The old and new strings
have their tabs, but not the quotes that Claude Code curls or all that the user alters. Each corrects the other.
"""

import re
from collections.abc import Sequence
from functools import partial

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from recall.harnesses.kit.edits import Edit, Files, Replacement
from recall.harnesses.kit.records import ABSENT, decode_any, decode_or_none
from recall.text.diffs import Hunk, apply_hunks, read_hunks, replace_text

_TAB = "  "
_INDENT = re.compile(f"^(?:{_TAB})+")
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_LONGEST_LINE = 2000  # Read cuts a line off here.


class ShownHunk(Struct, gc=False, rename="camel"):
    old_start: int
    old_lines: int
    new_start: int
    new_lines: int
    lines: list[str]


class Piece(Struct, gc=False):
    old_string: str
    new_string: str
    replace_all: bool | None = None


class EditRecord(Struct, gc=False, rename="camel"):
    """The result of any tool that writes."""

    type: str = ""
    content: str | None = None
    old_string: str | None = None
    new_string: str | None = None
    replace_all: bool | None = None
    edits: list[Piece] = []
    original_file: str | None = None
    original_file_contents: str | None = None  # MultiEdit's name for it
    structured_patch: list[ShownHunk] = []
    user_modified: bool | None = None
    staged: object = None
    error: object = None
    edit_mode: str | None = field(default=None, name="edit_mode")
    old_cell: str | None = field(default=None, name="old_source")
    new_cell: str | None = field(default=None, name="new_source")
    old_notebook: str | None = field(default=None, name="original_file")
    new_notebook: str | None = field(default=None, name="updated_file")


class _Excerpt(Struct, gc=False, rename="camel"):
    num_lines: int
    start_line: int
    total_lines: int
    content: Raw = ABSENT
    truncated_by_token_cap: bool = False


class _ReadRecord(Struct, gc=False):
    file: _Excerpt


_decode_edit = Decoder(EditRecord | str | None).decode
_decode_read = Decoder(_ReadRecord).decode


def edit_record(result: Raw) -> EditRecord | None:
    """Empty if the line has none, as in some subagents' files. None if it is damaged."""
    record = decode_or_none(_decode_edit, result)
    if isinstance(record, EditRecord):
        return record
    return EditRecord() if record is not None or result == ABSENT else None


def note_read(files: Files, path: str, result: Raw) -> None:
    if not (record := decode_or_none(_decode_read, result)):
        return
    excerpt = record.file
    if excerpt.start_line <= 1 and excerpt.num_lines == excerpt.total_lines and not excerpt.truncated_by_token_cap:
        files.saw(path, partial(_unaltered_text, excerpt))
    else:
        files.glimpsed(path, partial(_is_part_of, excerpt))


def _unaltered_text(excerpt: _Excerpt) -> str | None:
    text = decode_any(excerpt.content)
    if not isinstance(text, str) or "\ufffd" in text:
        return None
    lines = text.split("\n")
    is_complete = excerpt.num_lines in (len(lines), text.count("\n"))
    return text if is_complete and max(map(len, lines)) < _LONGEST_LINE else None


def _is_part_of(excerpt: _Excerpt, whole: str) -> bool:
    same_length = excerpt.total_lines - whole.count("\n") in (0, 1)
    return same_length and (_unaltered_text(excerpt) or "").replace("\r\n", "\n") in whole.replace("\r\n", "\n")


def _flat(text: str) -> str:
    return text.replace("\t", _TAB)


def _hunks(record: EditRecord) -> list[Hunk]:
    lines = []
    for hunk in record.structured_patch:
        lines += [f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@", *hunk.lines]
    return read_hunks("\n".join(lines))


def _replaced(text: str, pieces: Sequence[Replacement]) -> str | None:
    for old, new, everywhere in pieces:
        takes_newline = not new and not old.endswith("\n") and old + "\n" in text
        patched = replace_text(text, old + "\n" if takes_newline else old, new, everywhere=everywhere)
        if not patched or not patched.verified:
            return None
        text = patched.text
    return text


def _with_tabs_of(model: str, shown: str) -> str:
    """`shown` with a tab wherever `model` has one. Apart from that, they are equally long."""
    parts = []
    position = 0
    for part in model.split("\t"):
        parts.append(shown[position : position + len(part)])
        position += len(part) + len(_TAB)
    return "\t".join(parts)


def _redo(pieces: Sequence[Replacement], hunks: Sequence[Hunk], before: str) -> str | None:
    """The file after the edit. None unless the record fits this content and leaves no doubt."""
    if not hunks:
        return _replaced(before, pieces)
    shown = apply_hunks(_flat(before), [hunk._replace(lines=[*map(_flat, hunk.lines)]) for hunk in hunks])
    if not shown or not shown.verified:
        return None
    if "\t" not in before and not any("\t" in piece.new for piece in pieces):
        return shown.text
    expected = _replaced(before, pieces)
    if expected is None or _flat(expected).translate(_STRAIGHT) != shown.text.translate(_STRAIGHT):
        return None
    return _with_tabs_of(expected, shown.text)


def _restore_tabs(hunks: Sequence[Hunk], pieces: Sequence[Replacement]) -> tuple[Sequence[Hunk], str]:
    """For want of the whole file. A replay checks the old lines, so only a guess at a new one is a doubt."""
    if not any("\t" in piece.old + piece.new for piece in pieces):
        return hunks, ""
    spellings: dict[str, set[str]] = {}
    for piece in pieces:
        for line in f"{piece.old}\n{piece.new}".split("\n"):
            spellings.setdefault(_flat(line), set()).add(line)
    doubt = ""
    restored = []
    for hunk in hunks:
        lines = []
        for line in hunk.lines:
            text = line[1:].removesuffix("\n")
            known = spellings.get(_flat(text), set())
            if len(known) != 1 and line[0] == "+" and _TAB in text:
                doubt = "the record shows tabs as spaces"
            spelt = min(known) if known else _INDENT.sub(lambda indent: indent[0].replace(_TAB, "\t"), text)
            lines.append(line[0] + spelt + line[1 + len(text) :])
        restored.append(hunk._replace(lines=lines))
    return restored, doubt


def _overwritten(content: str, hunks: Sequence[Hunk]) -> str | None:
    """Older releases keep no copy of the old file, but their patch can be undone."""
    signs = {"+": "-", "-": "+", " ": " "}
    undoing = [Hunk([signs[line[0]] + line[1:] for line in lines], new, old) for lines, old, new in hunks]
    patched = apply_hunks(content, undoing) if hunks and "\t" not in content else None
    return patched.text if patched and patched.verified else None


def _written(path: str, content: str, record: EditRecord) -> Edit:
    if record.type == "create":
        return Edit(path, "create", before="", after=content)
    before = _overwritten(content, _hunks(record)) if record.original_file is None else record.original_file
    return Edit(path, "modify" if record.type or before else "create", before=before, after=content)


def _notebook_edit(proposed: Edit, record: EditRecord) -> Edit:
    if record.new_notebook:
        return Edit(proposed.path, before=record.old_notebook or None, after=record.new_notebook)
    cell = Replacement(record.old_cell or "", record.new_cell or "")
    may_be_empty = record.edit_mode is not None  # A deleted cell's text is not always recorded.
    pieces = [cell] if cell.old or cell.new or may_be_empty else proposed.replacements
    doubt = "only the text of a notebook's cell is recorded"
    return Edit(proposed.path, replacements=pieces, doubt=doubt, redo=lambda before: None)


def recorded_edit(tool: str, proposed: Edit, record: EditRecord) -> Edit:
    """What was done, which may differ from what was proposed."""
    path = proposed.path
    if tool == "NotebookEdit":
        return _notebook_edit(proposed, record)
    if record.content is not None:
        return _written(path, record.content, record)
    pieces = [Replacement(piece.old_string, piece.new_string, bool(piece.replace_all)) for piece in record.edits]
    if record.old_string is not None and record.new_string is not None:
        everywhere = record.replace_all or any(piece.everywhere for piece in proposed.replacements)
        pieces = [Replacement(record.old_string, record.new_string, everywhere)]
    if not pieces and proposed.after is not None:
        return _written(path, proposed.after, record)
    pieces = pieces or list(proposed.replacements)
    if pieces and not pieces[0].old and (content := _replaced(pieces[0].new, pieces[1:])) is not None:
        return Edit(path, "create", before="", after=content)
    before = record.original_file_contents if record.original_file is None else record.original_file
    shown = _hunks(record)
    hunks, doubt = _restore_tabs(shown, pieces)
    if not hunks and record.user_modified:
        doubt = "the user altered the edit, and the record does not show how"
        return Edit(path, replacements=pieces, doubt=doubt, redo=lambda before: None)
    if not hunks and not all(piece.new or piece.old.endswith("\n") for piece in pieces):
        doubt = "the line ending after the deleted text may have gone with it"
    redo = partial(_redo, pieces, shown)
    return Edit(path, before=before or None, hunks=hunks, replacements=pieces, doubt=doubt, redo=redo)
