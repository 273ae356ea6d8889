"""Work off pending embeddings: memories first, then titles and prompts, then replies; the newest first."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from itertools import product
from typing import NamedTuple

from recall.embeddings.embedder import Embedder
from recall.embeddings.matrix import CHANGED_SIZE, as_row
from recall.embeddings.vectors import HASH_BYTES, PLACE, Pack, VectorStore
from recall.errors import ModelError
from recall.index.read.reader import Reader
from recall.memories.record import Memory

PROMPTS, REPLIES = 0, 1
_TIER_KINDS = {PROMPTS: ("title", "user", "summary"), REPLIES: ("assistant",)}
_CHUNK_CHARACTERS = 800
_CHUNKS_PER_ENTRY = 6
_SHORTEST_CHUNK = 16
_BATCH = 32
_BATCHES_PER_SAVE = 8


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
        end = len(text)
        if end > _CHUNK_CHARACTERS:
            end = text.rfind(" ", _CHUNK_CHARACTERS // 2, _CHUNK_CHARACTERS) + 1 or _CHUNK_CHARACTERS
        yield text[:end].strip()
        text = text[end:]


def _session_chunks(reader: Reader, ref: str, tier: int) -> list[Chunk]:
    chunks: dict[str, Chunk] = {}
    with reader.snapshot():
        rows = reader.named(ref)
        turns = [turn for row in rows for turn in reader.turns(row.id)]
        adopted = {entry.seq for row in rows for entry in reader.orphans.adopted_entries(row)}
    for number, turn in enumerate(turns):
        own = [entry for entry in turn if not entry.copied or entry.seq in adopted]
        entries = [entry for entry in own if entry.kind in _TIER_KINDS[tier]]
        for entry in entries[-1:] if tier == REPLIES else entries:  # earlier replies of a turn only narrate the work
            for piece in _pieces(entry.text):
                if len(piece) >= _SHORTEST_CHUNK or not chunks:
                    chunks.setdefault(piece, Chunk(number, entry.seq, piece))
    return list(chunks.values())


def _version(*texts: str) -> str:
    return sha256("\0".join(texts).encode()).hexdigest()[:16]


def _memory_chunks(memory: Memory) -> list[Chunk]:
    return [Chunk(0, 0, piece) for piece in _pieces(memory.content)]


def everything_to_embed(reader: Reader | None, memories: Sequence[Memory]) -> list[Due]:
    due = [Due(memory.id, PROMPTS, _version(memory.content), partial(_memory_chunks, memory)) for memory in memories]
    if reader:
        for tier, row in product(_TIER_KINDS, reader.all_rows("newest")):
            standing = ["orphan"] if reader.orphans.includes(row) else []
            version = _version(row.content_hash, row.name, row.generated_summary, *standing)
            due.append(Due(row.ref, tier, version, partial(_session_chunks, reader, row.ref, tier)))
    return due


def pending(store: VectorStore, model: str, wanted: list[Due]) -> list[Due]:
    done = store.versions(model)
    return [due for due in wanted if (due.owner, due.tier, due.version) not in done]


def embed(store: VectorStore, embedder: Embedder, due: Due) -> int:
    """Embed the texts that have no vector yet, saving along the way. Returns how many there were."""
    chunks = {sha256(chunk.text.encode()).digest()[:HASH_BYTES]: chunk for chunk in due.chunks()}
    vectors = store.vectors(embedder.identity, due.owner, due.tier)
    width = len(next(iter(vectors.values()), b""))
    missing = [key for key in chunks if key not in vectors]

    def save() -> None:
        keys = [key for key in chunks if key in vectors]
        places = b"".join(PLACE.pack(chunks[key].turn, chunks[key].seq) for key in keys)
        version = due.version if len(keys) == len(chunks) else ""
        matrix = b"".join(vectors[key] for key in keys)
        store.save(Pack(embedder.identity, due.owner, due.tier, version, b"".join(keys), places, matrix))

    try:
        for number, start in enumerate(range(0, len(missing), _BATCH), 1):
            batch = missing[start : start + _BATCH]
            rows = [as_row(vector) for vector in embedder.embed([chunks[key].text for key in batch])]
            if width not in (0, len(rows[0])):
                raise ModelError(CHANGED_SIZE)
            vectors |= zip(batch, rows, strict=True)
            if number % _BATCHES_PER_SAVE == 0:
                save()
    finally:
        save()
    return len(missing)
