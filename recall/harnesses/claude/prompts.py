"""Telling what the user typed from what Claude Code wrote in the user's name."""

import re

from recall.harnesses.kit.conversation import INJECTED_TAGS, without_reminders
from recall.harnesses.kit.injected import without_elements

_INJECTED_TAGS = (
    *INJECTED_TAGS,
    "task-notification",
    "agent-notification",
    "teammate-message",
    "agent-message",
    "cross-session-message",
    "channel-message",
    "local-command-*",
    "bash-*",
    "user-prompt-submit-hook",
    "session-start-hook",
    "fork-boilerplate",
)
# People paste XML with these names too, so they count only in the form in which Claude Code opens a text with them.
_COMMON_TAGS = {'<channel source="': "channel", "<tick>": "tick"}
_INTERRUPTION = re.compile(r"^\[Request interrupted by user[^\]\n]{0,40}\]\s*", re.MULTILINE)
# Claude Code's own sentences around an element.
_FRAMING = re.compile(
    r"^(?:Another Claude session sent a message|Read the output file to retrieve|Full transcript available at:"
    r"|This came from another Claude session|IMPORTANT: This is NOT from your user).*$|^Your directive: ",
    re.MULTILINE,
)
_HOOK_FEEDBACK = re.compile(r"(?:Stop|SubagentStop|TeammateIdle|TaskCompleted) hook feedback:\n(?:- )?\[")
_TEAMMATE_TAG = re.compile(r"</?teammate-message(?: [^<>]{0,2000})?>")
_COMMAND_TAGS = ("<command-name>", "<command-message>")
_BUILT_IN = re.compile(
    "/(?:add-dir|agents|branch|cd|clear|color|config|context|copy|effort|exit|export|fast|help|hooks|ide"
    "|login|mcp|memory|model|output-style|permissions|plugin|rename|resume|rewind|sandbox|status|theme|usage)"
)
_SUMMARY_ENDINGS = (
    "\n\nIf you need specific details from before compaction",
    "\n\nThe messages after this summary are",
    "\nPlease continue the conversation from where we left",
    "\nContinue the conversation from where it left off",
)
_PASTE_TAG = re.compile(r"</?pasted_content(?: [^<>\n]{0,200})?>")
_OUTPUT_TAG = re.compile(r"</?(?:tool_use_error|persisted-output|bash-stdout|bash-stderr)>")


def inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _slash_command(text: str) -> str:
    name, arguments = inside("command-name", text), inside("command-args", text)
    custom = text.startswith("<command-message>") or (arguments and not _BUILT_IN.fullmatch(name))
    typed = name.startswith("/")  # 2.0 announces a skill that the model chose in the same way, without the slash
    return f"{name} {arguments}".strip() if custom and (typed or arguments) else ""


def is_element(tag: str, text: str) -> bool:
    return text.startswith(f"<{tag}>") and f"</{tag}>" in text


def is_command(text: str) -> bool:
    return text.lstrip().startswith(_COMMAND_TAGS) and "</command-name>" in text


def typed_text(text: str) -> str:
    """The user's own words in one text block, if any."""
    if _HOOK_FEEDBACK.match(text):
        return ""
    common = tuple(tag for opening, tag in _COMMON_TAGS.items() if text.startswith(opening))
    words = without_elements(text, _INJECTED_TAGS + common)
    if words != text:
        words = _FRAMING.sub("", words).strip()
    if is_command(words):
        return _slash_command(words.lstrip())
    return _PASTE_TAG.sub("", _INTERRUPTION.sub("", words))


def teammates_words(text: str) -> str:
    return _TEAMMATE_TAG.sub("", text).strip() if text.startswith("<teammate-message") else ""


def plan_feedback(text: str) -> str:
    """What the user added to an approved plan with which Claude Code opens a fresh session."""
    return text.partition("\nUser feedback on this plan: ")[2]


def tool_output(text: str) -> str:
    return _OUTPUT_TAG.sub("", text)


def compaction_summary(text: str) -> str:
    """The model's summary without the fixed wording around it."""
    if text.startswith("This session is being continued"):
        _, found, summary = text.partition("\nSummary:")
        text = summary if found else without_reminders(text.partition("\n")[2])
    for ending in _SUMMARY_ENDINGS:
        text = text.partition(ending)[0]
    return text.strip()
