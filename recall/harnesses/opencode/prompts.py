"""Tells a person's words from what OpenCode and its plugins write in their name or around them."""

import re

from recall.harnesses.kit.conversation import INJECTED_TAGS, Answer, text_of
from recall.harnesses.kit.injected import without_elements
from recall.harnesses.kit.records import decode_any, items, string
from recall.harnesses.opencode.rows import Message, ToolState

_QUOTED_ARGUMENT = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
_MIGRATION_NOTICE = re.compile(r"\n{0,2}\[Attachment unavailable after migration: [^\n]*\]")
_SUBAGENT_LEAD_IN = "You are a subagent spawned by another session.\n"
_QUEUED = re.compile(
    r"<system-reminder>\nThe user sent the following message:\n(.*)"
    r"\n\nPlease address this message[^\n]*\n</system-reminder>",
    re.DOTALL,
)
_FEEDBACK = re.compile(r"(?:\w*Error: )?The user rejected [^\n]{0,80}?(?P<lead_in> with the following feedback:)")
# The plugin oh-my-opencode does not flag its text as synthetic. It signs its messages, and puts modes before prompts.
_PLUGIN_SIGNATURE = re.compile(
    r"^<!-- OMO_INTERNAL_INITIATOR -->$|\A\[SYSTEM DIRECTIVE: OH-MY-[^\]\n]*\]", re.MULTILINE
)
_PLUGIN_MODES = re.compile(r"\A\[(?:search|analyze)-mode\]\n.*?\n\n---\n\n", re.DOTALL)
_TAGS = (*INJECTED_TAGS, "ultrawork-mode", "dcp-message-id", "dcp-system-reminder")


def _typed_part(text: str, *, is_task: bool) -> str:
    if _PLUGIN_SIGNATURE.search(text):
        if not is_task:
            return ""
        text = _PLUGIN_SIGNATURE.sub("", text).strip()
    if queued := _QUEUED.fullmatch(text):
        text = queued[1]
    text = text.removeprefix(_SUBAGENT_LEAD_IN)
    if "[Attachment unavailable" in text:
        text = _MIGRATION_NOTICE.sub("", text)
    plain = without_elements(text, _TAGS)
    if text.startswith("<ultrawork-mode>"):
        plain = plain.removeprefix("---").lstrip()
    text = _PLUGIN_MODES.sub("", plain)
    if text.startswith('"') and " " in text and _QUOTED_ARGUMENT.fullmatch(text):  # by `opencode run`
        return text[1:-1].replace('\\"', '"')
    return text


def typed_text(message: Message, *, is_task: bool = False) -> str:
    """A subagent's first prompt `is_task`: it stays, whoever wrote it."""
    texts = [message.text]
    for part in message.content:
        if not (part.synthetic or part.ignored) and part.type in ("text", "subtask"):
            texts.append(part.text or part.prompt)
    return "\n".join(filter(None, (_typed_part(text, is_task=is_task) for text in texts if text)))


def split_refusal(error: str) -> tuple[str, str]:
    """A call's error without the reason that the user gave for refusing it, and that reason."""
    found = _FEEDBACK.match(error)
    return (error[: found.start("lead_in")] + ".", error[found.end() :]) if found else (error, "")


def answers_in(state: ToolState) -> list[Answer]:
    """The metadata has a list of choices for each question. Without it, only the result's prose has them."""
    asked = [string(question, "question") for question in items(state.input, "questions")]
    given = items(state.metadata and state.metadata.answers) or items(decode_any(state.structured), "answers")
    if not given:
        result = text_of(state.output) or text_of(state.content)
        given = [_quoted_answer(result, question) for question in asked]
    asked += [""] * (len(given) - len(asked))
    texts = (string(choices) or ", ".join(map(string, items(choices))) for choices in given)
    return [Answer(question, text) for question, text in zip(asked, texts, strict=False)]


def _quoted_answer(result: str, question: str) -> str:
    found = re.search(rf'"{re.escape(question)}"="(.*?)"(?:, "|\. You can now continue)', result, re.DOTALL)
    return found[1] if found and found[1] != "Unanswered" else ""
