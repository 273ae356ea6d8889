"""Reads a conversation from the CLI's database, from a transcript, or from both."""

import errno
import os
import re
from contextlib import suppress
from datetime import datetime
from hashlib import md5

from msgspec.structs import replace

from recall.harnesses.cursor import transcripts
from recall.harnesses.cursor.calls import Todos, add_answers, add_call, as_object, kind_of
from recall.harnesses.cursor.chat_store import Chat, read_chat
from recall.harnesses.cursor.data_folder import details_file, is_store
from recall.harnesses.cursor.transcripts import MESSAGE, Message
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.injected import without_elements
from recall.harnesses.kit.proposals import edit_in_diff
from recall.harnesses.kit.records import Json, field, items, read_optional, string
from recall.harnesses.kit.times import from_iso, from_milliseconds
from recall.model.session import Transcript
from recall.model.sources import Reading, Source

_INJECTED = (
    *("user_info", "system_reminder", "attached_files", "external_links", "timestamp", "rules", "git_status"),
    *("project_layout", "agent_*", "mcp_*", "open_and_recently_viewed_files", "system_notification"),
)
_QUERY = re.compile(r"<user_query>(.*)</user_query>", re.DOTALL)
_TIMESTAMP = re.compile(r"<timestamp>\w+, ([^(<]+) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")
_WORKSPACE = re.compile(r"^Workspace Path: (.+)", re.MULTILINE)
_EXIT_CODE = re.compile(r"Exit code: -?[1-9]")
_FAILURES = ("error", "failure", "rejected")
_UNCONFIRMED = "Cursor's transcript does not record whether it was applied"
_DEFAULT_TITLE = "New Agent"


def _time_in(text: str) -> int:
    """Such as `Sunday, Nov 1, 2026, 1:42 PM (UTC+8)`."""
    if found := _TIMESTAMP.search(text):
        clock, sign, hours, minutes = found.groups("")
        with suppress(ValueError):
            moment = datetime.strptime(clock, "%b %d, %Y, %I:%M %p")
            return from_iso(f"{moment.isoformat()}{sign or '+'}{hours:0>2}:{minutes:0>2}")
    return 0


def _typed(message: Message) -> str:
    if message.role != "user" or _is_summary(message):
        return ""
    text = text_of(message.content)
    query = _QUERY.search(text)
    return query[1].strip() if query else without_elements(text, _INJECTED)


def _is_summary(message: Message) -> bool:
    return field(message.provider_options, "cursor", "isSummary") is True


def _lacks_text(message: Message) -> bool:
    texts = [field(block, "text") for block in items(message.content) if string(block, "type") == "text"]
    return message.content is None or not all(isinstance(text, str) for text in texts)


def _recorded(proposed: Edit, success: object) -> Edit:
    before = field(success, "beforeFullFileContent")
    after = field(success, "afterFullFileContent")
    if isinstance(after, str):
        if isinstance(before, str):
            return Edit(proposed.path, before=before, after=after)
        return Edit(proposed.path, proposed.action, after=after)
    return edit_in_diff(proposed.path, field(success, "diffString")) if proposed.is_blank else proposed


class _Reader:
    def __init__(self, conversation: Conversation, at: int) -> None:
        self.conversation = conversation
        self.at = at  # Only prompts have a time, to the minute, and all that follows one takes it.
        self.todos = Todos()
        self.proposed: dict[str, tuple[Json, list[Edit]]] = {}  # the arguments and edits of each call

    def _call(self, block: Json) -> None:
        conversation = self.conversation
        call = string(block, "toolCallId")
        tool = string(block, "toolName") or string(block, "name")
        arguments = as_object(block.get("args") or block.get("input"), "input")
        edits = add_call(conversation, call, tool, arguments, self.at)
        self.proposed[call] = arguments, edits
        if kind_of(tool) == "todowrite":
            conversation.todo(self.todos.update(arguments), self.at, tool)
        if block["type"] == "tool_use" and edits and not any(edit.is_blank for edit in edits):
            conversation.work.files.forget()  # An earlier edit may have failed, so none builds on another.
            conversation.settle(call, applied=True, recorded=[replace(edit, doubt=_UNCONFIRMED) for edit in edits])

    def _result(self, block: Json, outcome: object) -> None:
        conversation = self.conversation
        call = string(block, "toolCallId")
        tool = string(block, "toolName")
        arguments, edits = self.proposed.pop(call, ({}, []))
        text = text_of(block.get("result")) or text_of(block.get("experimental_content"))
        failed = field(outcome, "isError") is True or block.get("isError") is True
        failed = failed or any(field(outcome, "output", name) is not None for name in _FAILURES)
        failed = failed or (kind_of(tool) == "shell" and bool(_EXIT_CODE.match(text)))
        success = field(outcome, "output", "success")
        if len(edits) == 1:
            conversation.settle(call, applied=not failed, recorded=[_recorded(edits[0], success)])
        conversation.result(call, text, self.at, failed=failed, conclusive=kind_of(tool) != "createplan")
        if kind_of(tool) == "askquestion":
            add_answers(conversation, tool, arguments, success, self.at)

    def _reply(self, message: Message) -> None:
        conversation = self.conversation
        conversation.say("assistant", string(message.content), self.at)
        for block in items(message.content):
            kind = string(block, "type")
            conversation.use_model(string(block, "providerOptions", "cursor", "modelName"))
            if kind == "text":
                conversation.say("assistant", string(block, "text"), self.at)
            elif kind in ("reasoning", "thinking"):
                conversation.say_deep("reasoning", string(block, "text") or string(block, "thinking"), self.at)
            elif kind in ("tool-call", "tool_use"):
                self._call(block)
            elif kind == "tool-result":
                self._result(block, field(message.provider_options, "cursor", "highLevelToolCallResult"))

    def add(self, message: Message) -> None:
        conversation = self.conversation
        if message.role in ("user", "assistant") and _lacks_text(message):
            conversation.records.lose("a message lacks its text")
        if _is_summary(message):
            conversation.say("summary", text_of(message.content), self.at)
        elif message.role == "user":
            self.at = max(self.at, _time_in(text_of(message.content)))
            conversation.prompt(_typed(message), self.at)
        elif message.role in ("assistant", "tool"):
            self._reply(message)
        elif message.role != "system" and message.type != "turn_ended":
            conversation.records.unknown(message.role or message.type, spoken=bool(message.content))


