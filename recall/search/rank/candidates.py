"""The first pass over sessions: score all that match from row ids alone, and pick the turns worth reading."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from heapq import nlargest
from itertools import repeat
from operator import add

from msgspec import Struct

from recall.index import rowid
from recall.index.read.reader import Reader
from recall.index.rowid import COPIED, SESSION_SHIFT, TRAITS_MASK, TURN_SHIFT
from recall.model.kinds import VARIETIES, variety_of
from recall.model.session import TranscriptEntry
from recall.search.query.expand import Expansion
from recall.search.rank.postings import look_up, rarity

ABANDONED_WEIGHT = 0.6  # of text that was rewound
SESSION_K1, SESSION_B = 1.8, 0.9  # BM25's saturation and length normalisation
_SHARED_ROWS = 1500
_ALL_TRAITS = range(len(rowid.INDEXED_VARIETIES) << rowid.KIND_SHIFT)
Scores = dict[int, float]  # by session


class RoughTurn(Struct, frozen=True):
    number: int
    score: float  # estimated from row ids
    groups: set[int]  # of its passages that match


def text_weight(variety: str, abandoned: bool) -> float:
    return VARIETIES[variety].weight * (ABANDONED_WEIGHT if abandoned else 1)


def entry_weight(entry: TranscriptEntry) -> float:
    return text_weight(variety_of(entry), entry.abandoned)


WEIGHT_BY_TRAITS = [
    text_weight(rowid.variety_of_row(traits), bool(traits & rowid.ABANDONED))
    / (1 + rowid.typical_length(traits) / 6000)
    for traits in _ALL_TRAITS
]


def bm25(counts: dict[int, int], worth: float, lengths: dict[int, int], usual_length: float) -> Scores:
    """One term's score in each whole session, with matching passages counted as its occurrences."""
    base = SESSION_K1 * (1 - SESSION_B)
    slope = SESSION_K1 * SESSION_B / usual_length
    return {session: worth * count / (count + base + slope * lengths[session]) for session, count in counts.items()}


def of_kinds(rows: list[int], kinds: Collection[str] | None) -> list[int]:
    if kinds is None:
        return rows
    wanted = [rowid.variety_of_row(traits) in kinds for traits in _ALL_TRAITS]
    return [row for row in rows if wanted[row & TRAITS_MASK]]


def span_of(rows: list[int], session: int) -> tuple[int, int]:
    """Where a session's rows start and end."""
    start = bisect_left(rows, session << SESSION_SHIFT)
    return start, bisect_left(rows, (session + 1) << SESSION_SHIFT, start)


def rows_in(rows: list[int], session: int) -> list[int]:
    return rows[slice(*span_of(rows, session))]


def rows_per_session(rows: list[int]) -> dict[int, int]:
    if not rows or len(rows) < 6 * (rows[-1] >> SESSION_SHIFT):
        return Counter([row >> SESSION_SHIFT for row in rows])
    counts = {}
    start = 0
    while start < len(rows):  # With many rows in each session, jumping beats counting.
        session = rows[start] >> SESSION_SHIFT
        end = bisect_left(rows, (session + 1) << SESSION_SHIFT, start)
        counts[session] = end - start
        start = end
    return counts


def earlier_relatives(reader: Reader, covered: set[int]) -> dict[int, list[int]]:
    """For each fork, who may have said its copied text first: its covered ancestors, else its older siblings."""
    forks = reader.forks()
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
        copies = [row for row in rows_in(rows, fork) if row & COPIED]
        if copies and any(start < end for start, end in (span_of(rows, other) for other in earlier)):
            repeats.update(copies)
    return [row for row in rows if row not in repeats] if repeats else rows


