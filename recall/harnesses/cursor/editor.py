"""Reads one of the editor's conversations: a "composer", whose messages are "bubbles"."""

import sqlite3
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from recall.harnesses.cursor.calls import Todos, add_answers, add_call, as_object, kind_of
from recall.harnesses.cursor.editor_folder import COMPOSER, OLD_CHATS, Header, bubble_range, item
from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.proposals import edit_in_diff
from recall.harnesses.kit.records import ABSENT, NEWER_FORMAT, Json, Shape, decode_any, field, items, string
from recall.harnesses.kit.times import from_iso, from_milliseconds
from recall.harnesses.kit.tools import argument
from recall.model.session import Transcript
from recall.model.sources import Reading, Source
from recall.storage.foreign import json_in, read_foreign, text_in
from recall.system.paths import path_in_url

_CONTENT = "composer.content."
_FAILED = ("error", "failed", "cancelled", "rejected")
_OUTPUT_KEYS = ("output", "contents", "result")


class Composer(Struct, rename="camel"):
    name: Any = None
    created_at: Any = None
    last_updated_at: Any = None
    model_config: Any = None
    usage_data: Any = None
    workspace_identifier: Any = None
    subagent_info: Any = None
    latest_conversation_summary: Any = None
    full_conversation_headers_only: list[Any] | None = None
    conversation: list[Raw] | None = None  # Older releases keep the bubbles inline, here or in the map.
    conversation_map: dict[str, Raw] | None = None


class Bubble(Struct, rename="camel"):
    type: int | str = 0
    text: str | None = None
    raw_text: str | None = None
    created_at: Any = None
    timing_info: Any = None
    model_info: Any = None
    model_type: Any = None
    thinking: Raw = ABSENT
    tool_former_data: Any = None
    workspace_uris: Any = None


class _OldChat(Struct, rename="camel"):
    tab_id: Any = None
    bubbles: list[Raw] | None = None


class _OldChats(Struct):
    tabs: list[_OldChat] = []


_COMPOSER = Shape(Composer)
_BUBBLE = Shape(Bubble)
_OLD_CHATS = Shape(_OldChats)


def _value(connection: sqlite3.Connection, key: str) -> bytes | None:
    row = connection.execute("select value from cursorDiskKV where key = ?", (key,)).fetchone()
    return row[0] if row and isinstance(row[0], bytes) else None


def _time(value: object) -> int:
    return from_iso(value) if isinstance(value, str) else from_milliseconds(value)


def _has_failed(tool: Json, result: Json) -> bool:
    statuses = tool.get("status"), field(tool, "additionalData", "status"), tool.get("userDecision")
    exit_code = result.get("exitCodeV2") or result.get("exitCode")
    return bool(exit_code or result.get("rejected")) or any(status in _FAILED for status in statuses)


def _output(tool: Json, result: Json, *, failed: bool) -> str:
    error = as_object(tool.get("error"), "message") if failed else {}
    text = argument(result, _OUTPUT_KEYS) or argument(error, ("modelVisibleErrorMessage", "message"))
    return text or argument(error, ("clientVisibleErrorMessage",))


