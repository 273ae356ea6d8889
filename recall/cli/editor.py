"""Where a memory's text comes from: the arguments, standard input or the user's editor."""

import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from recall.cli.render.output import tell
from recall.errors import RecallError, UsageError, describe
from recall.memories.service import CONTENT_LIMIT
from recall.system.files import delete_file, make_folder
from recall.system.folders import data_folder
from recall.system.programs import DEFAULT_EDITOR, run_editor

Result = TypeVar("Result")
_READ_LIMIT = CONTENT_LIMIT + 4096  # This leaves room for a BOM and outer whitespace, which are not stored.
# A draft is backdated, so that a save shows however soon it comes and however coarse the file system's clock is.
_BACKDATED_SECONDS = 1_000_000_000


def given_text(words: Sequence[str] | None) -> str | None:
    """The words, else standard input. None on a terminal with neither, where the editor takes over."""
    if words and list(words) != ["-"]:
        return " ".join(words)
    if sys.stdin is None:
        return ""
    if not words and sys.stdin.isatty():
        return None
    try:
        return _decoded(sys.stdin.buffer.read(_READ_LIMIT + 1), "standard input")
    except OSError as error:
        raise RecallError("io", f"cannot read standard input: {describe(error)}") from error


def compose(initial: str, store: Callable[[str], Result]) -> Result | None:
    """Open the editor on `initial`, and pass what is saved to `store`. None if the user left without saving.

    Typed text is deleted only once `store` has succeeded. It waits in the data folder, since a reboot clears /tmp.
    """
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or DEFAULT_EDITOR
    if not editor:
        raise UsageError("no text: give it as arguments or on standard input, or set $VISUAL or $EDITOR")
    offered = f"{initial}\n".encode() if initial else b""
    draft = _new_draft(data_folder(os.environ) / "drafts", offered)
    try:
        _run_editor(editor, draft)
        typed = _saved(draft, offered)
        result = None if typed is None else store(_decoded(typed, "the saved text"))
    except BaseException as error:
        if _holds_nothing_new(draft, offered):
            delete_file(draft)
        elif isinstance(error, RecallError):
            error.message += f"\nYour text is kept in {draft}"
        else:
            tell(f"Your text is kept in {draft}")
        raise
    with suppress(OSError):
        delete_file(draft)
    return result


def _decoded(data: bytes, what: str) -> str:
    if len(data) > _READ_LIMIT:
        raise RecallError("too_large", f"{what} is larger than a memory's limit of 1 MB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise RecallError("invalid_text", f"{what} is not UTF-8 (line {line}): convert it with iconv") from error


def _new_draft(folder: Path, text: bytes) -> Path:
    try:
        make_folder(folder)
        descriptor, name = tempfile.mkstemp(prefix="memory-", suffix=".md", dir=folder)
        with open(descriptor, "wb") as file:
            file.write(text)
        os.utime(name, (_BACKDATED_SECONDS, _BACKDATED_SECONDS))
    except OSError as error:
        raise RecallError("io", f"cannot start a draft in {folder}: {describe(error)}") from error
    return Path(name)


def _saved(draft: Path, offered: bytes) -> bytes | None:
    try:
        typed = draft.read_bytes()
        return None if typed == offered and draft.stat().st_mtime == _BACKDATED_SECONDS else typed
    except OSError as error:
        raise RecallError("io", f"cannot read {draft}: {describe(error)}") from error


def _holds_nothing_new(draft: Path, offered: bytes) -> bool:
    try:
        return draft.read_bytes().strip() in (b"", offered.strip())
    except OSError as error:
        return isinstance(error, FileNotFoundError)


def _run_editor(editor: str, draft: Path) -> None:
    try:
        status = run_editor(editor, draft)
    except OSError as error:
        raise RecallError("editor", f"cannot start the editor {editor}: {describe(error)}") from error
    if status:
        raise RecallError("editor", f"the editor ({editor}) ended with status {status}, so nothing was stored")
