"""Pairs Grok Build's tool calls with their results."""

import re
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from recall.harnesses.grok.edits import Snapshot, Snapshots, hashline_proposal, recorded_edit, whole_text
from recall.harnesses.grok.lines import ToolOutput, Update
from recall.harnesses.grok.prompts import PLAN_SENT_BACK, QUESTION_TOOL, answers_in
from recall.harnesses.kit import tools
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.jsonl.trail import Trail
from recall.harnesses.kit.records import ABSENT, decode_any, field, items, string
from recall.harnesses.kit.work import Proposal
from recall.model.session import TranscriptEntry

_NO_OUTPUT = ToolOutput()
_TODOS = "to-do list"
_PLAN_FILE = re.compile(r"[/\\]\.grok[/\\](?:.*[/\\])?plan\.md$|[/\\]sessions[/\\]%[^/\\]+[/\\][^/\\]+[/\\]plan\.md$")
_PLAN_REFUSED = re.compile(r"The user said:|\buser (?:\w+ ){0,3}(?:revise|abandon|reject|not want|not approve)")
_CLOCK_SLACK = 1000  # milliseconds by which a snapshot may trail the result of its edit


class _Call(Struct, frozen=True):
    tool: str
    arguments: object
    at: int


class _Turn:
    def __init__(self, index: int | None, at: int) -> None:
        self.index = index
        self.at = at
        self.read: set[str] = set()
        self.edited: set[str] = set()
        self.ran_something = False  # A command or a subagent can change files without a record.
        self.unchecked: dict[str, tuple[TranscriptEntry, Snapshot]] = {}  # each file's last patch after such a call


