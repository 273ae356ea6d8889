"""The entries of a tool call that its outcome completes: changes, commands, plans."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from recall.harnesses.kit.edits import Edit, Files
from recall.harnesses.kit.records import RecordReader
from recall.model.kinds import KINDS
from recall.model.session import TranscriptEntry


class Proposal(NamedTuple):
    edit: Edit
    patch: TranscriptEntry
    files: list[TranscriptEntry]  # the `file` entries that name it


class Work:
    def __init__(self, records: RecordReader) -> None:
        self.files = Files()
        self.proposals: dict[str, list[Proposal]] = {}  # by call, until its outcome is known
        self.awaiting: dict[str, TranscriptEntry] = {}  # the command or plan of each call, likewise
        self.failures: list[tuple[TranscriptEntry, TranscriptEntry]] = []  # a command, and its error
        self._records = records

    def settle(self, proposal: Proposal, edit: Edit, *, applied: bool) -> None:
        for entry in proposal.files:
            entry.changed = applied
            entry.status = "" if applied else "failed"
        if applied and edit.is_blank:
            self._records.lose(f"an edit by {proposal.patch.tool or 'a tool'} has a shape that recall does not know")
        else:
            proposal.patch.text, proposal.patch.change = self.files.describe(edit, applied=applied)

    def abandon_call(self, call: str) -> None:
        """A call that never got an outcome changed nothing."""
        for proposal in self.proposals.pop(call, ()):
            self.settle(proposal, proposal.edit, applied=False)

    def finish(self, entries: Sequence[TranscriptEntry]) -> list[TranscriptEntry]:
        """The entries that are left once every call is closed."""
        for call in list(self.proposals):
            self.abandon_call(call)
        if self.failures:
            numbers = accumulate(KINDS[entry.kind].numbered for entry in entries)
            number_of = dict(zip(map(id, entries), numbers, strict=True))
            for command, error in self.failures:
                error.command_distance = number_of[id(error)] - number_of[id(command)]
        return [entry for entry in entries if entry.kind != "patch" or entry.change]
