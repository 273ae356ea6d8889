"""What a question is about, and what sort of thing it asks for. The cues are English; other questions need none."""

import re
from typing import NamedTuple

from recall.search.query.parse import Term, parse_query

_REASON = (
    r"(?i)\b(?:because|since|due to|caus(?:e|es|ed|ing)|reasons?|(?:is|s) why|so|therefore|otherwise|as (?:it|they)"
    r"|to (?:avoid|prevent|keep|ensure)|(?:problem|issue|bug)(?: is| was|\W*:)|means|leads? to|result(?:s|ed|ing) in"
    r"|instead of|rather than|for (?:better|faster|consistent|consistency)"
    r"|(?:not|n['\u2019]t) support(?:ed)?|too \w+|deprecated|unused|unreachable|redundant|dead code|no longer needed)\b"
)
_WORK_DONE = (
    r"(?i)\b(?:added|replaced|moved|changed|created|implemented|switched|removed|fixed|solved|updated|wrapped|used|set"
    r"|made|wrote|raised|lowered|pinned|extracted|refactored|converted|now|by \w+ing|the (?:fix|solution))\b"
)
_MEANS = rf"{_WORK_DONE}|\b(?:by|via|through|with|us(?:e|es|ing)|runs?|calls?|sets|first|instead)\b|`"
_FILE = r"[\w~.]/[\w.]|\w\.[a-z]{1,5}\b(?!\()|\b[A-Z]\w+file\b"
_PLACE = (
    rf"{_FILE}|\b(?:in|at|on|to|under|inside) (?:the )?[`*A-Z]"
    r"|\b(?:is|are|lives?|kept|stored|saved|located|defined|hosted) (?:in|at|on|under|inside) "
)
_NUMBER = (
    r"(?i)(?<![\w#.])(?!^\d+[.)] )v?\d+(?:\.\d+)*|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twice)\b"
)
_PERSON = r"\bby [A-Z@]|@\w|\b[A-Z][a-z]+ (?:is|was|has|owns|wrote|made|\w+ed|\w+s)\b"
_TIME = r"(?i)\b(?:when|whenever|after|before|once|until|on|at|during|every|daily|nightly|weekly|yesterday)\b|\d"
# Code, a quotation, a flag, an identifier or a proper name.
_NAME = r"`[^`]+`|\"[^\"]+\"|--\w[\w-]+|\w+(?:[_./]|(?<=[a-z])(?=[A-Z]))\w+|(?<=[\w,] )\**[A-Z]\w+|\w+(?=\*\*(?!:))"
_NAMED_THINGS = "library|package|tool|framework|option|flag|field|function|method|class|command|character|service"
_QUANTITIES = "port|version|limit|timeout|size|number|threshold"
# Each pair is how a question is put, and what its answer must show. The first that fits counts.
_SIGNS_BY_OPENING = (
    (r"^(?:why|how come|what (?:caused|causes|(?:was|is|went) wrong))\b", _REASON),
    (r"^how (?:many|much|long|often|big|large|old|fast)\b", _NUMBER),
    (rf"^(?:what|which) (?:is |was )?(?:the )?(?:\w+ )?(?:{_QUANTITIES})s?\b", _NUMBER),
    (r"^(?:what|which) (?:\w+ )?(?:file|folder|directory|path)s?\b(?! is used)", _FILE),
    (rf"^(?:what|which) (?:\w+ )?(?:{_NAMED_THINGS})s?\b", _NAME),
    (r"^how (?:did|was|were)\b", _WORK_DONE),
    (r"^how\b", _MEANS),
    (r"^where\b", _PLACE),
    (r"^who\b", _PERSON),
    (r"^when\b", _TIME),
)
# These words belong to the asking, and an answer need not repeat them.
_FRAME = (
    r"(?i)^how (?:many|much|long|often|big|large|old|fast|come)\b|^what (?:caused|causes|(?:was|is|went) wrong)\b"
    rf"|^(?:what|which) (?:file|folder|directory|{_NAMED_THINGS})s?\b|(?<=\w )versions?(?= (?:do|does|did|is|are)\b)"
    r"|^how (?:did|do|can) (?:we|i|you) (?:fix|solve|resolve|stop|avoid|prevent)\b"
    r"|^what did (?:we|i|you) (?:name|call)\b|\b(?:called|check|contain|mean)\W*$"
    r"|\b(?:couldn|wouldn|shouldn|aren|weren|won|hasn|haven)['\u2019]t\b"
)
_LIGHT_VERBS = frozenset(
    """use uses used handle handles handled happen happens happened need needs needed get gets got go goes went make
    makes made say says said see work works out up off keep keeps kept put live lives look looks
    still supposed exactly actually""".split()  # noqa: SIM905
)
# A user asks with one of these verbs, and the reply tells it with another.
_SAME_DEEDS = (
    r"cho(?:ose|se|sen|ice)|pick(?:ed)?|decid(?:e|ed)|decision|went with|settled? on|opted|prefer(?:red)?",
    r"drop(?:s|ped)?|remov(?:e|es|ed)|delet(?:e|es|ed)|eliminated?|disabl(?:e|es|ed)|turn(?:ed)?|got rid",
    r"switch(?:ed)?|chang(?:e|ed)|convert(?:ed)?|mov(?:e|ed)|replac(?:e|ed)|migrated?|bump(?:ed)?|updated?",
    r"fail(?:s|ed|ing|ures?)?|break(?:s|ing)?|broke(?:n)?|errors?|crash(?:es|ed)?|issues",
    r"fix(?:es|ed)?|solv(?:e|ed)|resolv(?:e|ed)|repair(?:ed)?|solution",
    r"avoid(?:s|ed)?|prevent(?:s|ed)?|stop(?:s|ped)?|block(?:s|ed)?|no longer",
    r"hangs?|hung|stall(?:s|ed)?|freez(?:e|es)|froze|blocks|stuck",
    r"stor(?:e|es|ed)|sav(?:e|es|ed)|written|located",
)


