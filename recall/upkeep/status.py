"""`status`: what is stored, how much of it, and where. It refreshes no session and asks no model."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from recall.config import Config
from recall.embeddings.choice import chosen_provider
from recall.embeddings.vectors import open_vectors, vectors_path
from recall.errors import Notice, RecallError
from recall.index.read.health import SessionCounts, count_sessions, source_problems
from recall.index.read.reader import Reader
from recall.index.session_index import SessionIndex
from recall.memories.record import Memory
from recall.memories.store import open_store
from recall.model.progress import no_progress
from recall.model.results import Result
from recall.storage.database import sibling


class MemoryCounts(Result, frozen=True, kw_only=True):
    active: int
    archived: int
    invalid: int
    conflicts: int


class EmbeddingCounts(Result, frozen=True, kw_only=True):
    provider: str
    model: str | None
    stored: int  # vectors
    pending: int  # sessions and memories


class Status(Result, frozen=True, kw_only=True):
    sessions: SessionCounts | None  # None without a usable index
    memories: MemoryCounts
    embeddings: EmbeddingCounts
    paths: dict[str, str]
    sizes: dict[str, int]  # bytes
    warnings: list[Notice]


def _embedding_counts(config: Config, reader: Reader | None, memories: list[Memory]) -> EmbeddingCounts:
    provider = chosen_provider(config)
    if provider == "none" and not vectors_path(config).exists():
        return EmbeddingCounts(provider=provider, model=None, stored=0, pending=0)
    from recall.upkeep.embedding import everything_to_embed, pending

    prefix = {"ollama": f"ollama:{config.embedding_model}:", "builtin": "builtin:"}.get(provider, "")
    due = everything_to_embed(reader, memories) if provider != "none" else []
    model, stored = None, 0
    with suppress(sqlite3.DatabaseError), open_vectors(config) as store:
        if store and (counts := [item for item in store.counts().items() if item[0].startswith(prefix)]):
            model, stored = counts[-1]
            due = pending(store, model, due)
    owners = {item.owner for item in due}
    return EmbeddingCounts(provider=provider, model=model, stored=stored, pending=len(owners))


def _size(path: Path) -> int:
    total = 0
    for file in path.rglob("*") if path.is_dir() else (path, sibling(path, "-wal")):
        with suppress(OSError):
            total += file.stat().st_size if file.is_file() else 0
    return total


def read_status(config: Config) -> Status:
    memories, memory_warnings = open_store(config).records()
    warnings = [*config.warnings, *memory_warnings]

    def from_index(reader: Reader) -> tuple[SessionCounts | None, EmbeddingCounts]:
        warnings.extend(source_problems(reader))
        return count_sessions(reader), _embedding_counts(config, reader, memories)

    try:
        sessions, embeddings = SessionIndex(config, no_progress).read(from_index, refresh=False)
    except RecallError as error:
        warnings.append(Notice(error.type, error.message, str(config.index)))
        sessions = None
        embeddings = _embedding_counts(config, None, memories)
    stores = {
        "index": config.index,
        "memoryIndex": config.memory_index,
        "vectors": vectors_path(config),
        "memoryDirectory": config.memory_directory,
        "archive": config.archive_directory,
    }
    archived = sum(memory.archived_at is not None for memory in memories)
    return Status(
        sessions=sessions,
        memories=MemoryCounts(
            active=len(memories) - archived,
            archived=archived,
            invalid=sum(notice.type in ("invalid_record", "newer_format") for notice in memory_warnings),
            conflicts=sum(notice.type == "syncthing_conflict" for notice in memory_warnings),
        ),
        embeddings=embeddings,
        paths={name: str(path) for name, path in {"config": config.path, **stores}.items()},
        sizes={name: _size(path) for name, path in stores.items()},
        warnings=warnings,
    )
