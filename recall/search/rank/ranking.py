"""Rank sessions for a query: the promising ones are read, and scored by best entry, best turn and whole session."""

from collections.abc import Collection, Iterator
from heapq import nlargest
from math import exp

from msgspec import Struct

from recall.index.blocks import searchable_text
from recall.index.read.reader import Reader
from recall.index.rowid import group_of
from recall.index.schema import RECENCY_SHIFT
from recall.model.kinds import WORK_KINDS
from recall.model.results import Correction
from recall.model.session import TranscriptEntry, Turn
from recall.search.query.expand import Expansion
from recall.search.rank.asides import announces
from recall.search.rank.candidates import Candidates, RoughTurn, Scores, entry_weight
from recall.search.rank.evidence import Evidence, Matcher
from recall.search.rank.postings import corrections_seen, missing_terms

# The parts of a score, which `_shares` puts together. Nearness is in evidence.py, kind weights in model/kinds.py.
ENTRY = 0.35  # share of the best entry
TURN = 0.2  # share of the best turn
SESSION = 0.35  # share of the whole session
COMPLETE = 0.1  # bonus for holding every term of a short query, where each word is meant
SPELT_AS_TYPED = 1.0  # bonus for identifiers with their very punctuation, decisive where they are the whole query
TIMELY = 2.0  # bonus for being from the time that the query mentions
RECENCY = 0.02  # bonus for the newest session, fading over half a year
UNANSWERED, ONLY_ASKED, SETTLED = 0.75, 0.95, 1.05  # factors for the best turn: see `_standing`
NEIGHBOUR = 0.75  # what a match in the turn before or after adds to a turn
OPENING = 1.1  # factor for the title and the first prompt, which say what the session is about
ANNOUNCING = 0.6  # factor for a short reply that only says what comes next

ENTRY_WORDS, TURN_WORDS = 60, 200  # usual lengths
PROMISING = 24  # sessions whose turns are estimated
READ = 12  # sessions whose best turns are read
TURNS_READ = 3
HOPELESS = 0.5  # A session below this share of the best estimate is read only if it is shown.
_HALF_A_YEAR = 180 * 86_400_000 << RECENCY_SHIFT
_OUTPUT_KINDS = ("error", "patch")
_SETTLING = ("decided", "decision", "settled", "fixed", "solved", "cause", "the fix", "we chose", "went with")


class Quote(Struct, frozen=True):
    """A matching entry."""

    score: float
    turn: int
    entry: TranscriptEntry
    fuzzy_share: float = 0.0
    together: bool = False  # every term stands in one place


class Ranked(Struct):
    session: int
    score: float
    shares: dict[str, float]  # the named parts of the score
    quotes: list[Quote] = []  # the best first; empty until the session has been read
    close: bool = False  # one turn holds every term
    similarity: float | None = None
    by_meaning: bool = False  # a passage is as similar as the threshold asks
    alternative: int = 0  # which of the queries it matches best
    matches: int = 0  # their number, if `quotes` holds only some
    semantic_rank: int | None = None


class _Reading(Struct):
    quotes: list[Quote] = []
    turn_score: float = 0.0  # of the best turn
    standing: float = 1.0  # of the best turn
    close: bool = False
    literal: int = 0  # terms found with their very punctuation


def _standing(turn: Turn, quotes: list[Quote]) -> float:
    """A turn that answers is worth more than one that only asks."""
    replies = [entry.text for entry in turn if entry.kind == "assistant"]
    if not replies:
        return UNANSWERED if all(quote.entry.kind == "user" for quote in quotes) else 1.0
    if any(map(replies[-1][:2000].lower().__contains__, _SETTLING)):
        return SETTLED
    return ONLY_ASKED if all(quote.entry.kind == "user" and "?" in quote.entry.text for quote in quotes) else 1.0


def _beside(number: int, evidence: dict[int, Evidence]) -> float:
    """The value of the terms that a turn lacks and the turn before or after holds."""
    beside = [evidence[other].values for other in (number - 1, number + 1) if other in evidence]
    held = evidence[number].values
    return sum({clause: value for values in beside for clause, value in values.items() if clause not in held}.values())


