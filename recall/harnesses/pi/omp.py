"""What Oh My Pi records differently from Pi."""

import os
import re

from msgspec.structs import replace

from recall.harnesses.kit.conversation import text_of
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.records import Json, decode_any, field, items, string
from recall.harnesses.pi.changes import displayed_hunks, may_change_the_end
from recall.harnesses.pi.lines import Block, Line, Message

_CUT_LENGTH = 499_000  # It cuts the strings that it stores at 500,000 characters,
_CUT_NOTICE = "[Session persistence truncated large content]"  # and ends them with this.
_UNKNOWN_END = "the record does not show whether the file ends in a line feed"
_DEVICE = "xd://"
_LINES = r"-?\d+(?:[-+]\d*)?"
_SELECTOR = re.compile(rf"(?::(?:raw|img|conflicts|{_LINES}(?:,{_LINES})*)){{1,2}}\Z")
_TAGGED_PATH = re.compile(r"\[(.+)#[0-9A-Fa-f]{4}\]")
_SESSION_FOLDER = re.compile(r"\d{4}-[-\dT]+Z_[-0-9a-f]+")


def wrote(line: Line) -> bool:
    """Pi has no line for the title, and calls the model `modelId` where it changes."""
    return line.type in ("title", "title_change") or (line.type == "model_change" and bool(line.model))


def is_subagent(path: str) -> bool:
    """It lies in the folder named after its parent. An advisor has no other mark."""
    folder, name = os.path.split(path)
    return name.startswith("__advisor.") or bool(_SESSION_FOLDER.fullmatch(os.path.basename(folder)))


def ends_import(line: Line) -> bool:
    """All before it was taken over from Claude Code or Codex."""
    return line.type == "custom" and line.custom_type == "foreign_session_import"


def ends_checkpoint(line: Line) -> bool:
    """The agent's `rewind` tool shortens its own context. It takes back no work, though it branches the tree."""
    return line.type == "branch_summary" and bool(field(decode_any(line.details), "startedAt"))


def typed_in(record: Line | Message) -> str:
    """What a person typed, in a custom message. That of a skill holds the skill's own text."""
    if record.attribution == "agent":
        return ""
    if record.custom_type == "skill-prompt":
        details = decode_any(record.details)
        return string(details, "prompt") or string(details, "args")
    if record.custom_type == "collab-prompt":  # from a guest of a shared session
        return record.text if isinstance(record, Message) else text_of(record.content)
    return ""


def plain_call(tool: str, arguments: Json) -> tuple[str, Json]:
    """The call as Pi would have made it."""
    path = string(arguments, "path")
    if tool == "write" and path.startswith(_DEVICE):  # Most tools, MCP's too, are called by writing to them.
        passed = decode_any(string(arguments, "content").encode())
        tool = path.removeprefix(_DEVICE)
        arguments = passed if isinstance(passed, dict) else {"input": arguments.get("content")}
    elif tool == "write" and (tagged := _TAGGED_PATH.fullmatch(path)):
        arguments = arguments | {"path": tagged[1]}
    elif tool == "read" and "://" not in path and (selector := _SELECTOR.search(path)):
        arguments = arguments | {"path": path[: selector.start()], "offset": selector[0]}  # not the whole file
    # One underscore follows the name of an MCP server, and recall's own calls are known by two.
    return re.sub("^mcp__recall_(?!_)", "mcp__recall__", tool), arguments


def path_read(details: object) -> str:
    """The file behind a selector of any kind, such as a table of a database."""
    source = field(details, "meta", "source")
    return string(source, "value") if string(source, "type") == "path" else ""


def is_cut(text: str) -> bool:
    return len(text) >= _CUT_LENGTH and text.endswith(_CUT_NOTICE)


def is_still_running(details: object) -> bool:
    return string(details, "async", "state") == "running"


def todo_items(details: object) -> list[tuple[str, str]]:
    tasks = [task for phase in items(details, "phases") for task in items(phase, "tasks")]
    return [(string(task, "content"), string(task, "status")) for task in tasks]


class Repeats:
    """The calls that were made together with a `rewind` are written again after it, with their results."""

    def __init__(self) -> None:
        self._last_reply: str | list[Block] = ""
        self.are_expected = False
        self._calls: set[str] = set()

    def expect(self) -> None:
        self.are_expected = True

    def includes(self, message: Message) -> bool:
        if message.role != "assistant":
            return message.role == "toolResult" and message.tool_call_id in self._calls
        blocks, earlier = message.content, self._last_reply
        self._calls = set()
        if self.are_expected and isinstance(blocks, list) and isinstance(earlier, list):
            self._calls = {block.id for block in blocks if block.type == "toolCall" and block in earlier}
        self._last_reply = blocks
        self.are_expected = False
        return bool(self._calls)


def reported_edits(details: object, *, failed: bool) -> list[tuple[Edit, bool]]:
    """Each edit with whether it was applied. The tool's arguments have many shapes, and its result has one."""
    if files := items(details, "perFileResults"):
        outcomes = [(file, not field(file, "isError")) for file in files]
    else:
        outcomes = [(details, not failed)]
    return [(_reported_edit(file), applied) for file, applied in outcomes if string(file, "path")]


def _uncut(text: object) -> str | None:
    return text if isinstance(text, str) and len(text) < _CUT_LENGTH else None


def _reported_edit(file: object) -> Edit:
    edit = Edit(string(file, "sourcePath") or string(file, "path"), before=_uncut(field(file, "oldText")))
    if string(file, "op") == "delete":
        return replace(edit, action="delete")
    target = string(file, "move") or string(file, "path")
    if target != edit.path:
        edit = replace(edit, action="move", moved_to=target)
    elif string(file, "op") == "create":
        edit = replace(edit, action="create")
    if (after := _uncut(field(file, "newText"))) is not None:
        return replace(edit, after=after)
    hunks = displayed_hunks(string(file, "diff"))
    return replace(edit, hunks=hunks, doubt=_UNKNOWN_END if hunks and may_change_the_end(hunks) else "")
