"""A change together with its session and the prompt behind it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from recall.index.read.places import Place, place_of
from recall.index.schema import SessionRow
from recall.model.changes import FileChange
from recall.model.results import Change, Quoted
from recall.model.session import TranscriptEntry
from recall.text.dates import to_datetime
from recall.text.diffs import read_hunks
from recall.text.masking import MARK
from recall.text.patches import file_patch

_PROMPT_CHARACTERS = 2000


class Step(NamedTuple):
    row: SessionRow
    entry: TranscriptEntry  # the patch
    change: FileChange
    prompt: TranscriptEntry | None

    @property
    def cite(self) -> str:
        return f"{self.row.ref}:{self.entry.seq}"

    @property
    def creates(self) -> bool:
        """A tool that writes a whole file may have replaced one, and then the hunks have old lines."""
        return self.change.action == "create" and not any(hunk.old for hunk in read_hunks(self.entry.text))

    def place(self, path: str) -> Place:
        return place_of(self.row, path, environment={})


def steps_in(row: SessionRow, entries: Iterable[TranscriptEntry]) -> Iterator[Step]:
    """In order, with those that failed and those that a fork copied."""
    prompt = None
    for entry in entries:
        if entry.kind == "user":
            prompt = entry
        elif entry.change:
            yield Step(row, entry, entry.change, prompt)


def line_counts(step: Step) -> tuple[int, int]:
    """The lines added, and those removed."""
    return step.entry.text.count("\n+"), step.entry.text.count("\n-")


def _unified_diff(step: Step) -> str:
    old = step.place(step.change.path).relative
    new = step.place(step.change.moved_to).relative if step.change.moved_to else old
    deletes = step.change.action == "delete"
    return file_patch(None if step.creates else old, None if deletes else new, read_hunks(step.entry.text))


def public_change(step: Step) -> Change:
    row, entry, change, prompt = step
    added, removed = line_counts(step)
    return Change(
        cite=step.cite,
        ref=row.ref,
        session_id=row.native_id,
        harness=row.harness,
        program=row.program or None,
        at=to_datetime(entry.at) if entry.at else None,
        path=change.path,
        action=change.action,
        moved_to=change.moved_to or None,
        applied=change.applied,
        abandoned=entry.abandoned,
        diff=_unified_diff(step),
        added=added,
        removed=removed,
        masked=MARK in entry.text,
        prompt=Quoted(cite=f"{row.ref}:{prompt.seq}", text=prompt.text[:_PROMPT_CHARACTERS]) if prompt else None,
    )
