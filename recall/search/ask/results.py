"""What `ask` returns."""

from recall.errors import Notice
from recall.model.results import Result, Session


class AnswerPath(Result, frozen=True, kw_only=True):
    session: str  # its ref
    turn: int
    entry: int  # its seq


class Passage(Result, frozen=True, kw_only=True):
    text: str
    cite: str
    kind: str
    path: AnswerPath
    confidence: float
    session: Session


class MemoryPassage(Result, frozen=True, kw_only=True):
    id: str
    text: str
    scope: str
    project_key: str = ""
    updated_at: str
    confidence: float


class Answer(Result, frozen=True, kw_only=True):
    question: str
    answer: Passage | None
    confidence: float  # of the answer; without one, of the best candidate
    judge: str | None  # the model that chose, if one did
    alternatives: list[Passage]
    warnings: list[Notice]
    # A memory has a field of its own, since callers read `answer.session` and `answer.path`.
    memory: MemoryPassage | None = None
