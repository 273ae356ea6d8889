"""Pairs Claude Code's tool calls with their results."""

import re
from collections.abc import Callable

from msgspec import Raw, Struct
from msgspec.json import Decoder
from msgspec.structs import replace

from recall.harnesses.claude import feedback, prompts
from recall.harnesses.claude.edits import edit_record, note_read, recorded_edit
from recall.harnesses.claude.lines import Block
from recall.harnesses.claude.spilled import spilled_output
from recall.harnesses.claude.state import Touch
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.records import decode_any, decode_or_none, field, string
from recall.harnesses.kit.tools import SHELL_TOOLS, todo_items

_TASKS = ""  # stands in for a path where the subject of a call is the task list
_ASKING_TOOL = "AskUserQuestion"
_LIST_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")
_NEW_TASK = re.compile(r"Task #(\S+) created")
_PLAN_FILE = re.compile(r"[/\\]\.claude[^/\\]*[/\\]plans[/\\][^/\\]+\.md$")


class _Call(Struct, gc=False):
    block: Block
    offset: int  # of its line
    cwd: str


class _Ending(Struct, gc=False, rename="camel"):
    interrupted: object = None
    background_task_id: object = None  # also when the user or a timeout sent the command there


_decode_ending = Decoder(_Ending | str | None).decode


def _ran_to_its_end(use: Block, record: Raw) -> bool:
    if use.name.lower() not in SHELL_TOOLS:
        return True
    ending = decode_or_none(_decode_ending, record)
    if isinstance(ending, _Ending) and (ending.interrupted or ending.background_task_id):
        return False
    return field(use.input, "run_in_background") is not True


class Calls:
    def __init__(self, conversation: Conversation, transcript: str) -> None:
        self.conversation = conversation
        self.transcript = transcript
        self.tasks: dict[str, dict[str, str]] = {}  # by id
        self.offsets: dict[str, int] = {}  # of each call's line
        self.touches: list[tuple[str, Touch]] = []  # each with its subject
        self.catch_up: Callable[[str], None] = lambda subject: None  # for a reading that starts in the middle
        self._open: dict[str, _Call] = {}
        conversation.work.plan_file = _PLAN_FILE

    def start(self, block: Block, at: int, offset: int) -> None:
        self.offsets[block.id] = offset
        self._open[block.id] = _Call(block, offset, self.conversation.cwd)
        if block.name in _LIST_TOOLS:
            self.conversation.calls[block.id] = block.name  # The list changes only once the call has succeeded.
        else:
            self.conversation.call(block.id, block.name, block.input, at)

    def finish(self, block: Block, record: Raw, at: int, offset: int) -> str:
        """`record` is the line's `toolUseResult`. Returns the user's reason, if the call was refused with one."""
        call = self._open.pop(block.tool_use_id, None)
        failed = bool(block.is_error)
        if call and not failed:
            self._succeed(call, block, record, at, offset)
        text = self._output(block, record) if self.conversation.needs_output(block.tool_use_id, failed=failed) else ""
        reason = ""
        if failed:
            text, reason = feedback.split_refusal(text or text_of(block.content))
        conclusive = call is None or _ran_to_its_end(call.block, record)
        self.conversation.result(block.tool_use_id, text, at, failed=failed, conclusive=conclusive)
        if not failed and (call.block.name == _ASKING_TOOL if call else b'"answers"' in bytes(record)):
            self._note_answers(call.block.input if call else None, block, decode_any(record), at)
        return reason

    def _note_answers(self, arguments: object, result: Block, record: object, at: int) -> None:
        if isinstance(record, dict):
            answers = feedback.recorded_answers({"questions": field(arguments, "questions")} | record)
        else:
            answers = feedback.reported_answers(feedback.questions_in(arguments), text_of(result.content))
        self.conversation.answer(answers, at, _ASKING_TOOL)

    def _output(self, block: Block, record: Raw) -> str:
        text = text_of(block.content)
        if text.startswith("<persisted-output>"):
            wanted_whole = "output" in self.conversation.deep and not block.is_error
            whole = spilled_output(self.transcript, text) if wanted_whole else ""
            text = whole or text_of(field(decode_any(record), "stdout")) or text
        return prompts.tool_output(text)

    def _succeed(self, call: _Call, result: Block, record: Raw, at: int, offset: int) -> None:
        conversation = self.conversation
        use = call.block
        touch = Touch(use.id, call.offset, offset)
        if use.name == "Read":
            path = conversation.absolute(string(use.input, "file_path"), call.cwd)
            if path:
                self._touch(path, touch)
                note_read(conversation.work.files, path, record)
        elif proposals := conversation.work.proposals.get(use.id):
            for proposal in proposals:
                self._touch(proposal.edit.path, touch)
            if use.name.lower() not in SHELL_TOOLS:
                touch.starts_afresh = self._settle(use, proposals[0].edit, result, record)
        elif use.name == "TodoWrite" and isinstance(use.input, dict):
            conversation.todo(todo_items(use.input), at, use.name)
        elif use.name in _LIST_TOOLS:
            self._touch(_TASKS, touch)
            self._change_task(use, result, decode_any(record), at)
        elif use.name == "ExitPlanMode":
            conversation.revise_plan(use.id, string(decode_any(record), "plan"))

    def _touch(self, subject: str, touch: Touch) -> None:
        self.catch_up(subject)
        self.touches.append((subject, touch))

    def _settle(self, use: Block, proposed: Edit, result: Block, raw_record: Raw) -> bool:
        """Returns whether what is now known of the file owes nothing to earlier calls."""
        record = edit_record(raw_record)
        if record is None:
            self.conversation.records.lose(f"the result of an edit by {use.name} is damaged")
            edit = replace(proposed, doubt="the record of its result is damaged", redo=lambda before: None)
        elif record.staged or record.error:
            self.conversation.settle(use.id, applied=False)
            return False
        else:
            if use.name == "Write" and not record.type and "has been updated" in text_of(result.content)[:1000]:
                record.type = "update"
            edit = recorded_edit(use.name, proposed, record)
        self.conversation.settle(use.id, applied=True, recorded=[edit])
        return edit.before is not None or edit.after is not None

    def _change_task(self, use: Block, result: Block, record: object, at: int) -> None:
        if use.name == "TaskCreate":
            announced = _NEW_TASK.match(text_of(result.content))
            name = field(record, "task", "id") or (announced[1] if announced else use.id)
            self.tasks[str(name)] = {}
        else:
            name = field(use.input, "taskId")
        if field(record, "success") is False:
            return
        task = self.tasks.setdefault(str(name), {})
        task |= {key: value for key in ("subject", "description", "status") if (value := string(use.input, key))}
        listed = [task for task in self.tasks.values() if task.get("status") != "deleted"]
        self.conversation.todo([(_task_text(task), task.get("status", "")) for task in listed], at, use.name)


def _task_text(task: dict[str, str]) -> str:
    return ": ".join(dict.fromkeys(task[key] for key in ("subject", "description") if key in task))
