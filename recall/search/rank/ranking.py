"""Rank sessions for a query: the promising ones are read, and scored by best entry, best turn and whole session."""

from collections.abc import Collection, Iterator
from heapq import nlargest
from math import exp
from typing import NamedTuple

from msgspec import Struct

from recall.index.read.reader import Reader
from recall.index.rowid import group_of
from recall.index.schema import RECENCY_SHIFT
from recall.model.kinds import KINDS
from recall.model.results import Correction
from recall.model.session import TranscriptEntry, Turn
from recall.search.query.expand import Expansion
from recall.search.rank.candidates import ABANDONED_WEIGHT, Candidates
from recall.search.rank.evidence import Evidence, Matcher
from recall.search.rank.postings import corrections_seen, missing_terms

ENTRY, TURN, SESSION = 0.35, 0.3, 0.35
ENTRY_WORDS, TURN_WORDS = 60, 200  # usual lengths
PROMISING, READ, TURNS_READ = 24, 12, 3
HOPELESS = 0.5  # of the best rough score: such a session is not read unless it is shown
UNANSWERED, ONLY_ASKED, SETTLED = 0.75, 0.95, 1.05
COMPLETE = 0.1  # bonus for holding every term of a short query, where each word is meant
TIMELY = 1.0  # bonus for being from the time that the query mentions
NEIGHBOUR = 0.5  # what a match in the turn before or after adds to a turn
OPENING = 1.1  # the title and the first prompt say what the session is about
RECENCY, _HALF_A_YEAR = 0.02, 180 * 86_400_000 << RECENCY_SHIFT
_SETTLING = ("decided", "decision", "settled", "fixed", "solved", "cause", "the fix", "we chose", "went with")


class Quote(NamedTuple):
    """A matching entry."""

    score: float
    turn: int
    entry: TranscriptEntry
    fuzzy_share: float = 0.0


class Ranked(Struct):
    session: int
    score: float
    shares: dict[str, float]  # they add up to the score
    quotes: list[Quote] = []  # the best first; empty until the session has been read
    close: bool = False  # one turn holds every term
    similarity: float | None = None
    alternative: int = 0  # which of the queries it matches best
    matches: int = 0  # where `quotes` holds fewer than all
    semantic_rank: int | None = None


class _Reading(NamedTuple):
    quotes: list[Quote]
    turn_score: float
    standing: float  # of the best turn: see `_standing`
    close: bool
    literal: int  # terms found with their very punctuation


def entry_weight(entry: TranscriptEntry) -> float:
    return KINDS[entry.kind].weight * (ABANDONED_WEIGHT if entry.abandoned else 1)


def _standing(turn: Turn, quotes: list[Quote]) -> float:
    """A turn that answers is worth more than one that only asks."""
    replies = [entry.text for entry in turn if entry.kind == "assistant"]
    if not replies:
        return UNANSWERED if all(quote.entry.kind == "user" for quote in quotes) else 1.0
    if any(map(replies[-1][:2000].lower().__contains__, _SETTLING)):
        return SETTLED
    return ONLY_ASKED if all(quote.entry.kind == "user" and "?" in quote.entry.text for quote in quotes) else 1.0


