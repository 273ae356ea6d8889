"""How a session's text is stored and addressed.

A *turn* is a prompt and everything up to the next; turn 0 holds the title and a generated summary. Consecutive turns
are compressed together as a *block*. The entries of one turn that share a kind and flags form a *passage*, which is
one FTS row. Its row id spells out all that ranking needs, so that matches are scored without touching another table:

    session | turn (12 bits) | kind (3) | copied (1) | abandoned (1) | length class (3)
"""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import msgspec
import zstandard
from msgspec import Struct

from recall.storage.fulltext import Passage
from recall.text.terms import fold

TURN_SHIFT, SESSION_SHIFT = 8, 20
TURN_BITS = SESSION_SHIFT - TURN_SHIFT
LAST_TURN = (1 << TURN_BITS) - 1  # it takes in all later prompts
ABANDONED, COPIED = 8, 16
KINDS = ("title", "user", "assistant", "summary", "command", "file", "error", "reasoning")
GENERATED = "generated"  # the `tool` of a summary that a local model wrote
_KIND_BITS = {kind: number << 5 for number, kind in enumerate(KINDS)}
_BLOCK_CHARACTERS = 48_000
_Packed = TypeVar("_Packed")


class StoredEntry(Struct, array_like=True, gc=False):
    seq: int
    kind: str
    text: str
    at: int = 0
    abandoned: bool = False
    copied: bool = False
    tool: str = ""
    changed: bool = False


Turn = list[StoredEntry]


class Block(NamedTuple):
    first_turn: int
    first_seq: int
    data: bytes


class DamagedBlock(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def pack(value: object) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(msgspec.msgpack.encode(value))


def decompress(data: bytes) -> bytes:
    try:
        return zstandard.ZstdDecompressor().decompress(data)
    except (zstandard.ZstdError, MemoryError, TypeError) as error:
        raise DamagedBlock(str(error)) from error


def unpack(data: bytes, shape: type[_Packed]) -> _Packed:
    return msgspec.msgpack.decode(decompress(data), type=shape)


decode_turn = msgspec.msgpack.Decoder(Turn).decode


def split_turns(data: bytes) -> list[msgspec.Raw]:
    """A block's turns, still encoded, since a search wants one or two of them."""
    return unpack(data, list[msgspec.Raw])


def pack_blocks(turns: Sequence[Turn]) -> list[Block]:
    """Boundaries depend only on what comes before them, so appending rewrites only the last block."""
    blocks, start, size, seq = [], 0, 0, 0
    for number, turn in enumerate(turns, 1):
        size += sum([len(entry.text) for entry in turn])
        if size >= _BLOCK_CHARACTERS or number in (1, len(turns)):
            blocks.append(Block(start, seq, pack(turns[start:number])))
            start, size, seq = number, 0, turn[-1].seq if turn else seq
    return blocks


def content_id(blocks: Sequence[Block]) -> str:
    """Of all but turn 0. A zstd frame ends in a checksum of its content, whichever release compressed it."""
    return f"{len(blocks)}:{zlib.crc32(b''.join([block.data[-4:] for block in blocks[1:]])):08x}"


def lane_of(entry: StoredEntry) -> int:
    """The kind and flag bits of its passage's row id."""
    return _KIND_BITS[entry.kind] | entry.copied << 4 | entry.abandoned << 3


def kind_of(row: int) -> str:
    return KINDS[row >> 5 & 7]


def typical_length(row: int) -> int:
    """Characters in the passage, to within a factor of two."""
    return 48 << (row & 7)


def passages(turns: Sequence[Turn], first_turn: int = 0) -> Iterator[Passage]:
    """Ascending, with row ids that still lack the session."""
    for number, turn in enumerate(turns, first_turn):
        lanes: dict[int, list[str]] = {}
        for entry in turn:
            lanes.setdefault(lane_of(entry), []).append(entry.text)
        for lane, texts in sorted(lanes.items()):
            text = fold("\n".join(texts))
            yield number << TURN_SHIFT | lane | min((len(text) >> 6).bit_length(), 7), text
