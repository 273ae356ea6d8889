"""The fields that we read of a Codex rollout, in any of its layouts."""

from typing import Any

from msgspec import Raw, Struct

from recall.harnesses.kit.records import ABSENT, Json, Shape, field

_READ_RECORDS = ("session_meta", "turn_context", "compacted", "token_usage_record")
_READ_PAYLOADS = (
    "user_message",
    "agent_message",
    "item_completed",
    "message",
    "function_call",
    "function_call_output",
    "custom_tool_call",
    "custom_tool_call_output",
    "patch_apply_end",
    "token_count",
    "task_started",
    "thread_rolled_back",
    "thread_goal_updated",
)
_READ_ITEMS = ("UserMessage", "AgentMessage", "Plan", "CommandExecution", "FileChange", "McpToolCall")


class Tokens(Struct, gc=False):
    input_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0
    output_tokens: int = 0


class TokenInfo(Struct, gc=False):
    total_token_usage: Tokens | None = None
    last_token_usage: Tokens | None = None


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""


class Item(Struct, gc=False):
    type: str = ""
    id: str = ""
    content: list[Part] | None = None
    text: str = ""
    command: list[str] | str = ""
    source: str = ""
    status: str = ""
    aggregated_output: Raw = ABSENT
    exit_code: int | None = None
    changes: dict[str, Raw] | None = None
    cwd: Any = None
    server: Any = None
    tool: Any = None
    arguments: Raw = ABSENT
    query: Any = None


class HistoryBase(Struct, gc=False):
    thread_id: str = ""
    end_ordinal_exclusive: int = 0


class Payload(Struct, gc=False):
    type: str = ""
    info: TokenInfo | None = None
    name: str = ""
    arguments: str = ""
    call_id: str | None = None
    output: Raw = ABSENT
    role: str = ""
    content: Raw = ABSENT
    message: str | None = None
    summary: Raw = ABSENT
    item: Item | None = None
    turn_id: str | None = None
    cwd: str = ""
    model: str = ""
    usage: Tokens | None = None
    input: str = ""
    namespace: str | None = None
    action: Any = None
    kind: Any = None
    changes: dict[str, Raw] | None = None
    success: bool = True
    goal: Any = None
    num_turns: int = 0
    thread_name: str | None = None
    # The header
    id: str | None = None
    timestamp: str = ""
    cli_version: str = ""
    source: Any = None
    git: Any = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    history_base: HistoryBase | None = None


class Line(Struct, gc=False):
    timestamp: str = ""
    ordinal: int = 0
    type: str = ""
    payload: Payload | None = None


class BareLine(Payload, gc=False):
    """A line of a file begun by 0.27, where it is the payload itself unless a later release appended it."""

    payload: Payload | None = None


class Document(Struct):
    """A whole session of the TypeScript CLI."""

    session: Payload
    items: list[Raw] = []


def _matters(record: Json) -> bool:
    kind, inner = record.get("type"), field(record.get("payload", record), "type")
    if not isinstance(kind, str) or kind in _READ_RECORDS:
        return True
    if kind not in ("event_msg", "response_item", *_READ_PAYLOADS):
        return False
    if inner == "item_completed":
        item = field(record, "payload", "item", "type")
        return not isinstance(item, str) or item in _READ_ITEMS
    return not isinstance(inner, str) or inner in _READ_PAYLOADS


LINE = Shape(Line, _matters)
BARE_LINE = Shape(BareLine, _matters)
DOCUMENT = Shape(Document)
