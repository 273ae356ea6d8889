"""Telling what the user typed from what Claude Code wrote in the user's name."""

import re

from recall.harnesses.kit.conversation import without_reminders

_INJECTED = (
    "<task-notification>",
    "<local-command-",
    "<bash-",
    "<system-reminder>",
    "<ide_",
    "<user-prompt-submit-hook>",
    "[Request interrupted by user",
)
COMMAND_TAGS = ("<command-name>", "<command-message>")
_BUILT_IN = re.compile(
    "/(?:add-dir|agents|branch|cd|clear|color|compact|config|context|copy|effort|exit|export|fast|fork|help|hooks|ide"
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


def typed_text(text: str) -> str:
    """The user's own words in one text block, if any."""
    start = text.lstrip()
    if start.startswith(_INJECTED):
        return ""
    if start.startswith(COMMAND_TAGS):
        return _slash_command(start)
    return _PASTE_TAG.sub("", text) if "<pasted_content" in text else text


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
