"""The fields that we read of a Grok Build session's files."""

from typing import Any

from msgspec import Raw, Struct, field

from recall.harnesses.kit.records import ABSENT, Json, Shape, string

_READ_KINDS = (
    "user_message_chunk",
    "agent_message_chunk",
    "tool_call",
    "tool_call_update",
    "turn_completed",
    "rewind_marker",
    "compaction_checkpoint",
    "subagent_spawned",
    "subagent_finished",
    "goal_updated",
)
# These are known to hold nobody's words, or to be read only by a deep search.
_OTHER_KINDS = frozenset(
    {
        "agent_thought_chunk",
        "plan",
        "available_commands_update",
        "current_mode_update",
        "config_option_update",
        "session_info_update",
        "usage_update",
        "background_tasks",
        "diff_review",
        "retry_state",
        "feedback_request",
        "relay_sync_status",
        "last_turn_summary",
        "monitor_event",
        "tool_call_delta_chunk",
        "workflow_updated",
        "pending_interaction",
        "interaction_resolved",
        "reasoning_completed",
        "subagent_progress",
    }
)
_OTHER_FAMILIES = (
    "auto_",
    "memory_",
    "hook",
    "plugin",
    "session_",
    "task_",
    "scheduled_task_",
    "model_",
    "image_",
    "response_",
)


class Tokens(Struct, gc=False, rename="camel"):
    input_tokens: int = 0
    output_tokens: int = 0
    cached_read_tokens: int = 0
    cache_creation_tokens: int = 0
    cost_usd_ticks: int | None = None
    model_usage: "dict[str, Tokens] | None" = None
    ended_at: str = ""


class Content(Struct, gc=False):
    type: str = "text"
    text: str | None = None
    meta: Json | None = field(default=None, name="_meta")


class ToolOutput(Struct, gc=False):
    type: Any = None
    exit_code: Any = None
    output_for_prompt: Raw = ABSENT
    edits_applied: Raw = field(default=ABSENT, name="EditsApplied")
    file_content: Raw = field(default=ABSENT, name="FileContent")
    todos_updated: Raw = field(default=ABSENT, name="TodosUpdated")
    plan_ready: Raw = field(default=ABSENT, name="PlanReady")
    plan_content: Raw = ABSENT


class UpdateMeta(Struct, gc=False):
    prompt_index: int | None = field(default=None, name="promptIndex")
    hidden: bool = field(default=False, name="hideFromScrollback")
    host_turn: bool = field(default=False, name="hostTurn")
    interjection: bool = False
    bash_mode: bool = False


class Update(Struct, gc=False):
    kind: str = field(default="", name="sessionUpdate")
    call_id: str = field(default="", name="toolCallId")
    title: str | None = None
    status: str | None = None
    content: Content | list[Raw] | None = None
    raw_input: Any = field(default=None, name="rawInput")
    raw_output: ToolOutput | str | list[Raw] | None = field(default=None, name="rawOutput")
    meta: UpdateMeta | None = field(default=None, name="_meta")
    prompt_id: str = ""
    usage: Tokens | None = None
    target_prompt_index: int | None = None
    target_in_camel_case: int | None = field(default=None, name="targetPromptIndex")
    objective: Any = None
    checkpoint_file: str = ""
    task_snapshot: Raw = ABSENT
    child_session_id: str = ""
    parent_session_id: str = ""
    parent_prompt_id: str | None = None


class EventMeta(Struct, gc=False, rename="camel"):
    agent_timestamp_ms: float = 0
    prompt_id: str | None = None
    stream_start_ms: float | None = None
    event_id: str = ""


class Params(Struct, gc=False):
    update: Update | None = None
    meta: EventMeta | None = field(default=None, name="_meta")


class Line(Params, gc=False):
    """Old files have no envelope: the line is the `params` itself."""

    timestamp: float = 0
    params: Params | None = None


class Identity(Struct):
    id: str = ""
    cwd: str = ""


class Summary(Struct):
    info: Identity = field(default_factory=Identity)
    generated_title: str | None = None
    session_summary: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    forked_at: str | None = None
    parent_session_id: str | None = None
    session_kind: str | None = None
    head_branch: str | None = None
    git_remotes: list[Any] | None = None
    source_workspace_dir: str | None = None


class Ledger(Struct):
    session: Tokens = field(default_factory=Tokens)
    turns: list[Tokens] = []


def is_known(kind: str) -> bool:
    return kind in _READ_KINDS or kind in _OTHER_KINDS or kind.startswith(_OTHER_FAMILIES)


def _matters(record: Json) -> bool:
    kind = string(record.get("params", record), "update", "sessionUpdate")
    return kind in _READ_KINDS or not kind


LINE = Shape(Line, _matters)
SUMMARY = Shape(Summary)
