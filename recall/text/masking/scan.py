"""Apply the rules. Many texts are searched as one, and a pattern runs only where its cue is."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from stringzilla import find, translate

from recall.text.masking.rule import MARK, Cue, Rule
from recall.text.masking.rules import CONTEXT_RULES
from recall.text.masking.vendors import LONG_RUN, VENDOR_RULES

_Found = tuple[int, int, str]  # a secret's start, end and kind
_LOWER_CASE = bytes(range(256)).lower()
_SEPARATOR = b"\n\xff\n"  # The middle byte is never part of UTF-8.
_RULES = (*VENDOR_RULES, *CONTEXT_RULES)
_CONTEXT_CUES = {cue for rule in CONTEXT_RULES for cue in rule.cues}
_CONTEXT_WORDS = {cue.word for cue in _CONTEXT_CUES}
_PREFIXES = [(cue.word.encode(), cue) for rule in VENDOR_RULES for cue in rule.cues]
# This table turns each byte that a token can hold into `a`, and any other into a space.
_RUN_CLASSES = bytes(ord("a" if bytes([code]).isalnum() or code in b"_-.~" else " ") for code in range(256))
# Only so much of a match that held no secret is searched again, or a long run would take quadratic time.
_REREAD_BYTES = 300


@cache
def _rules_with(cue: Cue) -> list[int]:
    return [number for number, rule in enumerate(_RULES) if cue in rule.cues]


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def _long_runs(data: bytes) -> bytes:
    classes = translate(data + b" ", _RUN_CLASSES)
    runs = set()
    start = 0
    shortest = b"a" * LONG_RUN
    while (start := classes.find(shortest, start)) >= 0:
        end = classes.find(b" ", start + LONG_RUN)
        runs.add(data[start:end])
        start = end
    return b" ".join(runs)


def _places(word: bytes, data: bytes) -> list[int]:
    places = []
    position = -1
    while (position := find(data, word, position + 1)) >= 0:
        places.append(position)
    return places


def _cued(cue: Cue, places: list[int], data: bytes) -> list[int]:
    follows = _compiled(cue.follows).match
    length = len(cue.word)
    return [place for place in places if follows(data, place + length)]


def _apply(rule: Rule, places: list[int], data: bytes) -> Iterator[_Found]:
    match_at = _compiled(rule.pattern).match
    resume = 0
    for place in places:
        if place >= resume and (match := match_at(data, place)):
            resume = match.end() - _REREAD_BYTES
            for start, end in rule.secrets(match):
                resume = max(resume, end)
                yield start, end, rule.name


def _secrets(data: bytes) -> list[_Found]:
    lowered = translate(data, _LOWER_CASE)
    words = {word: found for word in _CONTEXT_WORDS if (found := _places(word.encode(), lowered))}
    places = {cue: _cued(cue, words[cue.word], lowered) for cue in _CONTEXT_CUES if cue.word in words}
    if runs := _long_runs(data):
        places |= {cue: _places(prefix, data) for prefix, cue in _PREFIXES if find(runs, prefix) >= 0}
    secrets: list[_Found] = []
    for number in sorted({number for cue, found in places.items() if found for number in _rules_with(cue)}):
        rule = _RULES[number]
        starts = [place for cue in rule.cues for place in places.get(cue, ())]
        secrets += _apply(rule, sorted(starts), data)
    return secrets


def _with_marks(data: bytes, secrets: list[_Found]) -> str:
    """Secrets that overlap become one mark. Of two that start together, the earlier rule names it."""
    pieces = []
    done = 0
    for start, end, kind in sorted(secrets, key=lambda secret: secret[0]):
        if start >= done:
            pieces += [data[done:start], f"{MARK}{kind}]".encode()]
        done = max(done, end)
    return b"".join([*pieces, data[done:]]).decode(errors="surrogatepass")


def _touches_mark(data: bytes, start: int, end: int) -> bool:
    marks = _compiled(r"\[masked:[a-z-]{1,30}\]").finditer(data, max(start - 40, 0), end + 40)
    return any(mark.start() < end and start < mark.end() for mark in marks)


def _changes(texts: list[str]) -> dict[int, str]:
    """The texts that hold a secret, masked, by their numbers."""
    encoded = [text.encode(errors="surrogatepass") for text in texts]
    data = _SEPARATOR.join(encoded)
    secrets = _secrets(data)
    if not secrets:
        return {}
    offsets = [0, *accumulate(len(text) + len(_SEPARATOR) for text in encoded)]
    by_text = defaultdict(list)
    for start, end, kind in secrets:
        number = bisect_right(offsets, start) - 1
        offset = offsets[number]
        if start < end <= offset + len(encoded[number]) and not _touches_mark(data, start, end):
            by_text[number].append((start - offset, end - offset, kind))
    return {number: _with_marks(encoded[number], found) for number, found in by_text.items()}


def mask_known(texts: list[str]) -> list[str]:
    """A mark can bring a secret within a rule's reach, so a changed text is searched until it changes no more."""
    masked = list(texts)
    pending = [number for number, text in enumerate(texts) if text]
    while pending:
        changes = _changes([masked[number] for number in pending])
        for position, text in changes.items():
            masked[pending[position]] = text
        pending = [pending[position] for position in changes]
    return masked
