"""Bring the index in line with its sources. The caller holds the writer's lock.

Changed transcripts are read first. Then each affected session is *settled*: its longest transcript serves it, else
its longest archive copy, combined with whatever its other versions add. The keeper has a say before any text is
replaced or deleted. Every step commits with its bookkeeping, so a killed run loses none.
"""

import sqlite3
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from operator import attrgetter

from msgspec.structs import replace

from recall.archive import copies, keeping
from recall.archive.machine import own_folder, prepare_folder
from recall.archive.scan import ARCHIVE, COPY_SUFFIX
from recall.archive.summaries import summary_path
from recall.config import Config
from recall.errors import Notice, RecallError
from recall.index.purged.enforcing import Purges
from recall.index.purged.gate import barred
from recall.index.refresh.audit import due_for_rereading, lacking_a_copy
from recall.index.refresh.keeper import Keeper
from recall.index.refresh.prepare import Outcome, Preparer
from recall.index.refresh.served import served_by
from recall.index.refresh.survey import Refreshed, Survey, roots_of, stored_roots, survey
from recall.index.refresh.writer import Writer
from recall.index.sources import ChangedRoot, Job, Root, Sources
from recall.model.progress import Progress
from recall.projects.remembered import KnownProject, load_projects, save_projects
from recall.storage.database import get_meta, set_meta, transaction
from recall.system.debug import phase, trace
from recall.system.files import delete_file

_FIRST_BULK_BYTES = 12_000_000  # below this, starting workers costs more than they save
_BULK_BYTES = 48_000_000  # A bulk load ends with a scan for words, which in a filled index takes longer.
_BATCH_BYTES = 8_000_000
_GIANT_SHARE = 0.05
_BATCHES_AHEAD = 12  # enough to keep the workers busy through a commit
_COMMIT_SECONDS = 2.5  # each commit makes an FTS segment, and more segments mean more merging


_work = attrgetter("work")


def choose_source(candidates: list[Job], merit: Callable[[Job], tuple[int, ...]]) -> Job | None:
    """Of a session's sources, longest first: a transcript if there is one, else the copy of the highest merit."""
    if transcripts := [job for job in candidates if job.harness != ARCHIVE]:
        return transcripts[0]
    archived = [job for job in candidates if job.source.key.endswith(COPY_SUFFIX)]
    return max(archived, key=merit) if len(archived) > 1 else next(iter(archived), None)


