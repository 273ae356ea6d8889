"""Bring the index in line with its sources. The caller holds the writer's lock.

Changed transcripts are read first. Then each affected session is *settled*: its longest transcript serves it, else
its longest archive copy, else it is deleted. Every step commits with its bookkeeping, so a killed run loses none.
"""

import sqlite3
import time
from collections.abc import Generator
from contextlib import closing

from msgspec import Struct

from recall.archive import copies
from recall.archive.machine import own_folder
from recall.archive.scan import ARCHIVE, COPY_SUFFIX
from recall.archive.summaries import summary_path
from recall.config import Config
from recall.errors import Notice, RecallError, describe
from recall.index.refresh.audit import due_for_rereading
from recall.index.refresh.prepare import Outcome, Preparer
from recall.index.refresh.survey import ChangedRoot
from recall.index.refresh.writer import Writer
from recall.index.sources import Job, Sources
from recall.model.progress import Progress
from recall.projects.remembered import load_projects, save_projects
from recall.storage.database import get_meta, set_meta, transaction

_BULK_BYTES = 48_000_000  # below this, starting workers costs more than they save
_BATCH_BYTES = 16_000_000
_BATCHES_AHEAD = 12  # enough to keep the workers busy through a commit
_COMMIT_SECONDS = 2.5  # each commit makes an FTS segment, and more segments mean more merging


class Refreshed(Struct):
    indexed: int = 0
    removed: int = 0
    pending: int = 0
    warnings: list[Notice] = []


def _work(job: Job) -> int:
    """In bytes of transcript. An archive file is compressed and holds no noise."""
    return job.source.size * (40 if job.harness == ARCHIVE else 1)


