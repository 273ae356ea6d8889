"""Replace an index of version 2, keeping every session that a refresh could not read again from here."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from recall.archive import compressed, copies
from recall.archive.machine import prepare_folder
from recall.archive.scan import ARCHIVE
from recall.archive.settings import masking_id
from recall.config import Config
from recall.errors import RecallError
from recall.index.read.reader import Freshness, Reader
from recall.index.refresh.carry_over import carry_over
from recall.index.refresh.survey import roots_of, stored_roots
from recall.index.schema import LAYOUT, NOT_ARCHIVED, SessionRow
from recall.index.sources import Job, Sources
from recall.model.session import Transcript
from recall.storage import database


def upgrade(config: Config) -> bool:
    """False if there is no sound index of that version. The caller holds the writer's lock."""
    try:
        old = database.open_database(config.index, LAYOUT._replace(version=2))
    except (database.Unusable, RecallError):
        return False
    draft = database.sibling(config.index, ".new")
    try:
        with closing(old), closing(database.create_database(draft, LAYOUT)) as new:
            old.execute("CREATE TEMP VIEW session AS SELECT *, '' AS commits FROM main.session")
            _carry(old, new, config)
            new.backup(old)
    except sqlite3.DatabaseError as error:
        if not database.is_damage(error):
            raise
        return False
    finally:
        database.discard(draft)
    return True


def _carry(old: sqlite3.Connection, new: sqlite3.Connection, config: Config) -> None:
    reader = Reader(old, config, Freshness(), outdated=True)
    sources = Sources(old)
    scanned = roots_of(config, config.harnesses)
    readable = set()
    for row in reader.rows():
        job = sources.serving(row.ref)
        if job and (job.harness, job.root) in scanned and _is_readable(job):
            readable.add(row.ref)
        elif row.harness in config.archive_keep and not row.machine:
            with suppress(OSError):  # The refresh that follows reports an archive that is out of reach.
                _restore_copy(reader, row)
    carry_over(old, new, config, [root.path for root in stored_roots(old)], skip=readable)


def _is_readable(job: Job) -> bool:
    path = Path(job.source.paths[0])
    return compressed.is_whole(path) if job.harness == ARCHIVE else os.access(path, os.R_OK)


def _restore_copy(reader: Reader, row: SessionRow) -> None:
    """Where a copy is missing, damaged or behind, the index may be all that is left of the session."""
    path = copies.copy_path(prepare_folder(reader.config), row.harness, row.ref)
    if row.stamp != NOT_ARCHIVED and compressed.is_whole(path):
        return
    same = ("harness", "cwd", "branch", "parent_id", "relation", "version", "started_at", "updated_at", "source_path")
    transcript = Transcript(
        **{name: getattr(row, name) for name in same},
        id=row.native_id,
        title=next((entry.text for entry in reader.turn(row.id, 0) if entry.kind == "title"), ""),
        models=row.models.splitlines(),
        archived=bool(row.archived),
        entries=reader.entries(row.id),
        usage=reader.usage(row.id),
    )
    if transcript.ref != row.ref:
        transcript.qualifier = row.parent_id
    if transcript.ref != row.ref:
        return
    if path.exists():
        copies.set_aside(path, row.ref)
    project = copies.ProjectNames(row.project, row.project_name)
    copies.write(path, transcript, project, "", masking_id(reader.config), sync=True, version=1)
