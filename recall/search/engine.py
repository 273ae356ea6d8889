"""A whole search: both sources, side by side and never mixed."""

from collections.abc import Collection

from msgspec.structs import replace

from recall.config import Config
from recall.embeddings.choice import chosen_provider
from recall.errors import Notice
from recall.index.read.reader import Reader
from recall.index.read.selection import Selection, select
from recall.memories.unused import never_had_memories
from recall.model.options import OTHER_PROJECTS, SearchOptions
from recall.model.results import Coverage, MemoryResults, SearchResult, SessionResults, Suggestion
from recall.search.present.advice import memory_advice, padding_advice, session_advice
from recall.search.present.outcomes import MemoryOutcome, SessionOutcome
from recall.search.query.parse import check_query, parse_query
from recall.search.session_search import SessionSearch, wanted_kinds
from recall.system.debug import phase

_NO_MEMORIES = MemoryResults(results=[], weak=False, next_offset=None, next_cursor=None)
_NOTHING_COVERED = Coverage(searched=0, left_out={}, complete=True, stale=False, pending=0)
_NO_SESSIONS = SessionResults(results=[], weak=False, next_offset=None, next_cursor=None, coverage=_NOTHING_COVERED)


class Search:
    def __init__(self, config: Config, cwd: str, query: str, options: SearchOptions) -> None:
        self._queries = [check_query(text) for text in (query, *options.alternatives)]
        if options.match in ("smart", "words") and not all(map(parse_query, self._queries)):
            options = replace(options, match="literal", semantic=False)  # Symbols are not indexed.
            self._queries = [text.strip() for text in self._queries]
        self._config = config
        self._cwd = cwd
        self._options = options
        self._semantic = None
        wanted = options.match == "smart" and not options.lexical_only and not options.deep
        if wanted and (options.semantic or chosen_provider(config) != "none"):
            from recall.search.rank.semantic import Semantic

            text = " ".join(self._queries)
            self._semantic = Semantic(config, text, options.semantic_threshold, insisted=options.semantic)

    def run(self, reader: Reader | None, current: Collection[str] = (), *, confined: bool = False) -> SearchResult:
        """`reader` is None for a search of memories alone. `confined` keeps other projects' memories out."""
        options = self._options
        sessions, suggestions = self._sessions(reader, current) if reader else (SessionOutcome(_NO_SESSIONS), [])
        memories = MemoryOutcome(_NO_MEMORIES)
        warnings = list(reader.warnings if reader else self._config.warnings)
        if options.source != "sessions" and not options.cursor:
            if reader and never_had_memories(self._config):
                memories = MemoryOutcome(replace(_NO_MEMORIES, weak=True))
            else:
                memories = self._memories(warnings, confined)
            suggestions += memory_advice(self._queries[0], options, memories)
        suggestions += padding_advice(self._queries[0], options, sessions.unshown, memories.unshown)
        if memories.unknown_project and not reader:
            raise memories.unknown_project
        if error := sessions.results.semantic_error or memories.results.semantic_error:
            warnings.append(Notice("semantic_search", f"searched by words only: {error}"))
        warnings += self._semantic.warnings if self._semantic else []
        corrections = sessions.corrections + memories.corrections
        return SearchResult(
            query=self._queries[0],
            memories=memories.results,
            sessions=sessions.results,
            corrections=list({correction.typed: correction for correction in reversed(corrections)}.values())[::-1],
            suggestions=suggestions,
            warnings=warnings + sessions.warnings,
        )

    def _sessions(self, reader: Reader, current: Collection[str]) -> tuple[SessionOutcome, list[Suggestion]]:
        options = self._options
        outcome, selection = self._search(reader, options, current)
        if options.fallback and outcome.results.weak and OTHER_PROJECTS in selection.failing:
            options = replace(options, all_projects=True, project=None, is_global=False)
            outcome, selection = self._search(reader, options, current)
            outcome.results = replace(outcome.results, widened=True)
        return outcome, list(session_advice(self._queries[0], options, outcome, selection))

    def _search(self, reader: Reader, options: SearchOptions, own: Collection[str]) -> tuple[SessionOutcome, Selection]:
        with phase("selection"):
            selection = select(reader, options, self._cwd, () if options.include_current else own)
        search = SessionSearch(reader, self._queries, options, selection, wanted_kinds(options), self._semantic)
        return search.run(), selection

    def _memories(self, warnings: list[Notice], confined: bool) -> MemoryOutcome:
        from recall.memories.index import open_memory_index
        from recall.search.memory_search import MemorySearch

        options = replace(self._options, all_projects=False, project=None) if confined else self._options
        with phase("memories"), open_memory_index(self._config) as index:
            warnings += index.warnings
            search = MemorySearch(index, self._config, self._cwd, options)
            return search.run(self._queries, self._semantic, confined=confined)
