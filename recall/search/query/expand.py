"""Decide which indexed words may stand for each term: inflections, identifier spellings, longer words, corrections."""

from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

from msgspec import Struct
from Stemmer import Stemmer

from recall.model.results import Correction
from recall.search.query.parse import Term, parse_query
from recall.search.query.period import Period, mentioned_period
from recall.storage.fulltext import FullText, phrase
from recall.text.terms import IRREGULAR_FORMS, STOP_WORDS, is_unspaced, tokens

Words = tuple[str, ...]

# How much a match counts, against 1 for the word as typed.
INFLECTED = 0.8
RESPELT = 0.9  # the same identifier in another style, or inside a longer one
CORRECTED, CORRECTED_IN_SENTENCE = 0.9, 0.5
LONGER_WORD = 0.35
PART = 0.7  # shared among the parts of an identifier
ADJACENT = 0.35  # two query words side by side

_RARE, _FREQUENT, _COMMON = 20, 1000, 2000  # rows
_MOST_VARIANTS = 40
_LONGEST_WORD = 48


class Tier(NamedTuple):
    """Alternatives that count alike."""

    weight: float
    forms: tuple[Words, ...]
    prefix: str = ""  # every longer word that starts so
    fuzzy: bool = True

    @property
    def expression(self) -> str:
        longer = [f"({phrase([self.prefix])}* NOT {phrase([self.prefix])})"] if self.prefix else []
        return " OR ".join([*map(phrase, self.forms), *longer])


class Clause(NamedTuple):
    """One summand of the score. A term has one `whole` clause; its parts and its neighbours add others."""

    tiers: tuple[Tier, ...]  # the strongest first
    term: int
    whole: bool = True
    weight: float = 1.0


class Expansion(Struct):
    terms: list[Term]
    clauses: list[Clause]
    corrections: list[Correction]
    period: Period | None = None


def _shortest(words: Iterable[str]) -> tuple[Words, ...]:
    return tuple((word,) for word in sorted(words, key=lambda word: (len(word), word))[:_MOST_VARIANTS])


def _tiers(*tiers: Tier) -> tuple[Tier, ...]:
    return tuple(sorted((tier for tier in tiers if tier.forms or tier.prefix), key=lambda tier: -tier.weight))


def _as_typed(words: Words) -> Tier:
    return Tier(1.0, (words,), fuzzy=False)


def exactly(query: str) -> Expansion:
    """Every word, as typed."""
    terms = parse_query(query, keep_stop_words=True)
    return Expansion(terms, [Clause((_as_typed(term.words),), number) for number, term in enumerate(terms)], [])


