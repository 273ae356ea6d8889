"""An accent may be part of its letter or follow it, as in file names on macOS. Both spell the same text."""

import unicodedata
from collections.abc import Callable, Iterator
from typing import TypeVar

_Outcome = TypeVar("_Outcome", str, int)  # a converted text, or its length


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def separable_pieces(
    text: str, convert: Callable[[str], _Outcome], is_mark: Callable[[str], object]
) -> Iterator[tuple[int, int, _Outcome]]:
    """Cut the text wherever `convert` does the same to both sides apart. Each piece's start, end and outcome."""
    start = 0
    for end in range(1, len(text) + 1):
        following = text[end : end + 1]
        if following and is_mark(following):
            continue
        outcome = convert(text[start:end])
        if convert(text[start : end + 1]) == outcome + convert(following):
            yield start, end, outcome
            start = end


def original_positions(text: str) -> list[int]:
    """For each position in `composed(text)`, and for its end, the position in `text`."""
    positions: list[int] = []
    for start, _, letter in separable_pieces(text, composed, unicodedata.combining):
        positions += [start] * len(letter)
    return [*positions, len(text)]
