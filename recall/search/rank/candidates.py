"""The first pass over sessions: score all that match from row ids alone, and pick the turns worth reading."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from heapq import nlargest
from itertools import repeat
from operator import add

from recall.index.read.reader import Reader
from recall.index.rowid import ABANDONED, COPIED, LAST_TURN, SESSION_SHIFT, TURN_SHIFT, kind_of, typical_length
from recall.model.kinds import INDEXABLE_KINDS, KINDS
from recall.search.query.expand import Expansion
from recall.search.rank.postings import look_up, rarity

ABANDONED_WEIGHT = 0.6
SESSION_K1, SESSION_B = 1.8, 0.9
_SHARED_ROWS = 1500
_LANE = (1 << TURN_SHIFT) - 1
LANE_WEIGHTS = [
    KINDS[kind_of(lane)].weight * (ABANDONED_WEIGHT if lane & ABANDONED else 1) / (1 + typical_length(lane) / 6000)
    for lane in range(_LANE + 1)
]


def of_kinds(rows: list[int], kinds: Collection[str] | None) -> list[int]:
    if kinds is None:
        return rows
    wanted = [kind in kinds for kind in INDEXABLE_KINDS]
    return [row for row in rows if wanted[row >> 5 & 7]]


def span_of(rows: list[int], session: int) -> tuple[int, int]:
    """Where a session's rows start and end."""
    start = bisect_left(rows, session << SESSION_SHIFT)
    return start, bisect_left(rows, (session + 1) << SESSION_SHIFT, start)


def rows_per_session(rows: list[int]) -> dict[int, int]:
    if not rows or len(rows) < 6 * (rows[-1] >> SESSION_SHIFT):
        return Counter([row >> SESSION_SHIFT for row in rows])
    counts, start = {}, 0
    while start < len(rows):  # with many rows in each session, jumping beats counting
        session = rows[start] >> SESSION_SHIFT
        end = bisect_left(rows, (session + 1) << SESSION_SHIFT, start)
        counts[session], start = end - start, end
    return counts


def earlier_relatives(reader: Reader, covered: set[int]) -> dict[int, list[int]]:
    """For each fork, who may have said its copied text first: its covered ancestors, else its older siblings."""
    forks = reader.db.execute(
        """SELECT fork.id, parent.id, fork.parent_id FROM session fork
        LEFT JOIN session parent ON parent.native_id = fork.parent_id AND parent.harness = fork.harness
        WHERE fork.parent_id != '' AND fork.has_copies ORDER BY fork.started_at, fork.ref"""
    ).fetchall()
    parents = {fork: parent for fork, parent, _ in forks}
    siblings: dict[str, list[int]] = {}
    relatives = {}
    for fork, parent, parent_name in forks:
        line: list[int] = []
        while parent is not None and parent != fork and parent not in line:
            line.append(parent)
            parent = parents.get(parent)
        older = siblings.setdefault(parent_name, [])
        if fork in covered:
            relatives[fork] = [session for session in line if session in covered] or older.copy()
            older.append(fork)
    return relatives


def without_repeats(rows: list[int], relatives: dict[int, list[int]]) -> list[int]:
    """Drop the copied passages of forks whose earlier relatives match too, so that copied text gives one hit."""
    repeats: set[int] = set()
    for fork, earlier in relatives.items():
        copies = [row for row in rows[slice(*span_of(rows, fork))] if row & COPIED]
        if copies and any(start < end for start, end in (span_of(rows, other) for other in earlier)):
            repeats.update(copies)
    return [row for row in rows if row not in repeats] if repeats else rows


