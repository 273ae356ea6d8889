"""The programs that a session ran, and how each last ended."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from recall.model.choices import Entries
from recall.model.session import TranscriptEntry
from recall.text.failures import is_interruption, is_refusal
from recall.work.fixes import is_shell
from recall.work.scripts import Script, Words

Status = Literal["passed", "failed", "unknown"]
_CHORE = (
    r"(?:sudo )?(?:date|code|open|xdg-open|vim?|nano|rm|rmdir|mkdir|mktemp|cp|mv|ln|touch|chmod|chown|sed|perl|cat|tee"
    r"|find|xargs|kill|pkill|killall|ps|pgrep|lsof|du|df|env|whoami|uname|type|command|test|\[+|clear|wait|tr|unset"
    r"|git(?! push| tag \w)|gh(?! (?:pr|release) (?:create|merge))|for|while|until|if|case)(?:\s|$)"
    r"|.* (?:--help|--version|--collect-only|--markers|--list)(?: |$)"
)
_INLINE = r"(?s).*?(?:\b(?:python[\d.]*|node|tsx|bun|deno|ruby|php) (?:-\S+ )*(?:-[cep]?|--eval|eval)(?: |$)|<<)"
_INSTALLING = r"(?:\S+ ){1,3}(?:install|add|sync)(?: |$)|npm (?:i|ci)(?: |$)"
_CHECKING = (
    r"(?<![a-z])(?:tests?|build|check|typecheck|lint|compile|verify|vet|clippy|spec|pytest|unittest|tox|nox|mypy"
    r"|pyright|jest|vitest|mocha|playwright|tsc|tsgo|eslint|c?make|ninja|ctest|gcc|clang|javac|mvn|gradlew?|bazel|xcodebuild"
    r"|rspec|rubocop|phpunit|shellcheck)(?![a-z])"
)
_LAUNCHER = r"^(?:(?:uv|poetry|pipenv|pdm) run |(?:bundle|pnpm) exec |npx |bunx |\S*python[\d.]* -m |\S*/bin/)+"
_COSMETIC = r"-[vqsx]+|--(?:verbose|quiet|silent|tb|color|no-header|reporter|cov)\b.*"


class Run(NamedTuple):
    """One program of a command."""

    entry: TranscriptEntry
    folder: str  # the name of the one that the command changed to, unless it is the session's
    line: str
    job: Words  # what it does, whatever launched it and however much it printed
    status: Status

    @property
    def is_chore(self) -> bool:
        """It moves files about, looks at something or tries out a few lines of code."""
        return bool(re.match(_CHORE, self.line) or re.match(_INLINE, self.line))

    @property
    def is_check(self) -> bool:
        return re.search(_CHECKING, " ".join(self.job[:3])) is not None

    @property
    def hands_on(self) -> bool:
        """It pushes, tags or proposes commits, which says nothing of whether they work."""
        return re.match(r"git (?:push|tag)\b|gh (?:pr|release) ", self.line) is not None and not self.is_chore

    def covers(self, other: "Run") -> bool:
        """Whether it does the other's job, as `pytest` does that of `pytest tests/test_cart.py`."""
        if self.folder and other.folder and self.folder != other.folder:
            return False
        if len(self.job) > len(other.job):
            return False
        for ours, theirs in zip(self.job, other.job, strict=False):
            if not theirs.startswith(ours):
                return False
            if theirs != ours and not ours.endswith("/") and not theirs.startswith(("/", "::"), len(ours)):
                return False
        rest = other.job[len(self.job) :]
        return not rest or (self.is_check and all(re.search(r"[/.]", word) for word in rest))


def _job(line: str) -> Words:
    words = re.sub(_LAUNCHER, "", line).split()
    return tuple(words[:2] if words[:1] == ["git"] else [word for word in words if not re.fullmatch(_COSMETIC, word)])


def _runs_of(entry: TranscriptEntry, cwd: str, *, cut_short: bool) -> Iterator[Run]:
    script = Script(entry.text)
    folder = "" if script.folder == cwd.rpartition("/")[2] else script.folder
    for words, decides in script.programs():
        line = " ".join(f'"{word}"' if " " in word and len(words) > 1 else word for word in words)
        line = line.replace(f" {cwd}/", " ") if cwd else line
        status: Status = "unknown"
        if decides and not cut_short and entry.status:
            status = "passed" if entry.status == "ok" else "failed"
        yield Run(entry, folder, line, _job(line), status)


def runs_in(entries: Entries, cwd: str) -> list[Run]:
    """In order, without what only reads and what the user did not let run."""
    errors = {entry.seq - entry.command_distance: entry.text for entry in entries if entry.command_distance}
    found: list[Run] = []
    for entry in entries:
        if entry.kind == "command" and is_shell(entry) and not is_refusal(error := errors.get(entry.seq, "")):
            found += _runs_of(entry, cwd, cut_short=is_interruption(error))
    return found


def sequels(commits: Entries, runs: list[Run]) -> dict[int, list[Run]]:
    """By a commit's number, the pushes and tags that succeeded in its folder before the next commit there."""
    numbers = {commit.seq for commit in commits}
    latest: dict[str, int] = {}
    found: dict[int, list[Run]] = {}
    for run in runs:
        if run.entry.seq in numbers and run.job == ("git", "commit"):
            latest[run.folder] = run.entry.seq
        elif run.hands_on and run.status == "passed" and run.folder in latest:
            found.setdefault(latest[run.folder], []).append(run)
    return found


def _shared_blame(run: Run, runs: list[Run]) -> Run:
    """Of `make && make test`, either may be the one that failed."""
    if run.status != "failed":
        return run
    suspects = [other for other in runs if other.entry is run.entry and other.status == "failed"]
    return run._replace(line=" && ".join(other.line for other in suspects))


def last_runs(runs: list[Run]) -> list[Run]:
    """The last run of each job that matters, the latest first. Builds and tests come before the others."""
    kept: list[Run] = []
    passed: list[Run] = []
    last = {(run.folder, run.job): run for run in runs}
    for run in sorted(last.values(), key=lambda run: -run.entry.seq):
        if run.is_chore or re.match(_INSTALLING, run.line):
            continue
        if not any(later.covers(run) for later in passed):
            kept.append(run)
            if run.status == "passed" and run.is_check:
                passed.append(run)
    told = {(run.entry.seq, run.line): run for run in (_shared_blame(run, kept) for run in kept)}
    return sorted(told.values(), key=lambda run: not run.is_check)
