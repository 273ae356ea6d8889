"""Gather the candidates of both sources, and answer or abstain."""

from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import PurePath

from msgspec.structs import asdict

from recall.errors import Notice, RecallError
from recall.index.read.reader import Reader
from recall.index.read.selection import select
from recall.memories.index import open_memory_index
from recall.memories.scope import MemoryScope, resolve_scope
from recall.model.options import SessionFilter
from recall.model.session import TranscriptEntry, Turn
from recall.search.ask.judge import choose
from recall.search.ask.question import Question, read_question
from recall.search.ask.results import Answer, AnswerPath, MemoryPassage, Passage
from recall.search.ask.weighing import NO_ANSWER, THRESHOLD, Claim, Weigher
from recall.search.query.expand import expand
from recall.search.query.parse import check_query
from recall.search.rank.postings import look_up, rarity
from recall.search.rank.ranking import Ranking
from recall.text.remarks import is_question, reports_result

_SESSIONS = 8
_TURNS = 4
_CANDIDATES = 5
_LONGEST_PROMPT = 600  # characters; a longer prompt is mostly pasted, and holds words by chance
_BY_USER = 0.85  # factor for a prompt, which more often states a wish than a fact
_ON_THE_WAY = 0.9  # factor for a reply that goes on to announce the next step
_PER_RANK = 0.005  # Among near equals, the session that is most about the subject wins.
_ANSWERING_KINDS = ("assistant", "summary", "plan", "user")


def _standing(entry: TranscriptEntry) -> float:
    """A factor for the confidence of this entry's claims; 0 if it cannot answer anything."""
    if entry.kind not in _ANSWERING_KINDS or entry.status == "rejected" or entry.abandoned:
        return 0
    if entry.kind == "user":
        return 0 if len(entry.text) > _LONGEST_PROMPT or is_question(entry.text) else _BY_USER
    return 1 if reports_result(entry.text) else _ON_THE_WAY


def _claims(weigher: Weigher, turn: Turn, project: str) -> Iterator[tuple[Claim, TranscriptEntry]]:
    """The last entry comes first, since among equals it is the one that stands."""
    prompt = turn[0].text[:_LONGEST_PROMPT] if turn and turn[0].kind == "user" else ""
    for entry in reversed(turn):
        if standing := _standing(entry):
            claim = weigher.best_claim(entry.text, prompt, project)
            yield Claim(round(claim.confidence * standing, 3), claim.text), entry


def _passage(reader: Reader, ranking: Ranking, weigher: Weigher, session: int) -> Passage | None:
    row = reader.row(session)
    project = PurePath(row.cwd or "").name
    # Where only the title matches, the first turn answers.
    numbers = dict.fromkeys(turn.number or 1 for turn in ranking.candidates.best_turns(session, _TURNS))
    options = [
        (claim, entry, number)
        for number in numbers
        for claim, entry in _claims(weigher, reader.turn(session, number), project)
    ]
    if not options:
        return None
    claim, entry, number = max(options, key=lambda option: option[0].confidence)
    return Passage(
        text=claim.text,
        cite=f"{row.ref}:{entry.seq}",
        kind=entry.kind,
        path=AnswerPath(session=row.ref, turn=number, entry=entry.seq),
        confidence=claim.confidence,
        session=reader.session(row),
    )


def _passages(reader: Reader, ranking: Ranking, question: Question) -> list[Passage]:
    """One for each of the best sessions, the likeliest first."""
    weigher = Weigher(question, ranking.expansion, ranking.candidates.postings, ranking.candidates.rarest)
    found = [_passage(reader, ranking, weigher, item.session) for item in islice(ranking.ranked(), _SESSIONS)]
    ranked = sorted(enumerate(filter(None, found)), key=lambda pair: pair[0] * _PER_RANK - pair[1].confidence)
    return [passage for _, passage in ranked]


def _narrows_to_sessions(wanted: SessionFilter) -> bool:
    """A filter such as `--in` or `--since` asks about certain sessions, and no memory is one of them."""
    neutral = {"all_projects", "project", "exclude", "no_subagents"}
    return any(value for name, value in asdict(wanted).items() if name not in neutral)


def _memory(
    reader: Reader, question: Question, wanted: SessionFilter, cwd: str, warnings: list[Notice]
) -> MemoryPassage | None:
    with open_memory_index(reader.config) as index:
        warnings += index.warnings
        known = index.projects()
        environment = reader.config.environment
        try:
            scope = resolve_scope(known, cwd, environment, project=wanted.project, all_projects=wanted.all_projects)
        except RecallError as error:
            if error.type != "unknown_project":
                raise
            scope = MemoryScope()  # The project has only sessions.
        listed = list(index.listed())
        covered = {memory.row for memory in listed if scope.covers(memory.project_key) and not memory.archived}
        expansion = expand(question.subject, index.fulltext)
        postings = look_up(index.fulltext, expansion, len(listed))
        matching = [index.memory(row) for row in covered & {row for found in postings for row in found.rows}]
    weigher = Weigher(question, expansion, postings, rarity(1, max(len(listed), 1)))
    passages = []
    for memory in matching:
        claim = weigher.best_claim(memory.content, "", memory.project_name)
        passages.append(
            MemoryPassage(
                id=memory.id,
                text=claim.text,
                scope=memory.scope,
                project_key=memory.project_key,
                updated_at=memory.updated_at,
                confidence=claim.confidence,
            )
        )
    likely = [passage for passage in passages if passage.confidence >= THRESHOLD]
    return max(likely, key=lambda passage: (passage.confidence, passage.updated_at), default=None)


def answer(
    reader: Reader,
    question: str,
    wanted: SessionFilter,
    cwd: str,
    current: Collection[str],
    seconds: float,
    *,
    confined: bool,
) -> Answer:
    """`confined` keeps other projects' memories out."""
    question = check_query(question)
    asked = read_question(question)
    selection = select(reader, wanted, cwd, current)
    ranking = Ranking(reader, expand(asked.subject, reader.fulltext), selection.sessions, None)
    passages = _passages(reader, ranking, asked)
    warnings = list(reader.warnings)
    memory = None
    if not _narrows_to_sessions(wanted):
        memory = _memory(reader, asked, SessionFilter() if confined else wanted, cwd, warnings)
    # A model can tell a rewording from a miss, so it also sees passages that lack some of the words.
    possible = [passage for passage in passages if passage.confidence > NO_ANSWER][:_CANDIDATES]
    likely = [passage for passage in possible if passage.confidence >= THRESHOLD]
    best = next(iter(likely), None)
    judge = None
    if possible and reader.config.llm_model:
        try:
            best = choose(reader, question, possible, seconds)
            judge = reader.config.llm_model
        except RecallError as error:
            warnings.append(Notice("judge_failed", f"chosen by ranking alone, since the judge failed: {error}"))
    answered = best or memory
    if not answered and (elsewhere := ranking.candidates.full_matches() - selection.sessions - reader.hidden):
        message = f"{len(elsewhere):,} sessions outside the scope hold every word: add --all-projects, or drop a filter"
        warnings.append(Notice("outside_scope", message))
    return Answer(
        question=question,
        answer=best,
        confidence=best.confidence if best else max((passage.confidence for passage in passages), default=0.0),
        judge=judge,
        alternatives=[passage for passage in likely if passage is not best],
        warnings=warnings,
        memory=memory,
    )
