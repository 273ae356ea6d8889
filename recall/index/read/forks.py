"""A fork's copy of a change is the same change. It counts under the session that made it, else under one fork."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator

from recall.index.read.reader import Reader
from recall.index.read.steps import Step, steps_in
from recall.index.schema import SessionRow
from recall.model.changes import changed_lines

_Likeness = Callable[[Step], Hashable]


def _by_file(step: Step) -> Hashable:
    """Enough within one line of descent, where a copy may have another time, folder or level of detail."""
    return os.path.basename(step.change.path)


def _by_content(step: Step) -> Hashable:
    return _by_file(step), changed_lines(step.entry.text)


def _by_moment(step: Step) -> Hashable:
    return _by_content(step), step.entry.at


def _all_steps(reader: Reader, row: SessionRow) -> list[Step]:
    return list(steps_in(row, reader.entries(row.id)))


def _holders(reader: Reader, row: SessionRow, copies: list[Step]) -> Iterator[tuple[Iterable[Step], _Likeness]]:
    """The changes of each session that has a better claim to the copies, the likeliest first."""
    line = [row]
    while (parent := reader.parent(line[-1])) and parent not in line:
        line.append(parent)
        yield _all_steps(reader, parent), _by_file
    eldest = line[-1]
    siblings = "parent_id = ? AND parent_id != '' AND harness = ? AND has_copies AND (started_at, ref) < (?, ?)"
    for sibling in reader.rows(siblings, [eldest.parent_id, row.harness, eldest.started_at, eldest.ref]):
        yield [step for step in _all_steps(reader, sibling) if step.entry.copied], _by_content
    # With the parent gone, nothing names the grandparent.
    active = "harness = ? AND first_at <= ? AND last_at >= ? AND id != ?"
    for other in reader.rows(active, [row.harness, copies[-1].entry.at, copies[0].entry.at, row.id]):
        yield [step for step in _all_steps(reader, other) if not step.entry.copied], _by_moment


def split_steps(reader: Reader, row: SessionRow) -> tuple[list[Step], list[Step]]:
    """The changes that count under this session, and its copies of those that count under another."""
    steps = _all_steps(reader, row)
    copies = [step for step in steps if step.entry.copied]
    claimed: dict[int, Step] = {}
    for held, likeness in _holders(reader, row, copies) if copies else ():
        unmatched = Counter(map(likeness, held))
        for copy in copies:
            if unmatched[key := likeness(copy)]:
                unmatched[key] -= 1
                claimed[id(copy)] = copy
        if len(claimed) == len(copies):
            break
    return [step for step in steps if id(step) not in claimed], list(claimed.values())


def own_steps(reader: Reader, row: SessionRow) -> list[Step]:
    return split_steps(reader, row)[0]
