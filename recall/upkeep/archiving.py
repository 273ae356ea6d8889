"""The pass of `recall index` that archives tool output and reasoning. They are most of a transcript, so they wait."""

import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from recall.archive import compressed, copies, output
from recall.archive.cleaning import clean
from recall.archive.machine import own_folder
from recall.archive.settings import masker_of
from recall.archive.tombstones import has_tombstone
from recall.config import Config
from recall.errors import Notice, RecallError, describe
from recall.harnesses import HARNESSES
from recall.index.read.reader import Reader
from recall.index.sources import Job, Sources
from recall.model.kinds import DEEP_KINDS
from recall.model.progress import Progress
from recall.storage.database import sibling
from recall.system.debug import trace, trace_exception
from recall.system.files import delete_file, locked
from recall.system.pool import batches, run_in_workers
from recall.text.terminal import valid_text

_QUIET_SECONDS = 24 * 60 * 60
_PARALLEL_BYTES = 48_000_000  # below this, starting workers costs more than they save
_BATCH_BYTES = 16_000_000


class _Task(NamedTuple):
    ref: str
    job: Job
    path: Path


class _Archiver:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._masker = masker_of(config)

    def __call__(self, task: _Task) -> Notice | None:
        try:
            self._archive(*task)
        except OSError as error:
            cause = describe(error)
        except RecallError as error:
            cause = error.message
        except Exception as error:  # A parser's bug must cost one session, not the whole pass.
            trace_exception()
            cause = type(error).__name__
        else:
            return None
        source = valid_text(task.job.source.paths[0])
        return Notice("archive_failed", f"the output of {source} was not archived: {cause}", source)

    def _archive(self, ref: str, job: Job, path: Path) -> None:
        transcript = HARNESSES[job.harness].read(job.root, job.source, deep=frozenset(DEEP_KINDS)).transcript
        if not transcript or transcript.ref != ref:
            return
        clean(transcript, self._masker, cut=False)
        lines = output.extended(path, output.lines_of(transcript.entries))
        # A first file need not be synced: its transcript is still there, and the next pass replaces a damaged one.
        output.write(path, output.Output(job.source.stamp, lines), sync=path.exists())
        # A purge does not wait for this pass. It writes its tombstone first, so one of the two removes the file.
        if has_tombstone(self._config, job.harness, ref):
            delete_file(path)


def _is_due(task: _Task, warnings: list[Notice]) -> bool:
    try:
        return output.read_header(task.path).source_stamp != task.job.source.stamp or not compressed.is_whole(task.path)
    except OSError:
        return True
    except RecallError as error:
        if error.type == "newer_format":
            warnings.append(Notice(error.type, error.message, str(task.path)))
        return error.type != "newer_format"


def _quiet_sessions(reader: Reader) -> list[_Task]:
    """Those with a copy and a transcript that has come to rest. The oldest, which expires first, leads."""
    folder = own_folder(reader.config)
    sources = Sources(reader.db)
    quiet_since = (time.time() - _QUIET_SECONDS) * 1000
    tasks = []
    with reader.snapshot():
        for row in reader.all_rows("oldest"):
            job = sources.live(row.ref) if row.harness in reader.config.archive_keep else None
            copy = copies.copy_path(folder, row.harness, row.ref)
            if job and job.source.modified <= quiet_since and copy.exists() and Path(job.source.paths[0]).exists():
                tasks.append(_Task(row.ref, sources.readable(job), output.beside(copy)))
    return tasks


def _size(task: _Task) -> int:
    return task.job.source.size


def _run(config: Config, tasks: list[_Task]) -> Generator[Notice | None, None, None]:
    archive = _Archiver(config)
    if len(tasks) > 1 and sum(map(_size, tasks)) > _PARALLEL_BYTES:
        return run_in_workers(archive, batches(tasks, _size, _BATCH_BYTES), ahead=8)
    return (archive(task) for task in tasks)


def archive_output(reader: Reader, progress: Progress) -> list[Notice]:
    """It has a lock of its own, so no search waits for it. Each file records what it was made from."""
    config = reader.config
    warnings: list[Notice] = []
    if not config.archive_output:
        return warnings
    tasks = [task for task in _quiet_sessions(reader) if _is_due(task, warnings)]
    if not tasks:
        return warnings
    with locked(sibling(config.index, ".output.lock"), wait=False) as held:
        if not held:
            return [*warnings, Notice("index_busy", "another recall is archiving tool output")]
        with progress("Archiving tool output", len(tasks)) as advance, closing(_run(config, tasks)) as problems:
            for done, problem in enumerate(problems, 1):
                trace(f"read the output of {tasks[done - 1].ref}")
                warnings += filter(None, [problem])
                advance(done)
    return warnings
