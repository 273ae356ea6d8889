"""What went against a session: errors that stayed, and what the user refused."""

import re
from typing import NamedTuple

from recall.model.choices import Entries, changed_files, last_result
from recall.model.session import TranscriptEntry
from recall.reports.brief.jobs import Jobs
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


class _Aftermath:
    """What a session last did of each kind, which tells whether an error before that still matters."""

    def __init__(self, entries: Entries, runs: list[Run]) -> None:
        reply = last_result(entries)
        self._result = reply.seq if reply else 0  # The agent got past the slips before this reply.
        self._runs_of: dict[int, list[Run]] = {}
        self._jobs = Jobs()
        for run in runs:
            self._runs_of.setdefault(run.entry.seq, []).append(run)
            # A run whose status a pipe hid counts if a result followed.
            if run.status != "unknown" or run.entry.seq < self._result:
                self._jobs.add(run)
        answered = [entry.seq for entry in entries if entry.kind == "user" and entry.seq < self._result]
        self._last_answered = max(answered, default=0)
        self._last_change = {entry.text: entry.seq for entry in entries if entry.changed}
        self._last_call = {entry.tool: entry.seq for entry in entries if entry.kind in _CALLS}
        self._last_proven = _proven_changes(entries, runs, self._result)

    def command_stays_broken(self, command: TranscriptEntry) -> bool:
        """A later run of the same job speaks for itself, even if it fails."""
        own = self._runs_of.get(command.seq, [])
        for suspect in [run for run in own if run.status == "failed"] or own:
            got_past = suspect.is_chore and command.seq < self._result
            ran_again = any(run.entry.seq > command.seq for run in self._jobs.covering(suspect))
            if not (got_past or ran_again):
                return True
        return False

    def call_stays_broken(self, error: TranscriptEntry, origin: TranscriptEntry | None) -> bool:
        """Such a failure matters only until the agent has reported on a later request."""
        if self._last_answered > error.seq:
            return False
        if origin and origin.kind == "file" and origin.status == "failed":
            return self._last_change.get(origin.text, 0) < error.seq
        only_looked = origin is not None and origin.kind != "call"
        tried_again = self._last_call.get(error.tool, 0) >= error.seq  # A `call` takes the number before it.
        return not tried_again and not (only_looked and error.seq < self._result)

    def was_mended(self, error: TranscriptEntry, line: str) -> bool:
        return any(self._last_proven.get(name, 0) > error.seq for name in re.findall(r"[\w.-]+\.\w+", line))


def _proven_changes(entries: Entries, runs: list[Run], result: int) -> dict[str, int]:
    """By a file's name, its last change after which a build or a test ran and the work was committed."""
    checks = [run for run in runs if run.is_check and not run.is_chore and run.entry.seq < result]
    commits = [entry.seq for entry in entries if entry.kind == "commit"]
    if not checks or not commits or checks[-1].status == "failed":
        return {}
    end = min(checks[-1].entry.seq, commits[-1])
    changes = sorted((entry.seq, path) for entry, path in changed_files(entries))
    return {path.rpartition("/")[2]: seq for seq, path in changes if seq < end}


def unfixed_errors(entries: Entries, runs: list[Run]) -> list[Setback]:
    """The latest first, and each line once."""
    aftermath = _Aftermath(entries, runs)
    found: dict[str, Setback] = {}
    for place in reversed(range(len(entries))):
        error = entries[place]
        if error.kind != "error" or is_refusal(error.text) or is_interruption(error.text):
            continue
        origin = _origin(entries, place)
        if origin and origin.kind == "command" and is_shell(origin):
            stays = aftermath.command_stays_broken(origin) and not found_nothing(error.text)
        else:
            stays = aftermath.call_stays_broken(error, origin)
        if stays and not aftermath.was_mended(error, line := telling_line(error.text)):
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
