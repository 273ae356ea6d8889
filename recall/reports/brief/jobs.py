"""Which runs settle which: a later `pytest` does the job of `pytest tests/test_cart.py`."""

import re
from collections.abc import Iterator

from recall.reports.brief.runs import Run
from recall.work.scripts import Words

_INSTALLING = r"(?:\S+ ){1,3}(?:install|add|sync)(?: |$)|npm (?:i|ci)(?: |$)"


def _wider(word: str) -> set[str]:
    """The word, and the folders, files and classes that hold what it names."""
    ends = [found.start() for found in re.finditer(r"(?=/|::)|(?<=/)", word)]
    return {word, *(word[:end] for end in ends)}


class Jobs:
    """The run of each job that was added last, in a tree of words, since a long session has thousands."""

    def __init__(self) -> None:
        self._by_folder: dict[str, Run] = {}
        self._by_next_word: dict[str, Jobs] = {}

    def add(self, run: Run) -> None:
        node = self
        for word in run.job:
            node = node._by_next_word.setdefault(word, Jobs())
        node._by_folder[run.folder] = run

    def covering(self, other: Run) -> Iterator[Run]:
        """Those that do the other's job. A build or a test may leave out paths at the end."""
        pending: list[tuple[Jobs, Words]] = [(self, other.job)]
        while pending:
            node, rest = pending.pop()
            for run in node._by_folder.values():
                if run.folder and other.folder and run.folder != other.folder:
                    continue
                if not rest or (run.is_check and all(re.search(r"[/.]", word) for word in rest)):
                    yield run
            words = _wider(rest[0]) if rest else ()
            pending += [(node._by_next_word[word], rest[1:]) for word in words if word in node._by_next_word]


def _with_shared_blame(runs: list[Run]) -> Iterator[Run]:
    """Of `make && make test`, either may be the one that failed."""
    suspects: dict[int, list[str]] = {}
    for run in runs:
        if run.status == "failed":
            suspects.setdefault(run.entry.seq, []).append(run.line)
    for run in runs:
        yield run._replace(line=" && ".join(suspects[run.entry.seq])) if run.status == "failed" else run


def last_runs(runs: list[Run]) -> list[Run]:
    """The last run of each job that matters, the latest first. Builds and tests come before the others."""
    kept: list[Run] = []
    passed = Jobs()
    last = {(run.folder, run.job): run for run in runs}
    for run in sorted(last.values(), key=lambda run: -run.entry.seq):
        if run.is_chore or re.match(_INSTALLING, run.line) or any(passed.covering(run)):
            continue
        kept.append(run)
        if run.status == "passed" and run.is_check:
            passed.add(run)
    told = {(run.entry.seq, run.line): run for run in _with_shared_blame(kept)}
    return sorted(told.values(), key=lambda run: not run.is_check)
