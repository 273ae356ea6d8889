"""Turn what an adapter read into what may be stored: masked, and cut to size."""

from itertools import islice

from recall.model.changes import FileChange
from recall.model.session import Transcript
from recall.system.paths import is_windows_path, portable, recorded_path
from recall.text.masking import Masker
from recall.text.terminal import without_escapes

_TITLE_BYTES = 2000
_MESSAGE_BYTES = 1_000_000
BYTES_BY_KIND = {"error": 2000, "call": 2000}
_GAP = "\n[…]\n"


def head_and_tail(text: str, limit: int) -> str:
    data = text.encode()
    if len(data) <= limit:
        return text
    half = (limit - len(_GAP.encode())) // 2
    return data[:half].decode(errors="ignore") + _GAP + data[-half:].decode(errors="ignore")


def respell(transcript: Transcript) -> None:
    """Give the paths of a session that ran on Windows the spelling that recall uses."""
    if transcript.cwd.startswith("/") and not is_windows_path(transcript.cwd):
        return
    transcript.cwd = cwd = portable(transcript.cwd)
    transcript.workspace = portable(transcript.workspace)
    for entry in transcript.entries:
        if change := entry.change:
            change.path = recorded_path(change.path, cwd)
            change.moved_to = recorded_path(change.moved_to, cwd)
        elif entry.kind == "file":
            entry.text = recorded_path(entry.text, cwd)


def clean(transcript: Transcript, masker: Masker, *, cut: bool = True, start: int = 0) -> None:
    """Masking comes before cutting, which could otherwise leave half a secret that no pattern knows."""
    respell(transcript)
    entries = transcript.entries[start:]
    # A patch keeps its escape sequences, which are part of the file.
    texts = [entry.text if entry.change else without_escapes(entry.text) for entry in entries]
    labels = map(without_escapes, (transcript.title, transcript.branch))
    transcript.title, transcript.branch, *masked = masker.mask_all([*labels, *texts])
    transcript.title = head_and_tail(transcript.title, _TITLE_BYTES)
    for entry, text in zip(entries, masked, strict=True):
        limit = BYTES_BY_KIND.get(entry.kind, _MESSAGE_BYTES)
        may_be_too_long = cut and len(text) > limit // 4  # A character takes four bytes at most.
        entry.text = head_and_tail(text, limit) if may_be_too_long else text
        if entry.change and entry.text != text:
            entry.change.doubt = "the change was too large to keep whole"
    mask_changes([entry.change for entry in entries if entry.change], masker)


def mask_changes(changes: list[FileChange], masker: Masker) -> None:
    masked = iter(masker.mask_all([text for one in changes for text in (one.path, one.moved_to, one.before or "")]))
    for change in changes:
        change.path, change.moved_to, before = islice(masked, 3)
        change.before = None if change.before is None else before
