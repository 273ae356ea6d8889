"""The entries of a tool call that its outcome completes: changes, commands, plans."""

import re
from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct

from recall.harnesses.kit.edits import Edit, Files
from recall.harnesses.kit.records import RecordReader
from recall.model.kinds import KINDS
from recall.model.session import TranscriptEntry


class Proposal(Struct):
    edit: Edit
    patch: TranscriptEntry
    files: list[TranscriptEntry]  # the `file` entries that name it


def is_kept(entry: TranscriptEntry) -> bool:
    """A patch or a plan takes its place at the call, and may never get its content."""
    return bool(entry.text or entry.change)


class Work:
    def __init__(self, records: RecordReader) -> None:
        self.files = Files()
        self.proposals: dict[str, list[Proposal]] = {}  # by call, until its outcome is known
        self.awaiting: dict[str, TranscriptEntry] = {}  # the command or plan of each call, likewise
        self.failures: list[tuple[TranscriptEntry, TranscriptEntry]] = []  # a command, and its error
        self.plan_file: re.Pattern[str] | None = None  # finds the paths to which plan mode writes
        self.draft: TranscriptEntry | None = None  # the plan in such a file, until it is put to the user
        self._records = records

    def settle(self, proposal: Proposal, edit: Edit, *, applied: bool) -> None:
        for entry in proposal.files:
            entry.changed = applied
            entry.status = "" if applied else "failed"
        if applied and edit.is_blank:
            self._records.lose(f"an edit by {proposal.patch.tool or 'a tool'} has a shape that recall does not know")
            self.files.lose_track(edit.path)
            return
        patch = proposal.patch
        patch.text, patch.change = self.files.describe(edit, applied=applied)
        if applied and self.plan_file and self.plan_file.search(edit.path) and (plan := self.files.left(edit.path)):
            self.take_draft()
            patch.kind = "plan"
            patch.text = plan
            patch.change = None
            self.draft = patch

    def take_draft(self) -> str:
        """Its text, which from now on is the caller's to show."""
        if not self.draft:
            return ""
        text = self.draft.text
        self.draft.text = ""
        self.draft = None
        return text

    def abandon_call(self, call: str) -> None:
        """A call that never got an outcome changed nothing."""
        for proposal in self.proposals.pop(call, ()):
            self.settle(proposal, proposal.edit, applied=False)

    def finish(self, entries: Sequence[TranscriptEntry]) -> list[TranscriptEntry]:
        """The entries that are left once every call is closed."""
        for call in list(self.proposals):
            self.abandon_call(call)
        if self.failures:
            numbers = accumulate([KINDS[entry.kind].numbered for entry in entries])
            number_of = dict(zip(map(id, entries), numbers, strict=True))
            for command, error in self.failures:
                error.command_distance = number_of[id(error)] - number_of[id(command)]
        return list(filter(is_kept, entries))
