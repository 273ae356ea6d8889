"""One search of the memories."""

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from recall.errors import RecallError
from recall.memories.index import MemoryIndex
from recall.memories.scope import MemoryScope, resolve_scope
from recall.memories.times import nanoseconds
from recall.model.options import SearchOptions
from recall.model.results import Correction, MemoryHit, MemoryResults
from recall.search.present.excerpt import Finder, make_excerpt
from recall.search.present.hits import explained, ranks_of
from recall.search.present.outcomes import MemoryOutcome
from recall.search.query.expand import Expander, Expansion, exactly
from recall.search.rank.evidence import Matcher
from recall.search.rank.postings import corrections_seen, look_up, missing_terms

if TYPE_CHECKING:
    from recall.config import Config
    from recall.search.rank.semantic import Semantic

_USUAL_WORDS = 30
_READ = 200
_PARTS_CREDIT = 0.75  # all parts of an identifier, apart, count as this much of a term


class Match(Struct):
    row: int
    shares: dict[str, float]
    missing: list[str] = []
    finder: Finder | None = None
    fuzzy_share: float = 0.0
    updated: int = 0
    lexical_rank: int | None = None
    semantic_rank: int | None = None
    similarity: float | None = None

    @property
    def score(self) -> float:
        return sum(self.shares.values())


def _terms_held(expansion: Expansion, held: set[int]) -> float:
    credit: dict[int, float] = {}
    parts = Counter(clause.term for clause in expansion.clauses if not clause.whole)
    for number in held:
        clause = expansion.clauses[number]
        is_part = not clause.whole and not expansion.terms[clause.term].is_word
        credit[clause.term] = credit.get(clause.term, 0) + (
            _PARTS_CREDIT / parts[clause.term] if is_part else clause.whole
        )
    return sum(min(share, 1) for share in credit.values())


