"""Whether a prompt refers to earlier work, and to what. It runs before every prompt, so it imports next to nothing."""

import re

_LOOKED_AT = 2000  # This many characters count at each end of a prompt. The rest is pasted material.
_ADVERB = r"(?:(?:already|previously|once|ever|finally|originally) )?"
_PAST = (
    "decided|discussed|agreed|talked about|chose|settled on|figured out|worked on|tried|solved|fixed|debugged|ran into"
)
_CUE = (
    r"(?i)\b(?:"
    r"(?:last|previous) time(?! (?:stamp|step|zone|slot))"
    r"|(?:last|previous|earlier|prior|past|another|other|old) (?:session|conversation|chat|discussion)s?"
    r"(?! (?:id|token|cookie|key|message)s?\b)"
    rf"|(?:what|how|why|where|when|which \w+) (?:did|had) (?:we|I) {_ADVERB}(?:decide|agree|choose|settle on|end up)?"
    r"|(?:did|didn't|have|haven't) (?:we|I|you) (?:already|ever|previously)"
    r"|(?:did|didn't|have|haven't) we (?:decided?|discuss(?:ed)?|agreed?|talk(?:ed)? about|fix(?:ed)?|seen?|solved?)"
    rf"|we(?:'ve| have| had)? {_ADVERB}(?:{_PAST})"
    r"|(?:do you |you )(?:remember|recall)|remember (?:when|how|what|why)|remind me (?:how|what|why|where|which|of)"
    r"|where we left off|like (?:we did )?before|the other day|a while (?:ago|back)"
    r"|(?:we|I|you) (?:\S+ ){1,10}?(?=(?:yesterday|last (?:week|month)|(?:days|weeks|months) ago)\b)"
    r")"
)
# The words of a cue, and of asking for something, which say nothing about the subject.
_FILLER = frozenset(
    """ago agree agreed already another back chat choose chose continue conversation conversations day days decide
    decided discuss discussed discussion done earlier end ended ever exactly figured finally find fix fixed get go going
    handle handled help hey know last left let lets like look make month months need now off ok okay old once one
    originally other out past pick please previous previously prior ran recall regarding remember remind said same say
    see seen session sessions settle settled solve solved something still stuff talk talked tell thanks thing things
    think time tried up use used want way week weeks work worked working yesterday""".split()  # noqa: SIM905
)


def _subject(sentences: list[str]) -> str:
    from recall.search.query.parse import parse_query
    from recall.text.terms import STOP_WORDS

    terms = parse_query(" ".join(sentences))
    telling = [term for term in terms if not all(word in _FILLER or word in STOP_WORDS for word in term.words)]
    return " ".join(f'"{term.text}"' if term.quoted else term.text for term in telling)


def earlier_work(prompt: str) -> str:
    """The words to search for; empty if the prompt does not look back, or does not say at what."""
    if wrapped := re.fullmatch(r'\s*"((?:[^"\\]|\\.)*+)"\s*', prompt):  # `opencode run` quotes the whole prompt.
        prompt = wrapped[1].replace('\\"', '"')
    if len(prompt) > 2 * _LOOKED_AT:
        prompt = f"{prompt[:_LOOKED_AT]}\n{prompt[-_LOOKED_AT:]}"
    prose = re.sub(r"(?s)```.*?(?:```|\Z)", "\n", prompt.replace("\u2019", "'"))
    sentences = re.split(r"(?<=[.?!])\s+|\n", prose)
    looking_back = [sentence for sentence in sentences if re.search(_CUE, sentence)]
    return (_subject(looking_back) or _subject(sentences)) if looking_back else ""
