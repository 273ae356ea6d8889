"""Why there is no change to show, and what to try instead."""

import os
import posixpath
from collections.abc import Sequence

from recall.errors import RecallError
from recall.index.read.files import Touch, touches_containing
from recall.index.read.reader import Reader
from recall.index.schema import SessionRow
from recall.system.paths import is_absolute
from recall.system.same_paths import is_within, typed_path
from recall.system.shell import shell_line
from recall.text.terminal import first_few
from recall.work.paths import File, Locator
from recall.work.source import decode

_SUGGESTIONS = 5
_MOST_CANDIDATES = 300
_SNIFFED_BYTES = 8000  # as in Git


def require_patches(reader: Reader) -> None:
    if "patch" not in reader.config.session_kinds:
        message = 'changes are not indexed: add "patch" to `sessions.kinds` in the configuration, or remove that key'
        raise RecallError("no_diffs", message)


def is_binary(reader: Reader, typed: str, cwd: str) -> bool:
    """A confined caller learns nothing of what is on the disk."""
    path = typed_path(typed, reader.config.environment, cwd)
    if reader.confined or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return "\0" in decode(file.read(_SNIFFED_BYTES))


def without_diffs(rows: Sequence[SessionRow], what: str) -> str:
    refs = first_few([row.ref for row in rows], _SUGGESTIONS)
    cause = "recall could not read the edits in the transcript"
    if all(row.expired or row.machine for row in rows):
        cause = "the transcript is not here, and the release that archived it kept only the paths"
    return f"{refs} changed {what}, but there is no diff: {cause}. `recall show {rows[0].ref}` has the conversation"


def _near(reader: Reader, locator: Locator, file: File, everything: list[Touch]) -> list[str]:
    """Changed files of the same name or a like one. Those of the file's own project come first."""
    from difflib import get_close_matches

    forks = {row.id for row in reader.rows("has_copies")}  # Their copies of changes are not counted.
    changed: dict[str, list[Touch]] = {}
    for touch in everything:
        if touch.changes or touch.session in forks:
            changed.setdefault(os.path.basename(touch.path), []).append(touch)
    names = get_close_matches(os.path.basename(file.place.path), changed, _SUGGESTIONS, 0.8)
    touches = {touch.path: touch for name in names for touch in changed[name]}
    own = []
    others = []
    for touch in list(touches.values())[:_MOST_CANDIDATES]:
        other = locator.recorded(reader.row(touch.session), touch.path)
        if file.project & other.project:
            own.append(posixpath.join(file.place.root, other.place.relative))
        else:
            others.append(touch.path)
    return reader.mask(list(dict.fromkeys(own or others))[:_SUGGESTIONS])


def untouched(reader: Reader, locator: Locator, typed: str, file: File, *, was_read: bool) -> RecallError:
    listing = shell_line(["recall", "sessions", "--file", typed])
    if was_read:
        message = f"sessions read {typed}, but none changed it with an edit tool. To list them:\n  {listing}"
        return RecallError("not_found", message)
    everything = touches_containing(reader, "/")
    folders = {posixpath.dirname(touch.path) for touch in everything}
    if any(is_within(folder, file.place.path, reader.config.environment) for folder in folders):
        message = f"{typed} is a folder: name one file. To list the sessions that worked in it:\n  {listing}"
        return RecallError("not_found", message)
    message = f"no session changed {typed if reader.confined else file.place.path}"
    if not file.project and not is_absolute(typed) and not typed.startswith("~"):
        message += ", which is outside any Git project: run this in a clone of the project, or give the whole path"
    if near := _near(reader, locator, file, everything):
        message += ". Did you mean:" + "".join(f"\n  {path}" for path in near)
    return RecallError("not_found", message)
