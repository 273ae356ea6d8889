"""The first pass over sessions: score all that match from row ids alone, and pick the turns worth reading."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from heapq import nlargest

from recall.search.expand import Expansion
from recall.search.postings import Postings, look_up, rarity
from recall.sessions.blocks import (
    ABANDONED,
    COPIED,
    KINDS,
    LAST_TURN,
    SESSION_SHIFT,
    TURN_SHIFT,
    kind_of,
    typical_length,
)
from recall.sessions.reader import Reader

KIND_WEIGHTS = {
    "title": 1.0,
    "user": 1.0,
    "assistant": 0.9,
    "summary": 0.8,
    "command": 0.55,
    "file": 0.55,
    "error": 0.65,
    "reasoning": 0.6,
    "output": 0.5,
    "patch": 0.5,
}
ABANDONED_WEIGHT = 0.6
SESSION_K1, SESSION_B = 1.8, 0.9
_LANE = (1 << TURN_SHIFT) - 1
LANE_WEIGHTS = [
    KIND_WEIGHTS[kind_of(lane)] * (ABANDONED_WEIGHT if lane & ABANDONED else 1) / (1 + typical_length(lane) / 6000)
    for lane in range(_LANE + 1)
]


def of_kinds(rows: list[int], kinds: Collection[str] | None) -> list[int]:
    if kinds is None:
        return rows
    wanted = [kind in kinds for kind in KINDS]
    return [row for row in rows if wanted[row >> 5 & 7]]


def session_spans(rows: list[int]) -> dict[int, tuple[int, int]]:
    """Where each session's rows start and end."""
    spans, start, count = {}, 0, len(rows)
    while start < count:
        session = rows[start] >> SESSION_SHIFT
        end = bisect_left(rows, (session + 1) << SESSION_SHIFT, start)
        spans[session] = (start, end)
        start = end
    return spans