class Refresh:
    def __init__(self, db: sqlite3.Connection, config: Config, progress: Progress, deadline: float | None) -> None:
        self._db, self._config, self._progress, self._deadline = db, config, progress, deadline
        self._sources, self._writer, self._result = Sources(db), Writer(db), Refreshed()
        self._machine = own_folder(config).name
        self._projects, self._projects_problem = load_projects(config)
        self._projects_changed = False

    def run(self, changes: list[ChangedRoot], *, thorough: bool) -> Refreshed:
        """`thorough` adds the upkeep that a search should not wait for."""
        jobs: list[Job] = []
        with transaction(self._db):
            for change in changes:
                due = self._sources.reconcile(change)
                if change.root.harness == ARCHIVE:
                    self._sources.record_archive(self._sources.root_id(change), due)
                else:
                    jobs += due
            if thorough:
                live = [self._sources.root_id(change) for change in changes if change.root.harness != ARCHIVE]
                self._sources.reread(due_for_rereading(self._db, self._config, live))
        self._read(jobs, "Indexing sessions")
        while not self._result.pending and (jobs := self._settle()):
            self._read(jobs, "Reading the archive", settling=True)
        if not self._result.pending:
            self._finish(changes, thorough)
        self._result.warnings += filter(None, [self._projects_problem])
        return self._result

    def _finish(self, changes: list[ChangedRoot], thorough: bool) -> None:
        if not self._writer.fulltext.vocabulary_complete and self._deadline is None:
            self._writer.fulltext.finish_bulk_load()
        with transaction(self._db):
            for change in changes:
                self._sources.mark_root_done(change)
            set_meta(self._db, "refreshed_at", time.time_ns() // 1_000_000)
        if self._deadline is None and get_meta(self._db, "erase_due"):
            from recall.index.purge import erase_traces

            self._result.warnings += erase_traces(self._db, self._config)
        elif thorough and self._writer.untidy():
            self._writer.tidy()
        elif self._result.removed or self._writer.has_much_free_space():
            self._db.executescript("PRAGMA incremental_vacuum")

    def _outcomes(self, jobs: list[Job], bulk: bool) -> Generator[Outcome, None, None]:
        prepare = Preparer(self._config, dict(self._projects), self._sources.purged(), bulk=bulk)
        if bulk:
            from recall.system.pool import batches, run_in_workers

            return run_in_workers(
                prepare, batches(sorted(jobs, key=_work, reverse=True), _work, _BATCH_BYTES), _BATCHES_AHEAD
            )
        known, newest_first = self._sources.checkpoints(jobs), sorted(jobs, key=lambda job: -job.source.modified)
        return (prepare(job, known.get((job.root_id, job.source.key))) for job in newest_first)

    def _read(self, jobs: list[Job], label: str, *, settling: bool = False) -> None:
        if not jobs:
            return
        bulk = self._deadline is None and len(jobs) > 1 and sum(map(_work, jobs)) > _BULK_BYTES
        if bulk:  # no waiting for the disk: a kill is still safe, and an index that a power cut damages is rebuilt
            self._db.executescript("PRAGMA cache_size = -24000; PRAGMA synchronous = OFF")
        done = 0
        with self._progress(label, len(jobs)) as advance, closing(self._outcomes(jobs, bulk)) as outcomes:
            while done < len(jobs) and not self._result.pending:
                commit_at = time.monotonic() + _COMMIT_SECONDS
                with transaction(self._db):
                    if bulk:
                        self._writer.fulltext.start_bulk_load()
                    for outcome in outcomes:
                        self._apply(outcome, settling)
                        advance(done := done + 1)
                        if self._deadline is not None and time.monotonic() > self._deadline:
                            self._result.pending = len(jobs) - done
                        if self._result.pending or time.monotonic() > commit_at:
                            break
                    self._save_projects()

    def _apply(self, outcome: Outcome, settling: bool) -> None:
        job, ref = outcome.job, outcome.ref
        for notice in (outcome.problem, outcome.archive_problem):
            if notice and notice not in self._result.warnings:
                self._result.warnings.append(notice)
        if outcome.unreadable and not (settling and job.harness == ARCHIVE):
            self._sources.record_unreadable(job, outcome.problem)
            return
        self._sources.record(
            job, ref, outcome.entries, outcome.depends_on, outcome.skipped, outcome.problem, outcome.checkpoint
        )
        if outcome.unreadable:  # recorded without its ref, so that the next longest copy gets its turn
            self._sources.record_unreadable(job, outcome.problem)
        if outcome.learnt and self._projects.get(outcome.learnt[0]) != outcome.learnt[1]:
            self._projects.update([outcome.learnt])
            self._projects_changed = True
        if ref and (job.harness == ARCHIVE or self._is_longest(job, ref)):
            if outcome.session:
                outcome.session.row.stamp = "" if outcome.archive_problem else job.source.stamp
                self._writer.store(outcome.session)
                self._result.indexed += 1
            elif ref in self._sources.purged():
                self._bury(ref)
            else:
                self._remove(ref)
            self._sources.settled(ref)

    def _is_longest(self, job: Job, ref: str) -> bool:
        longest = self._sources.live(ref)
        return longest is not None and (longest.root_id, longest.source.key) == (job.root_id, job.source.key)

    def _remove(self, ref: str) -> None:
        self._result.removed += self._writer.delete(ref)

    def _save_projects(self) -> None:
        if self._projects_changed and not self._projects_problem:
            save_projects(self._config, self._projects)
            self._projects_changed = False

    def _settle(self) -> list[Job]:
        """Decide what can be decided from the records alone, and return the sources that have to be read."""
        jobs, purged = [], self._sources.purged()
        with transaction(self._db):
            for ref in self._sources.unsettled():
                best = None if ref in purged else self._sources.live(ref) or self._longest_copy(ref)
                if best and not self._sources.serves(best, ref) and not self._sources.is_unreadable(best):
                    jobs.append(self._sources.readable(best))
                    continue
                if ref in purged:
                    self._bury(ref)
                elif not best:
                    self._remove(ref)
                    if not self._sources.candidates(ref):  # the user deleted it
                        summary_path(self._config, ref).unlink(missing_ok=True)
                self._sources.settled(ref)
        return jobs

    def _bury(self, ref: str) -> None:
        """Follow a tombstone, whichever machine wrote it."""
        from recall.index.purge import remove_own_files

        try:
            remove_own_files(self._config, ref)
        except OSError as error:
            message = f"cannot remove {error.filename}, which belongs to the purged {ref}: {describe(error)}"
            self._result.warnings.append(Notice("archive_failed", message, error.filename))
        if self._writer.delete(ref):
            self._result.removed += 1
            set_meta(self._db, "erase_due", 1)

    def _longest_copy(self, ref: str) -> Job | None:
        found = [job for job in self._sources.candidates(ref) if job.source.key.endswith(COPY_SUFFIX)]
        if not self._db.execute("SELECT 1 FROM session WHERE ref = ?", (ref,)).fetchone():
            found = [job for job in found if job.source.key.split("/")[1] in self._config.harnesses]

        def merit(job: Job) -> tuple[int, int, bool, int]:
            try:
                header = copies.read_header(job.source.paths[0])
            except (OSError, RecallError):
                return 1 << 62, 0, False, 0  # first, so that reading it reports the damage
            key = job.source.key
            return header.entries, header.updated_at, key.startswith(self._machine + "/"), -len(key)

        return max(found, key=merit) if len(found) > 1 else next(iter(found), None)
