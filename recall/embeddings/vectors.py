"""Embeddings of sessions and memories, in a file of their own, so that rebuilding an index keeps them.

One row holds a run of vectors as a matrix of int8: a search reads them all, and that many small rows would be slow.
"""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from recall.config import Config
from recall.storage.database import Layout, Unusable, compact, create_database, open_database, sibling

LAYOUT = Layout(
    label="vector store",
    application_id=int.from_bytes(b"RcVe"),
    version=2,
    schema="""
CREATE TABLE pack (model, owner, tier, version, hashes, places, matrix, UNIQUE (model, owner, tier));
""",
)
HASH_BYTES = 8


class Pack(NamedTuple):
    model: str  # provider, name and digest
    owner: str  # a session's ref or a memory's id
    tier: int  # 0: titles, prompts, summaries and memories; 1: replies
    version: str  # of the owner's text; empty while some of it is still pending
    hashes: bytes  # of each vector's text
    places: bytes  # each vector's turn and seq, as int32
    matrix: bytes


def vectors_path(config: Config) -> Path:
    return sibling(config.index, ".vectors")


@contextmanager
def open_vectors(config: Config, *, create: bool = False) -> Iterator[sqlite3.Connection | None]:
    try:
        db = open_database(vectors_path(config), LAYOUT)
    except Unusable:
        if not create:
            yield None
            return
        db = create_database(vectors_path(config), LAYOUT)
    with closing(db):
        yield db


def erase_vectors(config: Config, owners: Collection[str]) -> bool:
    """False if a reader kept some of their bytes in the WAL."""
    with open_vectors(config) as db:
        if db is None:
            return True
        db.executemany("DELETE FROM pack WHERE owner = ?", [(owner,) for owner in owners])
        return compact(db)
