"""Pi's tool calls, and what their results show of files."""

from functools import partial

from msgspec.structs import replace

from recall.harnesses.kit import tools
from recall.harnesses.kit.commits import commits_in, is_committing
from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.own_calls import calls_recall, runs_recall
from recall.harnesses.kit.proposals import edit_in_arguments
from recall.harnesses.kit.records import Json, decode_any, field, items, string
from recall.harnesses.pi import omp
from recall.harnesses.pi.changes import recorded_edit, whole_file
from recall.harnesses.pi.lines import Block, Message
from recall.harnesses.pi.prompts import ASKING_TOOLS, answers_in
from recall.model.session import TranscriptEntry

_SEARCHES = ("grep", "find")  # These are built in. An extension's tool may mean anything by its arguments.


class Calls:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self._open: dict[str, tuple[str, Json]] = {}  # the tool and arguments of each unanswered call
        self._reads: dict[str, TranscriptEntry] = {}  # the `file` entry of each unanswered read

    def call(self, block: Block, at: int, *, by_omp: bool) -> None:
        arguments = block.arguments if isinstance(block.arguments, dict) else {}
        tool, arguments = omp.plain_call(block.name, arguments) if by_omp else (block.name, arguments)
        self._open[block.id] = (tool, arguments)
        if tool == "codemode" or (by_omp and tool == "todo"):  # The result tells what was done.
            self.conversation.calls[block.id] = None if calls_recall(tool, arguments) else tool
            return
        if tool != block.name and not calls_recall(tool, arguments):  # Without its number, later cites would move.
            self.conversation.say("command", string(block.arguments, "path"), at, tool)
        entries = self.conversation.entries
        known = len(entries)
        self.conversation.call(block.id, tool, arguments, at, opaque=tool not in _SEARCHES)
        if tool == "read" and len(entries) > known:
            self._reads[block.id] = entries[-1]

    def result(self, result: Message, at: int) -> None:
        conversation = self.conversation
        call = result.tool_call_id
        tool, arguments = self._open.pop(call, ("", {}))
        if (entry := self._reads.pop(call, None)) and ":" in entry.text:
            entry.text = omp.path_read(decode_any(result.details)) or entry.text
        if tool == "edit":
            self._edit(arguments, result, at)
        elif tool == "todo" and (tasks := omp.todo_items(decode_any(result.details))):
            conversation.todo(tasks, at, tool)
        elif tool == "write" and omp.is_cut(string(arguments, "content")):
            unknown = Edit(string(arguments, "path"))
            conversation.settle(call, applied=not result.is_error, recorded=[unknown])
        elif tool == "read" and not result.is_error and arguments.get("offset") in (None, 0, 1):
            path = conversation.absolute(string(arguments, "path"))
            conversation.work.files.saw(path, partial(whole_file, result))
        if result.nested_calls:
            self._nested_calls(result, at)
        elif tool == "codemode" and conversation.calls[call]:
            conversation.say("call", tools.describe_call(tool, arguments), at, tool)
        needed = conversation.needs_output(call, failed=result.is_error)
        running = tool == "bash" and omp.is_still_running(decode_any(result.details))
        conversation.result(call, result.text if needed else "", at, failed=result.is_error, conclusive=not running)
        if (tool or result.tool_name) in ASKING_TOOLS and not result.is_error:
            conversation.answer(answers_in(decode_any(result.details), arguments), at, tool or result.tool_name)

    def _edit(self, arguments: Json, result: Message, at: int) -> None:
        conversation = self.conversation
        call = result.tool_call_id
        details = decode_any(result.details)
        named = conversation.absolute(tools.argument(arguments, tools.PATH_KEYS))
        reported = omp.reported_edits(details, failed=result.is_error)
        for edit, applied in reported:
            if len(reported) == 1 and named:
                conversation.settle(call, applied=applied, recorded=[replace(edit, path=named)])
            elif conversation.absolute(edit.path) == named:
                conversation.settle(call, applied=applied, recorded=[edit])
            else:  # Only the result names this file, and a number for it would move cites.
                conversation.propose("reported", "edit", [edit], at, listed=False)
                conversation.settle("reported", applied=applied)
        if reported or result.is_error:
            return
        if named:
            conversation.settle(call, applied=True, recorded=[recorded_edit(arguments, details)])
        elif arguments:
            conversation.records.lose("an edit names no file, in its arguments or in its result")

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
        conversation.command("!", message.role.removesuffix("Execution"), message.command or string(message.code), at)
        if message.cancelled and not message.exit_code:
            conversation.work.awaiting.pop("!", None)  # It neither failed nor succeeded.
        conversation.result("!", message.output, at, failed=bool(message.exit_code))
