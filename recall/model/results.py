"""Public results of searching and reading. Their JSON is the command line's JSON, so fields are only ever added."""

from datetime import datetime
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from recall.errors import Notice


class Result(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """A field without a default is always in the JSON; one with a default is left out while it has that value."""


class Tokens(Result, frozen=True, kw_only=True):
    input: int
    output: int
    cache_read: int
    cache_write: int


class Commit(Result, frozen=True, kw_only=True):
    hash: str
    subject: str
    cite: str


class Session(Result, frozen=True, kw_only=True):
    harness: str
    program: str | None = None  # what wrote it, if not the harness itself: omp
    session_id: str
    ref: str
    name: str
    cwd: str | None
    project: str | None
    branch: str | None
    models: list[str]
    parent_id: str | None
    relation: str | None
    archived: bool
    expired: bool
    machine: str | None
    started_at: datetime
    updated_at: datetime
    source_path: str
    resume: str
    tokens: Tokens
    cost: float | None
    turns: int
    digest: str
    top_files: list[str]
    top_tools: list[str]
    commits: list[Commit]
    generated_summary: str | None = None
    # Prices are slow to load, so these three are set only where a cost is shown, and never in a hit.
    estimated_cost: float | UnsetType | None = UNSET
    unpriced_models: tuple[str, ...] = ()
    cost_in_parent: bool = False


class Entry(Result, frozen=True, kw_only=True):
    seq: int
    cite: str
    kind: str
    text: str
    at: datetime | None
    abandoned: bool
    copied: bool
    status: str | None
    truncated: bool = False
    path: str | None = None  # Only a patch has these three.
    action: str | None = None
    moved_to: str | None = None


class Quoted(Result, frozen=True, kw_only=True):
    cite: str
    text: str


class Change(Result, frozen=True, kw_only=True):
    """What one tool call did, or tried to do, to one file."""

    cite: str
    ref: str
    session_id: str
    harness: str
    program: str | None = None
    at: datetime | None
    path: str
    action: str
    moved_to: str | None
    applied: bool
    abandoned: bool
    diff: str
    added: int
    removed: int
    masked: bool
    prompt: Quoted | None


class Fix(Result, frozen=True, kw_only=True):
    """What was done between a command's failure and its next success."""

    changes: list[Change]
    commands: list[Quoted]
    success: Quoted
    omitted: int = 0  # changes and commands that were left out of the middle of a long list
    truncated: bool = False  # Something was omitted, or a diff or a command was cut.


class Ranks(Result, frozen=True, kw_only=True):
    exact: int | None = None
    lexical: int | None = None
    fuzzy: int | None = None
    semantic: int | None = None


class SessionHit(Session, frozen=True, kw_only=True):
    rank: int
    ranks: Ranks
    score: float
    match_count: int
    cite: str
    entry_id: str
    kind: str
    excerpt: str
    highlights: list[tuple[int, int]]
    abandoned: bool
    copied: bool
    missing_terms: list[str]
    match: Literal["full", "partial"]
    generated: bool = False
    semantic_similarity: float | None = None
    path: str | None = None  # Only a patch has these two.
    applied: bool | None = None
    outcome: Entry | None = None
    fix: Fix | None = None
    context: list[Entry] | None = None
    explain: dict[str, float] | None = None


class ErrorHit(SessionHit, frozen=True, kw_only=True):
    fix: Fix | None  # Without a default, it is in the JSON even when it is null.


class MemoryHit(Result, frozen=True, kw_only=True):
    id: str
    scope: str
    project_key: str = ""
    project_remote: str = ""
    project_name: str = ""
    source: str = ""
    current_revision: int
    content: str
    created_at: str
    updated_at: str
    archived_at: str | None = None
    rank: int
    ranks: Ranks
    score: float
    excerpt: str
    highlights: list[tuple[int, int]]
    missing_terms: list[str]
    match: Literal["full", "partial"]
    semantic_similarity: float | None = None
    explain: dict[str, float] | None = None


class Coverage(Result, frozen=True, kw_only=True):
    searched: int
    left_out: dict[str, int]
    complete: bool
    stale: bool
    pending: int


class SessionResults(Result, frozen=True, kw_only=True):
    results: list[SessionHit]
    weak: bool
    next_offset: int | None
    next_cursor: str | None
    coverage: Coverage
    widened: bool = False
    semantic_error: str | None = None


class MemoryResults(Result, frozen=True, kw_only=True):
    results: list[MemoryHit]
    weak: bool
    next_offset: int | None
    next_cursor: str | None
    semantic_error: str | None = None


class Correction(Result, frozen=True, kw_only=True):
    typed: str
    corrected: str


class Suggestion(Result, frozen=True, kw_only=True):
    """Advice on an empty or weak result. Programs read `about`, `count` and `changes`, and never the English."""

    message: str
    command: str
    finding: str  # This is the message without its remedy.
    about: list[str]
    count: int | None
    changes: dict[str, object]  # These are keyword arguments of `Recall.search`.


class SearchResult(Result, frozen=True, kw_only=True):
    query: str
    memories: MemoryResults
    sessions: SessionResults
    corrections: list[Correction]
    suggestions: list[Suggestion]
    warnings: list[Notice]


class SessionList(Result, frozen=True, kw_only=True):
    results: list[Session]
    next_offset: int | None
    left_out: dict[str, int]
    warnings: list[Notice]


class SessionPage(Result, frozen=True, kw_only=True):
    session: Session
    entries: list[Entry]
    previous: int | None
    next: int | None
    warnings: list[Notice]
