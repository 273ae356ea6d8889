"""Cut a text into the sentences that state something."""

import re
from typing import NamedTuple

from recall.text.remarks import is_question, is_small_talk

_LONGEST_TEXT = 50_000
_SENTENCE = r"\S[^\n]{0,499}?(?:(?<!\d)(?<!\be\.g)(?<!\bi\.e)[.!?](?=\s)|[\u3002\uff1f]|(?=\n)|\Z)|\S[^\n]{499}"
_ANNOUNCING = (
    r"(?i)\b(?:let me|let's|i'll|i will|i'm going to|i (?:need|want|plan) to|we need to|my plan|i should|would you like"
    r"|i'm (?:thinking|ready|checking|looking)|i can help|i (?:don't|do not) know|not sure)\b|^\W*\[[ x-]\]"
)
_PROPOSING = (
    r"(?i)^\W*(?:\d+\W+)?if (?:you|we)\b"
    r"|\b(?:consider|(?:we|you|this|it) (?:could|might|should)|would be|i'd|i can(?! see| confirm|')"
    r"|recommend|suggest)\b"
)
_LIST_ITEM = r"(?:[-*\u2022]|\d+[.)]) "


class Statement(NamedTuple):
    start: int
    end: int
    text: str
    is_heading: bool = False
    proposes: bool = False

    @property
    def introduces(self) -> bool:
        return self.is_heading or self.text.rstrip("* ").endswith(":")


def statements(text: str) -> list[Statement]:
    """Questions, small talk, to-dos and announcements are left out, as is a list that one of them opens."""
    found = []
    in_code = False
    opener = ""  # the line that opened the present list
    for match in re.finditer(_SENTENCE, text[:_LONGEST_TEXT]):
        sentence = match[0].replace("\u2019", "'").rstrip('*_" ')
        is_fence = sentence.startswith("```")
        in_code ^= is_fence
        if in_code or is_fence:
            found.append(Statement(*match.span(), match[0]))
            continue
        if text[match.start() - 1] == "\n" and not re.match(_LIST_ITEM, sentence):
            opener = ""
        wording = (sentence, opener)
        if not (
            is_question(sentence) or is_small_talk(sentence) or any(re.search(_ANNOUNCING, one) for one in wording)
        ):
            is_heading = re.match(r"#+ ", sentence) is not None
            proposes = any(re.search(_PROPOSING, one) for one in wording)
            found.append(Statement(*match.span(), match[0], is_heading, proposes))
        if sentence.endswith(":") and not opener:
            opener = sentence
    return found
