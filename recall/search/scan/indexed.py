"""`--match literal` and `--match regex` over the indexed text.

The word index narrows down the turns that can match; those are then read, session by session, until a page is full.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from math import log

from recall.index.blocks import searchable_text
from recall.index.read.reader import Reader
from recall.index.rowid import TRAITS_MASK, turn_of
from recall.model.kinds import variety_of
from recall.model.session import Turn
from recall.search.rank import candidates
from recall.search.rank.ranking import Quote, Ranked
from recall.search.scan.patterns import AnyPattern, Needs
from recall.storage.fulltext import FullText, phrase

_MOST_WORDS = 400  # Beyond that many, asking the index costs more than it saves.


def _words_around(text: str, fulltext: FullText) -> Iterator[str]:
    """FTS expressions that every passage holding `text` matches. A word at its edge may be part of a longer one."""
    for found in re.finditer(r"[A-Za-z0-9]+", text):
        word = found[0].lower()
        starts = found.start() > 0 and text[found.start() - 1].isascii()
        ends = found.end() < len(text) and text[found.end()].isascii()
        if starts and (ends or len(word) > 2):
            yield phrase([word]) + ("" if ends else "*")
        elif len(word) > 2 and fulltext.vocabulary_complete:
            longer = [other for other in fulltext.containing(word) if not ends or other.endswith(word)]
            if len(longer) <= _MOST_WORDS:
                yield "(" + " OR ".join(phrase([other]) for other in [word, *longer]) + ")"


def _narrowing(needs: Needs, fulltext: FullText) -> str | None:
    options = [[words for text in texts for words in _words_around(text, fulltext)][:20] for texts in needs]
    return " OR ".join(f"({' AND '.join(option)})" for option in options) if all(options) else None


class Scan:
    def __init__(self, reader: Reader, finder: AnyPattern, covered: set[int], kinds: Collection[str] | None) -> None:
        self._reader = reader
        self._finder = finder
        self._kinds = kinds
        self._relatives = candidates.earlier_relatives(reader, covered)
        self.recency = reader.sizes().recency
        expression = _narrowing([texts for pattern in finder.patterns for texts in pattern.needs], reader.fulltext)
        self._rows = candidates.of_kinds(reader.fulltext.rows(expression), kinds) if expression else None
        self._counts = candidates.rows_per_session(self._rows or [])

    def matches(self, sessions: Iterable[int], *, newest_first: bool) -> Iterator[Ranked]:
        """Sessions are read as they are asked for. Without words to go by, the newest come first."""
        promise = {one: self._promise(one) for one in sessions if self._rows is None or one in self._counts}
        for session in sorted(promise, key=lambda one: (0 if newest_first else -promise[one], -self.recency[one], one)):
            quotes = self._quotes(session)
            if any(quote.entry.copied for quote in quotes):
                said = {quote.entry.text for other in self._relatives.get(session, ()) for quote in self._quotes(other)}
                quotes = [quote for quote in quotes if not (quote.entry.copied and quote.entry.text in said)]
            if quotes:
                yield Ranked(session, promise[session], {"pattern": promise[session]}, quotes, close=True)

    def _promise(self, session: int) -> float:
        if self._rows is None:
            return 1.0
        rows = candidates.rows_in(self._rows, session)
        return max([candidates.WEIGHT_BY_TRAITS[row & TRAITS_MASK] for row in rows]) * (1 + log(len(rows)) / 10)

    def _quotes(self, session: int) -> list[Quote]:
        turns: Iterable[tuple[int, Turn]]
        if self._rows is None:
            turns = list(enumerate(self._reader.turns(session)))
            if not self._finder.may_be_in([searchable_text(entry) for _, turn in turns for entry in turn]):
                return []
        else:
            numbers = set(map(turn_of, candidates.rows_in(self._rows, session)))
            turns = ((number, self._reader.turn(session, number)) for number in sorted(numbers))
        quotes = [
            Quote(candidates.entry_weight(entry), number, entry)
            for number, turn in turns
            for entry in turn
            if (self._kinds is None or variety_of(entry) in self._kinds) and self._finder.is_in(searchable_text(entry))
        ]
        return sorted(quotes, key=lambda quote: -quote.score)
