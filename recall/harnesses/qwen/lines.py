"""The lines of a Qwen Code transcript."""

from typing import Any

from msgspec import Raw, Struct

from recall.harnesses.kit.records import ABSENT, Json, Shape

TYPES = ("user", "assistant", "tool_result", "system")


class Call(Struct):
    id: str = ""
    name: str = ""
    args: Any = None


class Outcome(Struct):
    output: Raw = ABSENT
    error: Any = None


class Response(Struct):
    id: str = ""
    name: str = ""
    response: Outcome | None = None


class Part(Struct, rename="camel"):
    text: str | None = None
    thought: bool | None = None
    function_call: Call | None = None
    function_response: Response | None = None
    inline_data: Raw = ABSENT
    file_data: Raw = ABSENT


class Message(Struct):
    parts: list[Part]


class Tokens(Struct, rename="camel"):
    prompt_token_count: int | None = None
    cached_content_token_count: int | None = None
    candidates_token_count: int | None = None
    thoughts_token_count: int | None = None
    total_token_count: int | None = None


class Event(Struct):
    prompt_id: str | None = None
    model: str | None = None
    input_token_count: int | None = None
    cached_content_token_count: int | None = None
    output_token_count: int | None = None


class Payload(Struct, rename="camel"):
    ui_event: Event | None = None
    display_text: str | None = None
    custom_title: str = ""
    raw_command: str = ""
    sent_to_model: bool = False
    compressed_history: Raw = ABSENT


class Result(Struct, rename="camel"):
    status: str = ""
    result_display: Raw = ABSENT


class Line(Struct, rename="camel"):
    uuid: str = ""
    parent_uuid: str | None = ""
    session_id: str = ""
    agent_id: str = ""
    timestamp: str = ""
    type: str = ""
    subtype: str = ""
    provenance: str = "real_user"
    cwd: str = ""
    version: str = ""
    git_branch: str | None = None
    model: str = ""
    forked_from: Json | None = None
    message: Message | None = None
    usage_metadata: Tokens | None = None
    system_payload: Payload | None = None
    tool_call_result: Result | None = None


LINE = Shape(Line, lambda record: record.get("type") in TYPES, links=("uuid", "parentUuid"))
