"""Search coding-agent sessions and hand-written memories. The names in `__all__` are the whole public API."""

__version__ = "0.2.0"
__all__ = [
    "Answer",
    "Blame",
    "Brief",
    "Change",
    "ChangeList",
    "Commit",
    "Digest",
    "Entry",
    "Fix",
    "Handoff",
    "Memory",
    "MemoryHit",
    "MemoryList",
    "Notice",
    "Outline",
    "Recall",
    "RecallError",
    "Recovered",
    "SearchResult",
    "Session",
    "SessionHit",
    "SessionList",
    "SessionName",
    "SessionPage",
    "SqlResult",
    "Stats",
    "UsageError",
]

TYPE_CHECKING = False  # as typing's, without the 10 ms that importing it would add to `recall version`
if TYPE_CHECKING:
    from recall.api import Recall
    from recall.errors import Notice, RecallError, UsageError
    from recall.memories.record import Memory
    from recall.memories.service import MemoryList
    from recall.model.results import (
        Change,
        Commit,
        Entry,
        Fix,
        MemoryHit,
        SearchResult,
        Session,
        SessionHit,
        SessionList,
        SessionPage,
    )
    from recall.reports.brief import Brief
    from recall.reports.digest import Digest
    from recall.reports.handoff import Handoff
    from recall.reports.outline import Outline
    from recall.reports.sql import SqlResult
    from recall.reports.stats import Stats
    from recall.search.ask import Answer
    from recall.upkeep.naming import SessionName
    from recall.work.blame import Blame
    from recall.work.diff import ChangeList
    from recall.work.recover import Recovered
else:

    def __getattr__(name):
        from importlib import import_module

        homes = ["api", "errors", "model.results", "memories.service", "search.ask", "upkeep.naming"]
        homes += [f"reports.{report}" for report in ("brief", "digest", "handoff", "outline", "sql", "stats")]
        homes += [f"work.{job}" for job in ("blame", "diff", "recover")]
        for home in homes if name in __all__ else ():
            if found := getattr(import_module(f"recall.{home}"), name, None):
                return found
        raise AttributeError(f"module 'recall' has no attribute {name!r}")