class Question(NamedTuple):
    text: str
    subject: str  # the question less its frame, to be searched for
    sign: str  # a pattern that an answer must show; empty if anything may answer
    wants_number: bool
    wants_name: bool
    counted: str  # the word after "how many", if any
    past: bool  # It asks what happened, which a plan does not tell.
    wants_fact: bool  # It asks what is or was, which a proposal does not tell.
    affirmative: bool  # It takes for granted that something is so, and asks for a detail.
    negative: bool  # It asks why something is not so.

    def is_name(self, term: Term) -> bool:
        """A name has no synonym, so a passage that lacks it is about something else."""
        capitalised = term.text != term.text.lower() and not self.text.startswith(term.text) and not self.text.isupper()
        return term.quoted or capitalised or re.search(r"[A-Za-z][\d_.]", term.text) is not None

    def joins(self, first: Term, second: Term) -> bool:
        """Whether two words stand side by side, and so probably name one thing."""
        return f"{first.text} {second.text}".lower() in self.text.lower() and not same_deed(first.text)


def read_question(text: str) -> Question:
    """For "How many workers did we run?" the sign is a number, and `counted` is "workers"."""
    text = text.strip()
    opening = re.sub(r"^(?:(?:so|and|but|ok|in|on|at|for|remind me)\W+)+", "", text.lower())
    sign = next((sign for asking, sign in _SIGNS_BY_OPENING if re.search(asking, opening)), "")
    terms = [term for term in parse_query(re.sub(_FRAME, " ", text)) if term.quoted or term.text not in _LIGHT_VERBS]
    subject = " ".join(f'"{term.text}"' if term.quoted else term.text for term in terms)
    counting = re.match(r"how many (\w+)", opening)
    return Question(
        text=text,
        subject=subject or text,
        sign=sign,
        wants_number=sign == _NUMBER,
        wants_name=sign == _NAME,
        counted=counting[1] if counting else "",
        past=re.search(r"\b(?:did|was|were)\b", opening) is not None,
        wants_fact=re.search(r"\b(?:can|could|should|would|might|options?|plan)\b(?!\W?t\b)", opening) is None,
        affirmative=sign != _REASON and re.match(r"(?:wh\w+|how)\b(?!.*(?:\bnot|n['\u2019]t)\b)", opening) is not None,
        negative=re.match(r"why (?:\w+n['\u2019]t|cannot|\w+ (?:\w+ ){0,3}(?:not?|never))\b", opening) is not None,
    )


def same_deed(word: str) -> str:
    """A pattern for the verbs that say the same, or nothing."""
    return next((rf"(?i)\b(?:{verbs})\b" for verbs in _SAME_DEEDS if re.fullmatch(verbs, word)), "")
