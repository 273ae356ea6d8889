"""`--deep`: search the transcripts and the archived output, newest first, for as long as the budget lasts."""

import re
import time
from collections.abc import Generator
from contextlib import closing
from itertools import tee
from typing import NamedTuple

from msgspec import Struct

from recall.errors import Notice, UsageError
from recall.index.read.deep import has_output, source_of
from recall.index.read.reader import Reader
from recall.index.sources import Job
from recall.search.rank.candidates import earlier_relatives
from recall.search.rank.ranking import Quote, Ranked
from recall.search.scan.probe import Probe, Probed
from recall.system.pool import batches, run_in_workers

_PARALLEL_BYTES = 150_000_000
_BATCH_BYTES = 16_000_000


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

    def _probed(self, order: list[tuple[int, Cursor]]) -> Generator[tuple[_Target, Probed], None, None]:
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
