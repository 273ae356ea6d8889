"""What the search of one source found, with what it left out, from which advice is made."""

from msgspec import Struct

from recall.errors import Notice, RecallError
from recall.model.results import Correction, MemoryResults, SessionResults


class SessionOutcome(Struct):
    results: SessionResults
    corrections: list[Correction] = []
    full_outside: set[int] = set()  # sessions that hold every term but were left out
    other_kinds: int = 0  # covered sessions that hold every term once --role and --kind are lifted
    warnings: list[Notice] = []
    unshown: int = 0  # partial hits that were left out as padding


class MemoryOutcome(Struct):
    results: MemoryResults
    corrections: list[Correction] = []
    other_projects: int = 0  # full matches that were left out
    archived: int = 0
    unknown_project: RecallError | None = None
    unshown: int = 0
