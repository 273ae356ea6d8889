"""Read only the end of a large transcript, where that gives what reading all of it would.

Reading goes on from the checkpoint at the last prompt if the bytes before it are unchanged and no line after it refers
to anything before it. In any other case the caller reads the whole file.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic, cast

from msgspec import Struct

from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.jsonl import checkpoint
from recall.harnesses.kit.jsonl.checkpoint import Checkpoint, State, hashed
from recall.harnesses.kit.jsonl.trail import FollowedFiles, Mark, Trail
from recall.harnesses.kit.records import Record, Shape
from recall.harnesses.kit.work import is_kept
from recall.model.session import Transcript, TranscriptEntry
from recall.model.sources import Reading, Source
from recall.system.files import open_regular


class _Saved(Struct, Generic[State], array_like=True):
    own: State
    tally: tuple[int, int]
    prompt: bytes  # a hash of its line, which may be the one to abandon earlier turns
    outside: bytes


def _times(entries: list[TranscriptEntry]) -> tuple[int, int]:
    """The two that a session's own times may be taken from."""
    times = [entry.at for entry in entries if entry.at and not entry.copied] or [0]
    return times[0], max([entry.at for entry in entries], default=0)


class ResumableReader(ABC, Generic[State]):
    """A subclass reads `lines`, passes each prompt to `mark`, and tells `trail` of every link between lines."""

    state_type: type[State]  # what the reader carries from turn to turn, with hashes in place of text

    def __init__(self, source: Source, deep: frozenset[str]) -> None:
        self.source = source
        self.conversation = Conversation(deep)
        self.trail = Trail(self.conversation.records)
        self.start: Checkpoint[_Saved[State]] | None = None
        if checkpoint.is_worthwhile(source):
            self.trail.is_followed = True
            self.conversation.work.files = FollowedFiles(self.trail)

    @abstractmethod
    def read(self) -> Reading: ...

    @abstractmethod
    def resume(self, state: State, before: Transcript) -> bool:
        """Become as the reader was when it made the mark. False if that cannot be done."""

    def outside(self, state: State) -> str:
        """Whatever else than the file's own lines the entries before a mark were made from."""
        return ""

    def lines(self, shape: Shape[Record]) -> Iterator[Record]:
        return self.conversation.records.lines(self.source.paths[0], shape, self.start.offset if self.start else 0)

    def mark(self, prompt: TranscriptEntry, state: State) -> None:
        """The current line gave this prompt and nothing else so far. Reading it again from `state` does the same."""
        conversation = self.conversation
        counts = len(conversation.usage), len(conversation.models)
        records = conversation.records
        self.trail.marks.append(Mark(records.offset, prompt, *counts, records.tally(), state))

    def read_whole(self) -> Reading:
        reading = self.read()
        reading.checkpoint = self._checkpoint(reading)
        return reading

    def read_on(self, data: bytes, before: Transcript) -> Reading | None:
        start = self.start = checkpoint.decode(data, _Saved[self.state_type])  # type: ignore[name-defined]
        if not start or not self.trail.is_followed or not start.restore(self.source, before, self.conversation):
            return None
        saved = start.state
        if saved.prompt != self._hash_of_line(start.offset) or saved.outside != hashed(self.outside(saved.own)):
            return None
        self.conversation.records.resume(saved.tally)
        if not self.resume(saved.own, before):
            return None
        reading = self.read()
        if not self._follows_on(start, reading):
            return None
        reading.reused = start.entries
        reading.checkpoint = self._checkpoint(reading)
        return reading

    def _hash_of_line(self, offset: int) -> bytes:
        with open_regular(self.source.paths[0]) as file:
            file.seek(offset)
            return hashed(file.readline().rstrip().decode(errors="replace"))

    def _plain_entries(self, reading: Reading) -> list[TranscriptEntry]:
        """Empty unless the session is undamaged and complete in itself."""
        transcript = reading.transcript
        if not transcript or transcript.relation or reading.skipped or reading.depends_on:
            return []
        return transcript.entries

    def _follows_on(self, start: Checkpoint[_Saved[State]], reading: Reading) -> bool:
        marks = self.trail.marks
        first = self._plain_entries(reading)[start.entries : start.entries + 1]
        stands = bool(first and marks) and marks[0].offset == start.offset and marks[0].prompt is first[0]
        return stands and not start.has_any(self.trail.asked)

    def _checkpoint(self, reading: Reading) -> bytes:
        if not self.trail.marks or not self._plain_entries(reading) or self.conversation.copied_usage:
            return b""
        mark = self.trail.marks[-1]
        entries = self.conversation.entries
        position = next((at for at in reversed(range(len(entries))) if entries[at] is mark.prompt), 0)
        earlier = entries[:position]
        kept = list(filter(is_kept, earlier))
        if not kept or (len(kept) < len(earlier) and _times(kept) != _times(earlier)):
            return b""
        state = cast(State, mark.state)
        saved = _Saved(state, mark.tally, self._hash_of_line(mark.offset), hashed(self.outside(state)))
        made = Checkpoint(saved, mark.offset, entries=len(kept), calls=mark.calls)
        made.models = list(self.conversation.models)[: mark.models]
        made.names = b"".join([hashed(name) for name, offset in self.trail.names.items() if offset < mark.offset])
        return made.encode_after(self.start, self.source)
