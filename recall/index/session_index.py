"""The session index as a whole: open it, refresh it if nobody else is, and rebuild it when it must be."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TypeVar

from recall.archive.settings import settings_id
from recall.config import Config
from recall.errors import Notice, RecallError, describe
from recall.harnesses import HARNESSES
from recall.index.read.reader import Freshness, Reader
from recall.index.refresh.survey import Refreshed, Survey, roots_of, stored_roots, survey
from recall.index.schema import LAYOUT
from recall.index.sources import Sources
from recall.model.progress import Progress
from recall.storage import database
from recall.storage.database import Unusable, get_meta, set_meta, sibling
from recall.system.files import locked

Answer = TypeVar("Answer")
_FIRST_BUILD_SECONDS = 30
_RETRY_SECONDS = 0.1


class Busy(Exception):
    """Another process holds the writer's lock."""


class SessionIndex:
    def __init__(self, config: Config, progress: Progress) -> None:
        self._config = config
        self._progress = progress
        self.path = config.index

    def read(self, use: Callable[[Reader], Answer], *, refresh: bool | float) -> Answer:
        """Answer from one snapshot. `refresh` may be a budget in seconds. An index found damaged is rebuilt."""
        notices: list[Notice] = []
        try:
            try:
                return self._read_in_turn(use, refresh, notices)
            except sqlite3.DatabaseError as error:
                if not database.is_damage(error) or not refresh:
                    raise
                with self.lock():
                    self._open_or_create(notices, verify=True).close()
                return self._read_in_turn(use, refresh, notices)
        except Busy:
            raise self._unavailable("is being built by another recall; try again in a moment") from None
        except sqlite3.DatabaseError as error:
            if type(error) is sqlite3.ProgrammingError:
                raise
            raise self._unavailable(f"cannot be read ({error}); run `recall index`") from error

    def update(self, harnesses: Collection[str], *, rebuild: bool) -> Refreshed:
        """What `recall index` does. Raises Busy."""
        notices: list[Notice] = []
        with self.lock(), self._reporting_write_errors(), closing(self._open_or_create(notices, verify=True)) as db:
            if rebuild or self._settings_changed(db):
                result = self._rebuild(db, {*self._config.harnesses, *harnesses}, known_roots=not rebuild)
            else:
                result = self._refresh(db, survey(db, self._config, roots_of(self._config, harnesses), thorough=True))
        result.warnings[:0] = notices
        return result

    @contextmanager
    def lock(self, *, wait: bool = False) -> Iterator[None]:
        with locked(sibling(self.path, ".lock"), wait=wait) as held:
            if not held:
                raise Busy
            database.discard(sibling(self.path, ".new"))  # what a killed rebuild left
            yield

    def change(self, *, reread: Sequence[str] = ()) -> list[Notice]:
        """Follow a change that recall itself made to the archive or the summaries. Waits for any indexer."""
        with self.lock(wait=True), self._reporting_write_errors(), closing(self._open_or_create([])) as db:
            Sources(db).reread(reread)
            roots = roots_of(self._config, self._config.harnesses)
            return self._refresh(db, survey(db, self._config, roots)).warnings

    @contextmanager
    def _reporting_write_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise RecallError("io", f"cannot write {self.path}: {error}. Is the disk full or read-only?") from error

    def _read_in_turn(self, use: Callable[[Reader], Answer], refresh: bool | float, notices: list[Notice]) -> Answer:
        """Callers with a budget, like an agent's parallel calls, wait for the one that builds the first index."""
        deadline = None if isinstance(refresh, bool) else time.monotonic() + refresh
        while True:
            try:
                return self._read(use, bool(refresh), deadline, notices)
            except Busy:
                if deadline is None or time.monotonic() > deadline + _FIRST_BUILD_SECONDS:
                    raise
                time.sleep(_RETRY_SECONDS)

    def _read(
        self, use: Callable[[Reader], Answer], refresh: bool, deadline: float | None, notices: list[Notice]
    ) -> Answer:
        try:
            db = database.open_database(self.path, LAYOUT)
        except Unusable as reason:
            if not refresh:
                raise self._unavailable(f"{reason}; run `recall index`") from None
            try:
                with self.lock():
                    db = self._open_or_create(notices)
            except (OSError, sqlite3.OperationalError) as error:
                raise self._unavailable(f"{reason}, and cannot be written: {_cause(error)}") from error
        with closing(db):
            freshness = self._freshen(db, deadline) if refresh else Freshness(stale=True)
            freshness.warnings[:0] = notices
            db.execute("BEGIN")
            unbuilt = not get_meta(db, "refreshed_at") and not db.execute("SELECT 1 FROM session").fetchone()
            if freshness.stale and unbuilt:
                why = "".join(f": {notice.message}" for notice in freshness.warnings[-1:])
                raise self._unavailable(f"has not been built yet{why}")
            return use(Reader(db, self._config, freshness, outdated=self._settings_changed(db)))

    def _freshen(self, db: sqlite3.Connection, deadline: float | None) -> Freshness:
        roots = roots_of(self._config, self._config.harnesses)
        version = db.execute("PRAGMA data_version").fetchone()
        found = survey(db, self._config, roots)
        rebuild = self._settings_changed(db)
        if not (found.changed or found.unfinished or rebuild):
            return Freshness(warnings=found.warnings)
        try:
            if rebuild and deadline is not None:
                cause = "the settings have changed, and `recall index` has yet to apply them"
            else:
                with self.lock():
                    if db.execute("PRAGMA data_version").fetchone() != version:  # Another writer has come and gone.
                        found = survey(db, self._config, roots)
                        rebuild = self._settings_changed(db)
                    if rebuild:
                        result = self._rebuild(db, self._config.harnesses, known_roots=True)
                    else:
                        result = self._refresh(db, found, deadline)
                if result.pending:
                    behind = f"{result.pending:,} older sessions are not indexed yet"
                    result.warnings.insert(0, Notice("stale_index", f"{behind}: call again, or run `recall index`"))
                return Freshness(result.pending > 0, result.pending, result.warnings)
        except Busy:
            is_empty = not db.execute("SELECT 1 FROM session").fetchone()
            if deadline and not get_meta(db, "refreshed_at") and (is_empty or time.monotonic() < deadline):
                raise
            cause = "another recall is indexing"
        except (OSError, sqlite3.OperationalError) as error:
            cause = f"the index cannot be written ({_cause(error)})"
        notice = Notice("stale_index", f"results may be stale: {cause}", str(self.path))
        return Freshness(stale=True, warnings=[*found.warnings, notice])

    def _refresh(self, db: sqlite3.Connection, found: Survey, deadline: float | None = None) -> Refreshed:
        from recall.index.refresh.run import Refresh

        return Refresh(db, self._config, self._progress, deadline).run(found)

    def _rebuild(self, db: sqlite3.Connection, harnesses: Collection[str], *, known_roots: bool) -> Refreshed:
        """Build beside the old index, then copy over it: renaming a WAL file under readers is unsafe.

        A rebuild that nobody asked for also covers the roots that only other environments see.
        """
        from recall.index.refresh.carry_over import carry_over, carry_over_losses

        roots = roots_of(self._config, sorted(harnesses))
        if known_roots:
            roots += [root for root in stored_roots(db) if root not in roots and root.harness in HARNESSES]
        draft = sibling(self.path, ".new")
        try:
            with closing(database.create_database(draft, LAYOUT)) as new:
                set_meta(new, "settings", settings_id(self._config))
                warnings = survey(db, self._config, roots).warnings
                unavailable = [notice for notice in warnings if notice.type == "source_unavailable"]
                roots = [root for root in roots if root.path not in {notice.path for notice in unavailable}]
                if unavailable:
                    carry_over(db, new, self._config, [notice.path or "" for notice in unavailable])
                result = self._refresh(new, survey(new, self._config, roots))
                if carry_over_losses(db, new, self._config):
                    later = self._refresh(new, survey(new, self._config, roots)).warnings
                    result.warnings += [notice for notice in later if notice not in result.warnings]
                result.warnings[:0] = unavailable
                new.backup(db)
        finally:
            database.discard(draft)
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return result

    def _settings_changed(self, db: sqlite3.Connection) -> bool:
        return bool(get_meta(db, "settings", settings_id(self._config)) != settings_id(self._config))

    def _open_or_create(self, notices: list[Notice], *, verify: bool = False) -> sqlite3.Connection:
        """`verify` reads all of the index, to find damage that opening it would not."""
        from recall.index.integrity import is_intact

        try:
            if verify:
                with closing(database.open_database(self.path, LAYOUT)) as db:
                    if not is_intact(db):
                        raise Unusable("is damaged")
            db = database.open_database(self.path, LAYOUT)
        except Unusable as reason:
            from recall.index.refresh.upgrade import upgrade

            if not reason.missing:
                message = f"the index {self.path} {reason}, so it was rebuilt"
                notices.append(Notice("index_rebuilt", message, str(self.path)))
            if upgrade(self._config):
                db = database.open_database(self.path, LAYOUT)
            else:
                db = database.create_database(self.path, LAYOUT)
        if get_meta(db, "settings") is None:
            set_meta(db, "settings", settings_id(self._config))
        return db

    def _unavailable(self, reason: str) -> RecallError:
        return RecallError("index_unavailable", f"the index {self.path} {reason}")


def _cause(error: Exception) -> str:
    return describe(error) if isinstance(error, OSError) else str(error)
