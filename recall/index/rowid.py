"""The row id of a passage. It spells out all that ranking needs, so matches are scored without reading any text.

    session | turn (12 bits) | variety of kind (4) | copied (1) | abandoned (1) | length class (3)

All below the turn is the passage's *traits*. Hot loops shift and mask with these constants rather than call a function.
"""

from recall.model.kinds import INDEXABLE_KINDS, KINDS, VARIETIES, variety_of
from recall.model.session import TranscriptEntry

INDEXED_VARIETIES = (*INDEXABLE_KINDS, *(name for name in VARIETIES if name not in KINDS))
LENGTH_MASK = 0b111
ABANDONED = 1 << 3
COPIED = 1 << 4
KIND_SHIFT = 5
TURN_SHIFT = KIND_SHIFT + (len(INDEXED_VARIETIES) - 1).bit_length()
TRAITS_MASK = (1 << TURN_SHIFT) - 1
TURN_BITS = 12
SESSION_SHIFT = TURN_SHIFT + TURN_BITS
LAST_TURN = (1 << TURN_BITS) - 1  # it takes in all later prompts

_KIND_BITS = {name: number << KIND_SHIFT for number, name in enumerate(INDEXED_VARIETIES)}


def group_of(entry: TranscriptEntry) -> int:
    """Its variety and flags. The entries of a turn that share them form one passage."""
    return _KIND_BITS[variety_of(entry)] | COPIED * entry.copied | ABANDONED * entry.abandoned


def group_of_row(row: int) -> int:
    return row & TRAITS_MASK & ~LENGTH_MASK


def row_id(turn: int, group: int, length: int) -> int:
    """Without the session, which the writer adds. Each length class is twice as long as the one before."""
    return turn << TURN_SHIFT | group | min((length >> 6).bit_length(), LENGTH_MASK)


def turn_of(row: int) -> int:
    return row >> TURN_SHIFT & LAST_TURN


def variety_of_row(row: int) -> str:
    return INDEXED_VARIETIES[(row & TRAITS_MASK) >> KIND_SHIFT]


def typical_length(row: int) -> int:
    """Characters in the passage, to within a factor of two."""
    return 48 << (row & LENGTH_MASK)
