"""One file's changes, in every session."""

import os
from typing import NamedTuple

from recall.errors import Notice, RecallError, UsageError
from recall.index.read.files import touches_named
from recall.index.read.forks import own_steps
from recall.index.read.reader import Reader
from recall.index.read.steps import Step
from recall.index.schema import SessionRow
from recall.system.paths import portable
from recall.system.shell import shell_line
from recall.work.misses import require_patches, untouched, without_diffs
from recall.work.paths import File, Locator, names_of


class _Event(NamedTuple):
    order: tuple[int, str, int]
    step: Step
    source: File
    target: File  # another than the source only after a move


class _Search:
    """Finds the changes under each name that the file has had."""

    def __init__(self, reader: Reader, locator: Locator, typed_name: str) -> None:
        self._reader = reader
        self._locator = locator
        self._typed_name = typed_name
        self._steps: dict[int, list[Step]] = {}
        self.touching: dict[int, SessionRow] = {}
        self.lacking: dict[int, SessionRow] = {}  # those that changed it, and have no diff to show for it

    def _paths(self, file: File) -> list[tuple[SessionRow, str, int]]:
        touches = touches_named(self._reader, names_of(file) | {self._typed_name})
        rows = {session: self._reader.row(session) for session in {touch.session for touch in touches}}
        found = [(rows[touch.session], touch.path, touch.changes) for touch in touches]
        return [(row, path, changes) for row, path, changes in found if file.is_same(self._locator.recorded(row, path))]

    def with_project(self, file: File) -> File:
        """Only the sessions can tell the project of a path whose checkout is not on this disk."""
        recorded = () if file.project else (self._locator.recorded(row, path) for row, path, _ in self._paths(file))
        return next((known for known in recorded if known.project), file)

    def events(self, file: File) -> list[_Event]:
        """Oldest first."""
        events: dict[tuple[int, str, int], _Event] = {}
        for row, path, changes in self._paths(file):
            self.touching[row.id] = row
            events |= {event.order: event for event in self._events_in(row, path)}
            if changes and not self._steps[row.id]:
                self.lacking[row.id] = row
        return [events[order] for order in sorted(events)]

    def _events_in(self, row: SessionRow, path: str) -> list[_Event]:
        if row.id not in self._steps:
            self._steps[row.id] = own_steps(self._reader, row)
        events = []
        at = 0
        for number, step in enumerate(self._steps[row.id]):
            at = max(at, step.entry.at or row.started_at)  # A session's own order holds, whatever its clock did.
            if path in (step.change.path, step.change.moved_to):
                source = self._locator.recorded(row, step.change.path)
                target = self._locator.recorded(row, step.change.moved_to or step.change.path)
                events.append(_Event((at, row.ref, number), step, source, target))
        return events


def _is_another_file(move: _Event, later: _Event | None) -> bool:
    """Whether the next change under the old name is to a new file. Another checkout may just lack the move."""
    if later is None:
        return False
    return later.step.change.action == "create" or later.source.place.root == move.source.place.root


def _follow(search: _Search, file: File) -> list[Step]:
    """Go back in time from the newest change, and take the earlier name at each move."""
    history = []
    later = None
    pending = search.events(file)
    while pending:
        event = pending.pop()
        moved = event.step.change.applied and not event.source.is_same(event.target)
        if moved and file.is_same(event.source) and _is_another_file(event, later):
            break
        history.append(event.step)
        if event.step.change.applied:
            later = event
        if moved and file.is_same(event.target):
            file = event.source
            pending = [earlier for earlier in search.events(file) if earlier.order < event.order]
    return history[::-1]


def file_history(reader: Reader, typed: str, cwd: str) -> list[Step]:
    """Oldest first, with those that failed, and never empty. A fork's copy of a change counts once."""
    locator = Locator(reader.config, cwd)
    file = locator.typed(typed)
    if not reader.confined and os.path.isdir(file.place.path):
        line = shell_line(["recall", "sessions", "--file", typed])
        raise UsageError(f"{typed} is a folder: name one file. To list the sessions that worked in it:\n  {line}")
    require_patches(reader)
    search = _Search(reader, locator, os.path.basename(portable(typed)))
    history = _follow(search, search.with_project(file))
    lacking = list(search.lacking.values())
    if history and lacking:
        reader.freshness.warnings.append(Notice("no_diffs", without_diffs(lacking, typed)))
    if history:
        return history
    if lacking:
        raise RecallError("no_diffs", without_diffs(lacking, typed))
    raise untouched(reader, locator, typed, file, was_read=bool(search.touching))
