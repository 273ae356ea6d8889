"""From whatever a harness records of an edit to the hunks of one change."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from recall.model.changes import Action, FileChange, Form
from recall.text.diffs import Hunk, apply_hunks, compare, fragment_hunk, replace_text, write_hunks

_DISTURBED = "the file had changed in a way that is not recorded"


class Replacement(NamedTuple):
    old: str
    new: str
    everywhere: bool = False


class Edit(Struct, frozen=True):
    """What a record says of one file. Give all that it has: whole contents win over hunks, and those over pieces."""

    path: str
    action: Action = "modify"
    moved_to: str = ""
    before: str | None = None  # the whole file
    after: str | None = None
    hunks: Sequence[Hunk] = ()
    replacements: Sequence[Replacement] = ()  # applied one after the other
    doubt: str = ""  # why the hunks or pieces may differ from what the disk got
    # The harness's own way from the whole file before to the one after. It gives None if the record does not fit.
    redo: Callable[[str], str | None] | None = None

    @property
    def is_blank(self) -> bool:
        """It says nothing of what was written, as when its tool's arguments have a shape that we do not know."""
        return self.action in ("create", "modify") and self.after is None and not (self.hunks or self.replacements)


def _replayed(edit: Edit, before: str) -> str | None:
    """The file after the edit, if it follows beyond doubt. The pieces go first, since hunks are made for display."""
    if edit.redo:
        return edit.redo(before)
    text: str | None = before if edit.replacements else None
    for piece in edit.replacements:
        patched = replace_text(text, piece.old, piece.new, everywhere=piece.everywhere) if text is not None else None
        text = patched.text if patched and patched.verified else None
    if text is None and (edit.hunks or edit.action == "move") and not edit.doubt:
        patched = apply_hunks(before, edit.hunks)
        text = patched.text if patched and patched.verified else None
    return text


def _as_recorded(edit: Edit) -> tuple[Form, Sequence[Hunk]]:
    if edit.after is not None:
        return "whole", compare("", edit.after)
    if edit.hunks or not edit.replacements:
        return "lines", edit.hunks
    everywhere = any(piece.everywhere for piece in edit.replacements)
    return "everywhere" if everywhere else "fragment", [
        fragment_hunk(piece.old, piece.new) for piece in edit.replacements
    ]


class Files:
    """What one session has shown of whole files. It lets a piece of text become a real diff."""

    def __init__(self) -> None:
        self._read: dict[str, Callable[[], str | None]] = {}  # decoded only if the file is then changed
        self._left: dict[str, str] = {}  # as the last change left it
        self._checks: dict[str, list[Callable[[str], bool]]] = {}  # which what we know must pass at the next change

    def saw(self, path: str, content: Callable[[], str | None]) -> None:
        """A tool read the file. `content` gives None unless the record shows all of it, unaltered."""
        self._read[path] = content
        self._checks.pop(path, None)

    def glimpsed(self, path: str, fits: Callable[[str], bool]) -> None:
        """A tool read a part of the file. `fits` tells whether it can be a part of a given content."""
        self._checks.setdefault(path, []).append(fits)

    def lose_track(self, path: str) -> None:
        """The file was changed, and the record does not say how."""
        self._read.pop(path, None)
        self._left[path] = ""
        self.glimpsed(path, lambda content: False)

    def left(self, path: str) -> str | None:
        return self._left.get(path)

    def keeping_crlf(self, path: str, edit: Edit) -> Edit:
        """For a harness that lets a file keep its CRLF, though it records both sides of a replacement with LF."""
        if edit.before is None or edit.after is None:
            return edit
        left = self._left.get(path, "")
        before = left if edit.replacements and left.replace("\r\n", "\n") == edit.before else edit.before
        if "\r\n" not in before:
            return edit
        return replace(edit, before=before, after=edit.after.replace("\r\n", "\n").replace("\n", "\r\n"))

    def forget(self) -> None:
        """Anything may have changed the files since."""
        self._read.clear()
        self._left.clear()
        self._checks.clear()

    def describe(self, edit: Edit, *, applied: bool) -> tuple[str, FileChange]:
        """The hunks, and the rest of the change."""
        change = FileChange(path=edit.path, action=edit.action, applied=applied, moved_to=edit.moved_to)
        if applied and (hunks := self._from_whole_file(edit, change)) is not None:
            return write_hunks(hunks), change
        change.form, recorded = _as_recorded(edit)
        change.doubt = edit.doubt or change.doubt
        if applied and edit.after is not None:
            self._left[edit.moved_to or edit.path] = edit.after
        return write_hunks(recorded), change

    def _from_whole_file(self, edit: Edit, change: FileChange) -> Sequence[Hunk] | None:
        """The true hunks, where the file is known both before and after. Notes in `change` what it was before."""
        left = self._left.pop(edit.path, None)
        read = self._read.pop(edit.path, None)
        checks = self._checks.pop(edit.path, ())
        shown = edit.before
        if shown is None and read:
            shown = read()
        before = left if shown is None else shown
        if before is None:
            return None
        if edit.before is None and not all(fits(before) for fits in checks):
            change.doubt = _DISTURBED if edit.after is None else ""
            return None
        after = "" if edit.action == "delete" else edit.after
        if after is not None:
            shown = before  # the result does not depend on it, so a replay may as well start from our best guess
        else:
            after = _replayed(edit, before)
        if after is None and edit.redo:
            change.doubt = "the record does not fit the file as the session had last seen it"
        if after is None and edit.before is None:
            return None  # the file was no longer as the session had seen it
        change.continues = shown is not None and shown == left
        change.before = None if change.continues else shown
        if after is None:
            return None
        if edit.action != "delete":
            self._left[edit.moved_to or edit.path] = after
        return compare(before, after)
