"""The steps of a refresh that carry out purges and their undoing."""

import os
import sqlite3

from recall.archive.scan import ARCHIVE, REF_LENGTH, TOMBSTONE_SUFFIX
from recall.archive.tombstones import remove_own_files, remove_unfinished_files
from recall.config import Config
from recall.embeddings.vectors import erase_vectors
from recall.errors import Notice, describe
from recall.index.purged.gate import Barred
from recall.index.refresh.survey import Survey
from recall.index.refresh.writer import Writer
from recall.index.sources import Findings, Sources
from recall.storage.database import get_meta, set_meta, transaction


class Purges:
    def __init__(self, db: sqlite3.Connection, config: Config, writer: Writer) -> None:
        self._db = db
        self._config = config
        self._writer = writer
        self.refs = Sources(db).purged()
        self.warnings: list[Notice] = []

    def begin(self, found: Survey) -> Survey:
        """Before anything else, outside a transaction. The refresh goes on with the survey that this returns."""
        before = self.refs
        rows = self._db.execute("SELECT key FROM source JOIN root ON root.id = root WHERE harness = ?", (ARCHIVE,))
        keys = [key for (key,) in rows]
        for change in found.changed:
            if change.root.harness == ARCHIVE:
                keys = [key for key in keys if key.startswith(tuple(change.inventory.unlisted))]
                keys += [source.key for source in change.inventory.sources]
        self.refs = frozenset(os.path.basename(key)[:REF_LENGTH] for key in keys if key.endswith(TOMBSTONE_SUFFIX))
        with transaction(self._db):
            self._db.execute("DELETE FROM tombstone")
            self._db.executemany("INSERT INTO tombstone (ref) VALUES (?)", [(ref,) for ref in self.refs])
            if self.refs - before:
                set_meta(self._db, "erase_due", 1)
            if before - self.refs:  # The subagents that were kept out with them come back too.
                self._db.execute(
                    "INSERT OR IGNORE INTO unsettled SELECT ref FROM source WHERE ref NOT NULL"
                    " EXCEPT SELECT ref FROM session"
                )
        return found

    def note(self, found: Findings, barred: Barred) -> None:
        """A source was read and recorded, and its session is kept out."""

    def release(self, ref: str) -> None:
        """Just before any session leaves the index. If any machine purged it, this machine's files go too."""
        if ref not in self.refs:
            return
        if self._writer.id_of(ref):
            set_meta(self._db, "erase_due", 1)
        try:
            remove_own_files(self._config, ref)
        except OSError as error:
            message = f"cannot remove {error.filename}, which belongs to the purged {ref}: {describe(error)}"
            self.warnings.append(Notice("archive_failed", message, error.filename))

    def finish(self, *, hurried: bool) -> bool:
        """After the last write of a refresh, outside a transaction. True if it tidied the index."""
        if hurried or not get_meta(self._db, "erase_due"):
            return False
        remove_unfinished_files(self._config)
        vectors_erased = erase_vectors(self._config, self.refs)
        if self._writer.tidy() and vectors_erased:
            set_meta(self._db, "erase_due", 0)
        else:
            message = (
                "another process is reading the index, so purged text stays in its WAL until the next `recall index`"
            )
            self.warnings.append(Notice("erase_pending", message, str(self._config.index)))
        return True
