"""An accent may be part of its letter or follow it, as in file names on macOS. Both spell the same text."""

import unicodedata


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def original_positions(text: str) -> list[int]:
    """For each position in `composed(text)`, and for its end, the position in `text`."""
    positions: list[int] = []
    start = 0
    for end in range(1, len(text) + 1):
        following = text[end : end + 1]
        if following and unicodedata.combining(following):
            continue
        letter = composed(text[start:end])
        if composed(letter + following) == letter + composed(following):
            positions += [start] * len(letter)
            start = end
    return [*positions, len(text)]