class Ranking:
    def __init__(self, reader: Reader, expansion: Expansion, covered: set[int], kinds: Collection[str] | None) -> None:
        self._reader, self.expansion = reader, expansion
        self.candidates = Candidates(reader, expansion, covered, kinds)
        self.finder = Matcher(expansion, self.candidates.postings)
        self._whole = {number for number, clause in enumerate(expansion.clauses) if clause.whole}

    def missing(self, session: int) -> list[str]:
        return missing_terms(self.expansion, lambda clause: session in self.candidates.holders[clause])

    def corrections(self) -> list[Correction]:
        return corrections_seen(self.expansion, lambda one: bool(self.candidates.holders[one] - self._reader.hidden))

    def match_count(self, session: int) -> int:
        return self.candidates.match_count(session)

    def quotes(self, session: int, turns: int | None) -> list[Quote]:
        """Matching entries of its best turns, or of all."""
        return self._read(session, self.candidates.best_turns(session, turns)).quotes

    def ranked(self) -> Iterator[Ranked]:
        """Every matching session. The order does not depend on how many are asked for, so pages fit together."""
        whole, recency = self.candidates.session_scores, self.candidates.recency
        if not whole:
            return
        timely = self._timely()
        also_read = set(nlargest(READ // 2, whole.keys() & timely.keys(), key=lambda one: whole[one] * timely[one]))
        promising = self.candidates.promising(PROMISING) | also_read
        turns: dict[int, list[tuple[int, float, set[int]]]] = {
            session: self.candidates.best_turns(session, TURNS_READ) for session in promising
        }
        top_whole, top_rough = max(whole.values()), max(best[0][1] for best in turns.values())

        def rough(session: int) -> float:
            return turns[session][0][1] / top_rough * (1 - SESSION) + whole[session] / top_whole * SESSION

        chosen = sorted(turns, key=lambda session: (rough(session), recency[session]), reverse=True)
        hopeful = [session for session in chosen[:READ] if rough(session) >= HOPELESS * rough(chosen[0])]
        readings = {session: self._read(session, turns[session]) for session in {*hopeful, *also_read}}
        read = self._scored({session: one for session, one in readings.items() if one.quotes}, top_whole, timely)
        yield from read
        score = min((item.score for item in read), default=1.0)
        for session in chosen:
            if session not in readings:
                yield Ranked(session, score := min(score * 0.9999, rough(session)), {"session": score})
        for session in self.candidates.in_order(whole.keys() - turns.keys()):
            yield Ranked(
                session, score := min(score * 0.9999, SESSION * whole[session] / top_whole), {"session": score}
            )

    def _timely(self) -> dict[int, float]:
        if not (period := self.expansion.period):
            return {}
        rows = self._reader.db.execute("SELECT id, first_at, last_at FROM session")
        return {session: fit for session, first, last in rows if (fit := period.fit(first, last))}

    def _scored(self, readings: dict[int, _Reading], top_whole: float, timely: dict[int, float]) -> list[Ranked]:
        if not readings:
            return []
        whole, recency = self.candidates.session_scores, self.candidates.recency
        top_entry = max(reading.quotes[0].score for reading in readings.values())
        top_turn, newest = max(reading.turn_score for reading in readings.values()), max(recency.values())
        ranked, full = [], self.candidates.full_matches()
        for session, reading in readings.items():
            shares = {
                "entry": ENTRY * reading.quotes[0].score / top_entry,
                "turn": TURN * reading.turn_score / top_turn,
                "session": SESSION * whole[session] / top_whole * entry_weight(reading.quotes[0].entry) ** 0.5,
            }
            base = sum(shares.values())
            shares["complete"] = base * COMPLETE * (session in full and len(self._whole) <= 4)
            shares["literal"] = (reading.literal / len(self._whole)) ** 2  # decisive where it is the whole query
            shares["date"] = base * TIMELY * timely.get(session, 0)
            shares["answered"] = base * (reading.standing - 1)
            shares["recency"] = base * RECENCY * exp((recency[session] - newest) / _HALF_A_YEAR)
            ranked.append(Ranked(session, sum(shares.values()), shares, reading.quotes, reading.close))
        return sorted(ranked, key=lambda item: (-item.score, -recency[item.session]))

    def _read(self, session: int, turns: list[tuple[int, float, set[int]]]) -> _Reading:
        quotes: list[Quote] = []
        weighed: dict[int, tuple[Evidence, float]] = {}
        for number, _, lanes in turns:
            turn, together = self._reader.turn(session, number), Evidence()
            if found := list(self._weigh_entries(turn, number, lanes, together)):
                quotes += found
                weighed[number] = together, _standing(turn, found) if number else 1.0
        best, standing = 0.0, 1.0
        for number, (together, its_standing) in weighed.items():
            beside = [weighed[other][0].values for other in (number - 1, number + 1) if other in weighed]
            added = {
                clause: value for values in beside for clause, value in values.items() if clause not in together.values
            }
            score = together.score(TURN_WORDS) + NEIGHBOUR * sum(added.values())
            if score * its_standing > best * standing:
                best, standing = score, its_standing
        close = any(self._whole.issubset(together.values) for together, _ in weighed.values())
        literal = len({clause for together, _ in weighed.values() for clause in together.literal})
        return _Reading(
            sorted(quotes, key=lambda quote: (-quote.score, quote.entry.seq)), best, standing, close, literal
        )

    def _weigh_entries(self, turn: Turn, number: int, lanes: set[int], together: Evidence) -> Iterator[Quote]:
        for entry in turn:
            if group_of(entry) in lanes:
                evidence, weight = self.finder.weigh(entry.text), entry_weight(entry)
                together.add(evidence, weight)
                if evidence.counts:
                    weight *= OPENING if entry.seq <= 1 and entry.kind in ("title", "user") else 1
                    yield Quote(evidence.score(ENTRY_WORDS) * weight, number, entry, evidence.fuzzy_share)
