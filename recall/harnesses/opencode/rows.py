"""One shape for OpenCode's sessions, messages and parts, whichever generation stored them and wherever."""

from typing import Any

from msgspec import Raw, Struct, field

from recall.harnesses.kit.records import ABSENT, Json, Shape

IS_SUMMARY = Raw(b"true")
READ_TYPES = ("user", "assistant", "compaction", "shell")
SKIPPED_TYPES = ("synthetic", "system", "skill", "idle", "agent-switched", "model-switched", "location-switched")
PART_TYPES = frozenset(
    {
        "text",
        "reasoning",
        "tool",
        "subtask",
        "file",
        "compaction",
        "step-start",
        "step-finish",
        "patch",
        "snapshot",
        "agent",
        "retry",
    }
)


class Cache(Struct, gc=False):
    read: int = 0
    write: int = 0


class Tokens(Struct, gc=False):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: Cache = field(default_factory=Cache)
    total: int | None = None


class ToolMetadata(Struct, gc=False):
    exit: Any = 0  # None if the command was killed
    status: Any = None  # 2.x: a command may go on in the background
    exists: Any = None
    answers: Any = None
    diff: Raw = ABSENT
    filediff: Raw = ABSENT
    files: Raw = ABSENT


class ToolState(Struct, gc=False):
    status: str = ""
    input: Any = None
    output: Raw = ABSENT
    metadata: ToolMetadata | None = None
    content: Raw = ABSENT
    error: Any = None
    structured: Raw = ABSENT


class Part(Struct, gc=False):
    type: str = ""
    text: str | None = None
    tool: str = ""
    state: ToolState | None = None
    name: str = ""
    synthetic: bool | None = None
    ignored: bool | None = None
    prompt: str = ""


class Model(Struct, gc=False):
    id: str = ""
    provider: str = field(default="", name="providerID")


class Times(Struct, gc=False):
    created: float = 0
    updated: float = 0
    archived: float | None = None


class Message(Struct, gc=False):
    role: str = ""  # 2.x keeps it in a column
    time: Times | None = None
    model_id: str = field(default="", name="modelID")
    provider: str = field(default="", name="providerID")
    cost: float | None = None
    tokens: Tokens | None = None
    summary: Raw = ABSENT  # 1.x: true for a compaction, or an object of diffs. 2.x: a compaction's text
    model: Model | str | None = None
    text: str = ""
    content: list[Part] = []
    status: str = ""
    command: str = ""
    path: Any = None
    output: Any = None
    exit: Any = None


class Row(Struct, gc=False):
    id: str
    at: int
    message: Message
    in_totals: bool = False  # the session's token and cost columns cover it


class Session(Struct, kw_only=True):
    directory: str = ""
    title: str = ""
    version: str = ""
    parent_id: str = ""
    forked_from: str = ""
    reverted_from: str = ""  # the first message of a pending undo
    created: int = 0
    archived: bool = False
    totals: Message | None = None  # 2.x: tokens and cost, with calls that no message holds
    totals_include_copies: bool = False


def _part_matters(record: Json) -> bool:
    return not isinstance(record.get("type"), str) or record["type"] in ("text", "tool", "subtask")


MESSAGE = Shape(Message)
PART = Shape(Part, _part_matters)
