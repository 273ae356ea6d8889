"""Take sessions from an old index into its successor, under the current settings. The keeper does the rest."""

import sqlite3
from collections.abc import Collection

from recall.archive.cleaning import mask_changes
from recall.archive.merging import covers
from recall.archive.settings import masker_of
from recall.config import Config
from recall.index.blocks import pack, pack_blocks
from recall.index.read.reader import Freshness, Reader
from recall.index.read.safety import without_safe_copy
from recall.index.refresh.survey import stored_roots
from recall.index.refresh.touched import files_touched
from recall.index.refresh.writer import Prepared, Writer
from recall.index.schema import NOT_ARCHIVED, SessionRow
from recall.index.sources import Sources


def _store(reader: Reader, rows: list[SessionRow], writer: Writer) -> None:
    masker = masker_of(reader.config)
    kinds = {"title", *reader.config.session_kinds}
    for row in rows:
        is_last = row.stamp == NOT_ARCHIVED  # Kinds that are no longer wanted stay until a file has them.
        turns = [[entry for entry in turn if is_last or entry.kind in kinds] for turn in reader.turns(row.id)]
        mask_changes([entry.change for turn in turns for entry in turn if entry.change], masker)
        writer.store(Prepared(row, pack_blocks(turns), None, pack(reader.usage(row.id)), files_touched(turns)))


def carry_over(
    old: sqlite3.Connection, new: sqlite3.Connection, config: Config, paths: Collection[str], skip: Collection[str] = ()
) -> None:
    """Before `new` is filled: the roots at `paths`, with all their sessions but those whose refs are in `skip`."""
    reader = Reader(old, config, Freshness(), outdated=True)
    writer = Writer(new)
    carried = {root: known for root, known in stored_roots(old).items() if root.path in paths}
    with writer.storing():
        writer.fulltext.start_bulk_load()
        for root, known in carried.items():
            root_id = Sources(new).adopt(root, known.device, old, known.id)
            rows = [row for row in reader.rows("root = ?", [known.id]) if row.ref not in skip]
            for row in without_safe_copy(config, rows):
                row.stamp = NOT_ARCHIVED
            for row in rows:
                row.root = root_id
            _store(reader, rows, writer)
        new.executemany("INSERT OR IGNORE INTO tombstone VALUES (?)", old.execute("SELECT ref FROM tombstone"))


def carry_over_losses(old: sqlite3.Connection, new: sqlite3.Connection, config: Config) -> bool:
    """After `new` is filled: each kept session of which it has less. True if there was one, and a refresh is due."""
    before = Reader(old, config, Freshness(), outdated=True)
    after = Reader(new, config, Freshness(), outdated=False)
    sources = Sources(new)
    rebuilt = {row.ref: row for row in after.rows()}
    purged = sources.purged()

    def is_diminished(row: SessionRow) -> bool:
        if not (successor := rebuilt.get(row.ref)):
            is_switched_off = row.harness not in config.harnesses and bool(sources.candidates(row.ref))
            return row.stamp == NOT_ARCHIVED or not is_switched_off
        if (successor.content_hash, successor.length) == (row.content_hash, row.length):
            return False
        wanted = [entry for entry in before.entries(row.id) if entry.kind in config.session_kinds]
        return not covers(after.entries(successor.id), wanted)

    kept = [row for row in before.rows() if row.harness in config.archive_keep and row.ref not in purged]
    rows = list(filter(is_diminished, kept))
    for row in rows:
        row.stamp = NOT_ARCHIVED
    writer = Writer(new)
    with writer.storing():
        _store(before, rows, writer)
        sources.reread([row.ref for row in rows])
    return bool(rows)
