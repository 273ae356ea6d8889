"""Reads one Pi session file."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from recall.harnesses.kit.folders import spelt_out
from recall.harnesses.kit.jsonl import LineTree
from recall.harnesses.kit.jsonl.appended import ResumableReader
from recall.harnesses.kit.jsonl.checkpoint import hashed
from recall.harnesses.kit.records import RecordReader
from recall.harnesses.kit.times import from_iso
from recall.harnesses.pi import omp, omp_program
from recall.harnesses.pi.calls import Calls
from recall.harnesses.pi.lines import KNOWN_BLOCKS, KNOWN_ROLES, KNOWN_TYPES, LINE, Block, Line, Message, Tokens
from recall.harnesses.pi.prompts import typed_text
from recall.model.session import Transcript, TranscriptEntry
from recall.model.sources import Reading, Source

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_BRANCH_LEAD_IN = "The user explored a different conversation branch before returning here.\n"


class _State(Struct, array_like=True):
    model: str
    program: str
    has_title_line: bool
    title: bytes  # its hash


def _header_of(path: str) -> Line | None:
    with suppress(OSError):
        return next((line for line in islice(RecordReader().lines(path, LINE), 2) if line.type == "session"), None)
    return None


def _id_in_name(name: str) -> str:
    return spelt_out(name).removesuffix(".gz").removesuffix(".jsonl").split("_", 1)[-1]


class SessionReader(ResumableReader[_State]):
    state_type = _State

    def __init__(self, source: Source, deep: frozenset[str], list_sources: Callable[[], list[Source]]) -> None:
        super().__init__(source, deep)
        self.path = path = source.paths[0]
        self.list_sources = list_sources
        self.calls = Calls(self.conversation)
        self.session = Transcript(harness="pi", id="", source_path=path, archived="/archive/sessions/" in path)
        self.session.program = omp_program.NAME if omp_program.is_in_usual_folder(path) else ""
        self.repeats = omp.Repeats()
        self.has_title_line = False
        self.header: Line | None = None
        self.forked_at = 0
        self.model = ""
        self.subagent = False
        self.task: TranscriptEntry | None = None  # a subagent's
        self.tree = LineTree()

    def resume(self, state: _State, before: Transcript) -> bool:
        if not (header := _header_of(self.path)):
            return False
        self._header(header)
        self.model = state.model
        self.session.program = state.program
        self.has_title_line = state.has_title_line
        self.session.title = before.title if state.title != hashed("") else ""
        return hashed(self.session.title) == state.title  # It may have been masked or changed.

    def read(self) -> Reading:
        conversation = self.conversation
        empty = True
        for line in self.lines(LINE):
            if empty and line.record_type:  # An extension's log of a subagent repeats what its session holds.
                return Reading(None)
            empty = False
            if omp.wrote(line):
                self.session.program = omp_program.NAME
            if line.type == "session":
                self._header(line)
                continue
            if line.type == "title":
                self.session.title = line.title or ""
                self.has_title_line = True
                continue
            self._link(line)
            at = from_iso(line.timestamp)
            if self.forked_at and at:
                conversation.copied = at < self.forked_at
            if line.type == "message" and line.message:
                self._message(line.message, at)
            elif line.type in KNOWN_TYPES:
                self._other(line, at)
            elif line.type == "message":
                conversation.records.lose("a record of the type 'message' holds none")
            elif line.type or line.timestamp or line.message:  # Otherwise only its links were salvaged.
                conversation.records.unknown(line.type, spoken=line.message is not None)
        if not conversation.entries:
            return conversation.nothing(recognised=empty or self.header is not None)
        for start, end in self.tree.other_branches():
            conversation.abandon(start, end)
        return self._finish()

    def _link(self, line: Line) -> None:
        parent = line.parent_id
        if omp.ends_checkpoint(line):
            parent = ""  # the line before
            self.repeats.expect()
            self.trail.looks_back()
        self.trail.links(line.id, parent)
        self.tree.add(line.id, parent, len(self.conversation.entries))

    def _header(self, line: Line) -> None:
        if self.header is None:
            self.header = line
            self.conversation.cwd = line.cwd
            self.session.title = self.session.title or line.title or ""
            if line.parent_session or line.branched_from:
                self.forked_at = from_iso(line.timestamp)

    def _message(self, message: Message, at: int) -> None:
        conversation = self.conversation
        if message.role == "toolResult":
            self.trail.uses(message.tool_call_id)
        if self.repeats.includes(message):
            return
        if message.role == "assistant":
            self._assistant(message, at)
        elif message.role == "toolResult":
            self.calls.result(message, at)
        elif message.role == "user":
            self._user(message, at)
        elif message.role in ("bashExecution", "pythonExecution"):
            self.calls.user_command(message, at)
        elif message.role == "custom":
            conversation.prompt(omp.typed_in(message), at)
        elif message.role not in KNOWN_ROLES:
            conversation.records.unknown(message.role, spoken=bool(message.content))
        if message.usage:
            self._spend(message.usage, message.model, at)

    def _user(self, message: Message, at: int) -> None:
        entries = self.conversation.entries
        has_image = isinstance(message.content, list) and any(block.type == "image" for block in message.content)
        if not message.text and not has_image:
            self.conversation.records.lose("a prompt holds neither text nor an image")
        text = typed_text(message.text)
        repeats_task = self.task is not None and self.task is entries[-1] and self.task.text == text
        # A subagent's assignment stands for its prompt. What an agent sends later is nobody's prompt.
        is_from_agent = message.attribution == "agent" and bool(entries)
        if repeats_task or is_from_agent or message.synthetic:
            return
        prompt = self.conversation.say("user", text, at)
        if prompt and self.trail.is_followed and not self.repeats.are_expected:
            title = hashed(self.session.title.strip())
            self.mark(prompt, _State(self.model, self.session.program, self.has_title_line, title))

    def _assistant(self, message: Message, at: int) -> None:
        if message.content == "":  # A reply that failed has an empty list.
            self.conversation.records.lose("a reply has no content")
        self.model = message.model
        self.conversation.use_model(message.model)
        for block in [Block("text", message.content)] if isinstance(message.content, str) else message.content:
            if block.type == "toolCall":
                self.trail.uses(block.id)
                self.calls.call(block, at, by_omp=bool(self.session.program))
            elif block.type == "text":
                self.conversation.say("assistant", block.text, at)
            elif block.type == "thinking":
                self.conversation.say_deep("reasoning", block.thinking, at)
            elif block.type not in KNOWN_BLOCKS:
                self.conversation.records.unknown(block.type, spoken=bool(block.text or block.arguments))

    def _other(self, line: Line, at: int) -> None:
        if line.type == "session_info":
            self.session.title = line.name or ""
        elif line.type == "title_change" and not self.has_title_line:
            self.session.title = line.title or ""
        elif line.type == "session_init":
            self.subagent = True
            self.task = self.conversation.say("user", line.task, at)
        elif line.type == "custom_message":
            self.conversation.prompt(omp.typed_in(line), at)
        elif omp.ends_import(line):
            self._mark_imported()
        elif line.type == "compaction":
            self.conversation.say("summary", line.summary, at)
        elif line.type == "branch_summary":
            summary = line.summary.removeprefix(_BRANCH_LEAD_IN).removeprefix("Summary of that exploration:")
            self.conversation.say("summary", summary.lstrip(), at)
        if line.usage and line.type in ("compaction", "branch_summary", "usage", "model_usage"):
            self._spend(line.usage, line.model, at)

    def _mark_imported(self) -> None:
        """The calls are dropped: kept as copies, they would count here, since their session is not Pi's."""
        conversation = self.conversation
        for entry in conversation.entries:
            entry.copied = True
        conversation.seal()
        self.trail.looks_back()
        conversation.usage.clear()
        conversation.copied_usage.clear()
        conversation.models.clear()

    def _spend(self, tokens: Tokens, model: str, at: int) -> None:
        counts = tokens.input or 0, tokens.output or 0, tokens.cache_read or 0, tokens.cache_write or 0
        self.conversation.spend(at, model or self.model, *counts, tokens.cost.total if tokens.cost else None)

    def _parent_id(self, name: str, folder: str, *, trust_name: bool) -> str:
        """The id in the header of the file with that name: its recorded path may be that of another machine."""
        with suppress(OSError):
            keys = (f"{spelt_out(name)}/", f"{spelt_out(name)}.gz/")
            paths = sorted(source.paths[0] for source in self.list_sources() if source.key.startswith(keys))
            # Subagents of different sessions may have the same name, so one in a folder of that name goes first.
            for path in sorted(paths, key=lambda path: os.path.basename(os.path.dirname(path)) != folder):
                if (header := _header_of(path)) and header.id:
                    return header.id
        return _id_in_name(name) if trust_name else ""

    def _finish(self) -> Reading:
        session = self.session
        header = self.header or Line()
        session.id = header.id or _id_in_name(os.path.basename(self.path))
        session.cwd = header.cwd
        session.started_at = from_iso(header.timestamp)
        if not _UUID.fullmatch(session.id):
            session.qualifier = header.timestamp
        parent = header.parent_session or header.branched_from or ""
        is_subagent = self.subagent or (bool(session.program) and omp.is_subagent(self.path))
        if is_subagent and not parent:  # The header goes first, since a fork copies the folder of subagents.
            parent = os.path.dirname(self.path) + ".jsonl"
        if parent:
            session.relation = "subagent" if is_subagent else "fork"
        if not parent.endswith(".jsonl"):
            session.parent_id = parent  # Oh My Pi may record an id
            return self.conversation.finish(session)
        folder, name = os.path.split(parent.replace("\\", "/"))
        session.parent_id = self._parent_id(name, os.path.basename(folder), trust_name=header.version > 1)
        return self.conversation.finish(session, [spelt_out(name)])
