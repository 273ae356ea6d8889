"""Replace secrets by `[masked:kind]`: those that the rules know, and those that the user's patterns match."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from recall.errors import RecallError
from recall.text.masking.rule import MARK

if TYPE_CHECKING:
    import regex

__all__ = ["MARK", "Masker"]
_PATTERN_SECONDS = 10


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
        from recall.text.masking.scan import mask_known

        masked = mask_known(list(texts)) if self._enabled else list(texts)
        for pattern in self._patterns:
            try:
                masked = [_mask_custom(pattern, text) for text in masked]
            except TimeoutError as error:
                message = f"a pattern in masking.patterns ran for over {_PATTERN_SECONDS} s: simplify it"
                raise RecallError("invalid_config", message) from error
        return masked


def _custom_marks(match: "regex.Match[str]") -> str:
    """Line breaks stay, and so does what may be a diff's sign after them."""
    pieces = re.split(r"(\r?\n[ +-]?)", match[0])
    pieces[::2] = [f"{MARK}custom]" if piece else "" for piece in pieces[::2]]
    return "".join(pieces)


def _mask_custom(pattern: "regex.Pattern[str]", text: str) -> str:
    # Earlier marks are stepped over, so that masking twice changes nothing.
    pieces = re.split(r"(\[masked:[a-z-]+\])", text) if MARK in text else [text]
    substitute = partial(pattern.sub, _custom_marks, timeout=_PATTERN_SECONDS)
    pieces[::2] = map(substitute, pieces[::2])
    return "".join(pieces)
