"""A hash from `git log` finds the session that made the commit, however much of the hash either of them shows."""

import re
from collections.abc import Collection, Iterable, Iterator

from recall.index.read.reader import Reader
from recall.model.options import SearchOptions
from recall.search.rank.evidence import Span
from recall.search.rank.ranking import Quote, Ranked

_WHOLE_QUERY = r"^[0-9a-f]{6,64}$"
_AMONG_WORDS = r"(?<![\w-])[0-9a-f]{7,64}(?![\w-])"  # as in a pasted line of the log, but no part of a UUID


def _hashes(queries: list[str], match: str) -> list[str]:
    if match == "regex":
        return []
    pattern = f"{_WHOLE_QUERY}|{_AMONG_WORDS}" if match == "smart" else _WHOLE_QUERY
    possible = [query.strip().lower() for query in queries]
    return list(dict.fromkeys(name for query in possible for name in re.findall(pattern, query)))


class Commits:
    """The commits that a query names. It is also their finder, which highlights the hash."""

    def __init__(
        self,
        reader: Reader,
        queries: list[str],
        options: SearchOptions,
        covered: set[int],
        kinds: Collection[str] | None,
    ) -> None:
        names = _hashes(queries, options.match) if kinds is None or "commit" in kinds else []
        self._per_message = options.group == "message"
        self.quotes: dict[int, Quote] = {}  # by covered session
        self.outside: set[int] = set()
        for session, entry in (found for name in names for found in reader.commits_named(name)):
            if session in covered:
                self.quotes.setdefault(session, Quote(1.0, 0, entry))
            else:
                self.outside.add(session)

    def hits(self, score: float) -> list[Ranked]:
        return [Ranked(one, score, {"exact": score}, [quote], close=True) for one, quote in self.quotes.items()]

    def ahead_of(self, ranked: Iterable[Ranked], score: float) -> Iterator[Ranked]:
        yield from self.hits(score)
        for item in ranked:
            own = self.quotes.get(item.session)
            if not own or (self._per_message and item.quotes[0].entry.text != own.entry.text):
                yield item

    def is_hit(self, item: Ranked) -> bool:
        return bool(item.quotes) and item.quotes[0] is self.quotes.get(item.session)

    def spans(self, text: str) -> list[Span]:
        return [Span(0, len(text.partition(" ")[0]), 0, 1.0)]

    def best_piece(self, text: str, size: int) -> int:
        return 0
