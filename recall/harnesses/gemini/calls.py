"""Gemini CLI's tool calls, each of which is recorded together with its outcome."""

import re

from msgspec.structs import replace

from recall.harnesses.gemini.log import Call
from recall.harnesses.kit import tools
from recall.harnesses.kit.conversation import Answer, Conversation
from recall.harnesses.kit.proposals import edit_in_arguments, edit_in_diff
from recall.harnesses.kit.records import Json, decode_any, field, items, string

_SHELL_TRAILER = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")  # from the last line up


def _shell_outcome(report: str) -> tuple[str, bool]:
    """What a command printed, and whether it failed. The call itself succeeds either way."""
    text = report.strip().removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    failure = ""
    for label in _SHELL_TRAILER:
        rest, _, last = text.rpartition("\n")
        if last.startswith(f"{label}: "):
            text = rest
            if label in ("Signal", "Exit Code") and not last.endswith((": 0", ": (none)")):
                failure = last
    text = re.sub(r"(?s)\A(Command: .*?\nDirectory: [^\n]*\n)?(Output|Stdout): (\(empty\))?", "", text)
    text = text.removesuffix("\nError: (none)").removesuffix("\nStderr: (empty)")
    was_stopped = report.startswith(("Command was cancelled", "Command was automatically cancelled"))
    return text if text.strip() else failure, bool(failure) or was_stopped


def _output(call: Call) -> str:
    """A result may hold the responses to the calls beside it too."""
    parts = decode_any(call.result)
    responses = [field(part, "functionResponse") for part in (parts if isinstance(parts, list) else [parts])]
    own = next((one for one in responses if one and string(one, "id") in (call.id, "")), None)
    texts = (string(own, "response", "error"), string(own, "response", "output"))
    return next(filter(None, texts), "") or string({"shown": decode_any(call.result_display)}, "shown")


def _edit(conversation: Conversation, call: Call, arguments: Json, at: int) -> None:
    is_repeated = arguments.get("allow_multiple") is True or arguments.get("expected_replacements", 1) != 1
    edit = edit_in_arguments(arguments | {"replace_all": is_repeated})
    conversation.propose(call.id, call.name, [edit], at)
    if call.status != "success":
        return
    shown = decode_any(call.result_display)
    before, after = field(shown, "originalContent"), field(shown, "newContent")
    if isinstance(after, str):
        is_new = not isinstance(before, str) or (not before and shown.get("isNewFile", edit.action == "create"))
        edit = replace(edit, action="create" if is_new else "modify", before=None if is_new else before, after=after)
        edit = conversation.work.files.keeping_crlf(conversation.absolute(edit.path), edit)
    elif edit.after is None and (diffed := edit_in_diff(edit.path, field(shown, "fileDiff"))).hunks:
        edit = diffed
    conversation.settle(call.id, applied=True, recorded=[edit])


def _call(conversation: Conversation, call: Call, arguments: Json, at: int) -> None:
    if call.name == "activate_skill" or call.display_name.endswith("(recall MCP Server)"):
        conversation.calls[call.id] = None
    elif call.name == "run_shell_command":
        conversation.command(call.id, call.name, string(arguments, "command"), at)
    elif call.name in ("write_file", "replace"):
        _edit(conversation, call, arguments, at)
    elif call.name == "write_todos":
        conversation.todo(tools.todo_items(arguments), at, call.name)
    elif call.name == "complete_task":
        answer = string(arguments, "result") or string(arguments, "result", "response")
        conversation.say("assistant", answer or tools.describe_call("", arguments).strip(), at)
    elif call.name == "invoke_agent":  # The task is the subagent's first prompt.
        conversation.calls[call.id] = call.name
    else:
        older_path = {"file_path": arguments["absolute_path"]} if "absolute_path" in arguments else {}
        conversation.call(call.id, call.name, arguments | older_path, at)


def _outcome(conversation: Conversation, call: Call, arguments: Json, at: int) -> None:
    failed = call.status != "success"
    is_telling = call.name in ("run_shell_command", "exit_plan_mode", "ask_user")
    text = _output(call) if is_telling or conversation.needs_output(call.id, failed=failed) else ""
    in_background = text.startswith(("Command is running in background", "Command moved to background"))
    if call.name == "run_shell_command":
        text, exited_badly = _shell_outcome(text)
        failed = failed or exited_badly
    elif call.name == "exit_plan_mode":
        failed = failed or text.startswith(("Plan rejected", "User cancelled"))
    feedback = re.match(r"(?s)Plan rejected\. User feedback: (.*)\n\nThe plan is stored", text) if failed else None
    conversation.result(
        call.id, "Plan rejected." if feedback else text, at, failed=failed, conclusive=not in_background
    )
    if feedback:
        conversation.refusal(feedback[1], at)
    elif call.name == "ask_user":
        given = field(decode_any(text.encode()), "answers")
        asked = enumerate(items(arguments, "questions"))
        conversation.answer([Answer(string(one, "question"), string(given, str(n))) for n, one in asked], at, call.name)


def add_call(conversation: Conversation, call: Call, at: int) -> None:
    decoded = decode_any(call.args)
    arguments = decoded if isinstance(decoded, dict) else {}
    _call(conversation, call, arguments, at)
    if call.status in ("success", "error", "cancelled"):
        _outcome(conversation, call, arguments, at)
