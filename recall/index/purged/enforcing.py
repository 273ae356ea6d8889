"""The steps of a refresh that carry out purges and their undoing."""

import sqlite3
from collections.abc import Collection

from msgspec.structs import replace

from recall.archive.machine import own_folder
from recall.archive.scan import ARCHIVE, TOMBSTONE_SUFFIX
from recall.archive.tombstones import Grave, exchange_tombstones, grave_at
from recall.config import Config
from recall.embeddings.vectors import erase_vectors
from recall.errors import Notice
from recall.index.purged import files
from recall.index.purged.due import listing_id
from recall.index.purged.exclusions import PLACE_COLUMNS
from recall.index.purged.gate import Barred, matching_exclusions, purged_with
from recall.index.purged.unnamed import MARK, hashed, unnamed_source, unnamed_stamps
from recall.index.refresh.survey import Survey, roots_of, survey
from recall.index.refresh.writer import Writer
from recall.index.sources import ChangedRoot, Findings, Sources
from recall.projects.remembered import KnownProject
from recall.storage.database import get_meta, set_meta, transaction

_PURGED = "SELECT ref FROM tombstone UNION SELECT ref FROM barred WHERE purged"


class Purges:
    def __init__(self, db: sqlite3.Connection, config: Config, writer: Writer) -> None:
        self._db = db
        self._config = config
        self._writer = writer
        self._sources = Sources(db)
        self.refs = self._column(_PURGED)  # with the subagents and twins that have no tombstone of their own
        self.warnings: list[Notice] = []

    def _column(self, query: str, *parameters: object) -> frozenset[str]:
        return frozenset(value for (value,) in self._db.execute(query, parameters))

    def begin(self, found: Survey) -> Survey:
        """Before anything else, outside a transaction. The refresh goes on with the survey that this returns."""
        before = self._sources.purged()
        exchange = exchange_tombstones(self._config, self._indexed_graves() if before else ())
        with transaction(self._db):
            set_meta(self._db, "tombstones", listing_id(exchange.listing))
            set_meta(self._db, "exchange_due", not exchange.complete)
            if lifted := before - exchange.refs:
                self._readmit(lifted)
            if added := exchange.refs - before:
                self._db.executemany("INSERT INTO tombstone (ref) VALUES (?)", [(ref,) for ref in added])
                set_meta(self._db, "erase_due", 1)
            if added or lifted or not get_meta(self._db, "refreshed_at"):
                self._bar_indexed_sessions()
            self.refs = self._column(_PURGED)
        if added and not exchange.complete:
            archive = str(self._config.archive_directory)
            message = f"cannot write to the archive {archive}: a purge holds here, and reaches it once that is possible"
            self.warnings.append(Notice("archive_failed", message, archive))
        changed = {change.root: change for change in found.changed}
        if lifted:  # Their transcripts have to be found again.
            again = survey(self._db, self._config, roots_of(self._config, self._config.harnesses))
            changed |= {change.root: change for change in again.changed}
        return replace(found, changed=[self._without_names(change, found.thorough) for change in changed.values()])

    def _indexed_graves(self) -> list[Grave]:
        query = "SELECT key FROM source WHERE root IN (SELECT id FROM root WHERE harness = ?) AND key LIKE ?"
        own_name = own_folder(self._config).name
        graves = (grave_at(key, own_name) for key in self._column(query, ARCHIVE, "%" + TOMBSTONE_SUFFIX))
        return [grave for grave in graves if grave]

    def _readmit(self, lifted: Collection[str]) -> None:
        """All that has no tombstone is read again, since subagents were kept out with their parents."""
        self._db.executemany("DELETE FROM tombstone WHERE ref = ?", [(ref,) for ref in lifted])
        no_tombstone = "ref NOT IN (SELECT ref FROM tombstone)"
        self._db.execute(f"DELETE FROM barred WHERE purged AND {no_tombstone}")
        self._db.execute(f"DELETE FROM source WHERE substr(key, 1, 1) = ? AND {no_tombstone}", (MARK,))
        self._db.execute("UPDATE root SET digest = '', watchlist = NULL WHERE harness != ?", (ARCHIVE,))
        self._sources.reread(self._column("SELECT ref FROM source WHERE ref NOT NULL EXCEPT SELECT ref FROM session"))

    def _bar_indexed_sessions(self) -> None:
        """Their sources need not have changed, or even be there. Another machine may not know all the subagents."""
        purged = set(self._column(_PURGED))
        rows = self._db.execute("SELECT ref, harness, native_id, relation, parent_id FROM session") if purged else ()
        leaders = {ref: purged_with(*rest) for ref, *rest in rows}
        while followers := {ref for ref in leaders if leaders[ref] & purged} - purged:
            purged |= followers
        for ref, cwd, *project in self._db.execute(f"SELECT ref, {PLACE_COLUMNS} FROM session").fetchall():
            exclusions = matching_exclusions(self._config, cwd, KnownProject(*project))
            if ref in purged or exclusions:
                self._record(ref, Barred(cwd, ref in purged, exclusions))
            if ref in purged:
                self._sources.reread([ref])

    def _without_names(self, change: ChangedRoot, thorough: bool) -> ChangedRoot:
        """Reading a purged transcript means erasing it again, so only `recall index` looks at one that changed."""
        stamps = unnamed_stamps(self._db, self._sources.root_id(change.root)) if self.refs else {}
        if not stamps:
            return change
        sources = []
        for source in change.inventory.sources:
            unnamed = unnamed_source(source.key, source.stamp)
            stamp = stamps.get(unnamed.key)
            is_read = stamp is None or (thorough and stamp != unnamed.stamp)
            sources.append(source if is_read else replace(unnamed, stamp=stamp))
        return replace(change, inventory=replace(change.inventory, sources=sources))

    def _record(self, ref: str, barred: Barred) -> None:
        values = (ref, barred.purged, hashed(barred.folder), " ".join(map(str, barred.exclusions)))
        self._db.execute("REPLACE INTO barred (ref, purged, folder, exclusions) VALUES (?, ?, ?, ?)", values)
        if barred.purged:
            set_meta(self._db, "erase_due", 1)
            self.refs |= {ref}

    def note(self, found: Findings, barred: Barred) -> None:
        """A source was read and recorded, and its session is kept out."""
        self._record(found.ref or "", barred)

    def release(self, ref: str) -> None:
        """Just before any session leaves the index."""
        if ref in self.refs and self._writer.id_of(ref):
            set_meta(self._db, "erase_due", 1)

    def finish(self, *, hurried: bool) -> bool:
        """After the last write of a refresh, outside a transaction. True if it tidied the index."""
        self.warnings += files.remove_own_files(self._config, self.refs)
        with transaction(self._db):
            self._unname_sources()
        if hurried or not get_meta(self._db, "erase_due"):
            return False
        files.remove_unfinished_files(self._config)
        self.warnings += files.unpin(self._config, self.refs)
        self._forget_folders()
        self._db.execute("UPDATE root SET watchlist = NULL")  # The next search makes them again, without the names.
        vectors_erased = erase_vectors(self._config, self.refs)
        if self._writer.tidy() and vectors_erased:
            set_meta(self._db, "erase_due", 0)
        else:
            message = "another process is reading the index: purged text stays in its WAL until the next `recall index`"
            self.warnings.append(Notice("erase_pending", message, str(self._config.index)))
        return True

    def _unname_sources(self) -> None:
        query = f"""SELECT DISTINCT ref FROM source WHERE ref IN ({_PURGED}) AND substr(key, 1, 1) != ?
            AND root IN (SELECT id FROM root WHERE harness != ?)"""
        for ref in self._column(query, MARK, ARCHIVE):
            for job in self._sources.candidates(ref):
                source = job.source
                if job.harness != ARCHIVE and not source.key.startswith(MARK):
                    self._db.execute("DELETE FROM source WHERE root = ? AND key = ?", (job.root_id, source.key))
                    self._sources.record(Findings(replace(job, source=unnamed_source(source.key, source.stamp)), ref))
            self._sources.settled(ref)
            set_meta(self._db, "erase_due", 1)

    def _forget_folders(self) -> None:
        """A folder's project is remembered only for as long as another session needs it."""
        theirs = self._column(f"SELECT folder FROM barred WHERE ref IN ({_PURGED})")
        excluded = self._column(f"SELECT folder FROM barred WHERE ref NOT IN ({_PURGED})")
        indexed = set(map(hashed, self._column("SELECT DISTINCT cwd FROM session")))
        self.warnings += files.forget_folders(self._config, theirs - excluded - indexed)
        self._db.execute(f"UPDATE barred SET folder = '' WHERE ref IN ({_PURGED})")
