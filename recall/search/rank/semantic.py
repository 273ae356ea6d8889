"""Add each candidate's cosine to its score, and admit close ones that share no word with the query.

Adding measured better than rank fusion, which measured worse than no embeddings at all.
"""

from collections.abc import Collection
from functools import cached_property
from itertools import accumulate, groupby
from math import log
from struct import unpack_from
from typing import TYPE_CHECKING, NamedTuple

from recall.config import Config
from recall.embeddings.choice import is_requested
from recall.embeddings.vectors import stored_packs, vectors_path
from recall.errors import ModelError, Notice, RecallError
from recall.index.read.reader import Reader
from recall.model.kinds import KINDS, variety_of
from recall.search.rank.ranking import Quote, Ranked

if TYPE_CHECKING:
    import numpy as np

QUERY_SECONDS = 2.0
COSINE_WEIGHT = 2.0
_MOST_ADMITTED = 200
_PACKS_AT_ONCE = 32  # As floats, that many stay in the processor's cache.
_CHANCE = 0.03  # The best of n cosines rises with log n by chance alone, which would favour long sessions.


class Nearest(NamedTuple):
    cosine: float
    merit: float
    cosines: "np.ndarray"  # of the pack that holds the nearest vector
    places: bytes

    @property
    def place(self) -> tuple[int, int]:
        """Its turn and seq."""
        return unpack_from("<2i", self.places, int(self.cosines.argmax()) * 8)


class Semantic:
    """The provider is asked at most once, and only if a search gets as far as needing it."""

    def __init__(self, config: Config, query: str, threshold: float | None, *, insisted: bool) -> None:
        self._config = config
        self.query = query
        self._wanted = insisted or is_requested(config)
        self.threshold = config.embedding_threshold if threshold is None else threshold
        self.error: str | None = None
        self.warnings: list[Notice] = []

    @cached_property
    def by_owner(self) -> dict[str, Nearest]:
        try:
            return self._compare() if self._wanted or vectors_path(self._config).exists() else {}
        except RecallError as error:
            self.error = str(error)
            return {}

    def _compare(self) -> dict[str, Nearest]:
        from recall.embeddings.embedder import open_embedder, unit_rows

        embedder = open_embedder(self._config, QUERY_SECONDS)
        vector = unit_rows(embedder.embed([self.query], query=True))[0]
        if packs := stored_packs(self._config, embedder.identity):
            return _nearest_of_each(packs, vector)
        self.warnings.append(Notice("semantic_index", "nothing is embedded with this model yet: run `recall index`"))
        return {}

    def blend_sessions(
        self, reader: Reader, ranked: list[Ranked], covered: set[int], kinds: Collection[str] | None
    ) -> list[Ranked]:
        if not (by_ref := self.by_owner):
            return ranked
        nearest = {one: by_ref[ref] for ref, one in reader.ids_by_ref().items() if ref in by_ref and one in covered}
        top = ranked[0].score if ranked else 1.0
        items = {item.session: item for item in ranked}
        for item in ranked:
            item.score /= top
            item.shares = {name: share / top for name, share in item.shares.items()}
        for rank, (session, near) in enumerate(sorted(nearest.items(), key=lambda pair: -pair[1].merit), 1):
            if session not in items:
                if near.cosine < self.threshold or len(items) >= len(ranked) + _MOST_ADMITTED:
                    continue
                number, seq = near.place
                turn = reader.turn(session, number)
                embedded = [entry for entry in turn if entry.seq == seq and KINDS[entry.kind].numbered]
                wanted = [entry for entry in embedded if kinds is None or variety_of(entry) in kinds]
                quotes = [Quote(near.cosine, number, entry) for entry in wanted]
                if not quotes:
                    continue
                items[session] = Ranked(session, 0.0, {}, quotes[:1])
            item = items[session]
            item.shares["semantic"] = COSINE_WEIGHT * near.merit
            item.score += item.shares["semantic"]
            item.similarity = near.cosine
            item.semantic_rank = rank
        return sorted(items.values(), key=lambda item: -item.score)


def _cosines(matrices: list[bytes], vector: "np.ndarray") -> "np.ndarray":
    import numpy as np

    parts = []
    for start in range(0, len(matrices), _PACKS_AT_ONCE):
        rows = np.frombuffer(b"".join(matrices[start : start + _PACKS_AT_ONCE]), np.int8).reshape(-1, len(vector) + 2)
        parts.append(rows[:, :-2].astype(np.float32) @ vector / np.maximum(rows[:, -2:].view("<f2")[:, 0], 1))
    return np.concatenate(parts)


def _nearest_of_each(packs: list[tuple[str, bytes, bytes]], vector: "np.ndarray") -> dict[str, Nearest]:
    """`packs` come by owner, each one's prompts first."""
    import numpy as np

    counts = [len(places) // 8 for _, places, _ in packs]
    if any(len(matrix) != count * (len(vector) + 2) for (_, _, matrix), count in zip(packs, counts, strict=True)):
        raise ModelError("the model's vectors have changed size: run `recall index --reembed`")
    cosines = _cosines([matrix for _, _, matrix in packs], vector)
    starts = [0, *accumulate(counts[:-1])]
    best: list[float] = np.maximum.reduceat(cosines, starts).tolist()
    nearest = {}
    for owner, group in groupby(range(len(packs)), lambda number: packs[number][0]):
        own = list(group)
        top = max(own, key=best.__getitem__)
        # Titles and prompts say what a session is about, so their best counts as much as the best of all.
        merit = max((best[top] + best[own[0]]) / 2 - _CHANCE * log(sum(map(counts.__getitem__, own))), 1e-6)
        nearest[owner] = Nearest(best[top], merit, cosines[starts[top] : starts[top] + counts[top]], packs[top][1])
    return nearest
