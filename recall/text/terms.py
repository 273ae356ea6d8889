"""What a word is. The indexes, queries and highlighting all split text here, so that they cannot disagree."""

import codecs
import re
import unicodedata
from functools import lru_cache

from recall.text.accents import composed, original_positions, separable_pieces

# Scripts written without spaces are indexed a character at a time, and searched as phrases.
_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x30FF),  # kana
    (0x3400, 0x9FFF),  # Han
    (0xAC00, 0xD7AF),  # Hangul, whose particles stick to the word
    (0x20000, 0x323AF),  # rare Han
)
_LOWER_WORDS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256)).lower()
_CAMEL_PART = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+"
# C++, C#, or a run without ASCII's spaces and punctuation. Listing all other characters would take 3 ms to compile.
_CHUNK = r"\b[cC](?:\+\+|#)|[^\0-/:-@\[-`{-\x7f]+"

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being but by can could d did didn
    do does doesn doing don for from had has have having he her hers him his how i if in into is isn it its just ll m
    me my nor of on or our ours re s she should so some such t than that the their theirs them then there these they
    this those to too us ve very was wasn we were what when where whether which while who whom whose why will with
    would you your yours""".split()  # noqa: SIM905
)


def is_unspaced(character: str) -> bool:
    code = ord(character)
    return code >= 0x0E00 and any(low <= code <= high for low, high in _UNSPACED)


def _is_accent(character: str) -> bool:
    return "\u0300" <= character <= "\u036f" or "\ufe00" <= character <= "\ufe0f"


@lru_cache(maxsize=4096)
def _fold_run(run: str) -> bytes:
    # Symbols go first: decomposed, ™ would become letters of the word before it.
    letters = "".join(character if unicodedata.category(character)[0] in "LNM" else " " for character in run)
    decomposed = unicodedata.normalize("NFKD", letters).casefold()
    bare = unicodedata.normalize("NFC", "".join(character for character in decomposed if not _is_accent(character)))
    return "".join(f" {character} " if is_unspaced(character) else character for character in bare).encode()


def _fold_unencodable(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    return _fold_run(error.object[error.start : error.end]), error.end


# The ASCII codec finds the runs to fold many times faster than a regular expression does.
codecs.register_error("recall.fold", _fold_unencodable)


def fold(text: str) -> bytes:
    """Reduce non-ASCII to unaccented lower-case letters and spaces. FTS5's `ascii` tokenizer does the rest."""
    # Only their symbols tell C++ and C# from C, so these get a word of their own.
    if "+" in text and "++" in text:
        text = re.sub(r"\+\+(?<=\b[cC]\+\+)", " cplusplus ", text)
    if "#" in text and ("c#" in text or "C#" in text):
        text = re.sub(r"#(?<=\b[cC]#)", " csharp ", text)
    return text.encode("ascii", "recall.fold")


def tokens(text: str) -> list[str]:
    return fold(text).translate(_LOWER_WORDS).decode().split()


def identifier_parts(text: str) -> list[str]:
    """The tokens, with camelCase split too."""
    if not text.isascii():
        return tokens(text)
    words = re.findall(r"[A-Za-z0-9]+", text)
    return [part.lower() for word in words for part in _camel_parts(word)]


def _camel_parts(word: str) -> list[str]:
    has_hump = word[1:] != word[1:].lower() and word != word.upper()
    return re.findall(_CAMEL_PART, word) if has_hump else [word]


@lru_cache(maxsize=4096)
def _folded_length(text: str) -> int:
    return sum(map(len, tokens(text)))


def _origins(word: str, offset: int) -> list[tuple[int, int]]:
    """For each letter of a word's tokens, what it was folded from. Folding splits ำ in two, and joins ｶ and ﾞ."""
    origins = []
    for start, end, length in separable_pieces(word, _folded_length, _is_accent):
        origins += [(offset + start, offset + end)] * length
    return origins


def located_tokens(text: str) -> list[tuple[str, int, int]]:
    """The tokens, each with its start and end in `text`."""
    if (normal := composed(text)) != text:
        positions = original_positions(text)
        return [(token, positions[start], positions[end]) for token, start, end in located_tokens(normal)]
    located = []
    for chunk in re.finditer(_CHUNK, text):
        if (word := chunk[0]).isascii() and word.isalnum():
            located.append((word.lower(), *chunk.span()))
            continue
        found = tokens(word)
        if word.isascii():
            located += [(token, *chunk.span()) for token in found]
            continue
        origins = _origins(word, chunk.start())
        first = 0
        for token in found:
            own = origins[first : first + len(token)] or [chunk.span()]
            located.append((token, own[0][0], own[-1][1]))
            first += len(token)
    return located


# Forms that no stemmer connects, for verbs that come up when people tell what happened.
_IRREGULAR = """
begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,choose chose chosen,
come came,draw drew drawn,drive drove driven,eat ate eaten,fall fell fallen,feel felt,find found,fly flew flown,
forget forgot forgotten,freeze froze frozen,get got gotten,give gave given,go went gone,grow grew grown,hang hung,
hear heard,hide hid hidden,hold held,keep kept,know knew known,leave left,lose lost,make made,mean meant,meet met,
pay paid,rebuild rebuilt,rewrite rewrote rewritten,run ran,say said,see saw seen,sell sold,send sent,speak spoke spoken,
spend spent,stick stuck,take took taken,teach taught,tell told,think thought,throw threw thrown,win won,
write wrote written,child children,index indices"""
IRREGULAR_FORMS = {word: group.split() for group in _IRREGULAR.split(",") for word in group.split()}
