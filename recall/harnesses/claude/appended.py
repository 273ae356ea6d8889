"""Read only the end of a large transcript, as `kit/jsonl/appended.py` does for other harnesses.

Here a turn may build on earlier ones: what was known of a file or of the task list at the checkpoint is learnt again,
when it is needed, from the few lines that told.
"""

from hashlib import blake2b
from typing import BinaryIO

from msgspec import Struct

from recall.harnesses.claude.calls import Calls
from recall.harnesses.claude.lines import LINE, Line, is_legacy
from recall.harnesses.claude.session import SessionReader
from recall.harnesses.claude.state import Touch
from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.jsonl.checkpoint import Checkpoint, decode, hashed, is_worthwhile
from recall.harnesses.kit.records import decode_or_none
from recall.harnesses.kit.work import is_kept
from recall.model.session import Transcript
from recall.model.sources import Reading, Source
from recall.system.files import open_regular


class _State(Struct, array_like=True):
    notes: list[int]  # offsets of the latest title, cost and such
    cwd: str
    branch: bytes  # its hash
    prompt: tuple[str, str | None]  # its id and its parent's, which decide what it abandoned
    touches: dict[bytes, list[Touch]] = {}  # by the hash of their subject


def _subject_key(subject: str) -> bytes:
    return blake2b(subject.encode(), digest_size=8).digest()


def _line_at(file: BinaryIO, offset: int) -> Line | None:
    file.seek(offset)
    return decode_or_none(LINE.decoder.decode, file.readline())


class CheckpointingReader(SessionReader):
    def __init__(self, source: Source, deep: frozenset[str]) -> None:
        super().__init__(source, deep)
        self.start = Checkpoint(_State([], "", b"", ("", None)))
        self._caught_up: set[str] = set()

    def read_whole(self) -> Reading:
        reading = self.read()
        if is_worthwhile(self.source):
            reading.checkpoint = self._checkpoint()
        return reading

    def read_on(self, checkpoint: bytes, before: Transcript) -> Reading | None:
        start = decode(checkpoint, _State)
        if not start or not start.restore(self.source, before, self.conversation):
            return None
        self.start = start
        with open_regular(self.source.paths[0]) as file:
            for offset in start.state.notes:
                if not (note := _line_at(file, offset)):
                    return None
                self.latest[note.type] = note
                self.trail.note_offsets[note.type] = offset
        self.trail.first_cwd = start.state.cwd
        known_branch = hashed(before.branch) == start.state.branch  # It may have been masked or changed.
        self.session.branch = before.branch if known_branch else ""
        self.calls.catch_up = self._catch_up
        reading = self.read(start.offset)
        if not self._follows_on() or not (known_branch or self.session.branch):
            return None
        reading.reused = start.entries
        reading.checkpoint = self._checkpoint()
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
            for touch in self.start.state.touches.get(_subject_key(subject), ()):
                call = _line_at(file, touch.call_offset) or Line()
                aside.conversation.cwd = call.cwd
                for block in call.blocks():
                    if block.id == touch.call:
                        aside.start(block, 0, 0)
                for block, record in (_line_at(file, touch.result_offset) or Line()).results():
                    if block.tool_use_id == touch.call:
                        aside.finish(block, record, 0, 0)

    def _touches_before(self, offset: int) -> dict[bytes, list[Touch]]:
        touches = {key: list(earlier) for key, earlier in self.start.state.touches.items()}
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
        repeated = self.start.has_any([*self.tree.nodes, *self.replies])
        same_prompt = first and first.offset == self.start.offset and first.links == self.start.state.prompt
        refers_back = repeated or self.trail.has_late_result or self.queue.looked_back or not self._is_linked(0)
        return bool(same_prompt) and not refers_back and self._is_plain()

    def _checkpoint(self) -> bytes:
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
        models = [*self.start.models, *(model for reply in replies.values() for model in reply.message.models())]
        branch = hashed(mark.branch)
        state = _State(mark.notes, self.trail.first_cwd, branch, mark.links, self._touches_before(mark.offset))
        checkpoint = Checkpoint(
            state,
            offset=mark.offset,
            entries=sum(map(is_kept, self.conversation.entries[: mark.entries])),
            calls=self.trail.calls_before[mark.replies],
            models=list(dict.fromkeys(models)),
            names=b"".join(map(hashed, [*list(self.tree.nodes)[: mark.nodes], *replies])),
        )
        return checkpoint.encode_after(self.start, self.source)
