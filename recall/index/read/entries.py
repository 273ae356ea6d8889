"""An entry in the form in which callers get it."""

from recall.model.results import Entry
from recall.model.session import TranscriptEntry
from recall.text.dates import to_datetime


def public_entry(ref: str, entry: TranscriptEntry, text: str | None = None) -> Entry:
    """`text` is a shortened form to show in place of the whole."""
    change = entry.change
    return Entry(
        seq=entry.seq,
        cite=f"{ref}:{entry.seq}",
        kind=entry.kind,
        text=entry.text if text is None else text,
        at=to_datetime(entry.at) if entry.at else None,
        abandoned=entry.abandoned,
        copied=entry.copied,
        status="failed" if change and not change.applied else entry.status or None,
        truncated=text is not None and text != entry.text,
        path=change.path if change else None,
        action=change.action if change else None,
        moved_to=change.moved_to if change and change.moved_to else None,
    )
