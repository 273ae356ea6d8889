"""Read only the end of a large transcript, where that provably gives what reading all of it would.

A checkpoint marks the last prompt. Reading goes on from there if the bytes before it are unchanged and nothing after
it refers to anything before it: no rewind, no repeated record, no late tool result. It holds no text of the session.
What was known of a file or of the task list by then is learnt again, when it is needed, from the few lines that told.
"""

import os
import zlib
from collections.abc import Iterable
from hashlib import blake2b
from typing import BinaryIO

import msgspec
from msgspec import Struct

from recall.harnesses.claude.calls import Calls
from recall.harnesses.claude.lines import LINE, Line, is_legacy
from recall.harnesses.claude.session import SessionReader
from recall.harnesses.claude.state import Touch
from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.folders import stamp_of
from recall.harnesses.kit.records import decode_or_none
from recall.harnesses.kit.work import is_kept
from recall.model.session import Transcript
from recall.model.sources import Reading, Source
from recall.system.files import open_regular


class Checkpoint(Struct, array_like=True):
    offset: int  # of the prompt's line
    checksum: int  # of the bytes before that line
    entries: int  # This and the next three describe what comes before the prompt.
    calls: int
    models: list[str]
    ids: bytes  # a hash of each record's and each reply's id
    notes: list[int]  # offsets of the latest title, cost and such
    cwd: str
    branch: bytes  # its hash
    prompt: tuple[str, str | None]  # its id and its parent's, which decide what it abandoned
    touches: dict[bytes, list[Touch]] = {}  # by the hash of their subject


def _checksum(file: BinaryIO, end: int, checksum: int = 0) -> int:
    while file.tell() < end and (chunk := file.read(min(end - file.tell(), 1 << 18))):
        checksum = zlib.crc32(chunk, checksum)
    return checksum


def _hashed(ids: Iterable[str]) -> list[bytes]:
    return [zlib.crc32(name.encode()).to_bytes(4) for name in ids]


def _subject_key(subject: str) -> bytes:
    return blake2b(subject.encode(), digest_size=8).digest()


def _line_at(file: BinaryIO, offset: int) -> Line | None:
    file.seek(offset)
    return decode_or_none(LINE.decoder.decode, file.readline())


class CheckpointingReader(SessionReader):
    def __init__(self, source: Source, deep: frozenset[str]) -> None:
        super().__init__(source, deep)
        self.start = Checkpoint(0, 0, 0, 0, [], b"", [], "", b"", ("", None))
        self._caught_up: set[str] = set()

    def read_on(self, checkpoint: bytes, before: Transcript) -> Reading | None:
        start = self.start = msgspec.msgpack.decode(checkpoint, type=Checkpoint)
        with open_regular(self.source.paths[0]) as file:
            if _checksum(file, start.offset) != start.checksum:
                return None
            for offset in start.notes:
                if not (note := _line_at(file, offset)):
                    return None
                self.latest[note.type] = note
                self.trail.note_offsets[note.type] = offset
        self.conversation.entries = before.entries[: start.entries]
        self.conversation.usage = before.usage[: start.calls]
        self.conversation.models = dict.fromkeys(start.models)
        self.trail.first_cwd = start.cwd
        known_branch = _hashed([before.branch]) == [start.branch]  # It may have been masked or changed.
        self.session.branch = before.branch if known_branch else ""
        self.calls.catch_up = self._catch_up
        reading = self.read(start.offset)
        if not self._follows_on() or not (known_branch or self.session.branch):
            return None
        reading.reused = start.entries
        reading.checkpoint = self.checkpoint()
        return reading

    def _catch_up(self, subject: str) -> None:
        """Go through the earlier calls on this subject again, for what they make known and not for their entries."""
        if subject in self._caught_up:
            return
        self._caught_up.add(subject)
        aside = Calls(Conversation(frozenset()), self.source.paths[0])
        aside.conversation.work.files = self.conversation.work.files
        aside.tasks = self.calls.tasks
        with open_regular(self.source.paths[0]) as file:
            for touch in self.start.touches.get(_subject_key(subject), ()):
                call = _line_at(file, touch.call_offset) or Line()
                aside.conversation.cwd = call.cwd
                for block in call.blocks():
                    if block.id == touch.call:
                        aside.start(block, 0, 0)
                for block, record in (_line_at(file, touch.result_offset) or Line()).results():
                    if block.tool_use_id == touch.call:
                        aside.finish(block, record, 0, 0)

    def _touches_before(self, offset: int) -> dict[bytes, list[Touch]]:
        touches = {key: list(earlier) for key, earlier in self.start.touches.items()}
        for subject, touch in self.calls.touches:
            if touch.result_offset < offset:
                needed = touches.setdefault(_subject_key(subject), [])
                if touch.starts_afresh:
                    needed.clear()
                needed.append(touch)
        return touches

    def _is_plain(self) -> bool:
        """Whether the session is complete in itself, undamaged and in the current layout."""
        related = self.session.relation or self.fork or self.foreign_session
        return not (related or self.titles or self.conversation.records.lost or is_legacy(self.session.version))

    def _is_linked(self, first: int) -> bool:
        """Whether every record after the `first` descends from it."""
        nodes = dict(list(self.tree.nodes.items())[first:])
        return all(parent in nodes for parent, _ in list(nodes.values())[1:])

    def _follows_on(self) -> bool:
        first = next(iter(self.trail.landmarks), None)
        repeated = any(name in self.start.ids for name in _hashed([*self.tree.nodes, *self.replies]))
        same_prompt = first and first.offset == self.start.offset and first.links == self.start.prompt
        refers_back = repeated or self.trail.has_late_result or self.queue.looked_back or not self._is_linked(0)
        return bool(same_prompt) and not refers_back and self._is_plain()

    def checkpoint(self) -> bytes:
        landmarks = self.trail.landmarks if self.start.offset else self.trail.landmarks[1:]  # Never the first prompt.
        if not landmarks or not self._is_plain():
            return b""
        mark = landmarks[-1]
        replies = dict(list(self.replies.items())[: mark.replies])
        reply_went_on = any(reply.entries > mark.entries for reply in replies.values())
        # In each of these cases, what follows the prompt has already had effects before it.
        if reply_went_on or mark.is_crossed:
            return b""
        if self.conversation.entries[mark.entries].abandoned or not self._is_linked(mark.nodes):
            return b""
        with open_regular(self.source.paths[0]) as file:
            file.seek(self.start.offset)
            checksum = _checksum(file, mark.offset, self.start.checksum)
            if stamp_of(os.fstat(file.fileno())) not in self.source.stamp:  # It changed while it was being read.
                return b""
        models = [*self.start.models, *(model for reply in replies.values() for model in reply.message.models())]
        ids = _hashed([*list(self.tree.nodes)[: mark.nodes], *replies])
        checkpoint = Checkpoint(
            offset=mark.offset,
            checksum=checksum,
            entries=sum(map(is_kept, self.conversation.entries[: mark.entries])),
            calls=self.trail.calls_before[mark.replies],
            models=list(dict.fromkeys(models)),
            ids=self.start.ids + b"".join(ids),
            notes=mark.notes,
            cwd=self.trail.first_cwd,
            branch=_hashed([mark.branch])[0],
            prompt=mark.links,
            touches=self._touches_before(mark.offset),
        )
        return msgspec.msgpack.encode(checkpoint)
