"""Embeddings of sessions and memories, in a file of their own, so that rebuilding an index keeps them.

One row holds a run of vectors as a matrix of int8: a search reads them all, and that many small rows would be slow.
"""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from struct import Struct
from typing import NamedTuple

from recall.config import Config
from recall.errors import ModelError, RecallError
from recall.storage.database import Layout, Unusable, compact, create_database, is_damage, open_database, sibling

LAYOUT = Layout(
    label="vector store",
    application_id=int.from_bytes(b"RcVe"),
    version=2,
    schema="""
CREATE TABLE pack (model, owner, tier, version, hashes, places, matrix, UNIQUE (model, owner, tier));
""",
)
HASH_BYTES = 8
PLACE = Struct("<2i")  # a turn and a seq


class Pack(NamedTuple):
    model: str  # provider, name and digest
    owner: str  # a session's ref or a memory's id
    tier: int  # 0: titles, prompts, summaries and memories; 1: replies
    version: str  # of the owner's text; empty while some of it is still pending
    hashes: bytes  # of each vector's text
    places: bytes  # each vector's PLACE
    matrix: bytes  # see matrix.py


class VectorStore:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def counts(self) -> dict[str, int]:
        """The number of vectors of each model, the most recently used last."""
        rows = self._db.execute("SELECT model, total(length(hashes)) FROM pack GROUP BY model ORDER BY max(rowid)")
        return {model: int(size) // HASH_BYTES for model, size in rows}

    def versions(self, model: str) -> set[tuple[str, int, str]]:
        """The owner, tier and version of each pack."""
        return set(self._db.execute("SELECT owner, tier, version FROM pack WHERE model = ?", (model,)))

    def vectors(self, model: str, owner: str, tier: int) -> dict[bytes, bytes]:
        """By the hash of their text."""
        query = "SELECT hashes, matrix FROM pack WHERE model = ? AND owner = ? AND tier = ?"
        hashes, matrix = self._db.execute(query, (model, owner, tier)).fetchone() or (b"", b"")
        keys = _slices(hashes, HASH_BYTES)
        return dict(zip(keys, _slices(matrix, len(matrix) // len(keys)), strict=False)) if keys else {}

    def matrices(self, model: str) -> list[tuple[str, bytes, bytes]]:
        query = "SELECT owner, places, matrix FROM pack WHERE model = ? AND length(places) ORDER BY owner, tier"
        return self._db.execute(query, (model,)).fetchall()

    def save(self, pack: Pack) -> None:
        values = ", ".join(f":{name}" for name in Pack._fields)
        self._db.execute(f"REPLACE INTO pack ({', '.join(Pack._fields)}) VALUES ({values})", pack._asdict())

    def keep_only(self, owners: Collection[str], identity: str) -> None:
        """Vectors of another provider stay, since the shell and the timer may each have their own."""
        provider = identity.partition(":")[0] + ":"
        for row, model, owner in self._db.execute("SELECT rowid, model, owner FROM pack").fetchall():
            if owner not in owners or (model.startswith(provider) and model != identity):
                self._db.execute("DELETE FROM pack WHERE rowid = ?", (row,))
        self._db.executescript("PRAGMA incremental_vacuum")

    def memory_ids(self) -> set[str]:
        return {owner for (owner,) in self._db.execute("SELECT owner FROM pack WHERE owner GLOB 'm_*'")}

    def erase(self, owners: Collection[str]) -> bool:
        self._db.executemany("DELETE FROM pack WHERE owner = ?", [(owner,) for owner in owners])
        return compact(self._db)


def _slices(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


def vectors_path(config: Config) -> Path:
    return sibling(config.index, ".vectors")


@contextmanager
def open_vectors(config: Config, *, create: bool = False) -> Iterator[VectorStore | None]:
    try:
        db = open_database(vectors_path(config), LAYOUT)
    except Unusable:
        if not create:
            yield None
            return
        db = create_database(vectors_path(config), LAYOUT)
    with closing(db):
        yield VectorStore(db)


def stored_packs(config: Config, model: str) -> list[tuple[str, bytes, bytes]]:
    """The owner, places and matrix of each pack. They come by owner, each one's prompts first."""
    try:
        with open_vectors(config) as store:
            return store.matrices(model) if store else []
    except sqlite3.DatabaseError as error:
        raise ModelError(str(error)) from error


def erase_memory_vectors(config: Config, keep: Collection[str]) -> bool:
    """Those of all other memories. False if that has to be tried again."""
    try:
        with open_vectors(config) as store:
            gone = store.memory_ids().difference(keep) if store else set()
            return not store or not gone or store.erase(gone)
    except RecallError:  # The file is not this release's to change.
        return True
    except sqlite3.DatabaseError as error:
        return is_damage(error)  # `recall index` replaces a damaged file.


def erase_vectors(config: Config, owners: Collection[str]) -> bool:
    """False if a reader kept some of their bytes in the WAL."""
    with open_vectors(config) as store:
        return store is None or store.erase(owners)