class Ranking:
    def __init__(self, reader: Reader, expansion: Expansion, covered: set[int], kinds: Collection[str] | None) -> None:
        self._reader = reader
        self.expansion = expansion
        self.candidates = Candidates(reader, expansion, covered, kinds)
        self.finder = Matcher(expansion, self.candidates.postings)

    def missing(self, session: int) -> list[str]:
        return missing_terms(self.expansion, lambda clause: session in self.candidates.holders[clause])

    def corrections(self) -> list[Correction]:
        return corrections_seen(self.expansion, lambda one: bool(self.candidates.holders[one] - self._reader.hidden))

    def quotes(self, session: int, turns: int | None) -> list[Quote]:
        """Matching entries of its best turns, or of all."""
        return self._read(session, self.candidates.best_turns(session, turns)).quotes

    def ranked(self) -> Iterator[Ranked]:
        """Every matching session. The order does not depend on how many are asked for, so pages fit together."""
        if not (whole := self.candidates.session_scores):
            return
        timely = self._timely()
        also_read = set(nlargest(READ // 2, whole.keys() & timely.keys(), key=lambda one: whole[one] * timely[one]))
        promising = self.candidates.promising(PROMISING) | also_read
        turns = {session: self.candidates.best_turns(session, TURNS_READ) for session in promising}
        top_whole = max(whole.values())
        top_turn = max(best[0].score for best in turns.values())
        rough = {
            one: turns[one][0].score / top_turn * (1 - SESSION) + whole[one] / top_whole * SESSION for one in turns
        }
        chosen = sorted(turns, key=lambda session: (rough[session], self.candidates.recency[session]), reverse=True)
        hopeful = [session for session in chosen[:READ] if rough[session] >= HOPELESS * rough[chosen[0]]]
        readings = {session: self._read(session, turns[session]) for session in {*hopeful, *also_read}}
        scored = self._shares({session: one for session, one in readings.items() if one.quotes}, top_whole, timely)
        read = sorted(scored, key=lambda item: (-item.score, -self.candidates.recency[item.session]))
        yield from read
        # The others follow by their estimates, each held just below the one before.
        score = min((item.score for item in read), default=1.0)
        for session in chosen:
            if session not in readings:
                score = min(score * 0.9999, rough[session])
                yield Ranked(session, score, {"session": score})
        for session in self.candidates.in_order(whole.keys() - turns.keys()):
            score = min(score * 0.9999, SESSION * whole[session] / top_whole)
            yield Ranked(session, score, {"session": score})

    def _timely(self) -> Scores:
        if not (period := self.expansion.period):
            return {}
        return {session: fit for session, first, last in self._reader.activity() if (fit := period.fit(first, last))}

    def _shares(self, readings: dict[int, _Reading], top_whole: float, timely: Scores) -> Iterator[Ranked]:
        """Each session's score, part by part, under the names that `--explain` shows."""
        candidates = self.candidates
        top_entry = max((reading.quotes[0].score for reading in readings.values()), default=0)
        top_turn = max((reading.turn_score for reading in readings.values()), default=0)
        newest = max(candidates.recency.values())
        complete = candidates.full_matches() if len(candidates.whole) <= 4 else set()
        for session, reading in readings.items():
            best = reading.quotes[0]
            best_said = next((quote for quote in reading.quotes if quote.entry.kind not in WORK_KINDS), best)
            weight = max(entry_weight(best.entry), entry_weight(best_said.entry))
            shares = {
                "entry": ENTRY * best.score / top_entry,
                "turn": TURN * reading.turn_score / top_turn,
                "session": SESSION * candidates.session_scores[session] / top_whole * weight**0.5,
            }
            base = sum(shares.values())
            shares["complete"] = base * COMPLETE if session in complete else 0
            shares["literal"] = SPELT_AS_TYPED * (reading.literal / len(candidates.whole)) ** 2
            shares["date"] = base * TIMELY * timely.get(session, 0)
            shares["answered"] = base * (reading.standing - 1)
            shares["recency"] = base * RECENCY * exp((candidates.recency[session] - newest) / _HALF_A_YEAR)
            yield Ranked(session, sum(shares.values()), shares, reading.quotes, reading.close)

    def _read(self, session: int, turns: list[RoughTurn]) -> _Reading:
        reading = _Reading()
        evidence: dict[int, Evidence] = {}  # by turn
        standings: dict[int, float] = {}
        scores: dict[int, float] = {}
        for rough in turns:
            turn = self._reader.turn(session, rough.number)
            together = Evidence()
            said = [entry for entry in turn if entry.kind not in WORK_KINDS]
            found = list(self._weigh_entries(said, rough, together))
            without_work = together.bm25(TURN_WORDS)
            found += self._weigh_entries([entry for entry in turn if entry.kind in WORK_KINDS], rough, together)
            if found:
                reading.quotes += found
                evidence[rough.number] = together
                scores[rough.number] = max(without_work, together.bm25(TURN_WORDS))  # A long patch dilutes nothing.
                standings[rough.number] = _standing(turn, found) if rough.number else 1.0
        for number in evidence:
            score = scores[number] + NEIGHBOUR * _beside(number, evidence)
            if score * standings[number] > reading.turn_score * reading.standing:
                reading.turn_score = score
                reading.standing = standings[number]
        reading.quotes.sort(key=lambda quote: (-quote.score, quote.entry.seq))
        reading.close = any(together.values.keys() >= {*self.candidates.whole} for together in evidence.values())
        reading.literal = len({clause for together in evidence.values() for clause in together.literal})
        return reading

    def _weigh_entries(self, turn: Turn, rough: RoughTurn, together: Evidence) -> Iterator[Quote]:
        """The matching entries, whose evidence is also added to `together`."""
        for entry in turn:
            if group_of(entry) in rough.groups:
                is_output = entry.kind in _OUTPUT_KINDS
                evidence = self.finder.weigh(searchable_text(entry), discount_asides=True, is_output=is_output)
                weight = entry_weight(entry) * (ANNOUNCING if announces(entry) else 1)
                together.add(evidence, weight)
                if evidence.counts:
                    weight *= OPENING if entry.seq <= 1 and entry.kind in ("title", "user") else 1
                    score = evidence.bm25(ENTRY_WORDS) * weight
                    yield Quote(score, rough.number, entry, evidence.fuzzy_share, evidence.together)
