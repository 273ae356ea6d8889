"""Replace secrets by `[masked:kind]`. Most text has none, so cheap tests over a whole session come first."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from stringzilla import find, translate

from recall.errors import RecallError
from recall.text.secrets import LONG_RUN, RULES, TOKEN_RULES, Cue, Rule

if TYPE_CHECKING:
    import regex

MARK = "[masked:"
_PATTERN_SECONDS = 10
_LOWER_CASE = bytes(range(256)).lower()
_SEPARATOR = b"\xff"  # This byte is never part of UTF-8.
_TOKEN_CUES = {cue for rule in TOKEN_RULES for cue in rule.cues}
_CONTEXT_CUES = {cue for rule in RULES for cue in rule.cues} - _TOKEN_CUES
# This table turns each byte that a token can hold into `a`, and any other into a space.
_RUN_CLASSES = bytes(ord("a" if bytes([code]).isalnum() or code in b"_-." else " ") for code in range(256))


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def _long_runs(data: bytes) -> bytes:
    classes = translate(data + b" ", _RUN_CLASSES)
    runs = []
    start = 0
    shortest = b"a" * LONG_RUN
    while (start := classes.find(shortest, start)) >= 0:
        end = classes.find(b" ", start + LONG_RUN)
        runs.append(data[start:end])
        start = end
    return b" ".join(runs)


def _replace(rule: Rule, text: str) -> str:
    def masked(match: re.Match[str]) -> str:
        start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
        return f"{text[match.start() : start]}{MARK}{rule.name}]{text[end : match.end()]}"

    return re.sub(rule.pattern, masked, text)


def _texts_with(cue: Cue, joined: bytes) -> Iterator[int]:
    """The numbers of the joined texts in which the cue is found."""
    word = cue.word.encode()
    number = counted_to = 0
    position = -1
    while (position := find(joined, word, position + 1)) >= 0:
        if _compiled(cue.follows).match(joined, position + len(word)):
            number += joined.count(_SEPARATOR, counted_to, position)
            counted_to = position
            yield number


def _mask_known(texts: list[str]) -> list[str]:
    data = _SEPARATOR.join([text.encode(errors="replace") for text in texts])
    runs = _long_runs(data)
    lowered = translate(data, _LOWER_CASE)
    suspects = {cue: set(_texts_with(cue, lowered if cue.word == cue.word.lower() else data)) for cue in _CONTEXT_CUES}
    suspects |= {cue: set(_texts_with(cue, data)) for cue in _TOKEN_CUES if find(runs, cue.word.encode()) >= 0}
    for rule in RULES:
        for number in {number for cue in rule.cues for number in suspects.get(cue, ())}:
            texts[number] = _replace(rule, texts[number])
    return texts


class Masker:
    def __init__(self, enabled: bool = True, patterns: Sequence[str] = ()) -> None:
        self._enabled = enabled
        self._patterns = []
        for pattern in patterns if enabled else ():
            import regex

            try:
                self._patterns.append(regex.compile(pattern))
            except (regex.error, ValueError, KeyError) as error:
                raise RecallError("invalid_config", f"masking.patterns: {pattern!r} is invalid: {error}") from error

    def mask(self, text: str) -> str:
        return self.mask_all([text])[0]

    def mask_all(self, texts: Sequence[str]) -> list[str]:
        masked = _mask_known(list(texts)) if self._enabled else list(texts)
        for pattern in self._patterns:
            try:
                masked = [_mask_custom(pattern, text) for text in masked]
            except TimeoutError as error:
                message = f"a pattern in masking.patterns ran for over {_PATTERN_SECONDS} s: simplify it"
                raise RecallError("invalid_config", message) from error
        return masked


def _mask_custom(pattern: "regex.Pattern[str]", text: str) -> str:
    # Earlier marks are stepped over, so that masking twice changes nothing.
    pieces = re.split(r"(\[masked:[a-z-]+\])", text) if MARK in text else [text]
    substitute = partial(pattern.sub, lambda match: f"{MARK}custom]" if match[0] else "", timeout=_PATTERN_SECONDS)
    pieces[::2] = map(substitute, pieces[::2])
    return "".join(pieces)
