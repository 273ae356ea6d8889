"""Find the part of a text that best answers a question, and say how sure that is.

A *claim* is a short run of statements. Its confidence is the share of the question's words that it holds, lowered if
it lacks the *sign* of an answer, such as a number after "how many". A *deed* is a verb of the question that has
synonyms. The question's words go by their numbers throughout, so a `set[int]` is a set of those words.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from recall.search.ask.question import Question, read_question, same_deed
from recall.search.ask.statements import Statement, statements
from recall.search.query.expand import LONGER_WORD, Expansion
from recall.search.rank.evidence import Matcher
from recall.search.rank.postings import Postings
from recall.text.remarks import is_question
from recall.text.terms import STOP_WORDS, tokens

THRESHOLD = 0.85  # the least confidence of an answer
_CLAIM_LENGTH = 320  # characters within which words are taken to be about one thing
_QUOTE_LENGTH = 700
# What a word of the question counts for, by where it stands. In the claim's first sentence it counts in full.
_IN_CLAIM = 0.9
_IN_SETTING = 0.6
_APART = 0.2  # lost if the words that stand side by side in the question never do in the claim
_NEAR = 12  # characters between words that stand side by side
NO_ANSWER = 0.5  # factor for a claim that is on the subject but cannot be the answer
_BEFORE_NUMBER, _AFTER_NUMBER = 6, 2  # words between a number and what it counts
_POINTING_BACK = (
    r"(?i)\W*(?:this|that|it|they|these|because|since|so|the (?:\w+ )?(?:reason|cause|problem|issue|fix))\b"
)
_PLANNED = r"(?i)\b(?:will|needs? to|going to)\b"
_LACKING = r"(?i)\b(?:does|did|is|are|was|were|has|can|could)(?: ?not|n?['\u2019]t| never)\b"
_DENYING = r"(?i)\b(?:not|no|never|cannot|blocked|prevents?|without)\b|n['\u2019]t\b"

_Pair = tuple[int, int]


class Claim(NamedTuple):
    confidence: float
    text: str


class _Setting(NamedTuple):
    """What surrounds a text."""

    prompt: set[int]  # the words that the prompt holds
    pairs: set[_Pair]  # those that the prompt keeps together
    given: set[int]  # the words of the project's name
    same_question: bool  # The prompt asked just this.


class Weigher:
    """One question, with the worth of its words in one source."""

    def __init__(self, question: Question, expansion: Expansion, postings: list[Postings], rarest: float) -> None:
        self._question = question
        self._asked = set(tokens(question.text))
        terms = {number: expansion.terms[expansion.clauses[number].term] for number in expansion.whole_clauses}
        forms = []
        rarities: dict[int, list[float]] = {number: [] for number in terms}
        for found in postings:
            weight = expansion.clauses[found.clause].tiers[found.tier].weight
            if found.clause in terms and weight > LONGER_WORD:  # `author` does not hold the word auth.
                forms.append(found)
                rarities[found.clause].append(found.value / weight)
        self._matcher = Matcher(expansion, forms)
        # A word is as common as its commonest form, and one that is nowhere weighs most. The root keeps
        # common words from counting for nothing: in a question, each is there for a reason.
        self._worth = {number: sqrt(min(values, default=rarest)) for number, values in rarities.items()}
        self._names = {number for number, term in terms.items() if question.is_name(term)}
        self._identifiers = {number: terms[number].text for number in self._names if terms[number].parts}
        self._pairs = {(one, other) for one, other in pairwise(terms) if question.joins(terms[one], terms[other])}
        self._deeds = {number: verbs for number, term in terms.items() if (verbs := same_deed(term.text))}

    def held(self, text: str) -> set[int]:
        """The question's words that a text holds."""
        words = set(self._matcher.weigh(text).values)
        for number in words & self._identifiers.keys():  # `parseRow` is not `parseRowHeader`.
            if not re.search(rf"(?i)(?<!\w){re.escape(self._identifiers[number])}(?!\w)", text):
                words.remove(number)
        return words | {number for number, verbs in self._deeds.items() if re.search(verbs, text)}

    def best_claim(self, text: str, prompt: str, project: str) -> Claim:
        """`prompt` is what the text replies to. The name of the `project` goes without saying in it."""
        in_prompt = self.held(prompt)
        given = self.held(project)
        if self._share(self.held(text) | in_prompt | given) < THRESHOLD / 2:
            return Claim(0.0, "")
        same_words = in_prompt | given == self._worth.keys()
        same_question = same_words and is_question(prompt) and read_question(prompt).sign == self._question.sign
        setting = _Setting(in_prompt, self._side_by_side(prompt), given, same_question)
        return max(self._claims(text, setting), key=lambda claim: claim.confidence, default=Claim(0.0, ""))

    def _share(self, words: set[int]) -> float:
        return sum(self._worth[number] for number in words) / (sum(self._worth.values()) or 1)

    def _side_by_side(self, text: str) -> set[_Pair]:
        """The question's pairs of words, such as "session delete", that the text keeps together in either order."""
        spans = sorted(self._matcher.spans(text))
        near = set()
        for place, span in enumerate(spans):
            for later in spans[place + 1 :]:
                if later.start - span.end > _NEAR:
                    break
                near |= {(span.group, later.group), (later.group, span.group)}
        return near & self._pairs

    def _cohesion(self, quote: str, setting: _Setting) -> float:
        """A factor that falls with each of the question's pairs that is torn apart."""
        pairs = {pair for pair in self._pairs if setting.given.isdisjoint(pair)}
        if not pairs:
            return 1
        apart = pairs - setting.pairs - self._side_by_side(quote)
        return 1 - _APART * len(apart) / len(pairs)

    def _claims(self, text: str, setting: _Setting) -> Iterator[Claim]:
        said = statements(text)
        held = [self.held(statement.text) for statement in said]
        given = setting.given
        for first, statement in enumerate(said):
            # If the prompt put this very question, the reply may open with the answer and repeat none of it.
            replies_at_once = setting.same_question and not text[: statement.start].strip()
            if not (held[first] or replies_at_once):
                continue
            end = _reach(said, first, _CLAIM_LENGTH)
            quote = _quote(text, said, first)
            stated = held[first] | given
            in_claim = stated.union(*held[first:end])
            in_setting = in_claim | setting.prompt | self.held(quote)
            confidence = self._share(stated) + _IN_CLAIM * self._share(in_claim - stated)
            confidence += (_IN_CLAIM if replies_at_once else _IN_SETTING) * self._share(in_setting - in_claim)
            confidence *= self._cohesion(quote, setting)
            claim = said[first:end]
            on_subject = replies_at_once or self._is_on_subject(held[first:end], setting.prompt | given, in_setting)
            shows_sign = self._shows_sign(claim, held[first:end], given, replies_at_once)
            if not (on_subject and shows_sign and self._tells(claim)):
                confidence *= NO_ANSWER
            yield Claim(round(confidence, 3), quote)

    def _is_on_subject(self, held: list[set[int]], prompt: set[int], in_setting: set[int]) -> bool:
        """Every name is there, and the deed is said of the subject: something else may have been removed or chosen."""
        things = self._worth.keys() - self._deeds.keys()
        rarest = max(things, key=self._worth.__getitem__, default=None)
        if rarest is None:
            return True
        if not self._names <= in_setting or rarest not in in_setting:
            return False
        if all(2 * len(words | prompt) < len(self._worth) for words in held):  # The words are merely scattered.
            return False
        if rarest in prompt:  # The whole turn is about it.
            return all(any(deed in words and words & things for words in (*held, prompt)) for deed in self._deeds)
        together = [words for words in held if rarest in words or 2 * len(words & things) > len(things)]
        return all(any(deed in words for words in together) for deed in self._deeds)

    def _tells(self, claim: list[Statement]) -> bool:
        """Whether it adds something to the question, and agrees with what the question takes for granted."""
        text = " ".join(statement.text for statement in claim)
        if self._question.wants_fact and any(statement.proposes for statement in claim[:2]):
            return False
        if self._question.past and re.search(_PLANNED, claim[0].text):
            return False
        if all(statement.introduces for statement in claim) and not self._question.wants_number:
            return False
        if self._question.affirmative and re.search(_LACKING, re.sub(r"`[^`]*`", "", claim[0].text)):
            return False
        if self._question.negative and not re.search(_DENYING, text):
            return False
        return bool(set(tokens(text)) - self._asked - STOP_WORDS)

    def _shows_sign(self, claim: list[Statement], held: list[set[int]], given: set[int], replies_at_once: bool) -> bool:
        """The reason, place or number must be said of the subject, or in a sentence that points back to it."""
        if not self._question.sign:
            return True
        if self._question.wants_number:
            return any(self._counts_subject(statement.text, given, replies_at_once) for statement in claim)
        if replies_at_once:
            return True
        in_claim = self._share(set[int]().union(*held))
        follows_subject = False
        under_subject = False
        for statement, words in zip(claim, held, strict=True):
            about_subject = under_subject or 2 * self._share(words) >= in_claim
            continues = follows_subject and re.match(_POINTING_BACK, statement.text)
            if (about_subject or continues) and self._has_sign(statement.text):
                return True
            follows_subject = about_subject
            under_subject |= about_subject and statement.introduces
        return False

    def _has_sign(self, sentence: str) -> bool:
        """A name that the question gave is no answer to it."""
        signs = [found[0] for found in re.finditer(self._question.sign, sentence)]
        if self._question.wants_name:
            return any(sign.strip('`"*').lower() not in self._question.text.lower() for sign in signs)
        return bool(signs)

    def _counts_subject(self, sentence: str, given: set[int], anywhere: bool) -> bool:
        """Whether a number that the question did not give stands beside one of its words."""
        for number in re.finditer(self._question.sign, sentence):
            before = sentence[: number.start()].split()[-_BEFORE_NUMBER:]
            after = sentence[number.end() :].split()[:_AFTER_NUMBER]
            if self._question.counted:  # It reads "12 workers" or "workers: 12".
                is_beside = self._question.counted in tokens(" ".join(before[-2:] + after))
            else:
                is_beside = bool(self.held(" ".join(before + after)) - given)
            if (anywhere or is_beside) and not self._asked.issuperset(tokens(number[0])):
                return True
        return False


