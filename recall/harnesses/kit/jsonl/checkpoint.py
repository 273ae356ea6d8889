"""A place in a transcript from which reading can go on. It is stored unmasked, so it holds no text of the session."""

import os
import zlib
from collections.abc import Iterable
from typing import BinaryIO, Generic, TypeVar

import msgspec
from msgspec import Struct

from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.folders import stamp_of
from recall.model.session import Transcript
from recall.model.sources import Source
from recall.system.files import open_regular

State = TypeVar("State")
SMALLEST = 1_000_000  # A transcript of fewer bytes is read whole in a few milliseconds.


def hashed(name: str) -> bytes:
    return zlib.crc32(name.encode(errors="surrogatepass")).to_bytes(4)


def _checksum(file: BinaryIO, end: int, checksum: int = 0) -> int:
    while file.tell() < end and (chunk := file.read(min(end - file.tell(), 1 << 18))):
        checksum = zlib.crc32(chunk, checksum)
    return checksum


class Checkpoint(Struct, Generic[State], array_like=True):
    state: State  # the reader's own
    offset: int = 0  # of a prompt's line. The other fields describe what comes before that.
    checksum: int = 0
    entries: int = 0
    calls: int = 0
    models: list[str] = []
    names: bytes = b""  # a hash of each id, or other name, by which a later line could refer back

    def has_any(self, names: Iterable[str]) -> bool:
        return any(hashed(name) in self.names for name in names)

    def restore(self, source: Source, before: Transcript, conversation: Conversation) -> bool:
        """Take over from `before` what precedes the prompt. False if that part of the file has changed."""
        with open_regular(source.paths[0]) as file:
            if _checksum(file, self.offset) != self.checksum:
                return False
        conversation.entries = before.entries[: self.entries]
        conversation.usage = before.usage[: self.calls]
        conversation.models = dict.fromkeys(self.models)
        return True

    def encode_after(self, start: "Checkpoint[State] | None", source: Source) -> bytes:
        """Add the checksum, and the names up to the `start` of this reading. Empty if the file changed meanwhile."""
        start = start or Checkpoint(self.state)
        with open_regular(source.paths[0]) as file:
            file.seek(start.offset)
            self.checksum = _checksum(file, self.offset, start.checksum)
            if stamp_of(os.fstat(file.fileno())) not in source.stamp:
                return b""
        self.names = start.names + self.names
        return msgspec.msgpack.encode(self)


def decode(data: bytes, state: type[State]) -> Checkpoint[State] | None:
    try:
        return msgspec.msgpack.decode(data, type=Checkpoint[state])  # type: ignore[valid-type]
    except msgspec.DecodeError:  # Another release made it.
        return None


def is_worthwhile(source: Source) -> bool:
    is_one_plain_file = len(source.paths) == 1 and source.paths[0].endswith(".jsonl")
    return is_one_plain_file and source.size >= SMALLEST
