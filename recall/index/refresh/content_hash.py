"""A checksum of a conversation. Summaries and vectors record it, so its definition is a stored format."""

import zlib

import msgspec

from recall.model.session import Turn
from recall.storage import zstd

# The talk, as against the record of the work that goes with it: plans, to-dos, calls, patches and commits.
_CONVERSATION_KINDS = frozenset({"user", "assistant", "summary", "command", "file", "error", "reasoning"})
_PART_CHARACTERS = 48_000
_FASTEST = -10_000  # Only the checksum that ends a zstd frame is wanted.


def content_hash(turns: list[Turn]) -> str:
    """It skips turn 0, so that a new title or summary does not change it."""
    checksums = []
    part = []
    size = 0
    for number, turn in enumerate(turns[1:], 2):
        fields = []
        for entry in turn:
            if (kind := entry.kind) in _CONVERSATION_KINDS:
                is_edit = kind == "file" and (entry.changed or entry.status == "failed")
                text = entry.text
                fields.append((entry.seq, kind, text, entry.at, entry.abandoned, entry.copied, entry.tool, is_edit))
                size += len(text)
        part.append(fields)
        if size >= _PART_CHARACTERS or number == len(turns):
            checksums.append(zstd.compress(msgspec.msgpack.encode(part), _FASTEST)[-4:])
            part = []
            size = 0
    return f"{len(checksums) + 1}:{zlib.crc32(b''.join(checksums)):08x}"
