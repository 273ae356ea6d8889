"""The fields that we read of a Claude Code transcript."""

from typing import Any

from msgspec import Raw, Struct, field

from recall.harnesses.kit.records import ABSENT, Shape, string

READ_TYPES = frozenset(
    {"user", "assistant", "custom-title", "ai-title", "summary", "relocated", "worktree-state", "cost-state"}
)
# These repeat what other records say, or hold nobody's words.
_LEFT_OUT = """
    agent-color agent-name agent-setting api-request api-request-blob api-request-route api-request-shape atis-latch
    attribution-snapshot bridge-session call-started content-replacement declined-call file-history-delta
    file-history-snapshot fork-context-ref frame-link isolation-latch last-prompt marble-origami-commit
    marble-origami-snapshot mode permission-mode pr-link progress speculation-accept tag task-summary tools-used
"""
# A file may hold nothing but these and still be in the layout that we know.
KNOWN_TYPES = READ_TYPES | {"system", "attachment", "queue-operation", *_LEFT_OUT.split()}


def _is_human(origin: object) -> bool:
    return string(origin, "kind") in ("", "human")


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


class Counts(Struct, gc=False):
    """Any value is taken here, so that an odd count does not cost the reply its text."""

    input_tokens: Any = None
    output_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None


class Step(Counts, gc=False):
    type: str = ""
    model: str | None = None


class Tokens(Counts, gc=False):
    iterations: list[Step] | None = None

    def side_calls(self) -> list[Step]:
        """The calls that the server made during a reply and left out of its counts."""
        return [step for step in self.iterations or () if step.type in ("advisor_message", "compaction")]


class Message(Struct, gc=False):
    id: str = ""
    model: str = ""
    content: str | list[Block] | None = None
    usage: Tokens | None = None

    def models(self) -> list[str]:
        steps = self.usage.side_calls() if self.usage else ()
        return [model for model in (self.model, *(step.model for step in steps)) if model]


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    prompt: Any = None
    command_mode: str = "prompt"
    origin: Any = None
    is_meta: bool | None = None

    def is_typed(self) -> bool:
        return self.command_mode == "prompt" and not self.is_meta and _is_human(self.origin)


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
    prompt_source: Any = None
    plan_content: Any = None
    subtype: Any = None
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
    reason: Any = None
    content: Raw = ABSENT
    total_cost: float | None = field(default=None, name="totalCostUSD")
    model_usage: dict[str, ModelCost] | None = None

    def is_typed(self) -> bool:
        """False if the line itself says that a plugin, another agent or Claude Code wrote it."""
        return self.prompt_source != "system" and _is_human(self.origin)

    def blocks(self) -> list[Block]:
        return self.message.content if self.message and isinstance(self.message.content, list) else []

    def results(self) -> list[tuple[Block, Raw]]:
        """Each tool result with the line's record of it. Among several, there is no telling whose that is."""
        found = [(block, self.tool_use_result) for block in self.blocks() if block.type == "tool_result"]
        return [(block, ABSENT) for block, _ in found] if len(found) > 1 else found


def _matters(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    return not isinstance(kind, str) or kind in READ_TYPES or string(record, "attachment", "type") == "queued_command"


LINE = Shape(Line, _matters, links=("uuid", "parentUuid"))


def is_legacy(version: str) -> bool:
    """Releases before 2.1 keep titles in other sessions' files and leave forks unmarked."""
    return version.startswith(("0.", "1.", "2.0."))
