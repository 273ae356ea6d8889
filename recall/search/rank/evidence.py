"""Find a query's matches in a piece of text, and weigh them. Both sources rank and highlight through here."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from msgspec import Struct

from recall.search.query.expand import Expansion
from recall.search.rank.postings import Postings
from recall.text.terms import located_tokens, tokens

K1, B = 0.9, 0.7  # BM25's saturation and length normalisation
NEAR = 0.25  # bonus for two terms close together
LITERAL = 0.6  # bonus for an identifier or a path spelt just as it was typed
_NEAR_WORDS = 6


class Span(NamedTuple):
    start: int
    end: int
    group: int  # matches of one group say the same thing
    value: float


class _Form(NamedTuple):
    rest: list[str]  # the words that must follow
    clause: int
    value: float
    fuzzy: bool


class Evidence(Struct):
    """What one text, or several together, hold of a query."""

    length: int = 0  # in words
    counts: dict[int, float] = {}  # by clause
    values: dict[int, float] = {}  # by clause: its strongest form
    exact: set[int] = set()  # clauses matched as typed
    literal: set[int] = set()  # clauses matched with their very punctuation
    bonus: float = 0.0  # for nearness and literal spelling

    def add(self, other: "Evidence", weight: float) -> None:
        self.length += other.length
        for clause, count in other.counts.items():
            self.counts[clause] = self.counts.get(clause, 0) + count * weight
            self.values[clause] = max(self.values.get(clause, 0), other.values[clause])
        self.exact |= other.exact
        self.literal |= other.literal
        self.bonus = max(self.bonus, other.bonus * weight)

    def bm25(self, usual_length: float) -> float:
        norm = K1 * (1 - B + B * self.length / usual_length)
        matches = sum([self.values[clause] * count / (count + norm) for clause, count in self.counts.items()])
        return (matches + self.bonus / (1 + sqrt(norm))) * (K1 + 1)

    @property
    def fuzzy_share(self) -> float:
        total = sum(self.values.values())
        return sum(value for clause, value in self.values.items() if clause not in self.exact) / total if total else 0


class Matcher:
    def __init__(self, expansion: Expansion, postings: Iterable[Postings]) -> None:
        self._clauses = expansion.clauses
        self._forms: dict[str, list[_Form]] = {}
        self._prefixes: list[tuple[str, _Form]] = []
        for found in postings:
            tier = expansion.clauses[found.clause].tiers[found.tier]
            for first, *rest in tier.forms:
                self._forms.setdefault(first, []).append(_Form(rest, found.clause, found.value, tier.fuzzy))
            if tier.prefix:
                self._prefixes.append((tier.prefix, _Form([], found.clause, found.value, True)))
        self._starts = tuple(prefix for prefix, _ in self._prefixes)
        self._literals = {
            number: term.text.lower()
            for number, clause in enumerate(expansion.clauses)
            if clause.whole and ((term := expansion.terms[clause.term]).parts or not term.text.isalnum())
        }

    def _matches(self, words: list[str]) -> list[tuple[int, _Form]]:
        """For each place and clause, the strongest form."""
        forms, starts = self._forms, self._starts
        places = [place for place, word in enumerate(words) if word in forms or (starts and word.startswith(starts))]
        found = []
        for place in places:
            word = words[place]
            taken = set()
            for form in (*forms.get(word, ()), *[form for prefix, form in self._prefixes if word.startswith(prefix)]):
                rest_follows = not form.rest or words[place + 1 : place + 1 + len(form.rest)] == form.rest
                if rest_follows and form.clause not in taken:
                    taken.add(form.clause)
                    found.append((place, form))
        return found

    def weigh(self, text: str) -> Evidence:
        words = tokens(text)
        evidence = Evidence(len(words))
        if not (matches := self._matches(words)):
            return evidence
        counts, values = evidence.counts, evidence.values
        for _, form in matches:
            values[form.clause] = max(values.get(form.clause, 0), form.value)
            if not form.fuzzy:
                evidence.exact.add(form.clause)
        for _, form in matches:
            counts[form.clause] = counts.get(form.clause, 0) + form.value / values[form.clause]
        if len(values) > 1:
            evidence.bonus += NEAR * self._nearness(matches)
        if literals := [clause for clause in self._literals if clause in values]:
            lowered = text.lower()
            evidence.literal = {clause for clause in literals if self._literals[clause] in lowered}
            evidence.bonus += LITERAL * sum(values[clause] for clause in evidence.literal)
        return evidence

    def _nearness(self, matches: Sequence[tuple[int, _Form]]) -> float:
        best: dict[tuple[int, int], float] = {}
        whole = [match for match in matches if self._clauses[match[1].clause].whole]
        for (here, first), (there, second) in pairwise(whole):
            if first.clause != second.clause and there - here <= _NEAR_WORDS:
                pair = (min(first.clause, second.clause), max(first.clause, second.clause))
                best[pair] = max(best.get(pair, 0), (first.value + second.value) / 2 / max(there - here, 1) ** 0.5)
        return sum(best.values())

    def spans(self, text: str) -> list[Span]:
        located = located_tokens(text)
        return [
            Span(located[place][1], located[place + len(form.rest)][2], form.clause, form.value)
            for place, form in self._matches([word for word, _, _ in located])
        ]

    def best_piece(self, text: str, size: int) -> int:
        """Where the best `size` characters of a long text start."""
        starts = range(0, max(len(text) - size // 2, 1), size // 2)
        return max(starts, key=lambda start: self.weigh(text[start : start + size]).bm25(size))
