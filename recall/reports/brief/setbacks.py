"""What went against a session: errors that stayed, and what the user refused."""

import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from recall.model.choices import Entries, changed_files, last_result
from recall.model.session import TranscriptEntry
from recall.reports.brief.runs import Run
from recall.text.failures import found_nothing, is_interruption, is_refusal, telling_line
from recall.text.remarks import is_objection, is_request
from recall.work.fixes import is_shell

_CALLS = ("command", "file", "call", "plan")


class Setback(NamedTuple):
    entry: TranscriptEntry
    subject: str  # the command, file or tool that failed or was refused
    text: str  # the telling line, or the user's reason


def _origin(entries: Entries, place: int) -> TranscriptEntry | None:
    """The call that an error answers."""
    error = entries[place]
    for earlier in reversed(range(place)):
        entry = entries[earlier]
        if error.command_distance:
            if entry.kind == "command" and entry.seq == error.seq - error.command_distance:
                return entry
        elif entry.kind == "user":
            break
        elif entry.kind in _CALLS and entry.tool == error.tool and not entry.changed and entry.status != "ok":
            return entry
    return None


def _seq(run: Run) -> int:
    return run.entry.seq


def _command_stays_broken(command: TranscriptEntry, runs: list[Run], result: int) -> bool:
    """`result` is the number of the last reply that reported one: the agent got past the slips before that."""
    got_past = command.seq < result
    own = runs[bisect_left(runs, command.seq, key=_seq) : bisect_right(runs, command.seq, key=_seq)]
    suspects = [run for run in own if run.status == "failed"] or own
    suspects = [run for run in suspects if not (got_past and run.is_chore)]
    # A later failure of the same job speaks for itself. A run whose status a pipe hid counts if a result followed.
    later = runs[bisect_right(runs, command.seq, key=_seq) :]
    for suspect in suspects:
        if not any(run.covers(suspect) and (run.status != "unknown" or run.entry.seq < result) for run in later):
            return True
    return False


def _call_stays_broken(error: TranscriptEntry, origin: TranscriptEntry | None, later: Entries, result: int) -> bool:
    """Such a failure matters only until the agent has reported on a later request."""
    if any(entry.kind == "user" and entry.seq < result for entry in later):
        return False
    if origin and origin.kind == "file" and origin.status == "failed":
        return not any(entry.changed and entry.text == origin.text for entry in later)
    only_looked = origin is not None and origin.kind != "call"
    tried_again = any(entry.kind in _CALLS and entry.tool == error.tool for entry in later)
    return not tried_again and not (only_looked and error.seq < result)


def _was_mended(line: str, later: Entries, runs: list[Run], result: int) -> bool:
    """The file that the line names was changed, a build or a test ran after that, and the work was committed."""
    if not (named := re.findall(r"[\w.-]+\.\w+", line)):
        return False
    changes = (entry for entry, path in changed_files(later) if path.rpartition("/")[2] in named)
    if not (change := next(changes, None)):
        return False
    checks = [run for run in runs if run.is_check and not run.is_chore and change.seq < run.entry.seq < result]
    committed = any(entry.kind == "commit" and entry.seq > change.seq for entry in later)
    return committed and bool(checks) and checks[-1].status != "failed"


def unfixed_errors(entries: Entries, runs: list[Run]) -> list[Setback]:
    """The latest first, and each line once."""
    reply = last_result(entries)
    result = reply.seq if reply else 0
    found: dict[str, Setback] = {}
    for place in reversed(range(len(entries))):
        error = entries[place]
        if error.kind != "error" or is_refusal(error.text) or is_interruption(error.text):
            continue
        origin = _origin(entries, place)
        later = entries[place + 1 :]
        if origin and origin.kind == "command" and is_shell(origin):
            stays = _command_stays_broken(origin, runs, result) and not found_nothing(error.text)
        else:
            stays = _call_stays_broken(error, origin, later, result)
        if stays and not _was_mended(line := telling_line(error.text), later, runs, result):
            found.setdefault(line, Setback(error, origin.text if origin else error.tool, line))
    return list(found.values())


def _refused(entries: Entries, place: int) -> str:
    entry = entries[place]
    origin = entry if entry.kind == "plan" else _origin(entries, place)
    if not origin:
        return entry.tool or "a call"
    return {"plan": "the plan", "file": f"{origin.tool} {origin.text}"}.get(origin.kind, origin.text)


def refusals(entries: Entries) -> list[Setback]:
    """The latest first. The reason is what the user said next, if the agent did nothing in between."""
    found = []
    pending = None
    for place, entry in enumerate(entries):
        if (entry.kind == "error" and is_refusal(entry.text)) or (entry.kind == "plan" and entry.status == "rejected"):
            pending = pending or Setback(entry, _refused(entries, place), "")
        elif pending and entry.kind in ("user", "command", "file"):
            gives_reason = entry.kind == "user" and is_request(entry.text)
            found.append(Setback(entry, pending.subject, entry.text) if gives_reason else pending)
            pending = None
    return [*filter(None, [pending]), *reversed(found)]


def objections(requests: Entries) -> list[Setback]:
    """Where a harness asks no permission, the user says no afterwards. The latest come first."""
    return [Setback(entry, "", entry.text) for entry in reversed(requests) if is_objection(entry.text)]
