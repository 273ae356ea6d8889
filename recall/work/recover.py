"""Rebuild a file from the latest whole content on record and the changes since, and say what is doubtful."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from recall.errors import Notice, RecallError, UsageError, describe
from recall.index.read.deep import read_again
from recall.index.read.reader import Reader
from recall.index.read.steps import Step, steps_in
from recall.index.schema import SessionRow
from recall.model.results import Result
from recall.system.same_paths import is_same_path
from recall.text.masking import MARK
from recall.text.terminal import counted, first_few
from recall.work.gaps import Moment, commands_between, last_seen, lost_edits
from recall.work.history import file_history
from recall.work.replay import apply_step, removed_whole, with_whole_files, written_whole

_MASKED = re.compile(re.escape(MARK) + r"[a-z-]+\]")
_MOST_REASONS = 20
_MOST_CITES = 3


class Recovered(Result, frozen=True, kw_only=True):
    path: str
    content: str
    cite: str  # of the last change that was replayed
    exact: bool
    reasons: list[str]  # why it is not exact
    warnings: list[Notice]


class _Records:
    """A file's changes with the whole contents that the index leaves out. A session is read when first needed."""

    def __init__(self, reader: Reader, history: list[Step], *, unmasked: bool) -> None:
        self.warnings: list[Notice] = []
        self.unmasked: set[str] = set()  # the sessions that were read with their secrets
        self._reader = reader
        self._paths = {step.change.path for step in history}
        self._unread: dict[str, list[Step]] = {}
        for step in history:
            self._unread.setdefault(step.row.ref, []).append(step)
        self._wants_secrets = unmasked
        self._full: dict[int, Step] = {}  # by the identity of the step from the index

    def full(self, step: Step) -> Step:
        if indexed := self._unread.pop(step.row.ref, None):
            self._complete(step.row, indexed)
        return self._full.get(id(step), step)

    def _complete(self, row: SessionRow, indexed: list[Step]) -> None:
        again = with_whole_files(self._steps_of(row), self._paths)
        by_key = dict(_keyed(list(again)))
        self._full |= {id(step): by_key[key] for key, step in _keyed(indexed) if key in by_key}

    def _steps_of(self, row: SessionRow) -> Iterator[Step]:
        why = "neither its transcript nor a copy is left"
        try:
            turns = read_again(self._reader, row.ref, masked=False) if self._wants_secrets else None
            if turns:
                self.unmasked.add(row.ref)
            turns = turns or read_again(self._reader, row.ref)
        except OSError as error:
            turns = None
            why = describe(error)
        if not turns:
            self.warnings.append(Notice("unreadable_session", f"only the index was read for {row.ref}: {why}"))
        return steps_in(row, chain.from_iterable(turns or ()))


def _keyed(steps: list[Step]) -> Iterator[tuple[tuple[int, str, int], Step]]:
    """One call may change a file twice, and those changes share a number."""
    seen = Counter[tuple[int, str]]()
    for step in steps:
        place = (step.entry.seq, step.change.path)
        seen[place] += 1
        yield (*place, seen[place]), step


def _up_to(reader: Reader, steps: list[Step], at: str, path: str) -> list[Step]:
    """The changes until a cite, which need not be that of a change, or until a session's last."""
    row, seq, last = reader.resolve_cite(at)
    if last is not None:
        raise UsageError(f"--at takes one cite or a session, and {at} is a range")
    if seq is not None and not 1 <= seq <= row.last_seq:
        raise RecallError("not_found", f"{row.ref} has no entry {seq}: its entries are 1 to {row.last_seq}")
    for family in ([row], reader.with_descendants([row]) if seq is None else []):
        refs = {member.ref for member in family}
        own = [n for n, step in enumerate(steps) if step.row.ref in refs and (seq is None or step.entry.seq <= seq)]
        if own:
            return steps[: own[-1] + 1]
    when = "" if seq is None else f" up to entry {seq}"
    raise RecallError("not_found", f"{row.ref} made no change to {path}{when}: `recall diff {path}` lists the changes")


def _in_one_checkout(steps: list[Step]) -> list[Step]:
    """Those that were made to the very file that the last one changed, under any of its names."""
    found = [steps[-1]]
    for step in reversed(steps[:-1]):
        if _leads_to(step, found[-1]):
            found.append(step)
    return found[::-1]


def _leads_to(step: Step, later: Step) -> bool:
    left = step.change.moved_to or step.change.path
    return step.row.machine == later.row.machine and is_same_path(left, later.change.path, environment={})


