"""One search of the memories."""

import re
from collections import Counter, defaultdict

from msgspec import Struct

from recall.config import Config
from recall.errors import RecallError
from recall.memories.index import MemoryIndex
from recall.memories.scope import MemoryScope, resolve_scope
from recall.memories.times import nanoseconds
from recall.model.options import SearchOptions
from recall.model.results import Correction, MemoryHit, MemoryResults
from recall.search.present.excerpt import Finder, make_excerpt
from recall.search.present.hits import explained, ranks_of
from recall.search.present.outcomes import MemoryOutcome
from recall.search.present.padding import is_concise, share_held, without_padding
from recall.search.query.expand import Expansion, expand
from recall.search.query.parse import parse_query
from recall.search.rank.evidence import Matcher
from recall.search.rank.postings import corrections_seen, look_up, missing_terms
from recall.search.rank.semantic import MEMORY_WEIGHT, Semantic

_USUAL_WORDS = 30
_READ = 200  # Matches beyond that many keep their rough order.
_PARTS_CREDIT = 0.75  # All parts of an identifier, found apart, count as this much of a term.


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
    terms: int = 1  # of the wording that it matched

    @property
    def held(self) -> float:
        return share_held(len(self.missing), self.terms, by_meaning="semantic" in self.shares)

    @property
    def score(self) -> float:
        return sum(self.shares.values())


def _terms_held(expansion: Expansion, held: set[int]) -> float:
    credit: dict[int, float] = defaultdict(float)
    parts = Counter(clause.term for clause in expansion.clauses if not clause.whole)
    for clause in (expansion.clauses[number] for number in held):
        if clause.whole:
            credit[clause.term] += 1
        elif not expansion.terms[clause.term].is_word:
            credit[clause.term] += _PARTS_CREDIT / parts[clause.term]
    return sum(min(share, 1) for share in credit.values())


