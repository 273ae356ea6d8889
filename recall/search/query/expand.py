"""Decide which indexed words may stand for each term: inflections, identifier spellings, longer words, corrections."""

from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise

from msgspec import Struct
from Stemmer import Stemmer

from recall.model.results import Correction
from recall.search.query.parse import Term, parse_query
from recall.search.query.period import Period, mentioned_period
from recall.storage.fulltext import FullText, phrase
from recall.text.terms import IRREGULAR_FORMS, STOP_WORDS, is_unspaced, tokens

Words = tuple[str, ...]  # a phrase
Forms = tuple[Words, ...]

_ALPHABET = "abcdefghijklmnopqrstuvwxyz"  # Importing `string` for it takes a millisecond.

# How much a match counts, against 1 for the word as typed.
INFLECTED = 0.8
RESPELT = 0.9  # the same identifier in another style, or inside a longer one
CORRECTED = 0.9
CORRECTED_IN_SENTENCE = 0.5  # there, a word that the history lacks is more often a synonym than a slip
LONGER_WORD = 0.35
PART = 0.7  # shared among the parts of an identifier
ADJACENT = 0.35  # two query words side by side

_RARE, _FREQUENT, _COMMON = 20, 1000, 2000  # passages that hold a word
_MOST_VARIANTS = 40
_LONGEST_WORD = 48


class Tier(Struct, frozen=True):
    """Alternatives that count alike."""

    weight: float
    forms: Forms
    prefix: str = ""  # every longer word that starts so
    fuzzy: bool = True

    @property
    def expression(self) -> str:
        longer = [f"({phrase([self.prefix])}* NOT {phrase([self.prefix])})"] if self.prefix else []
        return " OR ".join([*map(phrase, self.forms), *longer])


class Clause(Struct, frozen=True):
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
    typed_words: int = 0  # with the stop words

    @property
    def whole_clauses(self) -> list[int]:
        return [number for number, clause in enumerate(self.clauses) if clause.whole]


def _shortest(words: Iterable[str]) -> Forms:
    return tuple((word,) for word in sorted(words, key=lambda word: (len(word), word))[:_MOST_VARIANTS])


def _tiers(*tiers: Tier) -> tuple[Tier, ...]:
    return tuple(sorted((tier for tier in tiers if tier.forms or tier.prefix), key=lambda tier: -tier.weight))


def _as_typed(words: Words) -> Tier:
    return Tier(1.0, (words,), fuzzy=False)


def expand(query: str, fulltext: FullText, *, exact: bool = False) -> Expansion:
    """With `exact`, every word counts, and only as typed."""
    if not exact:
        return _Rules(query, fulltext).apply()
    terms = parse_query(query, keep_stop_words=True)
    return Expansion(terms, [Clause((_as_typed(term.words),), number) for number, term in enumerate(terms)], [])


