"""What may have changed a file without leaving a change to replay: shell commands, and edits whose record is lost."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from recall.index.read.files import sessions_touching
from recall.index.read.reader import Reader
from recall.index.read.steps import Step
from recall.index.schema import SessionRow
from recall.model.session import TranscriptEntry
from recall.text.terminal import one_line
from recall.work.shell_edits import may_change

_COMMAND_WIDTH = 70


class Moment(NamedTuple):
    row: SessionRow
    entry: TranscriptEntry

    @property
    def cite(self) -> str:
        return f"{self.row.ref}:{self.entry.seq}"

    def is_after(self, other: "Moment") -> bool:
        """Within a session the order is known, even where the times are not."""
        if self.row.ref == other.row.ref:
            return self.entry.seq > other.entry.seq
        return self.entry.at > other.entry.at


def last_seen(reader: Reader, step: Step) -> Moment:
    """When the file was seen whole before a change. That may have been a read, and not the change itself."""
    seen = Moment(step.row, step.entry)
    if step.change.before is None or step.change.action == "create":
        return seen
    for entry in reversed(reader.entries(step.row.id)):
        names_it = entry.kind == "file" and entry.text == step.change.path and entry.status != "failed"
        if names_it and entry.seq < step.entry.seq:
            return seen if entry.changed else Moment(step.row, entry)
    return seen


def commands_between(reader: Reader, paths: Collection[str], start: Moment, end: Moment) -> Iterator[str]:
    """Of every session that was at work then, whether or not it edited the file."""
    active = {session for session, first, last in reader.activity() if first <= end.entry.at and last >= start.entry.at}
    for row in map(reader.row, sorted({*active, start.row.id, end.row.id} - reader.hidden)):
        is_near = row.project == end.row.project or any(path.startswith(row.cwd + "/") for path in paths)
        if row.machine != end.row.machine or not is_near:
            continue
        for entry in reader.entries(row.id):
            moment = Moment(row, entry)
            if entry.kind != "command" or entry.copied or start.is_after(moment) or moment.is_after(end):
                continue
            if any(may_change(entry.text, row.cwd, path) for path in paths):
                yield f"the command at {moment.cite} may have changed the file: {one_line(entry.text, _COMMAND_WIDTH)}"


def lost_edits(reader: Reader, paths: Collection[str]) -> Iterator[Moment]:
    """The edits of which only the path is known."""
    for session in sorted({session for path in paths for session in sessions_touching(reader, path)}):
        entries = reader.entries(session)
        # A change has the number of the entry that names its file. A move's new name comes next.
        recorded = {(entry.seq, entry.change.path) for entry in entries if entry.change}
        recorded |= {(entry.seq + 1, entry.change.moved_to) for entry in entries if entry.change}
        for entry in entries:
            if entry.changed and not entry.copied and entry.text in paths and (entry.seq, entry.text) not in recorded:
                yield Moment(reader.row(session), entry)
