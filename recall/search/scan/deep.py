"""`--deep`: search the transcripts and the archived output, newest first, for as long as the budget lasts."""

import re
import time
from collections.abc import Collection, Generator
from contextlib import closing
from itertools import tee
from typing import NamedTuple

import stringzilla
from msgspec import Struct

from recall.config import Config
from recall.errors import Notice, UsageError, describe
from recall.index.blocks import searchable_text
from recall.index.read.deep import has_output, raw_chunks, read_deeply, source_of
from recall.index.read.reader import Reader
from recall.index.sources import Job
from recall.model.kinds import DEEP_KINDS, variety_of
from recall.model.session import Turn
from recall.search.rank.candidates import earlier_relatives, entry_weight
from recall.search.rank.ranking import Quote, Ranked
from recall.search.scan.patterns import AnyPattern, Needs, Pattern
from recall.storage.foreign import reuse_connections
from recall.system.pool import batches, run_in_workers
from recall.text.terminal import valid_text

_PARALLEL_BYTES = 150_000_000
_BATCH_BYTES = 16_000_000
_MOST_QUOTES = 200
_LOWER_CASE = bytes(range(256)).lower()


class Cursor(NamedTuple):
    """Sessions go by start time, which appending does not change, so a later page neither skips nor repeats one."""

    started_at: int
    ref: str
    skip: int  # hits of that session that were already shown

    def __str__(self) -> str:
        return f"{self.started_at}.{self.ref}.{self.skip}"

    @classmethod
    def parse(cls, text: str) -> "Cursor":
        if not (parts := re.fullmatch(r"(\d{1,18})\.(s_[0-9a-f]{12})\.(\d{1,9})", text)):
            raise UsageError(f"--cursor {text!r} is not the nextCursor of a --deep search")
        return cls(int(parts[1]), parts[2], int(parts[3]))


class _Target(NamedTuple):
    session: int
    position: Cursor
    job: Job | None  # It is None if only the indexed text is left.


class _Probed(NamedTuple):
    quotes: list[Quote]
    problem: Notice | None = None


class Probe:
    """A session matches if it holds every pattern of one of the alternatives."""

    def __init__(self, config: Config, alternatives: list[list[Pattern]], kinds: Collection[str] | None) -> None:
        self._config = config
        self._alternatives = alternatives
        self._kinds = kinds
        self._raw_needs = [_raw_needs(patterns) for patterns in alternatives]
        self.finder = AnyPattern([pattern for patterns in alternatives for pattern in patterns])

    def __call__(self, job: Job | None) -> _Probed:
        if not job:
            return _Probed([])
        try:
            turns = read_deeply(self._config, job, DEEP_KINDS) if self._might_match(job) else []
        except OSError as error:
            path = valid_text(job.source.paths[0])
            return _Probed([], Notice("unreadable_source", f"cannot read {path}: {describe(error)}", path))
        return _Probed(self.quotes(turns))

    def in_worker(self, job: Job | None) -> _Probed:
        reuse_connections()
        return self(job)

    def _might_match(self, job: Job) -> bool:
        options = [set(words) for needs in self._raw_needs for words in needs]
        if not all(options):
            return True
        for chunk in raw_chunks(job):
            lowered = stringzilla.translate(chunk, _LOWER_CASE)  # This and `find` beat the built-ins fivefold.
            options = [{word for word in words if stringzilla.find(lowered, word) < 0} for words in options]
            if not all(options):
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
    runs = [[run for text in texts for run in re.findall(r"[a-z0-9_]{3,}", text.lower())] for texts in needs]
    return [[run.encode() for run in sorted(some, key=len)[-3:]] for some in runs]


class DeepPage(Struct):
    found: list[Ranked] = []
    searched: int = 0
    remaining: int = 0
    indexed_only: int = 0  # sessions with neither a transcript nor archived output
    next_cursor: str | None = None
    warnings: list[Notice] = []


class DeepSearch:
    def __init__(self, reader: Reader, probe: Probe, covered: set[int], indexed: dict[int, Ranked]) -> None:
        """`indexed` holds the full matches in the index, which tolerates spellings that a probe does not."""
        self._reader = reader
        self._probe = probe
        self._indexed = indexed
        self._relatives = earlier_relatives(reader, covered)
        self._order = [
            (one, Cursor(started, ref, 0)) for one, started, ref in reader.newest_started() if one in covered
        ]

    def page(self, cursor: Cursor | None, limit: int, seconds: float, *, per_message: bool) -> DeepPage:
        deadline = time.monotonic() + seconds
        page = DeepPage()
        order = [(session, position) for session, position in self._order if not cursor or position[:2] <= cursor[:2]]
        with closing(self._probed(order)) as results:
            for target, (quotes, problem) in results:
                page.warnings += filter(None, [problem])
                if problem or not target.job:
                    page.indexed_only += 1
                    quotes = self._probe.quotes(list(self._reader.turns(target.session)))
                hits = self._hits(target.session, quotes, per_message)
                skip = cursor.skip if cursor and cursor[:2] == target.position[:2] else 0
                room = limit - len(page.found)
                page.found += hits[skip : skip + room]
                if len(hits) > skip + room:
                    page.next_cursor = str(target.position._replace(skip=skip + room))
                    break
                page.searched += 1
                if page.searched < len(order) and (len(page.found) == limit or time.monotonic() > deadline):
                    page.next_cursor = str(order[page.searched][1])
                    break
        page.remaining = len(order) - page.searched
        return page

    def _probed(self, order: list[tuple[int, Cursor]]) -> Generator[tuple[_Target, _Probed], None, None]:
        """Workers start only after a first batch, since most searches end among the newest sessions."""
        targets = (self._target(session, position) for session, position in order)
        indexed = sum(self._reader.sizes().lengths.values())
        read = 0
        for target in targets:
            yield target, self._probe(target.job)
            read += _size(target.job)
            if read > _BATCH_BYTES and indexed * 15 > _PARALLEL_BYTES:
                sent, awaited = tee(targets)  # Workers get only the jobs, which spares pickling.
                work = batches((one.job for one in sent), _size, _BATCH_BYTES)
                with closing(run_in_workers(self._probe.in_worker, work, ahead=8)) as replies:
                    yield from zip(awaited, replies, strict=True)

    def _target(self, session: int, position: Cursor) -> _Target:
        job = source_of(self._reader, position.ref)
        return _Target(session, position, job if job and has_output(job) else None)

    def _hits(self, session: int, quotes: list[Quote], per_message: bool) -> list[Ranked]:
        if self._relatives.get(session):
            quotes = [quote for quote in quotes if not quote.entry.copied]
        if not quotes:
            return [self._indexed[session]] if session in self._indexed else []
        starts = range(len(quotes) if per_message else 1)
        return [Ranked(session, 1.0, {"pattern": 1.0}, quotes[start:] + quotes[:start], close=True) for start in starts]


def _size(job: Job | None) -> int:
    return job.work if job else 0
