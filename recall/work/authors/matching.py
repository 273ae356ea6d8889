"""Finding the lines that a hunk left behind in a draft. Lines that could be in two places are not matched."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from recall.work.authors.draft import Draft, Line

# Evidence is counted in characters of keys. A line that the draft holds twice counts half.
_ENOUGH_FOR_ALL = 2  # for a run that covers its whole hunk
_ENOUGH = 40  # for a run on its own
_BEYOND_DOUBT = 200  # no rival is looked for
_RIVAL_SHARE = 0.8
_MOST_STARTS = 30
_WIDEST_GAP = 6  # lines between a weak run and the run that vouches for it
_STOCK = {"return", "returnNone", "returnTrue", "returnFalse", "returntrue", "returnfalse", "returnnull", "pass"}
_STOCK |= {"else:", "}else{", "try:", "try{", "break", "continue", "end", "}", "{", "]", "[", "*/", "/**", "</div>"}


class Written(NamedTuple):
    """A line that a hunk added or kept."""

    text: str
    key: str
    added: bool


class Pair(NamedTuple):
    """The same text on both sides. A side has several lines where a formatter wrapped or joined them."""

    indexes: list[int]
    lines: list[Line]


class Run(NamedTuple):
    pairs: list[Pair]  # in order
    evidence: float


def _pair(written: Sequence[Written], index: int, first: Line, direction: int) -> Pair | None:
    """The fewest lines, from these two on, that spell the same. They are listed in the order of the walk."""
    pair = Pair([index], [first])
    ours = written[index].key[::direction]
    theirs = first.key[::direction]
    while ours != theirs:
        if ours.startswith(theirs) and (line := pair.lines[-1].neighbour(direction)):
            pair.lines.append(line)
            theirs += line.key[::direction]
        elif theirs.startswith(ours) and 0 <= (index := index + direction) < len(written):
            pair.indexes.append(index)
            ours += written[index].key[::direction]
        else:
            return None
    return pair


def _extend(written: Sequence[Written], start: Pair, direction: int) -> list[Pair]:
    """The pairs that follow or precede one without a break. Filler that only one side has is stepped over."""
    edge = -1 if direction > 0 else 0
    index = start.indexes[edge] + direction
    line = start.lines[edge].neighbour(direction)
    pairs: list[Pair] = []
    while line:
        ours = written[index] if 0 <= index < len(written) else None
        if ours and ours.key == line.key and (ours.key or ours.text == line.text):
            pair = Pair([index], [line])
        elif not line.key and line.text and direction > 0 and len((pairs or [start])[-1].lines) > 1:
            (pairs or [start])[-1].lines.append(line)  # It closes what was wrapped.
            line = line.after
            continue
        elif not ours:
            break
        elif not ours.key and (line.key or ours.text):
            index += direction
            continue
        elif not line.key:
            line = line.neighbour(direction)
            continue
        elif found := _pair(written, index, line, direction):
            pair = Pair(found.indexes[::direction], found.lines[::direction])
        else:
            break
        pairs.append(pair)
        index = pair.indexes[edge] + direction
        line = pair.lines[edge].neighbour(direction)
    return pairs[::direction]


def _evidence(draft: Draft, pairs: Sequence[Pair]) -> float:
    keys = [line.key for pair in pairs for line in pair.lines if line.key]
    return sum((1 if key in _STOCK else len(key)) / len(draft.having(key)) for key in keys)


def _runs(draft: Draft, written: Sequence[Written]) -> list[Run]:
    """Every stretch that the hunk and the draft share, the most telling first."""
    runs = []
    seen: set[tuple[int, Line]] = set()
    settled: set[int] = set()
    indexes = [index for index, one in enumerate(written) if one.key]
    for index in sorted(indexes, key=lambda index: len(draft.having(written[index].key)) or _MOST_STARTS):
        if index in settled:
            continue
        starts = draft.having(written[index].key) or draft.rewrapped(written[index].key)
        for line in starts if len(starts) <= _MOST_STARTS else ():
            if (index, line) in seen or not (start := _pair(written, index, line, 1)):
                continue
            pairs = [*_extend(written, start, -1), start, *_extend(written, start, 1)]
            runs.append(Run(pairs, _evidence(draft, pairs)))
            seen.update((pair.indexes[0], pair.lines[0]) for pair in pairs)
            if len(starts) == 1 and runs[-1].evidence >= _BEYOND_DOUBT:
                settled.update(index for pair in pairs for index in pair.indexes)
    return sorted(runs, key=lambda run: -run.evidence)


class Match:
    """`pairs` are trusted. One of the `doubtful` lines may be the hunk's, so no older change should get them."""

    def __init__(self, draft: Draft, written: Sequence[Written]) -> None:
        self.pairs: dict[int, Pair] = {}  # by each of its indexes
        self.doubtful: list[Line] = []
        self._draft = draft
        self._written = written
        self._taken: set[Line] = set()
        runs = _runs(draft, written)
        self._runs_at: dict[int, list[Run]] = {}
        for run in runs:
            for pair in run.pairs:
                self._runs_at.setdefault(pair.indexes[0], []).append(run)
        weak = [run for run in runs if not self._take_alone(run)]
        while weak:
            left = [run for run in weak if not self._take_beside(run)]
            if len(left) == len(weak):
                break
            weak = left
        for run in weak:
            for pair in self._free(run):
                if any(written[index].added for index in pair.indexes):
                    self.doubtful += pair.lines if run.evidence >= _ENOUGH / 4 or self._is_all(run.pairs) else []

    def _free(self, run: Run) -> list[Pair]:
        return [
            pair
            for pair in run.pairs
            if self._taken.isdisjoint(pair.lines) and self.pairs.keys().isdisjoint(pair.indexes)
        ]

    def _take(self, pairs: Sequence[Pair]) -> None:
        for pair in pairs:
            self._taken.update(pair.lines)
            self.pairs.update(dict.fromkeys(pair.indexes, pair))

    def _is_all(self, pairs: Sequence[Pair]) -> bool:
        first = pairs[0].indexes[0]
        last = pairs[-1].indexes[-1]
        outside = (
            self._written[index] for side in (range(first), range(last + 1, len(self._written))) for index in side
        )
        return not any(one.key for one in outside)

    def _take_alone(self, run: Run) -> bool:
        """Whether the run is dealt with."""
        if not (pairs := self._free(run)):
            return True
        evidence = run.evidence if len(pairs) == len(run.pairs) else _evidence(self._draft, pairs)
        is_all = self._is_all(pairs)
        if evidence < (_ENOUGH_FOR_ALL if is_all else _ENOUGH):
            return False
        for rival in self._runs_at[pairs[len(pairs) // 2].indexes[0]]:
            if rival is run or (is_all and not self._is_all(rival.pairs)):
                continue
            if _evidence(self._draft, self._free(rival)) >= evidence * _RIVAL_SHARE:
                return False
        self._take(pairs)
        return True

    def _take_beside(self, run: Run) -> bool:
        """A weak run counts if it stands where the hunk has it, next to lines that are matched."""
        if not (pairs := self._free(run)):
            return True
        vouching = self._is_beside(pairs[0], -1) + self._is_beside(pairs[-1], 1)
        telling = any(len(line.key) > 3 and line.key not in _STOCK for pair in pairs for line in pair.lines)
        if vouching < (1 if telling else 2):
            return False
        self._take(pairs)
        return True

    def _is_beside(self, pair: Pair, direction: int) -> bool:
        edge = -1 if direction > 0 else 0
        for gap in range(1, _WIDEST_GAP + 1):
            if neighbour := self.pairs.get(pair.indexes[edge] + gap * direction):
                for line in islice(pair.lines[edge].onwards(direction), gap + _WIDEST_GAP // 2):
                    if line in self._taken:
                        return any(
                            self.pairs.get(near) and line in self.pairs[near].lines for near in _around(neighbour)
                        )
                return False
        return False


def _around(pair: Pair) -> range:
    """Filler may be the nearest match in the hunk, while the walk through the draft steps over it."""
    return range(pair.indexes[0] - 3, pair.indexes[-1] + 4)
