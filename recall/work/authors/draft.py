"""A file as it stood at some time, in a form that can be matched loosely and edited cheaply."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

# Formatters add and drop these. The last stands for a byte that could not be decoded.
_LAYOUT = re.compile("[\\s'\"`,;()\\\\\ufeff\ufffd]+")
_MASK = re.compile(r"\[masked:[a-z-]+\]")


def key_of(text: str) -> str:
    """What a formatter leaves of a line. It is empty for filler, such as a blank line or a lone parenthesis."""
    key = _LAYOUT.sub("", text)
    return "" if key.startswith("[m") and _MASK.fullmatch(key) else key


class Line:
    """`numbers` are the lines of today's file whose author this line can still reveal."""

    __slots__ = ("after", "before", "key", "numbers", "text")

    def __init__(self, text: str, key: str, numbers: list[int]) -> None:
        self.text = text.strip()
        self.key = key
        self.numbers = numbers
        self.before: Line | None = None
        self.after: Line | None = None

    def neighbour(self, direction: int) -> "Line | None":
        return self.after if direction > 0 else self.before

    def onwards(self, direction: int) -> Iterator["Line"]:
        """The lines beyond this one that are not filler."""
        line = self.neighbour(direction)
        while line:
            if line.key:
                yield line
            line = line.neighbour(direction)


class Draft:
    """A linked list of lines, which can be looked up by key."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._by_key: dict[str, list[Line]] = {}
        last = Line("<start>", "", [])
        for number, text in enumerate(texts):
            last = self.insert(Line(text, key_of(text), [number]), last)
        self._sorted_keys = sorted(self._by_key)

    def insert(self, line: Line, previous: Line) -> Line:
        line.before = previous
        line.after = previous.after
        if previous.after:
            previous.after.before = line
        previous.after = line
        if line.key:
            self._by_key.setdefault(line.key, []).append(line)
        return line

    def remove(self, line: Line) -> None:
        if line.before:
            line.before.after = line.after
        if line.after:
            line.after.before = line.before
        if line.key:
            self._by_key[line.key].remove(line)

    def having(self, key: str) -> Sequence[Line]:
        return self._by_key.get(key, ())

    def containing(self, piece: str) -> list[Line]:
        return [line for key, lines in self._by_key.items() if piece in key for line in lines]

    def rewrapped(self, key: str) -> list[Line]:
        """The lines that could start this one after it was wrapped, or joined with the next."""
        found = [line for length in range(2, min(len(key), 120)) for line in self.having(key[:length])]
        first = bisect_left(self._sorted_keys, key)
        for longer in self._sorted_keys[first : bisect_left(self._sorted_keys, key + "\U0010ffff")]:
            found += self.having(longer)
        return found
