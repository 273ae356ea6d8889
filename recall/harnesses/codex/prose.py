"""Tells a person's words from what Codex and its clients put around them."""

import re
from html import unescape

from msgspec.json import Decoder

from recall.harnesses.codex.lines import Part, Payload
from recall.harnesses.kit.conversation import INJECTED_TAGS, Answer, text_of
from recall.harnesses.kit.injected import without_elements
from recall.harnesses.kit.records import Json, decode_any, decode_or_none, field, items, string

ASYNC_QUESTION_TOOL = "request_user_input_async"
_PARTS = Decoder(list[Part])
_TAGS = (
    *INJECTED_TAGS,
    "user_instructions",
    "environment_context",
    "codex_internal_context",
    "codex_delegation",
    "goal_context",
    "heartbeat",
    "hook_prompt",
    "in-app-browser-context",
    "recommended_plugins",
    "subagent_notification",
    "turn_aborted",
    "user_action",
    "user_shell_command",
)
# Among the model's input, each injected piece is a part of its own. Events never hold these.
_INJECTED_PART = re.compile(
    r"# AGENTS\.md instructions(?: for |\s*<INSTRUCTIONS>).*"
    r"|<(skill|permissions instructions|[a-z]+_[a-z_]+)>.*</\1>|</?image\b[^<>]*>"
    r"|Warning: (?:apply_patch was requested via|The maximum number of unified exec) [^\n]*"
    r"|Another language model started to solve this problem.*",
    re.DOTALL,
)
_REQUEST_HEADING = re.compile(r"^## My request( for Codex)?:", re.MULTILINE)
_CONTEXT_HEADING = re.compile(r"\s*(?:#{1,2} [^\n]*:[^\n]*\n|<|\Z)")
_COMMENTS_HEADING = re.compile(r"^# (?:Diff|Browser) comments:", re.MULTILINE)
_COMMENT = re.compile(r"^Comment:\s(.*?)(?=^#{1,2} |\Z)", re.MULTILINE | re.DOTALL)
_REPLY_OPENING = "<send_user_message_question_reply>"
_REPLY_CLOSING = "</send_user_message_question_reply>"
_OBJECTIVE = re.compile(r"<((?:untrusted_)?objective)>(.*?)</\1>", re.DOTALL)


def typed_text(message: str) -> str:
    text = without_elements(message, _TAGS)
    heading = _REQUEST_HEADING.search(text) if "## My request" in text else None
    if heading is None:
        return text
    context = text[: heading.start()]
    if not heading[1] and not _CONTEXT_HEADING.match(context):
        return text  # Anybody may write the short heading in a prompt.
    comments = _COMMENT.findall(context) if _COMMENTS_HEADING.search(context) else []
    return "\n".join([*map(str.strip, comments), text[heading.end() :].lstrip()])


def parts_of(message: Payload) -> list[str]:
    parts = decode_or_none(_PARTS.decode, message.content)
    return [part.text for part in parts] if parts else [text_of(message.content)]


def prompt_in(parts: list[str]) -> str:
    """The prompt among the parts of a message as the model got it."""
    own = (part for part in parts if _REPLY_OPENING in part or not _INJECTED_PART.fullmatch(part.strip()))
    return "\n".join(filter(None, own))


def goal_in(parts: list[str]) -> str:
    """The objective that a reminder of the goal quotes."""
    for part in parts:
        if part.startswith(('<codex_internal_context source="goal"', "<goal_context>")):
            found = _OBJECTIVE.search(part)
            return unescape(found[2]) if found else ""
    return ""


def _is_secret(question: object) -> bool:
    return bool(field(question, "isSecret") or field(question, "is_secret"))


def answers_in(output: object, questions: list[Json]) -> list[Answer]:
    """Of `request_user_input`, whose output names each question by its id."""
    given = field(output, "answers")
    asked = {string(question, "id"): question for question in questions}
    answers = []
    for name in given if isinstance(given, dict) else ():
        texts = [string(text).removeprefix("user_note: ") for text in items(given, name, "answers")]
        question = asked.get(name)
        answers.append(Answer(string(question, "question"), "\n".join(texts), _is_secret(question)))
    return answers


def split_replies(message: str, questions: dict[str, list[Json]]) -> tuple[list[Answer], str]:
    """The answers to earlier `questions` that a message carries, and the rest of it."""
    before, _, rest = message.partition(_REPLY_OPENING)
    body, _, after = rest.rpartition(_REPLY_CLOSING)
    replies = decode_any(body.encode()) if body else None
    if not isinstance(replies, list | dict):
        return [], message
    answers = []
    for reply in replies if isinstance(replies, list) else [replies]:
        secret = _is_secret(reply) or _is_secret(_question_of(reply, questions))
        answers.append(Answer(string(reply, "question"), string(reply, "answer"), secret))
    return answers, (before + after).strip()


def _question_of(reply: object, questions: dict[str, list[Json]]) -> Json | None:
    match decode_any(string(reply, "questionItemId").encode()):
        case [_, str(call), int(position)] if 0 <= position < len(questions.get(call, ())):
            return questions[call][position]
    return None