def _stored_messages(chat: Chat, conversation: Conversation) -> list[Message]:
    messages = []
    for number, data in enumerate(chat.messages, 1):
        if data is None:
            conversation.records.lose(f"message {number} is missing")
        elif message := conversation.records.decode(MESSAGE, data, f"message {number}"):
            messages.append(message)
    return messages


def _compacted(stored: list[Message], transcript: list[Message]) -> list[Message]:
    """The turns that a summary has replaced in the database: all before the prompts that it still has."""
    starts = [number for number, message in enumerate(transcript) if _typed(message)]
    kept = sum(1 for message in stored if _typed(message))
    if not kept:
        return transcript
    return transcript[: starts[-kept]] if kept < len(starts) else []


def _launch_folder(store: str, details: object, chat: Chat, messages: list[Message]) -> str:
    """The database's folder is named by the MD5 of the right one."""
    openings = [text_of(message.content) for message in messages[:3]]
    named = [folder.strip() for text in openings if "<user_info>" in text for folder in _WORKSPACE.findall(text)]
    guesses = list(filter(None, [string(details, "cwd"), *chat.folders, *named]))
    digest = os.path.basename(os.path.dirname(os.path.dirname(store)))
    confirmed = [guess for guess in guesses if md5(guess.encode(), usedforsecurity=False).hexdigest() == digest]
    return next(iter(confirmed + guesses), "")


def read(source: Source, deep: frozenset[str]) -> Reading:
    conversation = Conversation(deep)
    store = source.paths[0] if is_store(source.paths[0]) else ""
    log = "" if is_store(source.paths[-1]) else source.paths[-1]
    chat = Chat({}, [], [])
    try:
        chat = read_chat(store) if store else chat
    except OSError as error:
        if not log or error.errno == errno.EBUSY:
            raise
        conversation.records.lose(f"{error.strerror}; its transcript was read instead")
    details: object = read_optional(details_file(store)) if store else None
    messages = _stored_messages(chat, conversation)
    conversation.cwd = _launch_folder(store, details, chat, messages) or (transcripts.folder_of(log) if log else "")
    if log and (any(map(_is_summary, messages)) or not any(map(_typed, messages))):
        messages = _compacted(messages, transcripts.messages_in(log, conversation.records)) + messages
    first_time = next(filter(None, (_time_in(text_of(one.content)) for one in messages if one.role == "user")), 0)
    started = from_milliseconds(chat.meta.get("createdAt")) or first_time or source.modified
    reader = _Reader(conversation, started)
    for message in messages:
        reader.add(message)
    conversation.use_model(string(chat.meta, "lastUsedModel"))
    title = string(details, "title") or string(chat.meta, "name")
    parent = (string(chat.meta, "subagentInfo", "parentAgentId") or transcripts.parent_of(log)).lower()
    transcript = Transcript(
        harness="cursor",
        id=source.key,
        title="" if title == _DEFAULT_TITLE else title,
        cwd=conversation.cwd,
        parent_id=parent,
        relation="subagent" if parent else "",
        started_at=started,
        updated_at=from_milliseconds(field(details, "updatedAtMs")) or (0 if first_time else source.modified),
        source_path=source.paths[0],
    )
    return conversation.finish(transcript)
