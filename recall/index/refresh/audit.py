"""What `recall index` looks for beyond changed sources: sessions that must be read again for another reason."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from recall.archive.machine import check_mounted
from recall.archive.names import load_names
from recall.archive.settings import masker_of
from recall.archive.summaries import load_summary
from recall.config import Config
from recall.errors import RecallError
from recall.index.read.reader import Freshness, Reader
from recall.index.read.safety import without_safe_copy
from recall.index.schema import UNREAD
from recall.model.session import OWN_NAME
from recall.projects.remembered import project_on_disk
from recall.system.debug import trace


def lacking_a_copy(db: sqlite3.Connection, config: Config) -> list[str]:
    """The copy was lost, damaged or never written. Nothing can be said of an archive that is away."""
    try:
        check_mounted(config)
    except OSError:
        return []
    reader = Reader(db, config, Freshness(), outdated=False)
    refs = [row.ref for row in without_safe_copy(config, reader.each_row())]
    for ref in refs:
        trace(f"the audit asks for {ref}: its copy is missing, damaged or behind")
    return refs


def _in_another_project(db: sqlite3.Connection, config: Config) -> Iterator[str]:
    """The folder has since become a repository, or got another remote."""
    folders = db.execute("SELECT DISTINCT cwd, project, git_directory FROM session WHERE machine = ''")
    for cwd, *known in folders.fetchall():
        project = project_on_disk(cwd, config.environment)
        if project and [project.key, project.git_directory] != known:
            yield from (ref for (ref,) in db.execute("SELECT ref FROM session WHERE cwd = ?", (cwd,)).fetchall())


def _newly_summarized(db: sqlite3.Connection, config: Config) -> Iterator[str]:
    masker = masker_of(config)
    for ref, indexed in db.execute("SELECT ref, generated_summary FROM session").fetchall():
        with suppress(RecallError):
            stored = load_summary(config, ref)
            if (masker.mask(stored.text) if stored else "") != indexed:
                yield ref


def _renamed(db: sqlite3.Connection, config: Config) -> Iterator[str]:
    """Also where the name's file cannot be used, since reading the session reports that."""
    names, problems = load_names(config)
    masker = masker_of(config)
    reader = Reader(db, config, Freshness(), outdated=False)
    for ref, session in reader.ids_by_ref().items():
        indexed = next((entry.text for entry in reader.turn(session, 0) if entry.tool == OWN_NAME), "")
        if ref in problems or masker.mask(names.get(ref, "")) != indexed:
            yield ref


def due_for_rereading(db: sqlite3.Connection, config: Config) -> set[str]:
    unopened = "SELECT ref FROM source WHERE ref NOT NULL AND entries = 0 EXCEPT SELECT ref FROM session"
    incomplete = "SELECT ref FROM session WHERE others = ?"
    due = {
        "another version of it could not be opened": [ref for (ref,) in db.execute(incomplete, (UNREAD,))],
        "its folder is in another project": list(_in_another_project(db, config)),
        "its summary changed": list(_newly_summarized(db, config)),
        "its name changed": list(_renamed(db, config)),
        "its copy was never read, perhaps because its harness was off": [ref for (ref,) in db.execute(unopened)],
        "it is purged, but its files may remain": [ref for (ref,) in db.execute("SELECT ref FROM tombstone")],
    }
    for reason, refs in due.items():
        for ref in refs:
            trace(f"the audit asks for {ref}: {reason}")
    return set[str]().union(*due.values())
