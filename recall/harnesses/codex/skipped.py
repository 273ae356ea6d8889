"""The names in a rollout that are known, whether they are read or left out on purpose. Any other is reported."""

from recall.harnesses.codex.lines import Line
from recall.harnesses.codex.rollout import BARE_ITEM
from recall.harnesses.kit.records import ABSENT, RecordReader

_RECORDS = frozenset(
    {
        "session_meta",
        "turn_context",
        "compacted",
        "token_usage_record",
        "world_state",
        "inter_agent_communication",
        "inter_agent_communication_metadata",
    }
)
_RESPONSE_ITEMS = frozenset(
    {
        "message",
        "agent_message",
        "reasoning",
        "function_call",
        "function_call_output",
        "custom_tool_call",
        "custom_tool_call_output",
        "local_shell_call",
        "local_shell_call_output",
        "web_search_call",
        "tool_search_call",
        "tool_search_output",
        "image_generation_call",
        "additional_tools",
        "ghost_snapshot",
        "compaction",
        "compaction_summary",
        "context_compaction",
    }
)
_EVENTS = frozenset(
    {
        "user_message",
        "agent_message",
        "agent_reasoning",
        "agent_reasoning_raw_content",
        "token_count",
        "task_started",
        "task_complete",
        "turn_started",
        "turn_complete",
        "turn_aborted",
        "turn_diff",
        "item_started",
        "context_compacted",
        "entered_review_mode",
        "exited_review_mode",
        "thread_goal_updated",
        "thread_name_updated",
        "thread_rolled_back",
        "thread_settings_applied",
        "sub_agent_activity",
        "guardian_assessment",
        "view_image_tool_call",
        "dynamic_tool_call_request",
        "dynamic_tool_call_response",
        "undo_completed",
        "error",
    }
)
_PROGRESS_EVENTS = ("_begin", "_end", "_delta")
_ITEMS = frozenset(
    {
        "UserMessage",
        "AgentMessage",
        "Plan",
        "Reasoning",
        "CommandExecution",
        "FileChange",
        "McpToolCall",
        "DynamicToolCall",
        "WebSearch",
        "ImageView",
        "ImageGeneration",
        "HookPrompt",
        "ContextCompaction",
        "SubAgentActivity",
        "CollabAgentToolCall",
        "EnteredReviewMode",
        "ExitedReviewMode",
        "Extension",
        "Sleep",
    }
)
_ROLES = ("user", "assistant", "developer", "system", "tool")


def note_if_unknown(line: Line, records: RecordReader) -> None:
    payload = line.payload
    if payload is None:
        if line.type:
            records.unknown(line.type)
    elif line.type in ("response_item", BARE_ITEM):
        if payload.type not in _RESPONSE_ITEMS:
            records.unknown(payload.type, spoken=payload.role in ("user", "assistant"))
        elif payload.type == "message" and payload.role not in _ROLES:
            records.unknown(payload.role, spoken=payload.content != ABSENT)
    elif line.type != "event_msg":
        if line.type not in _RECORDS:
            records.unknown(line.type, spoken=payload.type in ("user_message", "agent_message"))
    elif payload.item:
        if payload.item.type not in _ITEMS:
            records.unknown(payload.item.type, spoken=bool(payload.item.content))
        elif payload.item.type in ("UserMessage", "AgentMessage"):
            for part in payload.item.content or ():
                if part.text and part.type not in ("text", "Text"):
                    records.unknown(part.type, spoken=True)
    elif payload.type not in _EVENTS and not payload.type.endswith(_PROGRESS_EVENTS):
        records.unknown(payload.type, spoken=bool(payload.message) and "message" in payload.type.lower())
