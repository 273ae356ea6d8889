"""`diff`: the changes of a session, of a part of one, or to one file."""

import os
import re
from typing import NamedTuple

from recall.errors import Notice, RecallError, UsageError
from recall.index.read.files import has_changes
from recall.index.read.forks import split_steps
from recall.index.read.globs import FilePattern
from recall.index.read.reader import Reader
from recall.index.read.steps import Step, public_change
from recall.index.schema import SessionRow
from recall.model.results import Change, Result
from recall.system.paths import portable
from recall.text.terminal import counted, first_few
from recall.work.history import file_history
from recall.work.misses import is_binary, require_patches, without_diffs

_SHORTEST_WORD_AS_ID = 8  # `add` and `face` are words, though some session's id will start with them


class DiffRequest(NamedTuple):
    target: str
    file: str | None = None
    failed: bool = False
    offset: int = 0
    limit: int | None = None


class ChangeList(Result, frozen=True, kw_only=True):
    changes: list[Change]
    next_offset: int | None
    warnings: list[Notice]


class StepPage(NamedTuple):
    steps: list[Step]
    next_offset: int | None
    warnings: list[Notice]


def _names_session(reader: Reader, target: str, cwd: str) -> bool:
    if reader.named(target):
        return True
    name = target.partition(":")[0]
    is_word = name.isalpha() and len(name) < _SHORTEST_WORD_AS_ID
    if is_word or "/" in portable(target) or os.path.lexists(os.path.join(cwd, target)):
        return False
    try:
        reader.resolve(name)
    except RecallError as error:
        return error.type == "ambiguous" or re.fullmatch(r"s_[0-9a-f]+|ses_\w+|[0-9a-f-]{8,}", name) is not None
    return True


def _in_range(steps: list[Step], first: int, last: int | None) -> list[Step]:
    """A prompt's cite stands for its turn, and either `file` entry of a move for the move."""
    if last is not None:
        return [step for step in steps if first <= step.entry.seq <= last]
    cited = [step for step in steps if first in (step.entry.seq, step.prompt and step.prompt.seq)]
    return cited or [step for step in steps if step.change.moved_to and step.entry.seq + 1 == first]


def _held_elsewhere(reader: Reader, row: SessionRow, inherited: list[Step]) -> list[Notice]:
    notices = []
    if count := sum(step.change.applied for step in inherited):
        parent = reader.parent(row)
        where = f"`recall diff {parent.ref}`" if parent else "`recall diff PATH`"
        message = f"{row.ref} inherited {counted(count, 'change')} from the session it was forked from: see {where}"
        notices.append(Notice("changes_elsewhere", message))
    if refs := [child.ref for child in reader.with_descendants([row])[1:] if has_changes(reader, child.id)]:
        message = f"subagents of {row.ref} changed files too: see `recall diff` of {first_few(refs)}"
        notices.append(Notice("changes_elsewhere", message))
    return notices


def _of_session(reader: Reader, target: str, notices: list[Notice]) -> list[Step]:
    row, first, last = _resolve(reader, target)
    require_patches(reader)
    own, inherited = split_steps(reader, row)
    if not own and has_changes(reader, row.id):
        raise RecallError("no_diffs", without_diffs([row], "files"))
    if first is None:
        notices += _held_elsewhere(reader, row, inherited)
        return own
    # A search hit may cite a fork's copy, and whoever names entries wants them, whichever session they count under.
    return _in_range(sorted(own + inherited, key=lambda step: step.entry.seq), first, last)


def _resolve(reader: Reader, target: str) -> tuple[SessionRow, int | None, int | None]:
    if not reader.named(target) and not re.fullmatch(r"[^:]+|.+:[0-9]{1,9}(-[0-9]{1,9})?", target):
        raise UsageError(f"{target} has a bad range: write REF:SEQ or REF:FIRST-LAST, with the numbers of `show`")
    row, first, last = reader.resolve_cite(target)
    if first is not None and first > row.last_seq:
        raise RecallError("not_found", f"{row.ref} has no entry {first}: its last is {row.last_seq}")
    return row, first, last


def _of_path(reader: Reader, target: str, cwd: str, notices: list[Notice]) -> list[Step]:
    try:
        steps = file_history(reader, target, cwd)
    except RecallError as error:
        if error.type == "not_found" and re.search(r":\d+(-\d+)?$", target):
            raise UsageError(f"{target}: a range follows a session's ref. For lines, use `recall blame`") from error
        if error.type == "not_found" and re.search(r"[*?]", target):
            raise UsageError(f"{target}: name one file. A glob goes in `recall diff REF --file GLOB`") from error
        if error.type == "not_found" and is_binary(reader, target, cwd):
            message = f"{target} is a binary file, and sessions record only edits of text"
            raise RecallError("binary_file", message) from error
        raise
    newest = steps[-1].change
    if newest.applied and newest.moved_to and os.path.basename(newest.moved_to) != os.path.basename(portable(target)):
        notices.append(Notice("changes_elsewhere", f"{target} was moved: its history goes on as {newest.moved_to}"))
    return steps


def find_steps(reader: Reader, request: DiffRequest, cwd: str) -> StepPage:
    if request.limit is not None and request.limit < 1:
        raise UsageError("--limit must be at least 1")
    if request.offset < 0:
        raise UsageError("--offset must be at least 0")
    notices: list[Notice] = []
    if _names_session(reader, request.target, cwd):
        steps = _of_session(reader, request.target, notices)
    else:
        steps = _of_path(reader, request.target, cwd, notices)
    if request.file:
        paths = {path for step in steps for path in (step.change.path, step.change.moved_to) if path}
        wanted = FilePattern(request.file, reader.config.environment, cwd).select(paths)
        if steps and not wanted:
            notices.append(Notice("no_match", f"--file {request.file} matches none of {counted(len(paths), 'file')}"))
        steps = [step for step in steps if step.change.path in wanted or step.change.moved_to in wanted]
    if not request.failed and (count := sum(not step.change.applied for step in steps)):
        notices.append(Notice("failed_changes", f"left out {counted(count, 'failed change')}: --failed shows all"))
        steps = [step for step in steps if step.change.applied]
    end = len(steps) if request.limit is None else request.offset + request.limit
    return StepPage(steps[request.offset : end], end if end < len(steps) else None, reader.warnings + notices)


def list_changes(reader: Reader, request: DiffRequest, cwd: str) -> ChangeList:
    steps, next_offset, warnings = find_steps(reader, request, cwd)
    return ChangeList(changes=[public_change(step) for step in steps], next_offset=next_offset, warnings=warnings)
