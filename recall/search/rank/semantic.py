"""Add each candidate's cosine to its score, and admit close ones that share no word with the query.

Adding measured better than rank fusion, which measured worse than no embeddings at all.
"""

from collections.abc import Collection
from functools import cached_property
from itertools import groupby, islice

from recall.config import Config
from recall.embeddings.choice import is_requested
from recall.embeddings.matrix import CHANGED_SIZE, as_row, cosines
from recall.embeddings.vectors import PLACE, stored_packs, vectors_path
from recall.errors import ModelError, Notice, RecallError
from recall.index.read.reader import Reader
from recall.model.kinds import KINDS, variety_of
from recall.search.rank.ranking import Quote, Ranked

QUERY_SECONDS = 2.0
MEMORY_WEIGHT = 2.0  # what a cosine of 1 adds to a memory's score
_SESSION_WEIGHT = 3.0  # and to a session's, where the best score by words is 1
_RERANKED = 30
_MOST_ADMITTED = 200


class Closeness:
    """How close the query is to one session or memory."""

    def __init__(self, query: bytes, matrix: bytes, places: bytes) -> None:
        passages = cosines(matrix, query)
        self.cosine = max(passages)  # of the nearest passage
        self.place = PLACE.unpack_from(places, passages.index(self.cosine) * PLACE.size)
        # This is the query's product with the session's own vector, the mean of its passages'.
        self.as_a_whole = max(sum(passages) / len(passages), 1e-6)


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
    def by_owner(self) -> dict[str, Closeness]:
        try:
            return self._compare() if self._wanted or vectors_path(self._config).exists() else {}
        except RecallError as error:
            self.error = str(error)
            return {}

    def _compare(self) -> dict[str, Closeness]:
        from recall.embeddings.embedder import open_embedder

        embedder = open_embedder(self._config, QUERY_SECONDS)
        [vector] = embedder.embed([self.query], query=True)
        if packs := stored_packs(self._config, embedder.identity):
            return _closeness_of_each(packs, as_row(vector))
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
        leading = ranked[:_RERANKED]
        candidates = [item for item in leading if item.session in nearest]
        others = sorted(nearest.keys() - {item.session for item in leading}, key=lambda one: -nearest[one].cosine)
        close = (session for session in others if nearest[session].cosine >= self.threshold)
        admitted = (items.get(session) or _by_meaning(reader, session, nearest[session], kinds) for session in close)
        candidates += islice(filter(None, admitted), _MOST_ADMITTED)
        shares = {item.session: _SESSION_WEIGHT * nearest[item.session].as_a_whole for item in candidates}
        for rank, item in enumerate(sorted(candidates, key=lambda one: -shares[one.session]), 1):
            item.shares["semantic"] = shares[item.session]
            item.score += shares[item.session]
            item.similarity = nearest[item.session].cosine
            item.by_meaning = item.similarity >= self.threshold
            item.semantic_rank = rank
            items[item.session] = item
        _lift_unembedded(leading, shares)
        return sorted(items.values(), key=lambda item: -item.score)


def _lift_unembedded(leading: list[Ranked], shares: dict[int, float]) -> None:
    """A session that is not embedded yet, often the newest, gains the mean of the others' `shares` by meaning."""
    known = [shares[item.session] for item in leading if item.session in shares]
    usual = sum(known) / max(len(known), 1)
    for item in leading:
        if item.session not in shares:
            factor = 1 + usual / (item.score or 1.0)
            item.score *= factor
            item.shares = {name: share * factor for name, share in item.shares.items()}


def _by_meaning(reader: Reader, session: int, near: Closeness, kinds: Collection[str] | None) -> Ranked | None:
    """A hit that quotes the nearest passage, if that is of a kind that is searched."""
    number, seq = near.place
    embedded = [entry for entry in reader.turn(session, number) if entry.seq == seq and KINDS[entry.kind].numbered]
    wanted = [entry for entry in embedded if kinds is None or variety_of(entry) in kinds]
    return Ranked(session, 0.0, {}, [Quote(near.cosine, number, wanted[0])]) if wanted else None


def _closeness_of_each(packs: list[tuple[str, bytes, bytes]], query: bytes) -> dict[str, Closeness]:
    """`packs` come by owner."""
    if any(len(matrix) != len(places) // PLACE.size * len(query) for _, places, matrix in packs):
        raise ModelError(CHANGED_SIZE)
    by_owner = {}
    for owner, group in groupby(packs, lambda pack: pack[0]):
        _, places, matrices = zip(*group, strict=True)
        by_owner[owner] = Closeness(query, b"".join(matrices), b"".join(places))
    return by_owner
