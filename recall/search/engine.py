"""A whole search: both sources, side by side and never mixed."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from msgspec.structs import replace

from recall.config import Config
from recall.embeddings.choice import chosen_provider
from recall.errors import Notice
from recall.index.read.reader import Reader
from recall.index.read.selection import select
from recall.memories.index import open_memory_index
from recall.model.options import OTHER_PROJECTS, SearchOptions
from recall.model.results import Coverage, MemoryResults, SearchResult, SessionResults, Suggestion
from recall.search.memory_search import MemoryOutcome, MemorySearch
from recall.search.present.advice import memory_advice, session_advice
from recall.search.query.parse import check_query, parse_query
from recall.search.session_search import SessionOutcome, SessionSearch

if TYPE_CHECKING:
    from recall.search.rank.semantic import Semantic

_NO_MEMORIES = MemoryResults(results=[], weak=False, next_offset=None, next_cursor=None)
_NOTHING_COVERED = Coverage(searched=0, left_out={}, complete=True, stale=False, pending=0)
_NO_SESSIONS = SessionResults(results=[], weak=False, next_offset=None, next_cursor=None, coverage=_NOTHING_COVERED)


class Search:
    def __init__(self, config: Config, cwd: str, query: str, options: SearchOptions) -> None:
        self._queries = [check_query(text) for text in (query, *options.alternatives)]
        if options.match in ("smart", "words") and not all(map(parse_query, self._queries)):
            options = replace(options, match="literal", semantic=False)  # a query of symbols, which are not indexed
            self._queries = [text.strip() for text in self._queries]
        self._config, self._cwd, self._query, self._options = config, cwd, self._queries[0], options
        self._semantic: Semantic | None = None
        wanted = options.match == "smart" and not options.lexical_only and not options.deep
        if wanted and (options.semantic or chosen_provider(config) != "none"):
            from recall.search.rank import semantic

            self._semantic = semantic.Semantic(
                config, " ".join(self._queries), options.semantic_threshold, insisted=options.semantic
            )

    def run(self, reader: Reader | None, current: Collection[str] = (), *, confined: bool = False) -> SearchResult:
        """`reader` is None for a search of memories alone. `confined` keeps other projects' memories out."""
        options = self._options
        sessions, suggestions = self._sessions(reader, current) if reader else (SessionOutcome(_NO_SESSIONS), [])
        memories, warnings = MemoryOutcome(_NO_MEMORIES), list(reader.warnings if reader else self._config.warnings)
        if options.source != "sessions" and not options.cursor:
            memories = self._memories(warnings, confined)
            suggestions += memory_advice(
                self._query, options, replace(memories, other_projects=0) if confined else memories
            )
        if memories.unknown_project and not reader:
            raise memories.unknown_project
        if error := sessions.results.semantic_error or memories.results.semantic_error:
            warnings.append(Notice("semantic_search", f"searched by words only: {error}"))
        warnings += self._semantic.warnings if self._semantic else []
        corrections = sessions.corrections + memories.corrections
        return SearchResult(
            query=self._query,
            memories=memories.results,
            sessions=sessions.results,
            corrections=list({correction.typed: correction for correction in reversed(corrections)}.values())[::-1],
            suggestions=suggestions,
            warnings=warnings + sessions.warnings,
        )

    def _sessions(self, reader: Reader, current: Collection[str]) -> tuple[SessionOutcome, list[Suggestion]]:
        options, current = self._options, () if self._options.include_current else current
        selection = select(reader, options, self._cwd, current)
        outcome = SessionSearch(reader, self._queries, options, selection, self._semantic).run()
        if options.fallback and outcome.results.weak and OTHER_PROJECTS in selection.failing:
            options = replace(options, all_projects=True, project=None, is_global=False)
            selection = select(reader, options, self._cwd, current)
            outcome = SessionSearch(reader, self._queries, options, selection, self._semantic).run()
            outcome.results = replace(outcome.results, widened=True)
        return outcome, list(session_advice(self._query, options, outcome, selection))

    def _memories(self, warnings: list[Notice], confined: bool) -> MemoryOutcome:
        options = replace(self._options, all_projects=False, project=None) if confined else self._options
        with open_memory_index(self._config) as index:
            warnings += index.warnings
            return MemorySearch(index, self._config, self._cwd, options).run(
                self._queries, self._semantic, confined=confined
            )
