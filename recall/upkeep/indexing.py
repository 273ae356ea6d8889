"""`index`: refresh both indexes, archive tool output, then embed what is pending."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress

from recall.config import Config
from recall.embeddings.choice import chosen_provider
from recall.embeddings.vectors import open_vectors, vectors_path
from recall.errors import ModelError, Notice, RecallError
from recall.index.read.health import total_and_expired
from recall.index.read.reader import Reader
from recall.index.read.selection import check_harnesses
from recall.index.session_index import Busy, SessionIndex
from recall.memories.index import open_memory_index
from recall.memories.record import Memory
from recall.model.progress import Progress, no_progress
from recall.model.results import Result
from recall.storage.database import discard, is_damage, sibling
from recall.system.files import locked
from recall.upkeep.archiving import archive_output

_BATCH_SECONDS = 120.0
_MEMORY_SECONDS = 2.0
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

    wanted = left = everything_to_embed(reader, memories)
    added = failures = 0
    try:
        embedder = open_embedder(config, _BATCH_SECONDS if reader else _MEMORY_SECONDS)
        with open_vectors(config, create=True) as store:
            assert store
            if reader:
                if (models := store.counts()) and embedder.identity not in models:
                    message = "the embedding model has changed, so everything is embedded again"
                    warnings.append(Notice("semantic_index", message))
                store.keep_only({item.owner for item in wanted}, embedder.identity)
            due = pending(store, embedder.identity, wanted)
            try:
                with progress("Embedding", len(due)) as advance:
                    for done, item in enumerate(due, 1):
                        try:
                            added += embed(store, embedder, item)
                            failures = 0
                        except ModelError as error:
                            failures += 1
                            if not error.status or failures >= _FAILURES_IN_A_ROW or done == len(due):
                                raise
                        advance(done)
            finally:
                left = pending(store, embedder.identity, wanted)
    except ModelError as error:
        warnings.append(Notice("semantic_index", f"embeddings stay pending: {error}"))
    return Embeddings(provider=chosen_provider(config), added=added, pending=len({item.owner for item in left}))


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
    with suppress(RecallError, OSError):
        embed_pending(config, None, [memory], no_progress, [])


def run_index(
    config: Config, progress: Progress, harnesses: Sequence[str], *, rebuild: bool, reembed: bool
) -> IndexReport:
    check_harnesses(harnesses)
    started = time.monotonic()
    index = SessionIndex(config, progress)
    warnings = list(config.warnings)
    try:
        refreshed = index.update(harnesses or config.harnesses, rebuild=rebuild)
    except Busy:
        nothing = dict.fromkeys(("sessions", "indexed", "removed", "expired", "memories"), 0)
        warnings.append(Notice("index_busy", "another recall is indexing, so there was nothing to do"))
        embeddings = Embeddings(provider="none", added=0, pending=0)
        return IndexReport(busy=True, **nothing, embeddings=embeddings, seconds=0, warnings=warnings)
    with open_memory_index(config, rebuild=rebuild) as memory_index:
        memories = memory_index.all()
        warnings += refreshed.warnings + memory_index.warnings

    def finish(reader: Reader) -> IndexReport:
        total, expired = total_and_expired(reader)
        warnings.extend(reader.idle_exclusions)
        reader.release_snapshot()
        warnings.extend(archive_output(reader, progress))
        embeddings = embed_pending(config, reader, memories, progress, warnings, afresh=reembed)
        return IndexReport(
            busy=False,
            sessions=total,
            indexed=refreshed.indexed,
            removed=refreshed.removed,
            expired=expired,
            memories=len(memories),
            embeddings=embeddings,
            seconds=round(time.monotonic() - started, 2),
            warnings=warnings,
        )

    return index.read(finish, refresh=False)
