"""The lists of a brief, each with its most needed item first."""

from bisect import bisect_right
from collections import Counter

from recall.model import choices
from recall.model.session import TranscriptEntry
from recall.reports.brief.jobs import last_runs
from recall.reports.brief.layout import BriefItem, Line
from recall.reports.brief.runs import Status, runs_in, sequels
from recall.reports.brief.setbacks import objections, refusals, unfixed_errors
from recall.system.paths import is_absolute
from recall.text.remarks import without_cheer
from recall.text.terminal import one_line

_LEAST_WIDTH = 100
_MOST_WIDTH = 600
_FACT_WIDTH = 140  # of a path, a command or an error, which are of little use when cut
_SUBJECT_WIDTH = 45
_LATEST = 3  # requests that are listed as such, even if they object to something
_NEWEST = 2  # requests that get room before those that led to the most change
_ENDINGS = {"passed": "passed", "failed": "failed", "unknown": "status unknown"}


class BriefCommand(BriefItem, frozen=True, kw_only=True):
    status: Status  # of its last run


class Lists:
    def __init__(self, ref: str, cwd: str, entries: choices.Entries, budget: int) -> None:
        self._ref = ref
        self._cwd = cwd
        self._entries = entries
        self._width = min(max(budget // 20, _LEAST_WIDTH), _MOST_WIDTH)
        self._runs = runs_in(entries, cwd)
        self._commits = [entry for entry in entries if entry.kind == "commit"]
        self._sequels = sequels(self._commits, self._runs)
        self._later_requests = choices.requests(entries)[1:]
        self._corrections = refusals(entries)
        reasons = {refusal.entry.seq for refusal in self._corrections}
        earlier = [entry for entry in self._later_requests[:-_LATEST] if entry.seq not in reasons]
        self._corrections += objections(earlier)

    def _line(self, entry: TranscriptEntry, text: str, width: int = 0, *, label: str = "") -> Line:
        item = BriefItem(cite=f"{self._ref}:{entry.seq}", text=one_line(text, width or self._width))
        return Line(item, label + item.text)

    def _short(self, text: str) -> str:
        """Without the session's folder."""
        return text.removeprefix(f"cd {self._cwd} && ").replace(f" {self._cwd}/", " ") if self._cwd else text

    def _relative(self, path: str) -> str:
        return path.removeprefix(f"{self._cwd}/") if self._cwd else path

    def _change_by_request(self) -> Counter[int]:
        """By a request's number, the lines changed before the next one."""
        starts = [0, *(entry.seq for entry in self._later_requests)]
        sizes: Counter[int] = Counter()
        for entry, _ in choices.changed_files(self._entries):
            sizes[starts[bisect_right(starts, entry.seq) - 1]] += choices.size_of_change(entry)
        return sizes

    def requests(self) -> list[Line]:
        """The newest tell where the work stands, and those that changed the most tell how it got there."""
        told = {correction.entry.seq for correction in self._corrections}
        passing = {entry.seq for entry in choices.passing_questions(self._entries)}
        ordered = sorted(self._later_requests, key=lambda entry: (entry.seq in passing, -entry.seq))
        ordered = [entry for entry in ordered if entry.seq not in told]
        sizes = self._change_by_request()
        ordered[_NEWEST:] = sorted(ordered[_NEWEST:], key=lambda entry: -sizes[entry.seq])
        return [self._line(entry, entry.text) for entry in ordered]

    def corrections(self) -> list[Line]:
        lines = []
        for entry, subject, reason in self._corrections:
            refused = f"Refused {one_line(self._short(subject), _SUBJECT_WIDTH)}" if subject else ""
            text = ": ".join(filter(None, [refused, reason]))
            lines.append(self._line(entry, text, self._width + len(refused)))
        return lines

    def plan(self) -> list[Line]:
        plans = [entry for entry in self._entries if entry.kind == "plan" or entry.tool == "plan"]
        standing = [entry for entry in plans if entry.status != "rejected"]
        return [self._line(entry, entry.text, 2 * self._width) for entry in standing[-1:]]

    def files(self) -> list[Line]:
        """The most changed first, but those outside the session's folder last: many are scratch files."""
        changes = [(self._relative(path), entry) for entry, path in choices.changed_files(self._entries)]
        sizes: Counter[str] = Counter()
        for path, entry in changes:
            sizes[path] += choices.size_of_change(entry)
        last = dict(changes)
        ordered = sorted(
            last, key=lambda path: (is_absolute(path) or path.startswith("~"), -sizes[path], -last[path].seq)
        )
        return [self._line(last[path], path, _FACT_WIDTH) for path in ordered]

    def commits(self) -> list[Line]:
        """The latest, and then ever more of those in between, so that a few stand for the whole session."""
        commits = self._commits[::-1]
        # Counting with the bits reversed halves the gaps: 0, 4, 2, 6, 1, 5, 3, 7.
        places = sorted(range(len(commits)), key=lambda place: f"{place:032b}"[::-1])
        return [self._commit(commits[place]) for place in places]

    def _commit(self, commit: TranscriptEntry) -> Line:
        line = self._line(commit, commit.text)
        after = ", ".join(dict.fromkeys(run.line for run in self._sequels.get(commit.seq, [])))
        if after:
            return Line(line.item, f"{line.shown} (then {one_line(after, self._width)})")
        # Beside commits that were pushed, a reader would take the last one to be pushed too.
        if commit is self._commits[-1]:
            pushes = [run.entry.seq for run in self._runs if run.job == ("git", "push")]
            if pushes and pushes[-1] < commit.seq:
                return Line(line.item, f"{line.shown} (no push seen)")
        return line

    def commands(self) -> list[Line]:
        lines = []
        beside_commits = {(run.entry.seq, run.line) for runs in self._sequels.values() for run in runs}
        for run in last_runs(self._runs):
            if (run.entry.seq, run.line) in beside_commits:
                continue
            text = one_line(run.line, _FACT_WIDTH)
            item = BriefCommand(cite=f"{self._ref}:{run.entry.seq}", text=text, status=run.status)
            place = f"in {one_line(run.folder, _SUBJECT_WIDTH)}, " if run.folder else ""
            ending = "done" if run.hands_on and run.status == "passed" else _ENDINGS[run.status]
            lines.append(Line(item, f"{text} ({place}{ending})"))
        return lines

    def errors(self) -> list[Line]:
        lines = []
        for entry, subject, text in unfixed_errors(self._entries, self._runs):
            source = one_line(self._relative(self._short(subject)), _SUBJECT_WIDTH)
            label = f"{source} → " if source else ""
            lines.append(self._line(entry, self._relative(text), max(self._width, _FACT_WIDTH), label=label))
        return lines

    def open(self) -> list[Line]:
        todos = [self._line(entry, text) for entry, text in choices.open_todos(self._entries)]
        if not (request := choices.unanswered_request(self._entries)):
            return todos
        lines = [self._line(request, request.text, label="No result for: "), *todos]
        replies = [entry for entry in self._entries if entry.kind == "assistant" and entry.seq > request.seq]
        for reply in replies[-1:]:
            lines.insert(1, self._line(reply, without_cheer(reply.text), 2 * self._width, label="Stopped at: "))
        return lines