class _Reader:
    def __init__(self, connection: sqlite3.Connection, source: Source, deep: frozenset[str]) -> None:
        self.connection = connection
        self.source = source
        self.header = msgspec.json.decode(source.from_scan, type=Header)
        self.conversation = Conversation(deep)
        self.todos = Todos()
        self.at = 0  # Many bubbles have no time, and take that of the one before.

    def _composer(self) -> Composer | None:
        records = self.conversation.records
        if self.header.is_old_chat:
            chats = records.decode(_OLD_CHATS, item(self.connection, OLD_CHATS), "the list of chats") or _OldChats()
            return next(
                (Composer(conversation=tab.bubbles) for tab in chats.tabs if tab.tab_id == self.header.key), None
            )
        data = _value(self.connection, COMPOSER + self.header.key)
        return records.decode(_COMPOSER, data, f"conversation {self.header.key}") if data else None

    def _bubbles(self, composer: Composer) -> Iterator[bytes]:
        inline = composer.conversation_map or {}
        if not composer.full_conversation_headers_only:
            yield from map(bytes, composer.conversation or inline.values())
            return
        prefix, _ = bubble_range(self.header.key)
        for listed in composer.full_conversation_headers_only:
            name = string(listed, "bubbleId")
            if data := _value(self.connection, prefix + name) or bytes(inline.get(name, b"")):
                yield data
            else:
                self.conversation.records.lose(f"conversation {self.header.key}: a message that it lists is missing")

    def _recorded(self, proposed: Edit, result: Json) -> Edit:
        """With the whole file before and after, else with the result's diff where the arguments say nothing."""
        before, after = (self._content(string(result, key)) for key in ("beforeContentId", "afterContentId"))
        if after is not None:
            return Edit(proposed.path, "modify" if result.get("beforeContentId") else "create", "", before, after)
        if not proposed.is_blank:
            return proposed
        chunks = [f"@@\n{string(chunk, 'diffString')}".rstrip("\n") for chunk in items(result, "diff", "chunks")]
        return edit_in_diff(proposed.path, "\n".join(chunks) or None)

    def _content(self, key: str) -> str | None:
        data = _value(self.connection, key) if key.startswith(_CONTENT) else None
        return None if data is None else text_in(data)

    def _add_tool(self, tool: Json, call: str) -> None:
        conversation = self.conversation
        name = string(tool, "name")
        arguments = as_object(tool.get("params"), "input") | as_object(tool.get("rawArgs"), "input")
        result = as_object(tool.get("result"), "output")
        edits = add_call(conversation, call, name, arguments, self.at)
        failed = _has_failed(tool, result)
        if kind_of(name) == "todowrite":
            whole = {"todos": items(result, "finalTodos")}
            conversation.todo(self.todos.update(whole if whole["todos"] else arguments), self.at, name)
        if not failed and tool.get("status") != "completed":
            return  # It is still running, or was interrupted.
        if len(edits) == 1:
            conversation.settle(call, applied=not failed, recorded=[self._recorded(edits[0], result)])
        conclusive = kind_of(name) != "createplan" and not result.get("isRunningInBackground")
        conversation.result(call, _output(tool, result, failed=failed), self.at, failed=failed, conclusive=conclusive)
        if kind_of(name) == "askquestion":
            add_answers(conversation, name, arguments, result, self.at)

    def _add(self, bubble: Bubble, call: str) -> None:
        conversation = self.conversation
        self.at = _time(bubble.created_at) or _time(field(bubble.timing_info, "clientRpcSendTime")) or self.at
        text = bubble.text or bubble.raw_text or ""
        conversation.use_model(string(bubble.model_info, "modelName") or string(bubble.model_type))
        if not conversation.cwd:
            conversation.cwd = next((path_in_url(string(uri)) for uri in items(bubble.workspace_uris)), "")
        if bubble.type in (1, "user"):
            if bubble.text is None and bubble.raw_text is None:
                conversation.records.lose(f"conversation {self.header.key}: a prompt lacks its text")
            conversation.prompt(text, self.at)
        elif bubble.type in (2, "ai"):
            if "reasoning" in conversation.deep:
                conversation.say("reasoning", string(decode_any(bubble.thinking), "text"), self.at)
            conversation.say("assistant", text, self.at)
            if string(bubble.tool_former_data, "name"):
                self._add_tool(bubble.tool_former_data, call)
        else:
            conversation.records.unknown(str(bubble.type), spoken=bool(text))

    def _add_totals(self, composer: Composer) -> None:
        conversation = self.conversation
        summary = composer.latest_conversation_summary
        text = string(summary, "summary", "summary") or string(summary, "summary") or string(summary)
        conversation.say("summary", text, self.at)
        if not conversation.models:
            conversation.use_model(string(composer.model_config, "modelName"))
        for model, usage in composer.usage_data.items() if isinstance(composer.usage_data, dict) else ():
            cents = field(usage, "costInCents")
            if isinstance(cents, int | float) and 0 < cents < 1e9:
                conversation.spend(self.at, model, 0, 0, 0, 0, cents / 100)

    def read(self) -> Reading:
        conversation = self.conversation
        header = self.header
        if not (composer := self._composer()):
            return conversation.nothing()
        if (composer.full_conversation_headers_only, composer.conversation, composer.conversation_map) == (None,) * 3:
            if string(composer.name):
                conversation.records.lose(f"conversation {header.key} has no list of messages: {NEWER_FORMAT}")
            return conversation.nothing()
        started = _time(composer.created_at)
        updated = _time(composer.last_updated_at) or header.updated
        self.at = started or updated or self.source.modified
        conversation.cwd = header.cwd or string(composer.workspace_identifier, "uri", "fsPath")
        for number, data in enumerate(self._bubbles(composer), 1):
            if bubble := conversation.records.decode(_BUBBLE, data, f"conversation {header.key}, message {number}"):
                self._add(bubble, str(number))
        self._add_totals(composer)
        parent = (header.parent or string(composer.subagent_info, "parentComposerId")).lower()
        transcript = Transcript(
            harness="cursor",
            id=self.source.key,
            title=string(composer.name) or header.title,
            cwd=conversation.cwd,
            parent_id=parent,
            relation="subagent" if parent else "",
            archived=header.archived,
            started_at=started,
            updated_at=updated,
            source_path=self.source.paths[0],
        )
        return conversation.finish(transcript)


def read(source: Source, deep: frozenset[str]) -> Reading:
    return read_foreign(source.paths[0], lambda connection: _Reader(connection, source, deep).read())


def raw_records(source: Source) -> list[bytes]:
    """A tool's result is JSON within JSON, where text would not be found as it is escaped; so it comes decoded too."""
    header = msgspec.json.decode(source.from_scan, type=Header)

    def collect(connection: sqlite3.Connection) -> list[bytes]:
        if header.is_old_chat:
            return [item(connection, OLD_CHATS)]
        query = "select value from cursorDiskKV where key = ? or (key > ? and key < ?)"
        rows = connection.execute(query, (COMPOSER + header.key, *bubble_range(header.key)))
        return [json_in(value) for (value,) in rows]

    records = read_foreign(source.paths[0], collect)
    unescaped = [record.replace(b"\\\\", b"\0").replace(b'\\"', b'"').replace(b"\0", b"\\") for record in records]
    return [b"\n".join([source.from_scan.encode(), *records]), b"\n".join(unescaped)]
