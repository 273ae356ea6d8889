"""Find a query's matches in a piece of text, and weigh them. Both sources rank and highlight through here."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise
from math import sqrt
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from recall.search.query.expand import LONGER_WORD, Expansion
from recall.search.rank.asides import asides
from recall.search.rank.postings import Postings
from recall.text.terms import located_tokens, tokens

K1, B = 0.9, 0.7  # BM25's saturation and length normalisation
NEAR = 0.25  # bonus for two terms close together
LITERAL = 0.6  # bonus for an identifier or a path spelt just as it was typed
ASIDE = 0.5  # factor for a plain word inside an address, a path, or pasted logs or code
_NEAR_WORDS = 6
_REACH = 5  # In a sentence, terms stand together when they lie within so many words for each of them.


class Span(NamedTuple):
    start: int
    end: int
    group: int  # matches of one group say the same thing
    value: float


class _Form(Struct, frozen=True):
    rest: list[str]  # the words that must follow
    clause: int
    value: float
    fuzzy: bool
    loose: bool  # It may be another word altogether, as tokenizer is to `token`.


class Evidence(Struct):
    """What one text, or several together, hold of a query."""

    length: int = 0  # in words
    counts: dict[int, float] = {}  # by clause
    values: dict[int, float] = {}  # by clause: its strongest form
    exact: set[int] = set()  # clauses matched as typed
    literal: set[int] = set()  # clauses matched with their very punctuation
    bonus: float = 0.0  # for nearness and literal spelling
    together: bool = False  # every term stands in one place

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


def _ways_to_hold(expansion: Expansion, term: int) -> list[set[int]]:
    """The sets of clauses that stand for a term: the whole of it, or all the parts of an identifier."""
    own = {number: clause for number, clause in enumerate(expansion.clauses) if clause.term == term}
    whole = {number for number, clause in own.items() if clause.whole}
    parts = own.keys() - whole if expansion.terms[term].parts else set()
    return [whole, parts] if parts else [whole]


class Matcher:
    def __init__(self, expansion: Expansion, postings: Iterable[Postings]) -> None:
        self._clauses = expansion.clauses
        self._forms: dict[str, list[_Form]] = {}
        self._prefixes: list[tuple[str, _Form]] = []
        for found in postings:
            tier = expansion.clauses[found.clause].tiers[found.tier]
            loose = tier.weight <= LONGER_WORD
            for first, *rest in tier.forms:
                self._forms.setdefault(first, []).append(_Form(rest, found.clause, found.value, tier.fuzzy, loose))
            if tier.prefix:
                self._prefixes.append((tier.prefix, _Form([], found.clause, found.value, True, loose)))
        self._starts = tuple(prefix for prefix, _ in self._prefixes)
        # Whoever types an identifier, a path or a phrase wants it wherever it stands.
        self._plain = {number for number, clause in enumerate(self._clauses) if expansion.terms[clause.term].is_word}
        self._ways = [_ways_to_hold(expansion, term) for term in range(len(expansion.terms))]
        term_words = sum(max(len(term.words), len(term.parts)) for term in expansion.terms)
        self._sentence_reach = _REACH * term_words
        self._phrase_reach = max(term_words, expansion.typed_words)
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

    def _discounted(self, text: str, matches: list[tuple[int, _Form]]) -> list[tuple[int, _Form]]:
        """The matches, with those in asides at a lower value."""
        if not self._plain or not (stretches := asides(text)):
            return matches
        edges = [0, *chain.from_iterable(stretches)]
        places = list(accumulate(len(tokens(text[start:end])) for start, end in pairwise(edges)))
        return [
            (place, replace(form, value=form.value * ASIDE))
            if bisect_right(places, place) % 2 and form.clause in self._plain
            else (place, form)
            for place, form in matches
        ]

    def weigh(self, text: str, *, discount_asides: bool = False, is_output: bool = False) -> Evidence:
        """An error or a patch `is_output`: it has no sentences, and its kind's weight is its discount."""
        words = tokens(text)
        evidence = Evidence(len(words))
        if not (matches := self._matches(words)):
            return evidence
        undiscounted = matches
        if discount_asides and not is_output:
            matches = self._discounted(text, matches)
        counts, values = evidence.counts, evidence.values
        for _, form in matches:
            values[form.clause] = max(values.get(form.clause, 0), form.value)
            if not form.fuzzy:
                evidence.exact.add(form.clause)
        for _, form in matches:
            counts[form.clause] = counts.get(form.clause, 0) + form.value / values[form.clause]
        if len(values) > 1:
            evidence.bonus += NEAR * self._nearness(matches)
        if self._holds_every_term(set(values)):
            # Code and logs put any words near each other, so there, and for loose forms, they must stand side by side.
            pairs = () if is_output else zip(matches, undiscounted, strict=True)
            firm = [match for match, before in pairs if match == before and not match[1].loose]
            evidence.together = self._meet(firm, self._sentence_reach) or self._meet(matches, self._phrase_reach)
        if literals := [clause for clause in self._literals if clause in values]:
            lowered = text.lower()
            evidence.literal = {clause for clause in literals if self._literals[clause] in lowered}
            evidence.bonus += LITERAL * sum(values[clause] for clause in evidence.literal)
        return evidence

    def _holds_every_term(self, clauses: set[int]) -> bool:
        return all(any(way <= clauses for way in ways) for ways in self._ways)

    def _meet(self, matches: Sequence[tuple[int, _Form]], reach: int) -> bool:
        """Whether some stretch of `reach` words holds every term."""
        last_seen: dict[int, int] = {}
        for place, form in matches:
            last_seen[form.clause] = place
            if self._holds_every_term({clause for clause, seen in last_seen.items() if place - seen < reach}):
                return True
        return False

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
        matches = self._discounted(text, self._matches([word for word, _, _ in located]))
        return [
            Span(located[place][1], located[place + len(form.rest)][2], form.clause, form.value)
            for place, form in matches
        ]

    def best_piece(self, text: str, size: int) -> int:
        """Where the best `size` characters of a long text start."""
        starts = range(0, max(len(text) - size // 2, 1), size // 2)
        return max(starts, key=lambda start: self.weigh(text[start : start + size], discount_asides=True).bm25(size))
