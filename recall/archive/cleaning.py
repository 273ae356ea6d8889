"""Turn what an adapter read into what may be stored: masked, and cut to size."""

from recall.model.session import Transcript
from recall.text.masking import Masker
from recall.text.terminal import without_escapes

_ERROR_BYTES = _TITLE_BYTES = 2000
_MESSAGE_BYTES = 1_000_000
_GAP = "\n[…]\n"


def head_and_tail(text: str, limit: int) -> str:
    data = text.encode()
    if len(data) <= limit:
        return text
    half = (limit - len(_GAP.encode())) // 2
    return data[:half].decode(errors="ignore") + _GAP + data[-half:].decode(errors="ignore")


def clean(transcript: Transcript, masker: Masker, *, cut: bool = True, start: int = 0) -> None:
    """Masking comes before cutting, which could otherwise leave half a secret that no pattern knows."""
    entries = transcript.entries[start:]
    texts = [transcript.title, transcript.branch, *[entry.text for entry in entries]]
    texts = [without_escapes(text) if "\x1b" in text else text for text in texts]
    transcript.title, transcript.branch, *masked = masker.mask_all(texts)
    transcript.title = head_and_tail(transcript.title, _TITLE_BYTES)
    for entry, text in zip(entries, masked, strict=True):
        if cut and entry.kind == "error":
            text = head_and_tail(text, _ERROR_BYTES)
        elif cut and len(text) > _MESSAGE_BYTES // 4:  # A character takes four bytes at most.
            text = head_and_tail(text, _MESSAGE_BYTES)
        entry.text = text