class Refresh:
    def __init__(self, db: sqlite3.Connection, config: Config, progress: Progress, deadline: float | None) -> None:
        self._db = db
        self._config = config
        self._progress = progress
        self._deadline = deadline
        self._sources = Sources(db)
        self._writer = Writer(db)
        self._keeper = Keeper(db, config)
        self._result = Refreshed()
        self._scans: dict[Root, ChangedRoot] = {}  # the last of each root, which is what the records show
        self._purges = Purges(db, config, self._writer)
        self._machine = own_folder(config).name
        self._projects, self._projects_problem = load_projects(config)

    def run(self, found: Survey) -> Refreshed:
        found = self._purges.begin(found)
        brought = self._bring_along(found.thorough)
        jobs = self._reconcile(found.changed, found.thorough)
        if brought:
            self._scan_archive()
        if jobs:
            self._read(jobs, "Indexing sessions")
            if found.thorough:
                self._scan_archive()  # Otherwise the next search would have to look at each new copy.
        self._settle_all()
        if not self._result.pending and self._sources.has_unarchived():
            self._warn(self._keeper.write_back(self._purges.refs))
            self._scan_archive()
            self._settle_all()
        if not self._result.pending:
            self._finish(found.thorough)
        self._result.warnings += self._purges.warnings
        self._result.warnings = [*found.warnings, *self._result.warnings, *filter(None, [self._projects_problem])]
        return self._result

    def _warn(self, notices: Iterable[Notice | None]) -> None:
        for notice in notices:
            if notice and notice not in self._result.warnings:
                self._result.warnings.append(notice)

    def _bring_along(self, thorough: bool) -> bool:
        """When `archive.directory` is new to the index, and whenever there is time to make sure."""

        def is_wanted(copy: copies.Copy) -> bool:
            project = KnownProject(copy.header.project.key, copy.header.project.name)
            return not barred(self._config, self._purges.refs, copy.transcript, project)

        known = stored_roots(self._db).get(roots_of(self._config, ())[0])
        is_new = not (known and (known.digest or known.device))  # No refresh has got to the end with it.
        if not (thorough or is_new):
            return False
        if self._config.archive_keep and self._config.archive_directory.is_dir():
            with suppress(OSError):  # Even with nothing to write yet, so that its absence is noticed from now on.
                prepare_folder(self._config)
        if is_new:
            self._sources.unsettle_harnesses(self._config.archive_keep)  # A copy may fail to come along.
        try:
            return keeping.bring_along(self._config, is_wanted, compare=is_new)
        except OSError as error:
            self._warn([keeping.failure(self._config, error)])
            return False

    def _scan_archive(self) -> None:
        """To learn of the files that this refresh wrote. A tombstone may have come or gone since it began."""
        found = self._purges.begin(survey(self._db, self._config, roots_of(self._config, ())))
        if jobs := self._reconcile(found.changed, thorough=False):
            self._read(jobs, "Indexing sessions")

    def _settle_all(self) -> None:
        while not self._result.pending and (jobs := self._settle()):
            self._read(jobs, "Reading the archive")

    def _with_others(self, job: Job, ref: str | None) -> Job:
        """This machine's copy is not among them, since it is read anyway."""
        if not ref:
            return job
        harness = job.source.key.split("/")[1] if job.harness == ARCHIVE else job.harness
        is_read_anyway = job.harness == ARCHIVE or harness in self._config.archive_keep
        own = f"{self._machine}/{harness}/{ref}{COPY_SUFFIX}"
        return self._sources.with_others(job, ref, but=own if is_read_anyway else "")

    @phase("reconcile")
    def _reconcile(self, changes: list[ChangedRoot], thorough: bool) -> list[Job]:
        """Compare the scans with the records, and return the transcripts that have to be read."""
        jobs: list[Job] = []
        with transaction(self._db):
            for change in changes:
                self._scans[change.root] = change
                due = self._sources.reconcile(change)
                if change.root.harness == ARCHIVE:
                    self._sources.record_archive(self._sources.root_id(change.root), due)
                else:
                    jobs += [self._with_others(job, self._sources.last_ref(job)) for job in due]
            if thorough:
                unsafe = lacking_a_copy(self._db, self._config)
                self._keeper.mark(unsafe)
                self._sources.reread(due_for_rereading(self._db, self._config).union(unsafe))
        return jobs

    @phase("read")
    def _read(self, jobs: list[Job], label: str) -> None:
        least = _BULK_BYTES if get_meta(self._db, "refreshed_at") else _FIRST_BULK_BYTES
        bulk = self._deadline is None and len(jobs) > 1 and sum(map(_work, jobs)) > least
        if bulk:  # No waiting for the disk: a kill is still safe, and an index that a power cut damages is rebuilt.
            self._db.executescript("PRAGMA cache_size = -24000; PRAGMA synchronous = OFF")
        done = 0
        with self._progress(label, len(jobs)) as advance, closing(self._outcomes(jobs, bulk)) as outcomes:
            while done < len(jobs) and not self._result.pending:
                commit_at = time.monotonic() + _COMMIT_SECONDS
                projects: dict[str, KnownProject] = {}
                with self._writer.storing():
                    if bulk:
                        self._writer.fulltext.start_bulk_load()
                    for outcome in outcomes:
                        self._apply(outcome)
                        projects.update(outcome.projects)
                        advance(done := done + 1)
                        if self._deadline is not None and time.monotonic() > self._deadline:
                            self._result.pending = len(jobs) - done
                        if self._result.pending or time.monotonic() > commit_at:
                            break
                    self._remember(projects)

    def _preparer(self, bulk: bool) -> Preparer:
        return Preparer(self._config, dict(self._projects), self._purges.refs, bulk=bulk)

    def _outcomes(self, jobs: list[Job], bulk: bool) -> Generator[Outcome, None, None]:
        prepare = self._preparer(bulk)
        newest_first = sorted(jobs, key=lambda job: -job.source.modified)
        if bulk:
            from recall.system.pool import batches, run_in_workers

            # A giant that came last would leave the other workers idle. Sorting all by size would skew the time
            # that the progress bar expects, and have the largest in memory together.
            giant = sum(map(_work, jobs)) * _GIANT_SHARE
            ordered = sorted(newest_first, key=lambda job: job.work < giant)
            return run_in_workers(prepare, batches(ordered, _work, _BATCH_BYTES), _BATCHES_AHEAD)
        return (self._prepare_again(prepare, job) for job in newest_first)

    def _prepare_again(self, prepare: Preparer, job: Job) -> Outcome:
        last = self._sources.recorded(job)
        return prepare(job, last, served=served_by(self._db, last) if last and not job.others else None)

    def _apply(self, outcome: Outcome) -> None:
        trace(f"read {outcome.job.source.paths[0]}: {outcome.job.reason}")
        if outcome.session and (indexed := self._keeper.lost_by(outcome.session.row.ref, outcome.session.blocks)):
            outcome = self._preparer(bulk=False)(outcome.job, indexed=indexed)
        self._warn([outcome.problem, *outcome.warnings])
        self._sources.record(outcome)
        if outcome.barred:
            self._purges.note(outcome, outcome.barred)
        if outcome.ref and (outcome.job.harness == ARCHIVE or self._is_longest(outcome.job, outcome.ref)):
            if outcome.session:
                self._writer.store(outcome.session)
                self._result.indexed += 1
            else:
                self._remove(outcome.ref)
            if not outcome.session or self._with_others(outcome.job, outcome.ref).others_id == outcome.job.others_id:
                self._sources.settled(outcome.ref)

    def _is_longest(self, job: Job, ref: str) -> bool:
        longest = self._sources.live(ref)
        return longest is not None and (longest.root_id, longest.source.key) == (job.root_id, job.source.key)

    def _remember(self, projects: dict[str, KnownProject]) -> None:
        known = self._projects | projects
        if known != self._projects and not self._projects_problem:
            save_projects(self._config, known)
        self._projects = known

    @phase("settle")
    def _settle(self) -> list[Job]:
        """Decide what can be decided from the records alone, and return the sources that have to be read."""
        jobs = []
        unchanged = []
        with transaction(self._db):
            for ref in self._sources.unsettled():
                candidates = self._sources.candidates(ref)
                best = choose_source(self._eligible(ref, candidates), self._merit)
                best = best and self._with_others(best, ref)
                if best and (reason := self._sources.reason_to_read(best, ref)):
                    jobs.append(replace(self._sources.readable(best), reason=reason))
                    continue
                if best:
                    unchanged.append(ref)
                elif ref in self._purges.refs or not self._keeper.holds_on_to(ref):
                    self._remove(ref)
                    if not candidates:  # The user deleted it.
                        delete_file(summary_path(self._config, ref))
                self._sources.settled(ref)
            if unchanged:
                self._keeper.check_copies_of(unchanged)
        return jobs

    def _eligible(self, ref: str, candidates: list[Job]) -> list[Job]:
        """A purged session has no source, and a copy brings in no session of a harness that is off."""
        if ref in self._purges.refs:
            return []
        if self._writer.id_of(ref):
            return candidates
        enabled = self._config.harnesses
        return [job for job in candidates if job.harness != ARCHIVE or job.source.key.split("/")[1] in enabled]

    def _merit(self, copy: Job) -> tuple[int, ...]:
        """The longest copy wins, then the latest, the fullest, this machine's, and the one with the plainest name."""
        try:
            header = copies.read_header(copy.source.paths[0])
        except (OSError, RecallError):
            return (1 << 62,)  # It comes first, so that reading it reports the damage.
        is_own = copy.source.key.startswith(self._machine + "/")
        return header.last_seq or header.entries, header.updated_at, header.entries, is_own, -len(copy.source.key)

    def _remove(self, ref: str) -> None:
        self._purges.release(ref)
        self._result.removed += self._writer.delete(ref)

    @phase("finish")
    def _finish(self, thorough: bool) -> None:
        if not self._writer.fulltext.vocabulary_complete and self._deadline is None:
            self._writer.fulltext.finish_bulk_load()
        with transaction(self._db):
            for change in self._scans.values():
                self._sources.mark_root_done(change)
            set_meta(self._db, "refreshed_at", time.time_ns() // 1_000_000)
        if self._purges.finish(hurried=self._deadline is not None):
            return
        if thorough and self._writer.untidy():
            self._writer.tidy()
        elif self._result.removed or self._writer.has_much_free_space():
            self._db.executescript("PRAGMA incremental_vacuum")
