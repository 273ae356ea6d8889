"""A change together with its session and the prompt behind it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from recall.index.schema import SessionRow
from recall.model.changes import FileChange
from recall.model.results import Change, Quoted
from recall.model.session import TranscriptEntry
from recall.text.dates import to_datetime
from recall.text.diffs import read_hunks
from recall.text.masking import MARK

_PROMPT_CHARACTERS = 2000


class Step(NamedTuple):
    row: SessionRow
    entry: TranscriptEntry  # the patch
    change: FileChange
    prompt: TranscriptEntry | None

    @property
    def cite(self) -> str:
        return f"{self.row.ref}:{self.entry.seq}"


def steps_in(row: SessionRow, entries: Iterable[TranscriptEntry]) -> Iterator[Step]:
    """In order, with those that failed and those that a fork copied."""
    prompt = None
    for entry in entries:
        if entry.kind == "user":
            prompt = entry
        elif entry.change:
            yield Step(row, entry, entry.change, prompt)


def public_change(step: Step) -> Change:
    row, entry, change, prompt = step
    hunks = read_hunks(entry.text)
    return Change(
        cite=step.cite,
        ref=row.ref,
        session_id=row.native_id,
        harness=row.harness,
        at=to_datetime(entry.at) if entry.at else None,
        path=change.path,
        action=change.action,
        moved_to=change.moved_to or None,
        applied=change.applied,
        abandoned=entry.abandoned,
        diff=entry.text,
        added=sum(len(hunk.lines) - len(hunk.old) for hunk in hunks),
        removed=sum(len(hunk.lines) - len(hunk.new) for hunk in hunks),
        masked=MARK in entry.text,
        prompt=Quoted(cite=f"{row.ref}:{prompt.seq}", text=prompt.text[:_PROMPT_CHARACTERS]) if prompt else None,
    )