def earlier_relatives(reader: Reader, covered: set[int]) -> dict[int, list[int]]:
    """For each fork, who may have said its copied text first: its covered ancestors, else its older siblings."""
    forks = reader.db.execute(
        """SELECT fork.id, parent.id, fork.parent_id FROM session fork
        LEFT JOIN session parent ON parent.native_id = fork.parent_id AND parent.harness = fork.harness
        WHERE fork.parent_id != '' ORDER BY fork.started_at, fork.ref"""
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

    def span(session: int) -> tuple[int, int]:
        return bisect_left(rows, session << SESSION_SHIFT), bisect_left(rows, (session + 1) << SESSION_SHIFT)

    repeats: set[int] = set()
    for fork, earlier in relatives.items():
        start, end = span(fork)
        if start < end and any(low < high for low, high in map(span, earlier)):
            repeats.update(row for row in rows[start:end] if row & COPIED)
    return [row for row in rows if row not in repeats] if repeats else rows


class Candidates:
    def __init__(self, reader: Reader, expansion: Expansion, covered: set[int], kinds: Collection[str] | None) -> None:
        lengths, turns = {}, 0
        self.updated: dict[int, int] = {}
        for session, length, count, updated in reader.db.execute("SELECT id, length, turns, updated_at FROM session"):
            lengths[session], self.updated[session] = length, updated
            turns += count + 1
        self.postings = look_up(reader.fulltext, expansion, 2 * turns)
        self.rarest = rarity(1, 2 * turns)
        self.holders: list[set[int]] = [set() for _ in expansion.clauses]  # by clause, in or out of scope
        self._spans: list[dict[int, tuple[int, int]]] = []
        self._whole = [number for number, clause in enumerate(expansion.clauses) if clause.whole]
        relatives = earlier_relatives(reader, covered)
        usual = max(sum(lengths.values()), 1) / max(len(lengths), 1)
        norms = {session: SESSION_K1 * (1 - SESSION_B + SESSION_B * lengths[session] / usual) for session in covered}
        by_clause: list[dict[int, float]] = [{} for _ in expansion.clauses]
        presence: list[dict[int, float]] = [{} for _ in expansion.clauses]
        for found in self.postings:
            rows = of_kinds(found.rows, kinds)
            spans = session_spans(rows)
            holders, clause = self.holders[found.clause], expansion.clauses[found.clause]
            holders.update(spans)
            found.rows = without_repeats(rows, relatives)
            self._spans.append(spans := spans if found.rows is rows else session_spans(found.rows))
            worth = clause.weight * clause.tiers[found.tier].weight * rarity(len(holders), len(lengths))
            scores = by_clause[found.clause]
            for session, (start, end) in spans.items():
                if session in norms:
                    score = worth * (end - start) / (end - start + norms[session])
                    if score > scores.get(session, 0):
                        scores[session] = score
            presence[found.clause] = dict.fromkeys(spans, found.value) | presence[found.clause]
        self.session_scores = _summed(by_clause)  # BM25 of the whole session, counting passages for occurrences
        self._presence = _summed(presence)

    def full_matches(self) -> set[int]:
        """Sessions that hold every term, in or out of scope."""
        return set.intersection(*[self.holders[clause] for clause in self._whole]) if self._whole else set()

    def keep_only(self, sessions: set[int]) -> None:
        self.session_scores = {session: score for session, score in self.session_scores.items() if session in sessions}

    def promising(self, count: int) -> set[int]:
        """Three views, since each misses some: dense sessions, those with the most terms, and terms close together."""
        scores, updated, presence = self.session_scores, self.updated, self._presence
        if len(scores) <= 2 * count:
            return set(scores)
        dense = nlargest(count, scores, key=lambda session: (scores[session], updated[session]))
        complete = nlargest(count // 2, scores, key=lambda session: (presence[session], scores[session]))
        rows = [row for row in self._rows_with_most_terms() if row >> SESSION_SHIFT in scores]
        close = nlargest(count // 2, rows, key=lambda row: (LANE_WEIGHTS[row & _LANE], updated[row >> SESSION_SHIFT]))
        return {*dense, *complete, *[row >> SESSION_SHIFT for row in close]}

    def _rows_with_most_terms(self) -> Iterable[int]:
        lists = [[found.rows for found in self.postings if found.clause == clause] for clause in self._whole]
        lists = sorted(filter(None, lists), key=lambda tiers: sum(map(len, tiers)))
        if not lists or (len(lists) == 1 and sum(map(len, lists[0])) > 5000):
            return ()
        shared = set().union(*lists[0])
        for tiers in lists[1:]:
            shared = set().union(*[shared.intersection(rows) for rows in tiers]) or shared
        return shared

    def rows_of(self, session: int) -> set[int]:
        return {row for found, spans in self._each() if session in spans for row in found.rows[slice(*spans[session])]}

    def best_turns(self, session: int, count: int | None) -> list[tuple[int, float, set[int]]]:
        """Each turn with a rough score and its matching lanes, the best first."""
        turns: dict[int, dict[int, float]] = {}
        lanes: dict[int, set[int]] = {}
        held = sorted(
            ((found, spans[session]) for found, spans in self._each() if session in spans),
            key=lambda item: -item[0].value,
        )
        for found, (start, end) in held:
            rows = found.rows
            if count and len(turns) >= count and end - start > 4 * len(turns):  # a common word only refines
                bounds = [(bisect_left(rows, turn << TURN_SHIFT, start, end), turn) for turn in turns]
                some = [row for low, turn in bounds for row in rows[low : low + 3] if row >> TURN_SHIFT == turn]
            else:
                some = rows[start:end]
            for row in some:
                turn, value = row >> TURN_SHIFT, found.value * LANE_WEIGHTS[row & _LANE]
                if turn not in turns:
                    turns[turn], lanes[turn] = {}, set()
                lanes[turn].add(row & _LANE & ~7)
                if value > turns[turn].get(found.clause, 0):
                    turns[turn][found.clause] = value
        ranked = [(turn & LAST_TURN, sum(values.values()), lanes[turn]) for turn, values in turns.items()]
        return sorted(ranked, key=lambda item: (-item[1], item[0]))[:count]

    def _each(self) -> Iterable[tuple[Postings, dict[int, tuple[int, int]]]]:
        return zip(self.postings, self._spans, strict=True)


def _summed(parts: list[dict[int, float]]) -> dict[int, float]:
    total, *others = sorted(parts, key=len, reverse=True) or [{}]
    for part in others:
        for session, score in part.items():
            total[session] = total.get(session, 0) + score
    return total