class Calls:
    def __init__(self, conversation: Conversation, folder: str, trail: Trail) -> None:
        self.conversation = conversation
        self._trail = trail
        self.snapshots = Snapshots(folder, conversation)
        self._turn = _Turn(None, 0)
        self._open: dict[str, _Call] = {}
        self._todos: dict[str, tuple[str, str]] = {}  # text and status, by id
        conversation.work.plan_file = _PLAN_FILE

    def start_turn(self, index: int, at: int) -> None:
        self.end_turn()
        self._turn = _Turn(index, at)

    def end_turn(self) -> None:
        """Hold what the edits should have left against what the turn did leave."""
        for path, (patch, snapshot) in self._turn.unchecked.items():
            found = snapshot.text()
            expected = self.conversation.work.files.left(path)
            if patch.change and None not in (found, expected) and found != expected:
                patch.change.doubt = "something else changed the file in the same turn"
        self._turn = _Turn(None, 0)

    def start(self, call: str, tool: str, arguments: object, at: int) -> None:
        self._open[call] = _Call(tool, arguments, at)
        self._turn.ran_something |= tool in tools.SHELL_TOOLS or tool in tools.DELEGATING_TOOLS
        if tool in tools.TODO_TOOLS:
            self.conversation.calls[call] = tool  # The list changes only once the call has succeeded.
        elif tool == "hashline_edit":
            self.conversation.calls[call] = tool
            self.conversation.propose(call, tool, [hashline_proposal(_path_in(arguments), arguments)], at)
        else:
            self.conversation.call(call, tool, arguments, at)

    def finish(self, update: Update, at: int, *, failed: bool) -> None:
        conversation = self.conversation
        name = update.call_id
        output = update.raw_output if isinstance(update.raw_output, ToolOutput) else _NO_OUTPUT
        call = self._open.pop(name, None)
        if call and not failed:
            self._succeed(call, update, output, at)
        text = _text(update, output) if conversation.needs_output(name, failed=failed) else ""
        reason = ""
        if call and call.tool in tools.PLAN_TOOLS and (sent_back := PLAN_SENT_BACK.match(_text(update, output))):
            text, reason = sent_back.groups()
        goes_on = output.type == "BackgroundTaskStarted"
        conversation.result(name, text, at, failed=failed, conclusive=not goes_on)
        conversation.refusal(reason, at)
        if call and call.tool == QUESTION_TOOL:
            conversation.answer(answers_in(_text(update, output), call.arguments), at, call.tool)

    def _succeed(self, call: _Call, update: Update, output: ToolOutput, at: int) -> None:
        conversation = self.conversation
        if proposals := conversation.work.proposals.get(update.call_id):
            self._settle(call, update.call_id, proposals, output, at)
        elif output.file_content != ABSENT and not (field(call.arguments, "offset") or field(call.arguments, "limit")):
            path = conversation.absolute(_path_in(call.arguments))
            conversation.work.files.saw(path, partial(whole_text, output.file_content))
            self._turn.read.add(path)
        elif call.tool in tools.TODO_TOOLS:
            self._change_todos(call, decode_any(output.todos_updated), at)
        elif call.tool in tools.PLAN_TOOLS:
            plan = text_of(output.plan_content) or string(decode_any(output.plan_ready), "plan_content")
            conversation.revise_plan(update.call_id, plan)
            # A plan that the user sends back is a call that succeeded.
            verdict = _text(update, output).partition("\n")[0]
            if _PLAN_REFUSED.search(verdict) and (entry := conversation.work.awaiting.pop(update.call_id, None)):
                entry.status = "rejected"

    def _settle(self, call: _Call, name: str, proposals: list[Proposal], output: ToolOutput, at: int) -> None:
        conversation = self.conversation
        if output.type == "SearchReplace" and output.edits_applied == ABSENT:  # Its other variants are all refusals.
            conversation.settle(name, applied=False)
            return
        for proposal in proposals:
            self._consult_snapshots(proposal, call.at, at)
        edit = proposals[0].edit
        if output.edits_applied != ABSENT and len(proposals) == 1:
            recorded = recorded_edit(call.tool, edit, output.edits_applied)
            if recorded is None:
                conversation.records.lose(f"the result of an edit by {call.tool} is damaged")
            edit = recorded or replace(edit, doubt="the record of its result is damaged", redo=lambda before: None)
        conversation.settle(name, applied=True, recorded=[edit])

    def _consult_snapshots(self, proposal: Proposal, called_at: int, answered_at: int) -> None:
        turn = self._turn
        path = proposal.edit.path
        before, after = self.snapshots.around(turn.index, path)
        # After a rewind the same number stands for another prompt, so the time has to fit too.
        if not before.moment or not turn.at <= before.moment <= answered_at + _CLOCK_SLACK:
            return
        if path not in turn.edited and (before.moment >= called_at or path not in turn.read):
            self.conversation.work.files.saw(path, before.text)
        turn.edited.add(path)
        turn.unchecked.pop(path, None)
        if turn.ran_something and proposal.edit.after is None:
            turn.unchecked[path] = (proposal.patch, after)

    def _change_todos(self, call: _Call, record: object, at: int) -> None:
        whole = field(record, "state", "todos")
        if isinstance(whole, dict):
            self._todos = {name: (string(item, "content"), string(item, "status")) for name, item in whole.items()}
        else:
            self._trail.needs(_TODOS)
            if not field(call.arguments, "merge") and all(string(item, "content") for item in _listed(call)):
                self._todos = {}
            for item in _listed(call):
                name = str(field(item, "id") or string(item, "content"))
                text, status = self._todos.get(name, ("", ""))
                self._todos[name] = (string(item, "content") or text, string(item, "status") or status)
        self._trail.tells(_TODOS)
        self.conversation.todo(self._todos.values(), at, call.tool)


def _listed(call: _Call) -> list[object]:
    return items(call.arguments, "todos")


def _path_in(arguments: object) -> str:
    return tools.argument(arguments, tools.PATH_KEYS) if isinstance(arguments, dict) else ""


def _text(update: Update, output: ToolOutput) -> str:
    blocks = [decode_any(block) for block in update.content] if isinstance(update.content, list) else []
    return text_of([field(block, "content") for block in blocks]) or text_of(output.output_for_prompt)