class MemorySearch:
    def __init__(self, index: MemoryIndex, config: Config, cwd: str, options: SearchOptions) -> None:
        self._index = index
        self._options = options
        self._corrections: list[Correction] = []
        self._unknown_project = None
        wanted = {"is_global": options.is_global, "all_projects": options.all_projects}
        try:
            scope = resolve_scope(index.projects(), cwd, config.environment, project=options.project, **wanted)
        except RecallError as error:
            if error.type != "unknown_project":
                raise
            scope = MemoryScope("", False)
            self._unknown_project = error  # The project may still have sessions.
        self._listed = {memory.row: memory for memory in index.listed()}
        self._elsewhere = {row for row, memory in self._listed.items() if not scope.covers(memory.project_key)}
        self._archived = {row for row, one in self._listed.items() if one.archived and not options.include_archived}
        self._covered = self._listed.keys() - self._elsewhere - self._archived

    def run(self, queries: list[str], semantic: Semantic | None, *, confined: bool) -> MemoryOutcome:
        options = self._options
        best: dict[int, Match] = {}
        full: set[int] = set()  # in any one wording
        for query in queries if self._listed else ():
            for match in self._by_pattern(query) if options.match in ("literal", "regex") else self._by_words(query):
                if not match.missing:
                    full.add(match.row)
                if match.row not in best or match.score > best[match.row].score:
                    best[match.row] = match
        matches = _in_order([match for match in best.values() if match.row in self._covered])
        for rank, match in enumerate(matches, 1):
            match.lexical_rank = rank
        for row in full:
            best[row].missing = []
        error = None
        if semantic and self._covered and (options.semantic or not full & self._covered):
            matches = self._blend(matches, semantic)
            error = semantic.error
        ids = [query.strip() for query in queries if re.fullmatch(r"\s*m_[a-z0-9]{4,}\s*", query)]
        named = [row for id in ids for row in self._index.first_named(id) if not (confined and row in self._elsewhere)]
        unnamed = [match for match in matches if match.row not in named]
        matches = _in_order([Match(row, {"exact": 3.0}) for row in named] + unnamed)
        found = len(matches)
        if is_concise(options):
            full_count = sum(not match.missing for match in matches)
            matches = list(without_padding(matches, full_count, lambda match: match.held)[0])
        end = options.offset + options.limit
        page = enumerate(matches[options.offset : end], options.offset + 1)
        results = MemoryResults(
            results=[self._hit(match, rank, matches[0].score) for rank, match in page],
            weak=not named and not full & self._covered,
            next_offset=end if len(matches) > end else None,
            next_cursor=None,
            semantic_error=error,
        )
        elsewhere = set() if confined else full & (self._elsewhere - self._archived)
        archived = full & (self._archived - self._elsewhere)
        corrections = self._corrections if matches and not named else []
        outcome = MemoryOutcome(results, corrections, len(elsewhere), len(archived), self._unknown_project)
        outcome.unshown = found - len(matches)
        return outcome

    def _by_words(self, query: str) -> list[Match]:
        exact = self._options.match == "words"
        expansion = expand(query, self._index.fulltext, exact=exact)
        terms = expansion.terms
        postings = look_up(self._index.fulltext, expansion, len(self._listed))
        values: dict[int, dict[int, float]] = {}
        for found in postings:
            for row in found.rows:
                values.setdefault(row, {}).setdefault(found.clause, found.value)
        seen = {clause for row, held in values.items() if row in self._covered for clause in held}
        self._corrections += corrections_seen(expansion, seen.__contains__)
        needed = len(terms) if exact else len(terms) / 2
        rows = [row for row, held in values.items() if _terms_held(expansion, set(held)) >= needed]
        rows.sort(key=lambda row: (row not in self._covered, -sum(values[row].values()), self._listed[row].length))
        matcher = Matcher(expansion, postings)
        matches = []
        for number, row in enumerate(rows):
            match = Match(
                row, {"words": 1e-3 / max(number, 1)}, missing_terms(expansion, values[row].__contains__), matcher
            )
            match.terms = len(terms)
            if number < _READ:
                memory = self._index.memory(row)
                evidence = matcher.weigh(memory.content)
                match.shares["words"] = evidence.bm25(_USUAL_WORDS)
                match.fuzzy_share = evidence.fuzzy_share
                match.updated = nanoseconds(memory.updated_at)
            matches.append(match)
        top = max((match.score for match in matches if match.row in self._covered), default=1.0) or 1.0
        for match in matches:
            match.shares["words"] *= (1 - len(match.missing) / len(terms) / 2) / top
        return matches

    def _blend(self, matches: list[Match], semantic: Semantic) -> list[Match]:
        """Add each memory's cosine, and admit close ones that share no word with the query."""
        by_row = {match.row: match for match in matches}
        ids = {row: memory.id for row, memory in self._listed.items() if row in self._covered}
        cosines = {row: semantic.by_owner[id].cosine for row, id in ids.items() if id in semantic.by_owner}
        terms = [term.text for term in parse_query(semantic.query)]
        for rank, row in enumerate(sorted(cosines, key=lambda one: -cosines[one]), 1):
            if row in by_row or cosines[row] >= semantic.threshold:
                match = by_row.setdefault(row, Match(row, {}, terms))
                match.shares["semantic"] = MEMORY_WEIGHT * max(cosines[row], 1e-6)
                match.similarity = cosines[row]
                match.semantic_rank = rank
        return list(by_row.values())

    def _by_pattern(self, query: str) -> list[Match]:
        from recall.search.scan.patterns import AnyPattern, Pattern

        finder = AnyPattern([Pattern(query, is_regex=self._options.match == "regex")])
        memories = ((row, self._index.memory(row)) for row in self._listed)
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
            match="partial" if match.missing else "full",
            semantic_similarity=None if match.similarity is None else round(match.similarity, 4),
            explain=explained(match.shares, top, match.fuzzy_share) if self._options.explain else None,
        )


def _in_order(matches: list[Match]) -> list[Match]:
    return sorted(matches, key=lambda match: (-match.score, -match.updated, match.row))
