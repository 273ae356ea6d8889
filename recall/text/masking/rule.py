"""What a rule is. Rules work on UTF-8 bytes, in which their cues are found fastest."""

import re
from collections.abc import Callable, Iterable

from msgspec import Struct

MARK = "[masked:"
Span = tuple[int, int]
Match = re.Match[bytes]
Finder = Callable[[Match], Iterable[Span]]


class Cue(Struct, frozen=True):
    """A place where a rule's pattern is tried."""

    word: str  # Outside the vendors' rules it is in lower case, and found in any case.
    follows: str = ""  # This cheap regex must match straight after the word.


def whole(match: Match) -> Iterable[Span]:
    return [match.span("secret" if "secret" in match.re.groupindex else 0)]


class Rule(Struct, frozen=True):
    name: str
    cues: tuple[Cue, ...]
    pattern: str  # It is matched where a cue starts. Whatever can fail must be bounded, which keeps time linear.
    sample: str  # {N} stands for N random letters and digits, {NU} for capitals and digits, {NX} for hex digits.
    secrets: Finder = whole  # It says which parts of a match are secret, if any. None may hold a line break.


def text_of(match: Match, group: str) -> str:
    found = match[group] if group in match.re.groupindex else None
    return found.decode(errors="replace") if found else ""


def line_before(match: Match, limit: int) -> str:
    """The end of what stands before a match on its line."""
    window = match.string[max(match.start() - limit, 0) : match.start()]
    return window.rpartition(b"\n")[2].decode(errors="replace")
