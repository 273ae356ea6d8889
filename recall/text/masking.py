"""Replace secrets by `[masked:kind]`. Most text has none, so cheap tests over a whole session come first."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from recall.errors import RecallError
from recall.text.secrets import CONTEXT_RULES, LONG_RUN, TOKEN_RULES, Rule

if TYPE_CHECKING:
    import regex

MARK = "[masked:"
_PATTERN_SECONDS = 10
_RUN_CLASSES = bytes(97 if code < 128 and (chr(code).isalnum() or chr(code) in "_-.") else 32 for code in range(256))


@cache
def _cue(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def _long_runs(data: bytes) -> str:
    classes, start, runs = data.translate(_RUN_CLASSES) + b" ", 0, []
    shortest = b"a" * LONG_RUN
    while (start := classes.find(shortest, start)) >= 0:
        end = classes.find(b" ", start + LONG_RUN)
        runs.append(data[start:end])
        start = end
    return b" ".join(runs).decode()


def _replace(rule: Rule, text: str) -> str:
    def masked(match: re.Match[str]) -> str:
        start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
        if MARK in text[start:end]:
            return match[0]
        return f"{text[match.start() : start]}{MARK}{rule.name}]{text[end : match.end()]}"

    return re.sub(rule.pattern, masked, text)


def _mask_known(texts: list[str]) -> list[str]:
    data = "\n".join(texts).encode(errors="replace")
    runs, lowered = _long_runs(data), data.lower()
    for rule in TOKEN_RULES:
        for cue in rule.cues:
            if cue in runs:
                texts = [_replace(rule, text) if cue in text else text for text in texts]
    cues = {cue for rule in CONTEXT_RULES for cue in rule.cues}
    found = {cue: {match[0].decode(errors="ignore") for match in _cue(cue).finditer(lowered)} for cue in cues}
    if spotted := set().union(*found.values()):
        for number, text in enumerate(texts):
            lower = text.lower()
            if len(spotted) > 50 or any(piece in lower for piece in spotted):
                for rule in CONTEXT_RULES:
                    if any(found[cue] for cue in rule.cues):
                        text = _replace(rule, text)
                texts[number] = text
    return texts


class Masker:
    def __init__(self, enabled: bool = True, patterns: Sequence[str] = ()) -> None:
        self._enabled = enabled
        self._patterns = []
        for pattern in patterns if enabled else ():
            import regex

            try:
                self._patterns.append(regex.compile(pattern))
            except regex.error as error:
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
    pieces[::2] = [
        pattern.sub(lambda match: f"{MARK}custom]" if match[0] else "", piece, timeout=_PATTERN_SECONDS)
        for piece in pieces[::2]
    ]
    return "".join(pieces)
