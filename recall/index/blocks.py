"""How a session's text is stored.

Consecutive turns are compressed together as a *block*. The entries of one turn that share a kind and flags form a
*passage*, which is one row of the full-text index.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import msgspec

from recall.index.rowid import LAST_TURN, group_of, row_id
from recall.model.changes import changed_lines
from recall.model.kinds import KINDS, WORK_KINDS
from recall.model.session import TranscriptEntry, Turn
from recall.storage import zstd
from recall.storage.fulltext import Passage
from recall.text.terms import fold

_BLOCK_CHARACTERS = 48_000
_Packed = TypeVar("_Packed")
decode_turn = msgspec.msgpack.Decoder(Turn).decode


class Block(NamedTuple):
    first_turn: int
    first_seq: int
    data: bytes


class DamagedBlock(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def pack(value: object) -> bytes:
    return zstd.compress(msgspec.msgpack.encode(value))


def decompress(data: bytes) -> bytes:
    try:
        return zstd.decompress(data)
    except (zstd.ZstdError, MemoryError, TypeError) as error:
        raise DamagedBlock(str(error)) from error


def unpack(data: bytes, shape: type[_Packed]) -> _Packed:
    return msgspec.msgpack.decode(decompress(data), type=shape)


def pack_blocks(turns: Sequence[Turn], unchanged: Iterable[Block] = ()) -> list[Block]:
    """Boundaries depend only on what comes before them, so appending rewrites only the last block."""
    packed = {block.first_turn: block.data for block in unchanged}
    blocks = []
    start = size = seq = 0
    for number, turn in enumerate(turns, 1):
        size += sum([len(entry.text) for entry in turn])
        if size >= _BLOCK_CHARACTERS or number in (1, len(turns)):
            blocks.append(Block(start, seq, packed.get(start) or pack(turns[start:number])))
            start = number
            size = 0
            seq = turn[-1].seq if turn else seq
    return blocks


def searchable_text(entry: TranscriptEntry) -> str:
    """Of a patch, only the lines that it adds or removes are its own."""
    return changed_lines(entry.text) if entry.change else entry.text


def talk_length(entries: Iterable[TranscriptEntry]) -> int:
    """A session's length, for ranking. Were its work counted, writing much code would bury what it said."""
    return sum([len(entry.text) for entry in entries if entry.kind not in WORK_KINDS])


def passages(turns: Sequence[Turn], first_turn: int = 0) -> Iterator[Passage]:
    """Ascending, with row ids that still lack the session."""
    for number, turn in enumerate(turns, first_turn):
        groups: dict[int, list[str]] = defaultdict(list)
        for entry in turn:
            groups[group_of(entry)].append(searchable_text(entry))
        for group, texts in sorted(groups.items()):
            text = fold("\n".join(texts))
            yield row_id(number, group, len(text)), text


def number_turns(entries: Iterable[TranscriptEntry], kinds: Collection[str]) -> list[Turn]:
    """Give each entry its `seq`, and group those of `kinds`. Turn 0 is left empty for the title.

    The numbers do not depend on `kinds`, so cites survive a change of settings.
    """
    turns: list[Turn] = [[], []]
    seq = 0
    for entry in entries:
        if entry.kind == "user" and seq and len(turns) <= LAST_TURN:
            turns.append([])
        seq += KINDS[entry.kind].numbered
        entry.seq = seq
        if entry.kind in kinds:
            turns[-1].append(entry)
    return turns