class Expander:
    def __init__(self, fulltext: FullText) -> None:
        self._index = fulltext
        self._stemmer = Stemmer("english", 0)
        self._corrections: list[Correction] = []
        self._trust = CORRECTED
        self._guesses: dict[Term, str] = {}  # corrections that help the score, but leave their term missing

    def expand(self, query: str) -> Expansion:
        terms, self._corrections, self._guesses = parse_query(query), [], {}
        # In a sentence, a word that the history lacks is more often another way of saying things than a slip.
        self._trust = CORRECTED if len(terms) <= 5 else CORRECTED_IN_SENTENCE
        pairs = {
            number: (first.words[0], second.words[0])
            for number, (first, second) in enumerate(pairwise(terms))
            if len(terms) <= 6 and first.is_word and second.is_word
        }
        is_sentence = len(tokens(query)) > len(terms) + 1  # not worth a scan of the whole vocabulary for each pair
        join = self._glued if is_sentence else self._joined
        joints = {number: join(*pair) for number, pair in pairs.items()}
        clauses = []
        for number, term in enumerate(terms):
            if term.is_word:
                joined = Tier(RESPELT, (*joints.get(number - 1, ()), *joints.get(number, ())))
                clauses.append(Clause(_tiers(*self._word(term, joined)), number))
            elif term.quoted:
                clauses.append(Clause((_as_typed(term.words),), number))
            else:
                clauses += self._compound(term, number)
        for term, guess in self._guesses.items():
            clauses.append(Clause((Tier(self._trust, ((guess,),)),), terms.index(term), False))
        corrected = {tokens(correction.typed)[0]: correction.corrected for correction in self._corrections}
        adjacent = {
            number: joints[number] + ((tuple(corrected.get(word, word) for word in pair),) if len(terms) <= 3 else ())
            for number, pair in pairs.items()
        }
        if len(terms) == 1 and terms[0].is_word and len(words := tokens(query)) == 2:  # "get from", for getFromCache
            adjacent[0] = (tuple(words), *self._joined(*words))
        clauses += [
            Clause((Tier(1.0, forms, fuzzy=False),), number, False, ADJACENT)
            for number, forms in adjacent.items()
            if forms
        ]
        return Expansion(terms, clauses, self._corrections, mentioned_period(query))

    def _glued(self, first: str, second: str) -> tuple[Words, ...]:
        return _shortest(self._index.starting_with(first + second))

    def _joined(self, first: str, second: str) -> tuple[Words, ...]:
        return _shortest(self._index.joining(first, second)) if len(first) >= 3 and len(first + second) >= 6 else ()

    def _word(self, term: Term, joined: Tier) -> Iterator[Tier]:
        word = term.words[0]
        yield from (_as_typed(term.words), joined)
        if len(word) > _LONGEST_WORD:
            return
        count, inflections = self._index.count(word, _COMMON), self._inflections(word)
        yield Tier(INFLECTED, inflections)
        if count:
            if len(word) >= 4 and count < _COMMON:
                inside = self._index.containing(word) - {word} if count < _RARE and len(word) >= 5 else ()
                longer = self._index.starting_with(word) - {word, *(other for (other,) in inflections)}
                many = len(longer) > _MOST_VARIANTS
                yield Tier(
                    LONGER_WORD, _shortest(inside if many else longer.union(inside)), prefix=word if many else ""
                )
            if count <= 2 and 5 <= len(word) <= 12 and not inflections:  # the same slip may be in the history too
                nearest = self._nearest(word, edits=1, least=10 * count)
                yield Tier(LONGER_WORD, ((nearest,),) if nearest else ())
            return
        longer = self._index.containing(word) if len(word) >= 5 else set()
        longer |= self._index.starting_with(word) if len(word) >= 3 else set()
        respelt = (*self._present(_shortest(longer)), *self._unglued(word))
        yield Tier(RESPELT, respelt, prefix=word if len(longer) > _MOST_VARIANTS else "")
        found = bool(respelt or joined.forms or self._present(inflections))
        is_prefix = any(form[0].startswith(word) for form in respelt if len(form) == 1)
        if not is_prefix and (nearest := self._nearest(word, edits=1 if found or len(word) < 8 else 2)):
            if (nearest,) not in inflections and not (found and (word in nearest or nearest in word)):
                self._corrections.append(Correction(typed=term.text, corrected=nearest))
            if len(nearest) == len(word) <= 5 and sorted(nearest) != sorted(word):
                self._guesses[term] = nearest  # rust is more likely a word that the history lacks than a slip for must
                return
            yield Tier(self._trust, ((nearest,),))
            yield Tier(self._trust * INFLECTED, self._inflections(nearest))

    def _compound(self, term: Term, number: int) -> Iterator[Clause]:
        tiers, glued_parts = [_as_typed(term.words)], dict[Words, tuple[Words, ...]]()
        if not is_unspaced(term.words[0][0]) and len(term.parts) > 1:
            glued = "".join(term.words)
            spellings = {(glued,), tuple(part for (part,) in term.parts)} - {term.words}
            inside = _shortest(self._index.containing(glued) - {glued}) if 5 <= len(glued) <= _LONGEST_WORD else ()
            tiers += [Tier(RESPELT, tuple(sorted(spellings))), Tier(RESPELT * INFLECTED, inside)]
            if term.text.replace("_", "").isalpha() and len(term.parts) <= 6:
                absent = not self._present([term.words, *spellings, *inside])
                tiers += self._corrected_compound(term, glued) if absent else []
                for first, second in combinations(term.parts, 2):  # refreshAccessToken is akin to AccessToken
                    forms = self._joined(*first, *second) if absent else (("".join(first + second),),)
                    glued_parts |= {part: glued_parts.get(part, ()) + forms for part in (first, second)}
        yield Clause(_tiers(*tiers), number)
        parts = [part for part in dict.fromkeys(term.parts) if part[0] not in STOP_WORDS][:_MOST_VARIANTS]
        if self._present([term.words]):  # then a common part adds only noise, at the price of most of the search
            parts = [part for part in parts if self._index.count(" ".join(part), _FREQUENT) < _FREQUENT]
        for part in parts:
            variants = (self._inflections(part[0]) if len(part) == 1 else ()) + glued_parts.get(part, ())
            weight = PART / max(len(parts), 2) ** 0.5
            yield Clause(_tiers(Tier(1.0, (part,)), Tier(INFLECTED, variants)), number, False, weight)

    def _corrected_compound(self, term: Term, glued: str) -> list[Tier]:
        parts = tuple(
            part if self._index.count(part, 1) else self._nearest(part, edits=1) or part for (part,) in term.parts
        )
        nearest = self._nearest(glued, edits=1 if len(glued) < 8 else 2)
        forms = self._present([(nearest or glued,), parts])
        if forms:
            self._corrections.append(Correction(typed=term.text, corrected="_".join(forms[0])))
        return [Tier(CORRECTED, forms)]

    def _present(self, forms: Iterable[Words]) -> tuple[Words, ...]:
        return tuple(form for form in forms if self._index.count(" ".join(form), 1))

    def _inflections(self, word: str) -> tuple[Words, ...]:
        irregular = [other for other in IRREGULAR_FORMS.get(word, ()) if other != word]
        if len(word) < 3 or not (word.isascii() and word.isalpha()):
            return _shortest([*irregular, *self._other_endings(word)])
        stem = self._stemmer.stemWord(word)
        start = stem[:-1] if len(stem) > 3 or stem.endswith("i") else stem  # the last letter may have changed
        near = [other for other in self._index.starting_with(start) if len(other) <= len(stem) + 8 and other != word]
        stems = zip(near, self._stemmer.stemWords(near), strict=True)
        return _shortest({*irregular, *(other for other, its in stems if its == stem)})

    def _other_endings(self, word: str) -> list[str]:
        """Russian and its neighbours inflect nearly every word."""
        if not "\u0430" <= word[0] <= "\u044f" or len(word) < 4:
            return []
        stemmer = Stemmer("russian", 0)
        stem = stemmer.stemWord(word)
        return [other for other in self._index.starting_with(stem) if other != word and stemmer.stemWord(other) == stem]

    def _unglued(self, word: str, before: Words = ()) -> list[Words]:
        """Ways to read `refreshtoken` as words that stand side by side in the index."""
        if before and self._present([(*before, word)]):
            return [(*before, word)]
        if len(before) >= 3 or not word.isalpha():
            return []
        heads = self._present((*before, word[:cut]) for cut in range(2, len(word) - 2))
        return [found for head in heads for found in self._unglued(word[len(head[-1]) :], head)]

    def _nearest(self, word: str, *, edits: int, least: int = 1) -> str | None:
        """Numbers and codes are never corrected: F601 is no slip for F602."""
        if not 4 <= len(word) <= _LONGEST_WORD or not word.isalpha():
            return None
        found = self._likeliest(word, self._one_edit_away(word), least)
        if found or edits == 1:
            return found
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        close = extract(word, self._index.all_words(), scorer=OSA.distance, score_cutoff=edits, limit=60)
        return self._likeliest(word, [other for other, distance, _ in close if distance], least)

    def _one_edit_away(self, word: str) -> set[str]:
        """Spelling out the few hundred possibilities is far quicker than measuring the distance to every word."""
        letters = set(
            "abcdefghijklmnopqrstuvwxyz" if word.isascii() else "".join(self._index.starting_with(word[0])) + word
        )
        cuts = [(word[:cut], word[cut:]) for cut in range(len(word) + 1)]
        edited = {head + tail[1:] for head, tail in cuts} | {head + tail[1::-1] + tail[2:] for head, tail in cuts}
        edited |= {head + letter + rest for head, tail in cuts for rest in (tail, tail[1:]) for letter in letters}
        return (self._index.known(edited, word[0]) | {other for other in edited if other[0] != word[0]}) - {word}

    def _likeliest(self, word: str, others: Iterable[str], least: int) -> str | None:
        """The commonest, with a bias to the commonest slips: swapped letters and dropped ones."""
        ranked = [
            (-count * (3 if sorted(other) == sorted(word) or len(other) > len(word) else 1), other)
            for other in others
            if (count := self._index.count(other, _COMMON)) >= least
        ]
        return min(ranked)[1] if ranked else None
