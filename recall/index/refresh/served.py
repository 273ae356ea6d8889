"""What the index has of a source that has changed. Most of that need not be read, masked or compressed again."""

import sqlite3
from collections.abc import Sequence
from itertools import pairwise, takewhile
from operator import eq

from msgspec import Struct

from recall.index.blocks import Block, DamagedBlock, unpack
from recall.index.refresh.writer import Writer
from recall.index.sources import Findings
from recall.model.session import OWN_NAME, Transcript, TranscriptEntry, Turn, Usage


class Served(Struct, frozen=True):
    last: Findings
    branch: str
    calls: bytes
    blocks: list[Block]

    def transcript(self) -> Transcript | None:
        """Only its entries, calls, title and branch, and no whole files. None if some entries are not indexed."""
        try:
            labels, *turns = [turn for block in self.blocks for turn in unpack(block.data, list[Turn])]
            usage = unpack(self.calls, list[Usage])
        except DamagedBlock:  # It is no fault of the transcript. The writer comes upon it too, and has it rebuilt.
            return None
        entries = [entry for turn in turns for entry in turn]
        if len(entries) != self.last.entries:
            return None
        for entry in entries:
            entry.seq = 0
        title = next((entry.text for entry in labels if entry.kind == "title" and entry.tool != OWN_NAME), "")
        return Transcript(harness="", id="", title=title, branch=self.branch, entries=entries, usage=usage)

    def common_start(self, transcript: Transcript) -> int:
        """How many of its leading entries are as the index has them, and so have nothing to mask."""
        indexed = self.transcript()
        return sum(takewhile(bool, map(eq, transcript.entries, indexed.entries))) if indexed else 0


def served_by(db: sqlite3.Connection, last: Findings) -> Served | None:
    """None unless the index has just what was read from the source `last` time."""
    query = """SELECT id, branch, calls FROM session JOIN usage ON usage.session = id
        WHERE ref = ? AND root = ? AND key = ? AND stamp = ? AND NOT combined"""
    job = last.job
    row = db.execute(query, (last.ref, job.root_id, job.source.key, job.source.stamp)).fetchone()
    if not row:
        return None
    session, branch, calls = row
    return Served(last, branch, calls, sorted(Writer(db).blocks_of(session)))


class Unchanged(Struct, frozen=True):
    """The start of a session, which is as the index has it."""

    entries: int = 0
    stored: Sequence[Block] = ()  # all the blocks of the index

    def blocks(self, entries: list[TranscriptEntry], turns: list[Turn]) -> list[Block]:
        """Those after which another turn begins within it. The entries have their numbers."""
        end = entries[self.entries - 1].seq if self.entries else 0
        begun = {number for number, turn in enumerate(turns) if turn and turn[0].seq < end}
        return [block for block, following in pairwise(self.stored[1:]) if following.first_turn in begun]
