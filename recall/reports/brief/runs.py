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
