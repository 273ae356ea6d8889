"""The last good copy is never dropped: whatever would take text out of the index asks here first.

A session whose text may be in no file has the stamp NOT_ARCHIVED. It stays, and every refresh tries to write it back.
"""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress

from recall.archive import copies, keeping
from recall.archive.cleaning import clean
from recall.archive.machine import known_archives, prepare_folder
from recall.archive.merging import covers, merge
from recall.archive.settings import masker_of
from recall.config import Config
from recall.errors import Notice, RecallError
from recall.index.blocks import Block, unpack
from recall.index.purged.gate import barred
from recall.index.read.reader import Freshness, Reader
from recall.index.read.safety import without_safe_copy
from recall.index.refresh.writer import Writer
from recall.index.schema import NOT_ARCHIVED, TO_BE_READ, SessionRow
from recall.index.sources import Sources
from recall.model.session import OWN_NAME, Transcript, TranscriptEntry, Turn
from recall.projects.remembered import KnownProject
from recall.storage.database import transaction
from recall.text.dates import to_datetime

_SAME_FIELDS = ("harness", "program", "cwd", "branch", "parent_id", "relation", "version", "started_at", "updated_at")


def _entries(blocks: Iterable[Block]) -> list[TranscriptEntry]:
    """Without turn 0, which holds the title and has a block to itself."""
    turns = [turn for block in sorted(blocks) if block.first_turn for turn in unpack(block.data, list[Turn])]
    return [entry for turn in turns for entry in turn]


class Keeper:
    def __init__(self, db: sqlite3.Connection, config: Config) -> None:
        self._db = db
        self._config = config
        self._writer = Writer(db)

    def _reader(self) -> Reader:
        return Reader(self._db, self._config, Freshness(), outdated=False)

    def _protected(self, ref: str) -> SessionRow | None:
        """In a harness that is not kept, a deletion is the user's wish."""
        rows = self._reader().rows("ref = ?", [ref])
        return next((row for row in rows if row.harness in self._config.archive_keep), None)

    def lost_by(self, ref: str, blocks: list[Block]) -> Transcript | None:
        """The indexed session, if storing these blocks in its place would lose some of it."""
        if not (row := self._protected(ref)):
            return None
        stored = self._writer.blocks_of(row.id)
        replaced = _entries(stored.difference(blocks))
        if row.stamp != NOT_ARCHIVED:  # A file has the kinds that are no longer indexed.
            replaced = [entry for entry in replaced if entry.kind in self._config.session_kinds]
        if covers(_entries(set(blocks) - stored), replaced):
            return None
        return self._transcript(row)

    def holds_on_to(self, ref: str) -> bool:
        """For a session that has no source left. True if the index is all that remains of it, and keeps it."""
        if not (row := self._protected(ref)):
            return False
        if row.machine and self._was_left_behind(row):
            return False
        self._db.execute("UPDATE session SET expired = machine = '' WHERE ref = ?", (ref,))
        self.mark([ref])
        return True

    def _was_left_behind(self, row: SessionRow) -> bool:
        """Its own machine still has all of it, in an archive that this one no longer shares with that one."""
        archive, *former = known_archives(self._config)
        for folder in () if (archive / row.machine).is_dir() else former:
            with suppress(OSError, RecallError):
                copy = copies.read(copies.copy_path(folder / row.machine, row.harness, row.ref))
                if covers(copy.transcript.entries, self._reader().entries(row.id)):
                    return True
        return False

    def mark(self, refs: Iterable[str]) -> None:
        self._db.executemany("UPDATE session SET stamp = ? WHERE ref = ?", [(NOT_ARCHIVED, ref) for ref in refs])

    def check_copies_of(self, refs: list[str]) -> None:
        """For sessions whose source is as it was, although something else about them has changed."""
        reader = self._reader()
        rows = (row for ref in refs for row in reader.rows("ref = ? AND NOT expired AND machine = ''", [ref]))
        self.mark([row.ref for row in without_safe_copy(self._config, rows, quick=True)])

    def write_back(self, purged: frozenset[str]) -> list[Notice]:
        """Give each marked session a copy, and have it read again, since a transcript knows more than the index."""
        problems = []
        try:
            prepare_folder(self._config)
        except OSError as error:
            return [keeping.failure(self._config, error)]
        for row in self._reader().rows(f"stamp = '{NOT_ARCHIVED}'"):
            transcript = self._transcript(row)
            unwanted = barred(self._config, purged, transcript, KnownProject(row.project, row.project_name))
            try:
                if row.harness in self._config.archive_keep and not unwanted:
                    self._write(row, transcript)
            except (OSError, RecallError) as error:
                problems.append(keeping.failure(self._config, error))
                continue
            with transaction(self._db):
                self._db.execute("UPDATE session SET stamp = ? WHERE id = ?", (TO_BE_READ, row.id))
                if unwanted:
                    self._writer.delete(row.ref)
                Sources(self._db).reread([row.ref])
        return problems

    def _write(self, row: SessionRow, transcript: Transcript) -> None:
        if transcript.ref != row.ref:
            raise RecallError("archive_failed", f"{row.ref} cannot be written to the archive: its full id is lost")
        path = copies.copy_path(prepare_folder(self._config), row.harness, row.ref)
        if old := keeping.take_up(path):
            if covers(old.transcript.entries, transcript.entries):
                return
            transcript = merge(old.transcript, transcript)
        keeping.save(self._config, path, old, transcript, copies.ProjectNames(row.project, row.project_name), "")

    def _transcript(self, row: SessionRow) -> Transcript:
        reader = self._reader()
        titles = [entry.text for entry in reader.turn(row.id, 0) if entry.kind == "title" and entry.tool != OWN_NAME]
        transcript = Transcript(
            **{name: getattr(row, name) for name in _SAME_FIELDS},
            id=row.native_id,
            title=titles[0] if titles else "",
            models=row.models.splitlines(),
            archived=bool(row.archived),
            source_path=row.source_path,
            entries=reader.entries(row.id),
            usage=reader.usage(row.id),
        )
        for entry in transcript.entries:
            entry.seq = 0
        started = to_datetime(row.started_at).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        for qualifier in (row.parent_id, started):  # The index does not store it, but the ref confirms it.
            if transcript.ref != row.ref:
                transcript.qualifier = qualifier
        clean(transcript, masker_of(self._config), cut=False)
        return transcript
