"""Literal and regular-expression matching, and the plain text that every match of such a pattern must contain."""

import re
import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from recall.errors import RecallError, UsageError
from recall.search.rank.evidence import Span
from recall.text.accents import composed, original_positions

REGEX_SECONDS = 10
_MOST_SPANS = 300
_MOST_REPEATS = 100_000  # The regex module unrolls counted repeats, at about 200 bytes each.
# An escape, a character class, a quantifier, or one character.
_PIECE = (
    r"(?s)\\(?:[pPN]\{[^}]*\}|x..|u.{4}|U.{8}|\d+|.)|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\{[\d,]*\}[?+]?|[*+?][?+]?|."
)
# Syntax that changes what plain text means: verbose and other inline modes, fuzzy matching, named lists and groups.
_UNSURE = r"\(\?(?![:=!]|<[=!]|P?<\w+>|[ims]+\))|\(\*|(?<!\\[pPN])\{(?![\d,]*\})|\\[gLkG]|\\[pP][^{]|\{\}"

Needs = list[list[str]]  # alternatives, each a list of strings that must all be there
_ANYTHING: Needs = [[]]


class Pattern:
    """Blind to case and to how accents are encoded. A regex may take `REGEX_SECONDS` over all its texts."""

    def __init__(self, text: str, *, is_regex: bool) -> None:
        text = composed(text)
        self._spent = 0.0
        self._lowered = None if is_regex else text.lower()
        self._compiled: Any = _compile(text) if is_regex else re.compile(re.escape(text), re.IGNORECASE)
        # Without these, what matches in one text also matches among others that are joined to it by newlines.
        self.ignores_neighbours = not is_regex or not re.search(r"\\[AZzGK]|\(\?(?![:=]|<=|P?<\w)|\(\*|[*+?}]\+", text)
        self.needs: Needs = required_text(text) if is_regex else [[text]]

    def _matches(self, text: str, most: int) -> list[Any]:
        if self._lowered is not None:
            return list(islice(self._compiled.finditer(text), most)) if self._lowered in text.lower() else []
        started = time.monotonic()
        try:
            found = self._compiled.finditer(text, timeout=max(REGEX_SECONDS - self._spent, 0.001))
            return list(islice(found, most))
        except (TimeoutError, MemoryError) as error:
            message = f"the regex was stopped after {REGEX_SECONDS} s: make it more specific, or narrow the search"
            raise RecallError("timeout", message) from error
        finally:
            self._spent += time.monotonic() - started

    def is_in(self, text: str) -> bool:
        text = composed(text)
        return self._lowered in text.lower() if self._lowered is not None else bool(self._matches(text, 1))

    def spans(self, text: str) -> list[Span]:
        normal = composed(text)
        found = [match.span() for match in self._matches(normal, _MOST_SPANS) if match[0]]
        positions = original_positions(text) if found and normal != text else range(len(normal) + 1)
        return [Span(positions[start], positions[end], 0, 1.0) for start, end in found]


class AnyPattern:
    """Several patterns as one finder."""

    def __init__(self, patterns: list[Pattern]) -> None:
        self.patterns = patterns

    def is_in(self, text: str) -> bool:
        return any(pattern.is_in(text) for pattern in self.patterns)

    def may_be_in(self, texts: list[str]) -> bool:
        """One search of a whole session costs far less than one for each entry."""
        return not all(pattern.ignores_neighbours for pattern in self.patterns) or self.is_in("\n".join(texts))

    def spans(self, text: str) -> list[Span]:
        found = enumerate(self.patterns)
        return [span._replace(group=group) for group, pattern in found for span in pattern.spans(text)]

    def best_piece(self, text: str, size: int) -> int:
        return min((span.start for span in self.spans(text)), default=0)


def _compile(pattern: str) -> Any:
    import regex

    repeats = 1
    for count, closes_group in re.findall(r"\{(\d{1,12})(?:,\d*)?\}(?=(.*\))?)", pattern):
        if int(count) * repeats > _MOST_REPEATS:
            raise UsageError(f"the regex repeats something more than {_MOST_REPEATS:,} times")
        repeats *= max(int(count), 1) if closes_group else 1
    try:
        return regex.compile(pattern, regex.IGNORECASE | regex.MULTILINE)
    except (regex.error, ValueError, KeyError, RecursionError, OverflowError) as error:
        raise UsageError(f"{pattern!r} is not a valid regex: {error}. For plain text use --match literal") from error


def required_text(pattern: str) -> Needs:
    """Conservative: where the pattern is not plain enough to tell, nothing is required."""
    if re.search(_UNSURE, pattern):
        return _ANYTHING
    return _alternatives(iter(re.findall(_PIECE, pattern)))


def _alternatives(pieces: Iterator[str]) -> Needs:
    """Reads up to the end of the current group."""
    needs: Needs = []
    items: list[str | Needs] = []  # literal characters, and what stands between them
    for piece in pieces:
        if piece == ")":
            break
        if piece == "|":
            needs += _sequence(items)
            items = []
        elif piece == "(":
            items.append(_group(pieces))
        elif piece[0] in "*?{" and items:
            items[-1] = _ANYTHING  # What is quantified may be absent.
        elif piece[0] == "\\" and not piece[1:].isalnum() and len(piece) == 2:
            items.append(piece[1])
        else:
            items.append(piece if len(piece) == 1 and piece not in ".^$+" else _ANYTHING)
    return needs + _sequence(items)


def _group(pieces: Iterator[str]) -> Needs:
    first = next(pieces, ")")
    if first[0] != "?":
        return _alternatives(chain([first], pieces))
    plain = next(pieces, ")") == ":"
    inner = _alternatives(pieces)
    return inner if plain else _ANYTHING


def _sequence(items: list[str | Needs]) -> Needs:
    needs: Needs = [[]]
    run = ""
    for item in chain(items, [_ANYTHING]):
        if isinstance(item, str):
            run += item
            continue
        options = item if len(item) * len(needs) <= 16 else _ANYTHING
        needs = [[*before, *([run] if run else []), *after] for before in needs for after in options]
        run = ""
    return needs
