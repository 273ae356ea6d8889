"""The fields that we read of a Claude Code transcript."""

from typing import Any

from msgspec import Raw, Struct, field

from recall.harnesses.kit.records import ABSENT, Shape, string

READ_TYPES = frozenset(
    {"user", "assistant", "custom-title", "ai-title", "summary", "relocated", "worktree-state", "cost-state"}
)
# A file may hold nothing but these and still be in the layout that we know.
KNOWN_TYPES = READ_TYPES | {
    "system",
    "attachment",
    "queue-operation",
    "last-prompt",
    "file-history-snapshot",
    "mode",
    "permission-mode",
    "agent-name",
    "progress",
    "bridge-session",
}


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Raw = ABSENT
    is_error: bool | None = None
    thinking: Raw = ABSENT


class Tokens(Struct, gc=False):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class Message(Struct, gc=False):
    id: str = ""
    model: str = ""
    content: str | list[Block] = ""
    usage: Tokens | None = None


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Any = None
    command_mode: str = "prompt"
    origin: Any = None


class ModelCost(Struct, gc=False):
    dollars: float = field(default=0, name="costUSD")


class Line(Struct, gc=False, rename="camel"):
    parent_uuid: str | None = None
    is_sidechain: bool = False
    type: str = ""
    message: Message | None = None
    uuid: str = ""
    timestamp: str = ""
    tool_use_result: Raw = ABSENT
    cwd: str = ""
    session_id: str = ""
    version: str = ""
    git_branch: str | None = None
    logical_parent_uuid: str | None = None
    attachment: Attachment | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_visible_in_transcript_only: bool | None = None
    origin: Any = None
    user_feedback: str | None = None
    forked_from: Any = None
    request_session_id: str | None = None
    # Records outside the chain
    custom_title: str = ""
    ai_title: str = ""
    summary: str = ""
    leaf_uuid: str = ""
    relocated_cwd: str = ""
    worktree_session: Any = None
    operation: str = ""
    content: Raw = ABSENT
    total_cost: float | None = field(default=None, name="totalCostUSD")
    model_usage: dict[str, ModelCost] | None = None

    def blocks(self) -> list[Block]:
        return self.message.content if self.message and isinstance(self.message.content, list) else []

    def results(self) -> list[tuple[Block, Raw]]:
        """Each tool result with the line's record of it. Among several, there is no telling whose that is."""
        found = [block for block in self.blocks() if block.type == "tool_result"]
        return [(block, self.tool_use_result if len(found) == 1 else ABSENT) for block in found]


def _matters(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    return not isinstance(kind, str) or kind in READ_TYPES or string(record, "attachment", "type") == "queued_command"


LINE = Shape(Line, _matters, links=("uuid", "parentUuid"))


def is_legacy(version: str) -> bool:
    """Releases before 2.1 keep titles in other sessions' files and leave forks unmarked."""
    return version.startswith(("0.", "1.", "2.0."))
