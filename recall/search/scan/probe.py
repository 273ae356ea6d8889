"""Search one session's source for `--deep`. Runs in worker processes."""

import re
from collections.abc import Collection
from typing import NamedTuple

import stringzilla

from recall.config import Config
from recall.errors import Notice, describe
from recall.index.blocks import searchable_text
from recall.index.read.deep import raw_chunks, read_deeply
from recall.index.sources import Job
from recall.model.kinds import DEEP_KINDS, variety_of
from recall.model.session import Turn
from recall.search.rank.candidates import entry_weight
from recall.search.rank.ranking import Quote
from recall.search.scan.patterns import AnyPattern, Needs, Pattern
from recall.storage.foreign import reuse_connections
from recall.text.terminal import valid_text

_MOST_QUOTES = 200
_LONGEST_RUN = 64  # So much of two chunks is searched together, where they meet.
_RUN = rf"[a-z0-9_]{{3,{_LONGEST_RUN}}}"
_LOWER_CASE = bytes(range(256)).lower()


class Probed(NamedTuple):
    quotes: list[Quote]
    problem: Notice | None = None


class Probe:
    """A session matches if it holds every pattern of one of the alternatives."""

    def __init__(self, config: Config, alternatives: list[list[Pattern]], kinds: Collection[str] | None) -> None:
        self._config = config
        self._alternatives = alternatives
        self._kinds = kinds
        self._raw_needs = [runs for patterns in alternatives for runs in _raw_needs(patterns)]
        self.finder = AnyPattern([pattern for patterns in alternatives for pattern in patterns])

    def __call__(self, job: Job | None) -> Probed:
        if not job:
            return Probed([])
        try:
            turns = read_deeply(self._config, job, DEEP_KINDS) if self._might_match(job) else []
        except OSError as error:
            path = valid_text(job.source.paths[0])
            return Probed([], Notice("unreadable_source", f"cannot read {path}: {describe(error)}", path))
        return Probed(self.quotes(turns))

    def in_worker(self, job: Job | None) -> Probed:
        reuse_connections()
        return self(job)

    def _might_match(self, job: Job) -> bool:
        """Judged on the unparsed text."""
        if not all(self._raw_needs):
            return True
        missing = set[bytes]().union(*self._raw_needs)
        lowered = b""
        for chunk in raw_chunks(job):
            end_of_last = lowered[-_LONGEST_RUN:]
            lowered = stringzilla.translate(chunk, _LOWER_CASE)  # This and `find` beat the built-ins fivefold.
            seam = end_of_last + lowered[:_LONGEST_RUN]
            if found := [run for run in missing if stringzilla.find(lowered, run) >= 0 or run in seam]:
                missing.difference_update(found)
                if any(map(missing.isdisjoint, self._raw_needs)):
                    return True
        return False

    def quotes(self, turns: list[Turn]) -> list[Quote]:
        quotes = []
        anywhere: set[Pattern] = set()
        for number, turn in enumerate(turns):
            for entry in turn:
                if self._kinds is not None and variety_of(entry) not in self._kinds:
                    continue
                text = searchable_text(entry)
                if held := {pattern for pattern in self.finder.patterns if pattern.is_in(text)}:
                    quotes.append(Quote(len(held) + entry_weight(entry) / 2, number, entry))
                    anywhere |= held
        if not any(anywhere.issuperset(patterns) for patterns in self._alternatives):
            return []
        return sorted(quotes, key=lambda quote: -quote.score)[:_MOST_QUOTES]


def _raw_needs(patterns: list[Pattern]) -> list[list[bytes]]:
    """Runs of characters that JSON writes as they are, so that they can be looked for in unparsed lines."""
    needs: Needs = [[]]
    for pattern in patterns:
        needs = [before + after for before in needs for after in pattern.needs]
    runs = [[run for text in texts for run in re.findall(_RUN, text.lower())] for texts in needs]
    return [[run.encode() for run in sorted(some, key=len)[-3:]] for some in runs]
