"""Pi's tool calls, and what their results show of files."""

import re
from functools import partial

from recall.harnesses.kit import tools
from recall.harnesses.kit.commits import commits_in, is_committing
from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.own_calls import calls_recall, runs_recall
from recall.harnesses.kit.proposals import edit_in_arguments, edit_in_diff
from recall.harnesses.kit.records import Json, decode_any, field, items, string
from recall.harnesses.pi.lines import Block, Message
from recall.text.diffs import Hunk

_SEARCHES = ("grep", "find")  # These are built in. An extension's tool may mean anything by its arguments.
_DISPLAY_LINE = re.compile(r"([-+ ]) *(\d{1,9}) (.*)")
_READ_NOTICE = re.compile(
    r"\A(?:Read image file|Error: |\[Line \d+ is )|\n\n(?:\[|\.\.\. \()[^\n]*(?:offset=|truncated)[^\n]*\Z"
)


def _displayed_hunks(diff: str) -> list[Hunk]:
    """From the diff that Pi shows, whose lines are numbered. Empty if it does not tell all that was written."""
    hunks: list[Hunk] = []
    following = None  # the number of the next old line, within a hunk
    shift = 0
    for line in diff.split("\n"):
        if not (match := _DISPLAY_LINE.fullmatch(line)):
            if line.strip() != "...":
                return []
            following = None
            continue
        sign, number, text = match.groups()
        old_number = int(number) - shift if sign == "+" else int(number)
        if following is None:
            hunks.append(Hunk([], old_number - 1, old_number - 1 + shift))
        elif old_number != following:
            return []
        hunks[-1].lines.append(f"{sign}{text}\n")
        following = old_number if sign == "+" else old_number + 1
        shift += {"+": 1, "-": -1, " ": 0}[sign]
    # Where the last line of the file changed, nothing shows whether it ends in a line feed.
    return hunks if hunks and hunks[-1].lines[-1][0] == " " else []


def _recorded_edit(arguments: Json, details: object) -> Edit:
    """A diff is better than the pieces, which Pi matches loosely, and all against the original file."""
    proposed = edit_in_arguments(arguments)
    if (patch := field(details, "patch")) is not None:
        return edit_in_diff(proposed.path, patch)
    hunks = _displayed_hunks(string(details, "diff"))
    return Edit(proposed.path, hunks=hunks) if hunks else proposed


def _whole_file(result: Message) -> str | None:
    text = result.text
    is_cut = field(decode_any(result.details), "truncation", "truncated") or _READ_NOTICE.search(text)
    return None if is_cut or "\ufffd" in text else text


class Calls:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self._open: dict[str, tuple[str, Json]] = {}  # the tool and arguments of each unanswered call

    def call(self, block: Block, at: int) -> None:
        arguments = block.arguments if isinstance(block.arguments, dict) else {}
        self._open[block.id] = (block.name, arguments)
        if block.name == "codemode":  # Its result lists what the script did.
            self.conversation.calls[block.id] = None if calls_recall(block.name, arguments) else block.name
        else:
            self.conversation.call(block.id, block.name, arguments, at, opaque=block.name not in _SEARCHES)

    def result(self, result: Message, at: int) -> None:
        conversation = self.conversation
        call = result.tool_call_id
        tool, arguments = self._open.pop(call, ("", {}))
        if tool == "edit" and not result.is_error:
            conversation.settle(call, applied=True, recorded=[_recorded_edit(arguments, decode_any(result.details))])
        elif tool == "read" and not result.is_error and arguments.get("offset") in (None, 0, 1):
            path = conversation.absolute(string(arguments, "path"))
            conversation.work.files.saw(path, partial(_whole_file, result))
        if result.nested_calls:
            self._nested_calls(result, at)
        elif tool == "codemode" and conversation.calls[call]:
            conversation.say("call", tools.describe_call(tool, arguments), at, tool)
        needed = conversation.needs_output(call, failed=result.is_error)
        conversation.result(call, result.text if needed else "", at, failed=result.is_error)

    def _nested_calls(self, result: Message, at: int) -> None:
        """They get no numbers, so a command among them is a `call` entry. Their own results are not recorded."""
        conversation = self.conversation
        committed = False
        for nested in items(result.nested_calls, "calls"):
            tool = string(nested, "name")
            arguments = field(nested, "arguments")
            arguments = arguments if isinstance(arguments, dict) else {}
            script = string(arguments, "command") if tool == "bash" else ""
            committed = committed or is_committing(script)
            if tool in tools.WRITING_TOOLS:
                self._nested_edit(tool, arguments, at, applied=string(nested, "status") == "ok")
            elif calls_recall(tool, arguments) or runs_recall(script):
                continue
            elif arguments and tool not in tools.DELEGATING_TOOLS:
                conversation.say("call", tools.describe_call(tool, arguments), at, tool)
        for commit in commits_in(result.text) if committed else ():
            conversation.say("commit", commit, at, "bash")

    def _nested_edit(self, tool: str, arguments: Json, at: int, *, applied: bool) -> None:
        conversation = self.conversation
        if applied and not arguments:
            conversation.records.lose("Pi left out the arguments of a script's edit, as it does with long ones")
            conversation.work.files.forget()
        conversation.propose("nested", tool, [edit_in_arguments(arguments)], at, listed=False)
        conversation.settle("nested", applied=applied)

    def user_command(self, message: Message, at: int) -> None:
        conversation = self.conversation
        conversation.command("!", "bash", message.command, at)
        if message.cancelled and not message.exit_code:
            conversation.work.awaiting.pop("!", None)  # It neither failed nor succeeded.
        conversation.result("!", message.output, at, failed=bool(message.exit_code))