class Candidates:
    def __init__(self, reader: Reader, expansion: Expansion, covered: set[int], kinds: Collection[str] | None) -> None:
        sizes = reader.sizes()
        self.recency, count = sizes.recency, len(sizes.lengths)
        passages = 2 * (sizes.turns + count)
        self.postings = look_up(reader.fulltext, expansion, passages)
        self.rarest = rarity(1, passages)
        self.holders: list[set[int]] = [set() for _ in expansion.clauses]  # by clause, in or out of scope
        self._whole = [number for number, clause in enumerate(expansion.clauses) if clause.whole]
        relatives, lengths = earlier_relatives(reader, covered), sizes.lengths
        base, slope = SESSION_K1 * (1 - SESSION_B), SESSION_K1 * SESSION_B * count / max(sum(lengths.values()), 1)
        by_clause: list[dict[int, float]] = [{} for _ in expansion.clauses]
        for found in self.postings:
            rows = of_kinds(found.rows, kinds)
            counts, holders, clause = (
                rows_per_session(rows),
                self.holders[found.clause],
                expansion.clauses[found.clause],
            )
            holders.update(counts)
            found.rows = without_repeats(rows, relatives)
            counts = counts if found.rows is rows else rows_per_session(found.rows)
            worth = clause.weight * clause.tiers[found.tier].weight * rarity(len(holders), count)
            counts = counts if len(covered) == count else {one: n for one, n in counts.items() if one in covered}
            scores = {one: worth * n / (n + base + slope * lengths[one]) for one, n in counts.items()}
            by_clause[found.clause] = _combined(by_clause[found.clause], scores, max)
        # BM25 of the whole session, with passages counted for occurrences
        self.session_scores: dict[int, float] = {}
        for scores in by_clause:
            self.session_scores = _combined(self.session_scores, scores, add)
        self._by_value = sorted(self.postings, key=lambda found: -found.value)

    def full_matches(self) -> set[int]:
        """Sessions that hold every term, in or out of scope."""
        return set.intersection(*[self.holders[clause] for clause in self._whole]) if self._whole else set()

    def keep_only(self, sessions: set[int]) -> None:
        self.session_scores = {session: score for session, score in self.session_scores.items() if session in sessions}

    def in_order(self, sessions: Iterable[int]) -> list[int]:
        """By whole-session score; among equals the newer first."""
        newest_first = sorted(sessions, key=self.recency.__getitem__, reverse=True)
        return sorted(newest_first, key=self.session_scores.__getitem__, reverse=True)

    def promising(self, count: int) -> set[int]:
        """Three views, since each misses some: dense sessions, those with every term, and terms close together."""
        scores, recency = self.session_scores, self.recency
        if len(scores) <= 2 * count:
            return set(scores)

        def best(sessions: Collection[int], most: int) -> list[int]:
            least = sorted(map(scores.__getitem__, sessions))[-most:][:1]
            return self.in_order([session for session in sessions if scores[session] >= least[0]])[:most]

        rows = [row for row in self._rows_with_most_terms() if row >> SESSION_SHIFT in scores]
        close = nlargest(count // 2, rows, key=lambda row: (LANE_WEIGHTS[row & _LANE], recency[row >> SESSION_SHIFT]))
        complete = best(self.full_matches().intersection(scores), count // 2)
        return {*best(scores, count), *complete, *[row >> SESSION_SHIFT for row in close]}

    def _rows_with_most_terms(self) -> Iterable[int]:
        """None where there are so many that the dense sessions are sure to hold good ones."""
        lists = [[found.rows for found in self.postings if found.clause == clause] for clause in self._whole]
        rarest, *others = sorted(filter(None, lists), key=lambda tiers: sum(map(len, tiers))) or [[]]
        if sum(map(len, rarest)) > _SHARED_ROWS * (10 if others else 1):
            return ()
        shared = set[int]().union(*rarest)
        for tiers in others:
            shared = set[int]().union(*[_common(shared, rows) for rows in tiers]) or shared
        return shared

    def match_count(self, session: int) -> int:
        return len({row for found in self.postings for row in found.rows[slice(*span_of(found.rows, session))]})

    def best_turns(self, session: int, count: int | None) -> list[tuple[int, float, set[int]]]:
        """Each turn with a rough score and its matching lanes, the best first."""
        turns: dict[int, dict[int, float]] = {}
        lanes: dict[int, set[int]] = {}
        for found in self._by_value:
            rows = found.rows
            start, end = span_of(rows, session)
            if count and len(turns) >= count and end - start > 4 * len(turns):  # a common word only refines
                bounds = [(bisect_left(rows, turn << TURN_SHIFT, start, end), turn) for turn in turns]
                some = [row for low, turn in bounds for row in rows[low : low + 4] if row >> TURN_SHIFT == turn]
            else:
                some = rows[start:end]
            for row in some:
                turn, value = row >> TURN_SHIFT, found.value * LANE_WEIGHTS[row & _LANE]
                if turn not in turns:
                    turns[turn], lanes[turn] = {}, set()
                lanes[turn].add(row & _LANE & ~7)
                if value > turns[turn].get(found.clause, 0):
                    turns[turn][found.clause] = value
        ranked = sorted([(-sum(values.values()), turn) for turn, values in turns.items()])[:count]
        return [(turn & LAST_TURN, -score, lanes[turn]) for score, turn in ranked]


def _common(some: set[int], rows: list[int]) -> set[int]:
    if len(some) * 20 > len(rows):
        return some.intersection(rows)
    return {row for row in some if rows[bisect_left(rows, row) % len(rows)] == row}


def _combined(
    one: dict[int, float], other: dict[int, float], merge: Callable[[float, float], float]
) -> dict[int, float]:
    """Reuses the larger of the two."""
    smaller, larger = sorted((one, other), key=len)
    larger.update(zip(smaller, map(merge, smaller.values(), map(larger.get, smaller, repeat(0.0))), strict=True))
    return larger
