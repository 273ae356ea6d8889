"""Work off pending embeddings: memories first, then titles and prompts, then replies; the newest first."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from recall.embeddings.embedder import Embedder, unit_rows
from recall.embeddings.vectors import HASH_BYTES, Pack
from recall.errors import ModelError
from recall.index.read.reader import Reader
from recall.memories.record import Memory

PROMPTS, REPLIES = 0, 1
_TIER_KINDS = {PROMPTS: ("title", "user", "summary"), REPLIES: ("assistant",)}
_CHUNK_CHARACTERS, _CHUNKS_PER_ENTRY, _SHORTEST_CHUNK = 800, 6, 16
_BATCH, _BATCHES_PER_SAVE = 32, 8


class Chunk(NamedTuple):
    turn: int
    seq: int
    text: str


class Due(NamedTuple):
    owner: str
    tier: int
    version: str
    chunks: Callable[[], list[Chunk]]


def _pieces(text: str) -> Iterator[str]:
    text = " ".join(text[: _CHUNK_CHARACTERS * _CHUNKS_PER_ENTRY].split())
    while text:
        end = (
            len(text)
            if len(text) <= _CHUNK_CHARACTERS
            else text.rfind(" ", 400, _CHUNK_CHARACTERS) + 1 or _CHUNK_CHARACTERS
        )
        yield text[:end].strip()
        text = text[end:]


def _session_chunks(reader: Reader, ref: str, tier: int) -> list[Chunk]:
    chunks: dict[str, Chunk] = {}
    with reader.snapshot():
        turns = [turn for row in reader.named(ref) for turn in reader.turns(row.id)]
    for number, turn in enumerate(turns):
        entries = [entry for entry in turn if entry.kind in _TIER_KINDS[tier] and not entry.copied]
        for entry in entries[-1:] if tier == REPLIES else entries:  # earlier replies of a turn only narrate the work
            for piece in _pieces(entry.text):
                if len(piece) >= _SHORTEST_CHUNK or not chunks:
                    chunks.setdefault(piece, Chunk(number, entry.seq, piece))
    return list(chunks.values())


def _version(*texts: str) -> str:
    return sha256("\0".join(texts).encode()).hexdigest()[:16]


def everything_to_embed(reader: Reader | None, memories: Sequence[Memory]) -> list[Due]:
    due = [
        Due(
            memory.id,
            PROMPTS,
            _version(memory.content),
            partial(list, [Chunk(0, 0, piece) for piece in _pieces(memory.content)]),
        )
        for memory in memories
    ]
    if reader:
        rows = reader.rows("1 ORDER BY updated_at DESC")
        for tier in _TIER_KINDS:
            due += [
                Due(
                    row.ref,
                    tier,
                    _version(row.content_hash, row.name, row.generated_summary),
                    partial(_session_chunks, reader, row.ref, tier),
                )
                for row in rows
            ]
    return due


def pending(db: sqlite3.Connection | None, model: str, wanted: list[Due]) -> list[Due]:
    done = set(db.execute("SELECT owner, tier, version FROM pack WHERE model = ?", (model,))) if db else set()
    return [due for due in wanted if due[:3] not in done]


def _quantised(vectors: np.ndarray) -> np.ndarray:
    """Scaled to use the whole range; a search divides by each row's length, which the last two bytes hold."""
    rows = unit_rows(vectors)
    rounded = np.rint(rows * 127 / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-9)).astype(np.int8)
    lengths = np.linalg.norm(rounded.astype(np.float32), axis=1, keepdims=True).astype("<f2")
    return np.hstack([rounded, lengths.view(np.int8)])


def embed(db: sqlite3.Connection, embedder: Embedder, due: Due) -> int:
    """Embed the texts that have no vector yet, saving along the way. Returns how many there were."""
    chunks = {sha256(chunk.text.encode()).digest()[:HASH_BYTES]: chunk for chunk in due.chunks()}
    query = "SELECT hashes, matrix FROM pack WHERE model = ? AND owner = ? AND tier = ?"
    hashes, matrix = db.execute(query, (embedder.identity, due.owner, due.tier)).fetchone() or (b"", b"")
    count = len(hashes) // HASH_BYTES
    width = len(matrix) // count if count else 0
    vectors = {hashes[n * HASH_BYTES : (n + 1) * HASH_BYTES]: matrix[n * width : (n + 1) * width] for n in range(count)}
    missing = [key for key in chunks if key not in vectors]

    def save() -> None:
        keys = [key for key in chunks if key in vectors]
        places = np.array([chunks[key][:2] for key in keys], "<i4").tobytes()
        version = due.version if len(keys) == len(chunks) else ""
        pack = Pack(
            embedder.identity,
            due.owner,
            due.tier,
            version,
            b"".join(keys),
            places,
            b"".join(vectors[key] for key in keys),
        )
        db.execute("REPLACE INTO pack VALUES (?, ?, ?, ?, ?, ?, ?)", pack)

    try:
        for number, start in enumerate(range(0, len(missing), _BATCH), 1):
            batch = missing[start : start + _BATCH]
            rows = _quantised(embedder.embed([chunks[key].text for key in batch]))
            if width not in (0, rows.shape[1]):
                raise ModelError("the model's vectors have changed size: run `recall index --reembed`")
            vectors |= {key: row.tobytes() for key, row in zip(batch, rows, strict=True)}
            if number % _BATCHES_PER_SAVE == 0:
                save()
    finally:
        save()
    return len(missing)