class MemorySearch:
    def __init__(self, index: MemoryIndex, config: "Config", cwd: str, options: SearchOptions) -> None:
        self._index, self._options, self._corrections = index, options, list[Correction]()
        self._unknown_project = None
        wanted = {"is_global": options.is_global, "all_projects": options.all_projects}
        try:
            scope = resolve_scope(index.projects(), cwd, config.environment, project=options.project, **wanted)
        except RecallError as error:
            if error.type != "unknown_project":
                raise
            scope, self._unknown_project = MemoryScope("", False), error  # it may still name sessions
        rows = index.db.execute("SELECT row, project_key, archived FROM memory").fetchall()
        self._total = len(rows)
        self._elsewhere = {row for row, key, _ in rows if not scope.covers(key)}
        self._archived = {row for row, _, archived in rows if archived and not options.include_archived}
        self._covered = {row for row, _, _ in rows} - self._elsewhere - self._archived

    def run(self, queries: list[str], semantic: "Semantic | None", *, confined: bool) -> MemoryOutcome:
        options, best = self._options, dict[int, Match]()
        for query in queries if self._total else ():
            for match in self._by_pattern(query) if options.match in ("literal", "regex") else self._by_words(query):
                if match.row not in best or match.score > best[match.row].score:
                    best[match.row] = match
        matches = _in_order([match for match in best.values() if match.row in self._covered])
        for rank, match in enumerate(matches, 1):
            match.lexical_rank = rank
        full, error = {row for row, match in best.items() if not match.missing}, None
        if semantic and self._covered and (options.semantic or not full & self._covered):
            matches, error = semantic.blend_memories(self._index, matches, self._covered), semantic.error
        ids = [query.strip() for query in queries if re.fullmatch(r"\s*m_[a-z0-9]{4,}\s*", query)]
        by_id = "SELECT row FROM memory WHERE id BETWEEN ?1 AND ?1 || '~' ORDER BY id LIMIT 1"
        named = [row for id in ids for (row,) in self._index.db.execute(by_id, (id,))]
        named = [row for row in named if not (confined and row in self._elsewhere)]
        matches = _in_order(
            [*(Match(row, {"exact": 3.0}) for row in named), *(m for m in matches if m.row not in named)]
        )
        end = options.offset + options.limit
        page = enumerate(matches[options.offset : end], options.offset + 1)
        results = MemoryResults(
            results=[self._hit(match, rank, matches[0].score) for rank, match in page],
            weak=not named and not full & self._covered,
            next_offset=end if len(matches) > end else None,
            next_cursor=None,
            semantic_error=error,
        )
        elsewhere, archived = full & self._elsewhere - self._archived, full & self._archived - self._elsewhere
        corrections = self._corrections if matches and not named else []
        return MemoryOutcome(results, corrections, len(elsewhere), len(archived), self._unknown_project)

    def _by_words(self, query: str) -> list[Match]:
        exact = self._options.match == "words"
        expansion = exactly(query) if exact else Expander(self._index.fulltext).expand(query)
        terms = expansion.terms
        postings = look_up(self._index.fulltext, expansion, self._total)
        values: dict[int, dict[int, float]] = {}
        for found in postings:
            for row in found.rows:
                values.setdefault(row, {}).setdefault(found.clause, found.value)
        seen = {clause for row, held in values.items() if row in self._covered for clause in held}
        self._corrections += corrections_seen(expansion, seen.__contains__)
        needed = len(terms) if exact else len(terms) / 2
        rows = [row for row, held in values.items() if _terms_held(expansion, set(held)) >= needed]
        rows.sort(key=lambda row: (row not in self._covered, -sum(values[row].values()), self._lengths[row]))
        matcher, matches = Matcher(expansion, postings), []
        for number, row in enumerate(rows):
            match = Match(row, {}, missing_terms(expansion, values[row].__contains__), matcher)
            if number < _READ:
                memory = self._index.memory(row)
                evidence = matcher.weigh(memory.content)
                match.fuzzy_share, match.updated = evidence.fuzzy_share, nanoseconds(memory.updated_at)
            match.shares["words"] = evidence.score(_USUAL_WORDS) if number < _READ else 1e-3 / number
            matches.append(match)
        top = max((match.score for match in matches if match.row in self._covered), default=1.0) or 1.0
        for match in matches:
            match.shares["words"] *= (1 - len(match.missing) / len(terms) / 2) / top
        return matches

    @cached_property
    def _lengths(self) -> dict[int, int]:
        return dict(self._index.db.execute("SELECT row, length(record) FROM memory").fetchall())

    def _by_pattern(self, query: str) -> list[Match]:
        from recall.search.scan.patterns import AnyPattern, Pattern

        finder = AnyPattern([Pattern(query, is_regex=self._options.match == "regex")])
        memories = ((row, self._index.memory(row)) for row in self._lengths)
        return [
            Match(row, {"pattern": 1.0}, finder=finder, updated=nanoseconds(memory.updated_at))
            for row, memory in memories
            if finder.is_in(memory.content)
        ]

    def _hit(self, match: Match, rank: int, top: float) -> MemoryHit:
        memory = self._index.memory(match.row)
        excerpt = make_excerpt(memory.content, match.finder)
        return MemoryHit(
            id=memory.id,
            scope=memory.scope,
            project_key=memory.project_key,
            project_remote=memory.project_remote,
            project_name=memory.project_name,
            source=memory.source,
            current_revision=memory.current_revision,
            content=memory.content,
            created_at=memory.created_at,
            updated_at=memory.updated_at,
            archived_at=memory.archived_at,
            rank=rank,
            ranks=ranks_of(match.lexical_rank, match.fuzzy_share, match.semantic_rank, exact="exact" in match.shares),
            score=round(match.score / top, 4),
            excerpt=excerpt.text,
            highlights=excerpt.highlights,
            missing_terms=match.missing,
            semantic_similarity=None if match.similarity is None else round(match.similarity, 4),
            explain=explained(match.shares, top, match.fuzzy_share) if self._options.explain else None,
        )


def _in_order(matches: list[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: (-match.score, -match.updated, match.row))
