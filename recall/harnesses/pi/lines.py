"""The fields that we read of a Pi session file."""

from typing import Any

from msgspec import Raw, Struct

from recall.harnesses.kit.records import ABSENT, Json, Shape, field

_READ_TYPES = ("session", "session_info", "session_init", "title", "compaction", "branch_summary", "usage")
_READ_ROLES = ("user", "assistant", "toolResult", "bashExecution", "pythonExecution")
# These are left out on purpose: settings, extensions' state and text, and context for the model.
_OTHER_TYPES = (
    *("model_change", "thinking_level_change", "service_tier_change", "mode_change", "title_change", "label"),
    *("custom", "custom_message", "context_edit", "ttsr_injection", "mcp_tool_selection", "model_usage"),
    *("credential_pin", "reset_boundary"),
)
_OTHER_ROLES = ("system", "developer", "custom", "hookMessage", "fileMention", "branchSummary", "compactionSummary")
KNOWN_TYPES = frozenset(_READ_TYPES + _OTHER_TYPES)
KNOWN_ROLES = frozenset(_READ_ROLES + _OTHER_ROLES)
KNOWN_BLOCKS = frozenset({"text", "image", "toolCall", "thinking", "redactedThinking"})


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: Any = None
    thinking: Raw = ABSENT


class Cost(Struct, gc=False):
    total: float | None = None


class Tokens(Struct, gc=False, rename="camel"):
    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    cost: Cost | None = None


class Message(Struct, gc=False, rename="camel"):
    role: str = ""
    content: str | list[Block] = ""
    model: str = ""
    usage: Tokens | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    is_error: bool = False
    command: str = ""
    output: Raw = ABSENT
    exit_code: int | None = None
    cancelled: Any = False
    details: Raw = ABSENT
    nested_calls: Any = None
    code: Any = None
    custom_type: Any = None
    attribution: Any = None
    synthetic: Any = False

    @property
    def text(self) -> str:
        content = self.content
        return content if isinstance(content, str) else "\n".join([block.text for block in content if block.text])


class Line(Struct, gc=False, rename="camel"):
    type: str = ""
    id: str = ""
    parent_id: str | None = ""  # None is a root; empty follows the line before, as in version 1
    timestamp: str = ""
    message: Message | None = None
    summary: str = ""
    usage: Tokens | None = None
    model: str = ""
    name: str | None = None
    title: str | None = None
    task: str = ""
    version: int = 1
    cwd: str = ""
    parent_session: str | None = None
    branched_from: str | None = None
    custom_type: Any = None
    attribution: Any = None
    details: Raw = ABSENT
    content: Raw = ABSENT
    record_type: Any = None


def _matters(record: Json) -> bool:
    kind, role = record.get("type"), field(record, "message", "role")
    if kind == "message":
        return not isinstance(role, str) or role not in _OTHER_ROLES
    return not isinstance(kind, str) or kind in _READ_TYPES or isinstance(role, str)


LINE = Shape(Line, _matters, links=("id", "parentId"))