def _starting_text(step: Step) -> str | None:
    """What to apply a change to, if its record needs no earlier one."""
    if step.change.before is not None:
        return step.change.before
    if written_whole(step) is not None:
        return ""
    return None if step.change.continues else removed_whole(step)


def _from_latest_whole(steps: list[Step], records: _Records) -> tuple[str, list[Step]] | None:
    """A whole content, and the changes to apply to it."""
    needed = []
    for step in map(records.full, reversed(steps)):
        needed.append(step)
        if (text := _starting_text(step)) is not None:
            return text, needed[::-1]
    # A deletion that repeats what its session last knew is better than nothing.
    text = removed_whole(needed[0])
    return None if text is None else (text, needed[:1])


def _replay(text: str, steps: list[Step]) -> tuple[str, list[str]]:
    reasons = []
    for step in steps:
        text, verified = apply_step(text, step)
        if step.change.doubt:
            reasons.append(f"the change at {step.cite} is uncertain: {step.change.doubt}")
        if not verified:
            reasons.append(f"the change at {step.cite} did not fit exactly, so something may be missing or misplaced")
        if step.change.action == "delete" and step is not steps[-1]:
            reasons.append(f"the file was deleted at {step.cite}, and how it came back is not recorded")
    if rewound := [step for step in steps if step.entry.abandoned]:
        reasons.append(f"the conversation was rewound past {_changes_at(rewound)}, which may have been undone")
    return text, reasons


def _changes_at(steps: list[Step]) -> str:
    cites = first_few([step.cite for step in steps], _MOST_CITES)
    return f"the change at {cites}" if len(steps) == 1 else f"{len(steps)} changes ({cites})"


def _other_checkouts(steps: list[Step], replayed: list[Step]) -> Iterator[str]:
    own = {id(step) for step in _in_one_checkout(steps)}
    first = next(number for number, step in enumerate(steps) if step.cite == replayed[0].cite)
    names = {(step.row.machine, step.change.path) for step in steps if id(step) in own}
    others = [step for step in steps[first:] if (step.row.machine, step.change.path) not in names]
    if others:
        where = others[0].change.path
        yield f"another clone or worktree ({where}) had {_changes_at(others)}, which may have reached this one"


def _unrecorded(reader: Reader, replayed: list[Step], *, is_latest: bool) -> Iterator[str]:
    paths = {path for step in replayed for path in (step.change.path, step.change.moved_to) if path}
    start = last_seen(reader, replayed[0])
    end = Moment(replayed[-1].row, replayed[-1].entry)
    for lost in lost_edits(reader, paths):
        if lost.is_after(start) and (is_latest or not lost.is_after(end)):
            yield f"the edit at {lost.cite} is left out, because what it wrote is not on record"
    if start != end:
        yield from commands_between(reader, paths, start, end)


def _masking(text: str, replayed: list[Step], records: _Records) -> Iterator[str]:
    masked = [step for step in replayed if step.row.ref not in records.unmasked]
    holding = [step for step in masked if MARK in step.entry.text or MARK in (step.change.before or "")]
    if holding and (count := len(_MASKED.findall(text))):
        step = holding[0]
        remedy = "its transcript is gone" if step.row.expired else "`recall recover --unmasked` reads the transcript"
        yield f"secrets are masked in {counted(count, 'place')}, first at {step.cite}: {remedy}"


def recover_file(reader: Reader, path: str, at: str | None, cwd: str, *, unmasked: bool) -> Recovered:
    history = file_history(reader, path, cwd)
    steps = [step for step in history if step.change.applied]
    if not steps:
        raise RecallError("not_found", f"no change to {path} was applied: `recall diff --failed {path}` lists attempts")
    if at is not None:
        steps = _up_to(reader, steps, at, path)
    records = _Records(reader, history, unmasked=unmasked)
    start = _from_latest_whole(_in_one_checkout(steps), records) or _from_latest_whole(steps, records)
    if not start:
        raise RecallError(
            "not_recoverable",
            f"no session recorded the whole of {path}, only {counted(len(steps), 'change')} to it: "
            f"see `recall diff {path}`",
        )
    text, replayed = start
    content, reasons = _replay(text, replayed)
    reasons += _masking(content, replayed, records)
    reasons += _other_checkouts(steps, replayed)
    reasons += _unrecorded(reader, replayed, is_latest=at is None)
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS:] = [f"and {len(reasons) - _MOST_REASONS} more"]
    last = replayed[-1]
    return Recovered(
        path=last.change.moved_to or last.change.path,
        content=content,
        cite=last.cite,
        exact=not reasons,
        reasons=reasons,
        warnings=[*reader.warnings, *records.warnings],
    )
