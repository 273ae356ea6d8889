"""Keep the sessions of a root that cannot be read just now through a rebuild, under the current settings."""

import sqlite3
from collections.abc import Collection

from recall.archive.cleaning import mask_changes
from recall.archive.settings import masker_of
from recall.config import Config
from recall.index.blocks import pack, pack_blocks
from recall.index.read.reader import Freshness, Reader
from recall.index.refresh.survey import stored_roots
from recall.index.refresh.touched import files_touched
from recall.index.refresh.writer import Prepared, Writer
from recall.index.sources import Sources
from recall.storage.database import transaction


def carry_over(
    old: sqlite3.Connection, new: sqlite3.Connection, config: Config, paths: Collection[str], skip: Collection[str] = ()
) -> None:
    """The roots at `paths`, with all their sessions but those whose refs are in `skip`."""
    masker = masker_of(config)
    reader = Reader(old, config, Freshness(), outdated=True)
    writer = Writer(new)
    kinds = {"title", *config.session_kinds}
    carried = {root: known for root, known in stored_roots(old).items() if root.path in paths}
    with transaction(new):
        writer.fulltext.start_bulk_load()
        for root, known in carried.items():
            root_id = Sources(new).adopt(root, known.device, old, known.id)
            for row in reader.rows("root = ?", [known.id]):
                if row.ref in skip:
                    continue
                turns = [[entry for entry in turn if entry.kind in kinds] for turn in reader.turns(row.id)]
                mask_changes([entry.change for turn in turns for entry in turn if entry.change], masker)
                row.root = root_id
                writer.store(Prepared(row, pack_blocks(turns), None, pack(reader.usage(row.id)), files_touched(turns)))
        new.executemany("INSERT OR IGNORE INTO tombstone VALUES (?)", old.execute("SELECT ref FROM tombstone"))
