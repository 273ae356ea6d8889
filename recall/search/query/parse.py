"""Split a query into terms. Only double quotes mean anything, and an unpaired one is text."""

import re
from itertools import groupby

from msgspec import Struct

from recall.errors import UsageError
from recall.text.accents import composed
from recall.text.terminal import valid_text
from recall.text.terms import STOP_WORDS, identifier_parts, is_unspaced, tokens

QUERY_BYTES = 16_384
_MOST_TERMS = 48  # The longest are kept, since they are the telling words of a pasted page.
_QUOTED = r'["\u201c\u201e]([^"\u201c\u201d]+)["\u201d\u201c]'
_ASKING_AMOUNT = r"(?i)(?<=\bhow )(?:many|much)\b(?= \w)"  # The answer gives a number in place of these words.
_SENTENCE_MARKS = "\"'`,;:?!()[]{}<>*\u2018\u2019\u201c\u201d\u3001\u3002\uff0c\uff1f"


class Term(Struct, frozen=True):
    text: str  # as typed
    words: tuple[str, ...]  # its tokens, which match as a phrase
    parts: tuple[tuple[str, ...], ...] = ()  # what an identifier or a long unspaced run is made of
    quoted: bool = False

    @property
    def is_word(self) -> bool:
        return len(self.words) == 1 and not self.parts and not self.quoted and not is_unspaced(self.words[0][0])


def check_query(query: str) -> str:
    query = valid_text(query)
    if not query.strip():
        raise UsageError('the query is empty: say what you remember, as in recall "flaky login test"')
    if (size := len(query.encode())) > QUERY_BYTES:
        raise UsageError(f"the query has {size:,} bytes; the limit is 16 kB")
    return query


def _chunk_terms(chunk: str) -> list[Term]:
    if not chunk.isascii() and any(map(is_unspaced, chunk)):
        runs = [(unspaced, "".join(run)) for unspaced, run in groupby(chunk, is_unspaced)]
        return [term for unspaced, run in runs for term in ([_unspaced_term(run)] if unspaced else _chunk_terms(run))]
    text = re.sub("['\u2019]s$", "", chunk.strip(_SENTENCE_MARKS).rstrip(".").strip(_SENTENCE_MARKS))
    words = tokens(text)
    parts = identifier_parts(text)
    is_compound = len(parts) > 1 or parts != words
    return [Term(text, tuple(words), tuple((part,) for part in parts) if is_compound else ())]


def _unspaced_term(run: str) -> Term:
    characters = tuple(tokens(run))
    pairs = tuple(characters[start : start + 2] for start in range(len(characters) - 1))
    return Term(run, characters, pairs if len(pairs) > 1 else ())


def _is_filler(term: Term) -> bool:
    contraction = "'" in term.text or "\u2019" in term.text
    return not term.quoted and (contraction or len(term.words) == 1) and STOP_WORDS.issuperset(term.words)


def parse_query(query: str, *, keep_stop_words: bool = False) -> list[Term]:
    terms: list[Term] = []
    for number, piece in enumerate(re.split(_QUOTED, composed(query))):
        if number % 2:
            terms.append(Term(piece.strip(), tuple(tokens(piece)), quoted=True))
        else:
            meant = piece if keep_stop_words else re.sub(_ASKING_AMOUNT, "", piece)
            terms += [term for chunk in meant.split() for term in _chunk_terms(chunk)]
    terms = list({term.words: term for term in terms if term.words}.values())
    if keep_stop_words:
        return terms
    terms = [term for term in terms if not _is_filler(term)] or terms
    kept = set(sorted(terms, key=lambda term: -len(term.text))[:_MOST_TERMS])
    return [term for term in terms if term in kept]