class Candidates:
    def __init__(self, reader: Reader, expansion: Expansion, covered: set[int], kinds: Collection[str] | None) -> None:
        sizes = reader.sizes()
        sessions = len(sizes.lengths)
        passages = 2 * (sizes.turns + sessions)
        usual_length = max(sum(sizes.lengths.values()), 1) / max(sessions, 1)
        relatives = earlier_relatives(reader, covered)
        self.recency = sizes.recency
        self.postings = look_up(reader.fulltext, expansion, passages)
        self.rarest = rarity(1, passages)
        self.holders: list[set[int]] = [set() for _ in expansion.clauses]  # by clause, in or out of scope
        self.whole = expansion.whole_clauses
        by_clause: list[Scores] = [{} for _ in expansion.clauses]
        for found in self.postings:
            rows = of_kinds(found.rows, kinds)
            counts = rows_per_session(rows)
            self.holders[found.clause].update(counts)
            found.rows = without_repeats(rows, relatives)
            if found.rows is not rows:
                counts = rows_per_session(found.rows)
            if len(covered) != sessions:
                counts = {session: count for session, count in counts.items() if session in covered}
            clause = expansion.clauses[found.clause]
            worth = clause.weight * clause.tiers[found.tier].weight * rarity(len(self.holders[found.clause]), sessions)
            scores = bm25(counts, worth, sizes.lengths, usual_length)
            by_clause[found.clause] = _combined(by_clause[found.clause], scores, max)
        self.session_scores: Scores = {}
        for scores in by_clause:
            self.session_scores = _combined(self.session_scores, scores, add)
        self._by_value = sorted(self.postings, key=lambda found: -found.value)

    def full_matches(self) -> set[int]:
        """Sessions that hold every term, in or out of scope."""
        return set.intersection(*[self.holders[clause] for clause in self.whole]) if self.whole else set()

    def keep_only(self, sessions: set[int]) -> None:
        self.session_scores = {session: score for session, score in self.session_scores.items() if session in sessions}

    def in_order(self, sessions: Iterable[int]) -> list[int]:
        """By whole-session score; among equals the newer first."""
        newest_first = sorted(sessions, key=self.recency.__getitem__, reverse=True)
        return sorted(newest_first, key=self.session_scores.__getitem__, reverse=True)

    def promising(self, count: int) -> set[int]:
        """Three views, since each misses some: dense sessions, those with every term, and terms close together."""
        scores = self.session_scores
        if len(scores) <= 2 * count:
            return set(scores)

        def best(sessions: Collection[int], most: int) -> list[int]:
            least = sorted(map(scores.__getitem__, sessions))[-most:][:1]
            return self.in_order([session for session in sessions if scores[session] >= least[0]])[:most]

        rows = [row for row in self._rows_with_most_terms() if row >> SESSION_SHIFT in scores]
        close = nlargest(count // 2, rows, key=self._weight_and_recency)
        complete = best(self.full_matches().intersection(scores), count // 2)
        return {*best(scores, count), *complete, *[row >> SESSION_SHIFT for row in close]}

    def _weight_and_recency(self, row: int) -> tuple[float, int]:
        return WEIGHT_BY_TRAITS[row & TRAITS_MASK], self.recency[row >> SESSION_SHIFT]

    def _rows_with_most_terms(self) -> Iterable[int]:
        """It gives up where there are so many that the dense sessions are sure to hold good ones."""
        lists = [[found.rows for found in self.postings if found.clause == clause] for clause in self.whole]
        rarest, *others = sorted(filter(None, lists), key=lambda tiers: sum(map(len, tiers))) or [[]]
        if sum(map(len, rarest)) > _SHARED_ROWS * (10 if others else 1):
            return ()
        shared = set[int]().union(*rarest)
        for tiers in others:
            shared = set[int]().union(*[_common(shared, rows) for rows in tiers]) or shared
        return shared

    def match_count(self, session: int) -> int:
        return len({row for found in self.postings for row in rows_in(found.rows, session)})

    def best_turns(self, session: int, count: int | None) -> list[RoughTurn]:
        turns: dict[int, dict[int, float]] = defaultdict(dict)  # each turn's best value for each clause
        matched: dict[int, list[int]] = defaultdict(list)
        for found in self._by_value:
            rows = found.rows
            start, end = span_of(rows, session)
            if count and len(turns) >= count and end - start > 4 * len(turns):  # A common word adds no further turn.
                bounds = [(bisect_left(rows, turn << TURN_SHIFT, start, end), turn) for turn in turns]
                some = [row for low, turn in bounds for row in rows[low : low + 4] if row >> TURN_SHIFT == turn]
            else:
                some = rows[start:end]
            for row in some:
                turn = row >> TURN_SHIFT
                matched[turn].append(row)
                if (value := found.value * WEIGHT_BY_TRAITS[row & TRAITS_MASK]) > turns[turn].get(found.clause, 0):
                    turns[turn][found.clause] = value
        ranked = sorted([(-sum(values.values()), matched[turn]) for turn, values in turns.items()])[:count]
        return [RoughTurn(rowid.turn_of(rows[0]), -score, set(map(rowid.group_of_row, rows))) for score, rows in ranked]


def _common(some: set[int], rows: list[int]) -> set[int]:
    if len(some) * 20 > len(rows):
        return some.intersection(rows)
    return {row for row in some if rows[bisect_left(rows, row) % len(rows)] == row}


def _combined(one: Scores, other: Scores, merge: Callable[[float, float], float]) -> Scores:
    """For speed, the larger of the two is changed and returned."""
    smaller, larger = sorted((one, other), key=len)
    larger.update(zip(smaller, map(merge, smaller.values(), map(larger.get, smaller, repeat(0.0))), strict=True))
    return larger