class _Rules:
    def __init__(self, query: str, fulltext: FullText) -> None:
        self._query = query
        self._terms = parse_query(query)
        self._index = fulltext
        self._corrections: list[Correction] = []
        self._guesses: list[Clause] = []  # corrections that help the score, but leave their term missing

    def apply(self) -> Expansion:
        pairs = {
            number: first.words + second.words
            for number, (first, second) in enumerate(pairwise(self._terms))
            if len(self._terms) <= 6 and first.is_word and second.is_word
        }
        # A sentence is not worth a scan of the whole vocabulary for each pair.
        join = self._glued if len(tokens(self._query)) > len(self._terms) + 1 else self._joined
        joints = {number: join(*pair) for number, pair in pairs.items()}
        clauses = []
        for number, term in enumerate(self._terms):
            if term.is_word:
                joined = Tier(RESPELT, joints.get(number - 1, ()) + joints.get(number, ()))
                clauses.append(Clause(_tiers(_as_typed(term.words), joined, *self._word(term, joined)), number))
            else:
                clauses += self._compound(term, number)
        clauses += [*self._guesses, *self._side_by_side(pairs, joints)]
        period = mentioned_period(self._query)
        return Expansion(self._terms, clauses, self._corrections, period, len(tokens(self._query)))

    def _side_by_side(self, pairs: dict[int, Words], joints: dict[int, Forms]) -> list[Clause]:
        """`connection pool` counts more where the two words stand together."""
        corrected = {tokens(correction.typed)[0]: correction.corrected for correction in self._corrections}
        forms = dict(joints)
        if len(self._terms) <= 3:
            for number, pair in pairs.items():
                forms[number] += (tuple(corrected.get(word, word) for word in pair),)
        if len(self._terms) == 1 and self._terms[0].is_word and len(words := tokens(self._query)) == 2:
            forms[0] = (tuple(words), *self._joined(*words))  # The stop word of `get from` helps to find getFromCache.
        tiers = {number: Tier(1.0, some, fuzzy=False) for number, some in forms.items() if some}
        return [Clause((tier,), number, whole=False, weight=ADJACENT) for number, tier in tiers.items()]

    def _glued(self, first: str, second: str) -> Forms:
        """`refresh token` finds refreshTokenStore."""
        return _shortest(self._index.starting_with(first + second))

    def _joined(self, first: str, second: str) -> Forms:
        """`refresh token` finds refreshAccessToken."""
        return _shortest(self._index.joining(first, second)) if len(first) >= 3 and len(first + second) >= 6 else ()

    def _word(self, term: Term, joined: Tier) -> list[Tier]:
        if len(word := term.words[0]) > _LONGEST_WORD:
            return []
        inflections = self._inflections(word)
        if count := self._index.count(word, _COMMON):
            others = [*self._longer_words(word, count, inflections), *self._usual_spelling(word, count, inflections)]
        else:
            respelt = self._respelt(word)
            others = [respelt, *self._corrected(term, respelt.forms, joined.forms, inflections)]
        return [Tier(INFLECTED, inflections), *others]

    def _longer_words(self, word: str, count: int, inflections: Forms) -> Iterator[Tier]:
        """`auth` finds authentication. A rare word is also looked for inside others."""
        if len(word) >= 4 and count < _COMMON:
            inside = self._index.containing(word) - {word} if count < _RARE and len(word) >= 5 else set()
            longer = self._index.starting_with(word) - {word, *(other for (other,) in inflections)}
            many = len(longer) > _MOST_VARIANTS
            yield Tier(LONGER_WORD, _shortest(inside if many else longer | inside), prefix=word if many else "")

    def _usual_spelling(self, word: str, count: int, inflections: Forms) -> Iterator[Tier]:
        """`recieve` finds receive, even if the history holds the same slip once or twice."""
        may_be_slip = count <= 2 and 5 <= len(word) <= 12 and not inflections
        if may_be_slip and (nearest := self._nearest(word, edits=1, least=10 * count)):
            yield Tier(LONGER_WORD, ((nearest,),))

    def _respelt(self, word: str) -> Tier:
        """`accesstoken`, which the history lacks, finds refreshAccessToken and access_token."""
        longer = self._index.containing(word) if len(word) >= 5 else set()
        longer |= self._index.starting_with(word) if len(word) >= 3 else set()
        forms = (*self._present(_shortest(longer)), *self._unglued(word))
        return Tier(RESPELT, forms, prefix=word if len(longer) > _MOST_VARIANTS else "")

    def _corrected(self, term: Term, respelt: Forms, joined: Forms, inflections: Forms) -> list[Tier]:
        """`kuberntes` finds kubernetes. The start of a longer word is not taken for a slip."""
        word = term.words[0]
        found = bool(respelt or joined or self._present(inflections))
        is_prefix = any(form[0].startswith(word) for form in respelt if len(form) == 1)
        if is_prefix or not (nearest := self._nearest(word, edits=1 if found or len(word) < 8 else 2)):
            return []
        if (nearest,) not in inflections and not (found and (word in nearest or nearest in word)):
            self._corrections.append(Correction(typed=term.text, corrected=nearest))
        tier = Tier(CORRECTED if len(self._terms) <= 5 else CORRECTED_IN_SENTENCE, ((nearest,),))
        if len(nearest) == len(word) <= 5 and sorted(nearest) != sorted(word):  # `rust` is hardly a slip for must.
            self._guesses.append(Clause((tier,), self._terms.index(term), whole=False))
            return []
        return [tier, Tier(tier.weight * INFLECTED, self._inflections(nearest))]

    def _compound(self, term: Term, number: int) -> list[Clause]:
        """An identifier, a path, a quoted phrase, or a run of a script without spaces."""
        tiers = [_as_typed(term.words)]
        paired: dict[Words, Forms] = {}
        if not is_unspaced(term.words[0][0]) and len(term.parts) > 1:
            tiers += self._other_styles(term)
            if term.text.replace("_", "").isalpha() and len(term.parts) <= 6:
                absent = not self._present(form for tier in tiers for form in tier.forms)
                tiers += [self._corrected_compound(term)] if absent else []
                paired = self._paired_parts(term, absent)
        return [Clause(_tiers(*tiers), number), *self._parts(term, number, paired)]

    def _other_styles(self, term: Term) -> list[Tier]:
        """`access_token` finds accessToken, and counts a little less inside refreshAccessToken."""
        glued = "".join(term.words)
        spellings = {(glued,), tuple(part for (part,) in term.parts)} - {term.words}
        inside = _shortest(self._index.containing(glued) - {glued}) if 5 <= len(glued) <= _LONGEST_WORD else ()
        return [Tier(RESPELT, tuple(sorted(spellings))), Tier(RESPELT * INFLECTED, inside)]

    def _corrected_compound(self, term: Term) -> Tier:
        """`refrehsAccessToken` finds refresh_access_token."""
        glued = "".join(term.words)
        parts = [part if self._index.count(part, 1) else self._nearest(part, edits=1) or part for (part,) in term.parts]
        nearest = self._nearest(glued, edits=1 if len(glued) < 8 else 2)
        if forms := self._present([(nearest or glued,), tuple(parts)]):
            self._corrections.append(Correction(typed=term.text, corrected="_".join(forms[0])))
        return Tier(CORRECTED, forms)

    def _paired_parts(self, term: Term, absent: bool) -> dict[Words, Forms]:
        """`refreshAccessToken` finds AccessToken, which stands for both of those parts."""
        paired: dict[Words, Forms] = {}
        for first, second in combinations(term.parts, 2):
            forms = self._joined(*first, *second) if absent else (("".join(first + second),),)
            paired |= {part: paired.get(part, ()) + forms for part in (first, second)}
        return paired

    def _parts(self, term: Term, number: int, paired: dict[Words, Forms]) -> Iterator[Clause]:
        """`foo::bar` finds foo. If the whole is there, a common part would only add noise and slow the search."""
        parts = [part for part in dict.fromkeys(term.parts) if part[0] not in STOP_WORDS][:_MOST_VARIANTS]
        if parts and self._present([term.words]):
            parts = [part for part in parts if self._index.count(" ".join(part), _FREQUENT) < _FREQUENT]
        for part in parts:
            variants = (self._inflections(part[0]) if len(part) == 1 else ()) + paired.get(part, ())
            tiers = _tiers(Tier(1.0, (part,)), Tier(INFLECTED, variants))
            yield Clause(tiers, number, whole=False, weight=PART / max(len(parts), 2) ** 0.5)

    def _present(self, forms: Iterable[Words]) -> Forms:
        return tuple(form for form in forms if self._index.count(" ".join(form), 1))

    def _inflections(self, word: str) -> Forms:
        """`migrations` finds migration, and `wrote` finds write. Russian words are inflected too."""
        irregular = [other for other in IRREGULAR_FORMS.get(word, ()) if other != word]
        is_russian = "\u0430" <= word[0] <= "\u044f" and len(word) >= 4
        if not (is_russian or (len(word) >= 3 and word.isascii() and word.isalpha())):
            return _shortest(irregular)
        stemmer = Stemmer("russian" if is_russian else "english", 0)
        stem = stemmer.stemWord(word)
        if is_russian:
            near = self._index.starting_with(stem)
        else:
            start = stem[:-1] if len(stem) > 3 or stem.endswith("i") else stem  # The last letter may have changed.
            near = {other for other in self._index.starting_with(start) if len(other) <= len(stem) + 8}
        return _shortest({*irregular, *(other for other in near if other != word and stemmer.stemWord(other) == stem)})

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
        letters = set(_ALPHABET if word.isascii() else "".join(self._index.starting_with(word[0])) + word)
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
