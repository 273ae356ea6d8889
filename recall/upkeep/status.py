"""`status`: what is stored, how much of it, and where. It refreshes no session and asks no model."""

import sqlite3
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from recall.config import Config
from recall.embeddings.choice import chosen_provider
from recall.embeddings.vectors import HASH_BYTES, open_vectors, vectors_path
from recall.errors import Notice, RecallError
from recall.harnesses import HARNESSES
from recall.index.read.reader import Reader
from recall.index.session_index import SessionIndex
from recall.memories.record import Memory
from recall.memories.store import open_store
from recall.model.progress import no_progress
from recall.model.results import Result
from recall.storage.database import get_meta, sibling
from recall.text.dates import to_datetime


class SessionCounts(Result, frozen=True, kw_only=True):
    total: int
    by_harness: dict[str, int]
    expired: int
    from_other_machines: int
    purged: int
    unparsed_lines: int
    unreadable_files: int
    last_refresh: datetime | None  # the last that found something to do, or the last `index`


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


def source_problems(reader: Reader) -> list[Notice]:
    """What was skipped when the sources were last read."""
    of_files = reader.db.execute("SELECT problem FROM source WHERE problem NOT NULL ORDER BY root, key")
    notices = [msgspec.json.decode(problem, type=Notice) for (problem,) in of_files]
    for (problems,) in reader.db.execute("SELECT problems FROM root"):
        notices += msgspec.json.decode(problems, type=list[Notice])
    return notices


def _session_counts(reader: Reader) -> SessionCounts:
    def one(query: str) -> int:
        return int(reader.db.execute(query).fetchone()[0])

    by_harness = dict(reader.db.execute("SELECT harness, count(*) FROM session GROUP BY harness").fetchall())
    refreshed_at = get_meta(reader.db, "refreshed_at")
    return SessionCounts(
        total=sum(by_harness.values()),
        by_harness=dict.fromkeys(HARNESSES, 0) | by_harness,
        expired=one("SELECT total(expired) FROM session"),
        from_other_machines=one("SELECT count(*) FROM session WHERE machine != ''"),
        purged=one("SELECT count(*) FROM tombstone"),
        unparsed_lines=one("SELECT total(skipped) FROM source"),
        unreadable_files=one("SELECT total(unreadable) FROM source"),
        last_refresh=to_datetime(refreshed_at) if refreshed_at else None,
    )


def _embedding_counts(config: Config, reader: Reader | None, memories: list[Memory]) -> EmbeddingCounts:
    provider = chosen_provider(config)
    if provider == "none" and not vectors_path(config).exists():
        return EmbeddingCounts(provider=provider, model=None, stored=0, pending=0)
    from recall.upkeep.embedding import everything_to_embed, pending

    prefix = {"ollama": f"ollama:{config.embedding_model}:", "builtin": "builtin:"}.get(provider, "")
    query = "SELECT model, total(length(hashes)) FROM pack WHERE instr(model, ?) = 1 GROUP BY model ORDER BY max(rowid)"
    wanted = everything_to_embed(reader, memories) if provider != "none" else []
    model, hashed, due = None, 0, wanted
    with suppress(sqlite3.DatabaseError), open_vectors(config) as db:
        if db and (models := db.execute(query, (prefix,)).fetchall()):
            model, hashed = models[-1]
            due = pending(db, model, wanted)
    owners = {item.owner for item in due}
    return EmbeddingCounts(provider=provider, model=model, stored=int(hashed) // HASH_BYTES, pending=len(owners))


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
        return _session_counts(reader), _embedding_counts(config, reader, memories)

    try:
        sessions, embeddings = SessionIndex(config, no_progress).read(from_index, refresh=False)
    except RecallError as error:
        warnings.append(Notice(error.type, error.message, str(config.index)))
        sessions, embeddings = None, _embedding_counts(config, None, memories)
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