def _reach(said: list[Statement], first: int, characters: int) -> int:
    """The end of the run of statements that fits. A heading starts another subject."""
    end = first + 1
    while end < len(said) and said[end].end - said[first].start <= characters:
        if said[end].is_heading and not said[end - 1].is_heading:
            break
        end += 1
    return end


def _quote(text: str, said: list[Statement], first: int) -> str:
    """What is shown of the claim that opens with this statement."""
    start = _lead_in(text, said, first)
    characters_left = _QUOTE_LENGTH - (said[first].start - start)
    last = said[_quote_end(said, first, characters_left) - 1]
    return text[start : last.end].strip()


def _quote_end(said: list[Statement], first: int, characters: int) -> int:
    """A quote does not end on a line that only introduces the next. A short one runs on into the next section."""
    end = _reach(said, first, characters)
    if said[end - 1].end - said[first].start < _CLAIM_LENGTH // 2 and end < len(said):
        left = characters - (said[end].start - said[first].start)
        if said[end].is_heading and left > _CLAIM_LENGTH:
            end = _reach(said, end, left)
    while end > first + 1 and said[end - 1].introduces:
        end -= 1
    return end


def _lead_in(text: str, said: list[Statement], first: int) -> int:
    """A quote starts with its paragraph if that is near, since "this" and "it" point back."""
    start = said[first].start
    for earlier in reversed(said[:first]):
        gap = text[earlier.end : start]
        if gap.strip() or gap.count("\n") > 1 or said[first].start - earlier.start > _CLAIM_LENGTH:
            break
        start = earlier.start
    return start
