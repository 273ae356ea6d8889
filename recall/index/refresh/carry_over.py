"""Keep the sessions of a root that cannot be read just now through a rebuild, under the current settings."""

import os
import sqlite3
from collections.abc import Collection

from recall.config import Config
from recall.index.blocks import pack, pack_blocks
from recall.index.read.reader import Freshness, Reader
from recall.index.refresh.prepare import Prepared, files_touched
from recall.index.refresh.writer import Writer
from recall.index.sources import Sources
from recall.storage.database import transaction


def carry_over(old: sqlite3.Connection, new: sqlite3.Connection, config: Config, paths: Collection[str]) -> None:
    reader, writer = Reader(old, config, Freshness(), outdated=True), Writer(new)
    kinds, roots = (
        {"title", *config.session_kinds},
        old.execute("SELECT id, harness, path, device FROM root").fetchall(),
    )
    with transaction(new):
        writer.fulltext.start_bulk_load()
        for old_root, *names in (root for root in roots if os.fsdecode(root[2]) in paths):
            root = new.execute("REPLACE INTO root VALUES (NULL, ?, ?, '', ?, x'5b5d', NULL)", names).lastrowid
            # With no stamp, each source is read afresh when its root is back.
            for key, *source in old.execute("SELECT key, ref, entries, packed FROM source WHERE root = ?", (old_root,)):
                new.execute("INSERT INTO source VALUES (?, ?, '', ?, ?, '', 0, NULL, 0, ?, NULL)", (root, key, *source))
            for row in reader.rows("root = ?", [old_root]):
                turns = [[entry for entry in turn if entry.kind in kinds] for turn in reader.turns(row.id)]
                row.root = root or 0
                writer.store(Prepared(row, pack_blocks(turns), None, pack(reader.usage(row.id)), files_touched(turns)))
        Sources(new).collect_tombstones()
