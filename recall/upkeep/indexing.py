"""`index`: refresh both indexes, then embed what is pending."""

import sqlite3
import time
from collections.abc import Collection, Sequence

from recall.config import Config
from recall.embeddings.choice import chosen_provider
from recall.embeddings.vectors import open_vectors, vectors_path
from recall.errors import ModelError, Notice, RecallError
from recall.index.read.reader import Reader
from recall.index.read.selection import check_harnesses
from recall.index.session_index import Busy, SessionIndex
from recall.memories.index import open_memory_index
from recall.memories.record import Memory
from recall.model.progress import Progress, no_progress
from recall.model.results import Result
from recall.storage.database import discard, is_damage, sibling
from recall.system.files import locked

_BATCH_SECONDS, _MEMORY_SECONDS = 120.0, 2.0
_FAILURES_IN_A_ROW = 3


class Embeddings(Result, frozen=True, kw_only=True):
    provider: str
    added: int  # vectors
    pending: int  # sessions and memories


class IndexReport(Result, frozen=True, kw_only=True):
    busy: bool  # another recall is indexing, so this one did nothing
    sessions: int
    indexed: int
    removed: int
    expired: int
    memories: int
    embeddings: Embeddings
    seconds: float
    warnings: list[Notice]


def _embed_all(
    config: Config, reader: Reader | None, memories: Sequence[Memory], progress: Progress, warnings: list[Notice]
) -> Embeddings:
    from recall.embeddings.embedder import open_embedder
    from recall.upkeep.embedding import embed, everything_to_embed, pending

    due, added, failures = everything_to_embed(reader, memories), 0, 0
    left = {item.owner for item in due}
    try:
        embedder = open_embedder(config, _BATCH_SECONDS if reader else _MEMORY_SECONDS)
        with open_vectors(config, create=True) as db:
            assert db
            models = {model for (model,) in db.execute("SELECT DISTINCT model FROM pack")}
            if reader and models and embedder.identity not in models:
                warnings.append(
                    Notice("semantic_index", "the embedding model has changed, so everything is embedded again")
                )
            if reader:
                _drop_unowned(db, left, embedder.identity)
            wanted, due = due, pending(db, embedder.identity, due)
            try:
                with progress("Embedding", len(due)) as advance:
                    for done, item in enumerate(due, 1):
                        try:
                            added, failures = added + embed(db, embedder, item), 0
                        except ModelError as error:
                            if not error.status or (failures := failures + 1) >= _FAILURES_IN_A_ROW or done == len(due):
                                raise
                        advance(done)
            finally:
                left = {item.owner for item in pending(db, embedder.identity, wanted)}
    except ModelError as error:
        warnings.append(Notice("semantic_index", f"embeddings stay pending: {error}"))
    return Embeddings(provider=chosen_provider(config), added=added, pending=len(left))


def _drop_unowned(db: sqlite3.Connection, owners: Collection[str], identity: str) -> None:
    """Vectors of another provider stay, since the shell and the timer may each have their own."""
    provider = identity.partition(":")[0] + ":"
    rows = db.execute("SELECT rowid, model, owner FROM pack").fetchall()
    stale = [
        (row,)
        for row, model, owner in rows
        if owner not in owners or (model.startswith(provider) and model != identity)
    ]
    db.executemany("DELETE FROM pack WHERE rowid = ?", stale)
    db.executescript("PRAGMA incremental_vacuum")


def embed_pending(
    config: Config,
    reader: Reader | None,
    memories: Sequence[Memory],
    progress: Progress,
    warnings: list[Notice],
    *,
    afresh: bool = False,
) -> Embeddings:
    """It has a lock of its own, so that searches keep refreshing through an hour of embedding."""
    provider = chosen_provider(config)
    if provider == "none":
        return Embeddings(provider=provider, added=0, pending=0)
    with locked(sibling(vectors_path(config), ".lock"), wait=False) as held:
        if not held:
            warnings.append(Notice("semantic_index", "another recall is embedding"))
            return Embeddings(provider=provider, added=0, pending=0)
        if afresh:
            discard(vectors_path(config))
        try:
            return _embed_all(config, reader, memories, progress, warnings)
        except sqlite3.DatabaseError as error:
            if afresh or not is_damage(error):
                raise RecallError("io", f"cannot write {vectors_path(config)}: {error}") from error
    warnings.append(Notice("index_rebuilt", f"{vectors_path(config)} is damaged, so everything is embedded again"))
    return embed_pending(config, reader, memories, progress, warnings, afresh=True)


def embed_memory(config: Config, memory: Memory) -> None:
    """Straight after a write, so that it can be found by meaning. Whatever fails here, `index` makes up for."""
    try:
        embed_pending(config, None, [memory], no_progress, [])
    except (RecallError, OSError):
        return


def run_index(
    config: Config, progress: Progress, harnesses: Sequence[str], *, rebuild: bool, reembed: bool
) -> IndexReport:
    check_harnesses(harnesses)
    started, index, warnings = time.monotonic(), SessionIndex(config, progress), list(config.warnings)
    try:
        refreshed = index.update(harnesses or config.harnesses, rebuild=rebuild)
    except Busy:
        nothing = dict.fromkeys(("sessions", "indexed", "removed", "expired", "memories"), 0)
        warnings.append(Notice("index_busy", "another recall is indexing, so there was nothing to do"))
        return IndexReport(
            busy=True,
            **nothing,
            embeddings=Embeddings(provider="none", added=0, pending=0),
            seconds=0,
            warnings=warnings,
        )
    with open_memory_index(config, rebuild=rebuild) as memory_index:
        memories = memory_index.all()
        warnings += refreshed.warnings + memory_index.warnings

    def finish(reader: Reader) -> IndexReport:
        sessions, expired = reader.db.execute("SELECT count(*), count(nullif(expired, 0)) FROM session").fetchone()
        reader.release_snapshot()
        embeddings = embed_pending(config, reader, memories, progress, warnings, afresh=reembed)
        return IndexReport(
            busy=False,
            sessions=sessions,
            indexed=refreshed.indexed,
            removed=refreshed.removed,
            expired=expired,
            memories=len(memories),
            embeddings=embeddings,
            seconds=round(time.monotonic() - started, 2),
            warnings=warnings,
        )

    return index.read(finish, refresh=False)
