"""Line up two versions of a file, in time that grows about as fast as their length."""

from bisect import bisect_left
from collections.abc import Iterable

_MOST_PAIRS = 40_000  # of lines, for difflib, which is quadratic at best
_MOST_SPLITS = 4


def positions(lines: Iterable[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for number, line in enumerate(lines):
        found.setdefault(line, []).append(number)
    return found


def signed_lines(old: list[str], new: list[str], splits: int = _MOST_SPLITS) -> list[str]:
    """Every line of both, after a space if it stays, a minus if it goes and a plus if it comes."""
    head = _shared(old, new)
    tail = _shared(reversed(old[head:]), reversed(new[head:]))
    middle = _signed_middle(old[head : len(old) - tail], new[head : len(new) - tail], splits)
    return _signed(" ", old[:head]) + middle + _signed(" ", old[len(old) - tail :])


def _signed(sign: str, lines: list[str]) -> list[str]:
    return [sign + line for line in lines]


def _shared(old: Iterable[str], new: Iterable[str]) -> int:
    count = 0
    for one, other in zip(old, new, strict=False):
        if one != other:
            break
        count += 1
    return count


def _signed_middle(old: list[str], new: list[str], splits: int) -> list[str]:
    if set(old).isdisjoint(new):
        return _signed("-", old) + _signed("+", new)
    if len(old) * len(new) <= _MOST_PAIRS:
        return _closely(old, new)
    if not splits:
        return _signed("-", old) + _signed("+", new)
    lines = []
    old_start = new_start = 0
    for old_end, new_end in _landmarks(old, new):
        lines += signed_lines(old[old_start:old_end], new[new_start:new_end], splits - 1)
        lines.append(" " + old[old_end])
        old_start = old_end + 1
        new_start = new_end + 1
    return lines + signed_lines(old[old_start:], new[new_start:], splits - 1)


def _closely(old: list[str], new: list[str]) -> list[str]:
    from difflib import SequenceMatcher

    lines = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            lines += _signed(" ", old[old_start:old_end])
        else:
            lines += _signed("-", old[old_start:old_end]) + _signed("+", new[new_start:new_end])
    return lines


def _landmarks(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """Places of equal lines to split both at, as in patience diff. A line is safest if both have it as often."""
    in_new = positions(new)
    common = [(places, in_new[line]) for line, places in positions(old).items() if line in in_new]
    safest = [(here, there) for here, there in common if len(here) == len(there)]
    return _longest_rising(sorted(pair for here, there in safest or common for pair in zip(here, there, strict=False)))


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs whose second numbers rise, as their first ones do."""
    ends: list[int] = []  # for each length, the lowest second number that ends such a run
    lengths = []
    for _, number in pairs:
        length = bisect_left(ends, number)
        ends[length : length + 1] = [number]
        lengths.append(length)
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(pair)
    return run[::-1]
