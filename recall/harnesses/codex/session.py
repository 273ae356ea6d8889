"""Reads the rollout files of one Codex session."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice

from msgspec import Struct

from recall.harnesses.codex.calls import Calls
from recall.harnesses.codex.files import ARCHIVE, rollout_id
from recall.harnesses.codex.lines import LINE, HistoryBase, Item, Line, Payload, Tokens
from recall.harnesses.codex.prompts import Prompts
from recall.harnesses.codex.prose import goal_in, parts_of, prompt_in
from recall.harnesses.codex.rollout import BARE_ITEM, lines_of, with_prose
from recall.harnesses.codex.skipped import note_if_unknown
from recall.harnesses.codex.tokens import Meter
from recall.harnesses.kit.conversation import text_of
from recall.harnesses.kit.folders import spelt_out
from recall.harnesses.kit.jsonl.appended import ResumableReader
from recall.harnesses.kit.jsonl.checkpoint import hashed
from recall.harnesses.kit.records import RecordReader, field, string
from recall.harnesses.kit.times import from_iso
from recall.model.session import Transcript
from recall.model.sources import Reading, Source

_SUMMARY_LEAD_IN = re.compile(r"\AAnother language model.*\n?")
_HOUSEKEEPING = ("compact", "memory_consolidation", {"other": "guardian"})


class _Segment(Struct):
    base: HistoryBase | None = None
    first_entry: int = 0
    end_entry: int = 0
    starts: list[tuple[int, int]] = []  # the ordinal and first entry of each line


class _State(Struct, array_like=True):
    model: str
    cwd: str
    title: bytes  # its hash
    in_turn: int | None
    has_records: bool
    total: Tokens | None


def _clock(uuid: str | None) -> str:
    """The leading 48 bits of a UUIDv7, which sort by time; empty for any other id."""
    return uuid[:13].lower() if uuid and len(uuid) == 36 and uuid[14] == "7" else ""


class SessionReader(ResumableReader[_State]):
    state_type = _State

    def __init__(self, source: Source, deep: frozenset[str], list_sources: Callable[[], list[Source]]) -> None:
        super().__init__(source, deep)
        self.list_sources = list_sources
        self.prompts = Prompts(self.conversation, self.trail)
        self.calls = Calls(self.conversation, self.prompts, self.trail)
        self.meter = Meter(self.conversation)
        self.header: Payload | None = None
        self.model = ""
        self.title = ""
        self.looked_ahead = -1  # Up to this offset, what a line means depends on those after it.
        self.copied_parent = ""  # the id in a second header
        self.parent_lines: Iterator[Line] | None = None  # Set while a 0.44 fork still repeats its parent.

    def resume(self, state: _State, before: Transcript) -> bool:
        first = next(RecordReader().lines(self.source.paths[0], LINE), Line())
        if first.type != "session_meta" or not first.payload or not first.payload.cwd:
            return False
        self._header(first.payload, first)
        self.model = state.model
        self.conversation.cwd = state.cwd
        self.prompts.in_turn = state.in_turn
        self.meter.has_records = state.has_records
        self.meter.total = state.total
        self.title = before.title if state.title != hashed("") else ""
        return hashed(self.title) == state.title  # It may have been masked or changed.

    def outside(self, state: _State) -> str:
        return self.source.from_scan.partition(" ")[0]  # when it was imported

    def read(self) -> Reading:
        paths = self.source.paths[::-1]
        segments = {rollout_id(path): self._read_segment(path, paginated=len(paths) > 1) for path in paths}
        if len(segments) > 1:
            self._abandon_replaced_segments(segments, rollout_id(paths[-1]))
        if field(self.header and self.header.source, "subagent") in _HOUSEKEEPING:
            return self.conversation.nothing()
        if not self.conversation.entries:
            recognised = self.header is not None or not any(lines_of(paths[0], RecordReader()))
            return self.conversation.nothing(recognised=recognised)
        return self._finish()

    def _read_segment(self, path: str, *, paginated: bool) -> _Segment:
        conversation = self.conversation
        segment = _Segment(first_entry=len(conversation.entries))
        has_header = bool(self.start)
        if paginated:
            self.meter = Meter(conversation)
        for line in self.lines(LINE) if self.start else self._all_lines(path):
            payload = line.payload
            if self.parent_lines:
                self._compare_with_parent(line)
            note_if_unknown(line, conversation.records)
            if payload is None:
                continue
            if paginated:
                segment.starts.append((line.ordinal, len(conversation.entries)))
            if line.type == "response_item":
                self._response_item(payload, line)
            elif line.type == "event_msg":
                self._event(payload, from_iso(line.timestamp))
            elif line.type != "session_meta":
                self._other(payload, line)
            elif has_header:
                self._second_header(payload)
            else:
                has_header = True
                segment.base = payload.history_base
                self._header(payload, line)
        self.calls.flush(conversation.entries[-1].at if conversation.entries else 0)
        segment.end_entry = len(conversation.entries)
        return segment

    def _all_lines(self, path: str) -> Iterator[Line]:
        records = self.conversation.records
        lines = with_prose(lines_of(path, records))
        first = list(islice(lines, 1))
        self.looked_ahead = records.offset
        return chain(first, lines)

    def _header(self, payload: Payload, line: Line) -> None:
        self.meter.continues_another = payload.history_base is not None
        self.conversation.copied = bool(payload.forked_from_id) and payload.history_base is None
        if self.header is None:
            self.header = payload
            self.conversation.cwd = payload.cwd
            payload.timestamp = payload.timestamp or line.timestamp

    def _second_header(self, payload: Payload) -> None:
        """In 0.44 this is all that marks a fork, and only the parent's file shows where the copy ends."""
        header = self.header
        is_first = not (self.copied_parent or self.conversation.entries)
        if not is_first or not header or header.forked_from_id or payload.id == header.id:
            return
        self.copied_parent = payload.id or ""
        with suppress(OSError):
            for source in self.list_sources():
                if source.key == self.copied_parent:
                    lines = lines_of(source.paths[-1], RecordReader())
                    next(lines, None)
                    self.parent_lines = lines
                    self.conversation.copied = True

    def _compare_with_parent(self, line: Line) -> None:
        original = None
        with suppress(OSError):
            original = next(self.parent_lines or iter(()), None)
        if original is None or original.payload != line.payload:
            self.parent_lines = None
            self.conversation.copied = False

    def _other(self, payload: Payload, line: Line) -> None:
        at = from_iso(line.timestamp)
        if line.type == "turn_context":
            self.model = payload.model or self.model
            self.conversation.cwd = payload.cwd or self.conversation.cwd
            self.conversation.use_model(payload.model)
        elif line.type == "token_usage_record" and payload.usage:
            self.meter.response(payload.usage, payload.model or self.model, at)
        elif line.type == "compacted":
            self.conversation.say("summary", _SUMMARY_LEAD_IN.sub("", payload.message or ""), at)
        elif line.type == BARE_ITEM and payload.type == "message":
            self._bare_message(payload, at)
        elif line.type == BARE_ITEM:
            self._response_item(payload, line)

    def _bare_message(self, payload: Payload, at: int) -> None:
        texts = parts_of(payload)
        if payload.role == "assistant":
            self.conversation.say("assistant", "\n".join(texts), at)
        elif payload.role == "user":
            for text in texts:
                if text.startswith("<environment_context>") and self.header and not self.header.cwd:
                    self.header.cwd = self.conversation.cwd = text.partition("<cwd>")[2].partition("</cwd>")[0]
                elif text.startswith("<user_shell_command>"):
                    self.calls.user_command(text, at)
            self.prompts.goal(goal_in(texts), at)
            if text := prompt_in(texts):
                self.prompts.message(text, at)

    def _response_item(self, payload: Payload, line: Line) -> None:
        kind = payload.type
        if kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self.calls.call(payload, from_iso(line.timestamp))
        elif kind in ("function_call_output", "custom_tool_call_output", "local_shell_call_output"):
            self.calls.output(payload, from_iso(line.timestamp))
        elif kind == "web_search_call":
            self.calls.web_search(payload.action, from_iso(line.timestamp))
        elif kind == "message":
            if payload.role == "user" and b"<user_shell_command>" in bytes(memoryview(payload.content)[:100]):
                text = text_of(payload.content)
                if text.startswith("<user_shell_command>"):
                    self.calls.user_command(text, from_iso(line.timestamp))
        elif kind == "reasoning" and "reasoning" in self.conversation.deep:
            text = text_of(payload.content) or text_of(payload.summary)
            self.conversation.say("reasoning", text, from_iso(line.timestamp))
        elif kind == "agent_message":
            mail = text_of(payload.content)
            if mail.startswith("Message Type: NEW_TASK"):
                self.prompts.message(mail.partition("Payload:\n")[2], from_iso(line.timestamp))

    def _event(self, payload: Payload, at: int) -> None:
        kind = payload.type
        if kind == "token_count" and payload.info:
            self.meter.running_total(payload.info, self.model, at)
        elif kind == "item_completed" and payload.item:
            self._item(payload.item, at)
        elif kind in ("user_message", "agent_message") and payload.message is None:
            self.conversation.records.lose(f"an event of type {kind} has no text")
        elif kind == "agent_message" and payload.message != "Compact task completed":
            self.conversation.say("assistant", payload.message or "", at)
        elif kind == "user_message" and payload.kind in (None, "plain"):
            self._prompt(payload.message or "", at)
        elif kind == "thread_goal_updated":
            self.prompts.goal(string(payload.goal, "objective"), at)
        elif kind in ("task_started", "turn_started"):
            self._start_turn(payload.turn_id)
        elif kind == "patch_apply_end" and payload.changes:
            self.trail.uses(payload.call_id or "")
            self.calls.patches.event(payload.call_id or "", payload.changes, at, applied=payload.success)
        elif kind == "thread_rolled_back" and payload.num_turns > 0:
            self.prompts.roll_back(payload.num_turns)
        elif kind == "thread_name_updated":
            self.title = payload.thread_name or ""
        elif kind in ("entered_review_mode", "exited_review_mode"):
            self.prompts.reviewing = kind == "entered_review_mode"

    def _prompt(self, message: str, at: int) -> None:
        in_turn = self.prompts.in_turn
        is_clean_cut = self.trail.is_followed and self._is_at_rest()
        prompt = self.prompts.message(message, at)
        if prompt and is_clean_cut:
            title = hashed(self.title.strip())
            state = _State(self.model, self.conversation.cwd, title, in_turn, self.meter.has_records, self.meter.total)
            self.mark(prompt, state)

    def _is_at_rest(self) -> bool:
        is_past_start = self.conversation.records.offset > self.looked_ahead and not self.meter.continues_another
        return is_past_start and self.prompts.are_between_turns and self.calls.are_at_rest

    def _start_turn(self, turn_id: str | None) -> None:
        self.prompts.start_turn()
        if self.conversation.copied and self.header and not self.parent_lines and (clock := _clock(turn_id)):
            self.conversation.copied = clock < _clock(self.header.id)

    def _item(self, item: Item, at: int) -> None:
        if item.type in ("CommandExecution", "FileChange", "McpToolCall"):
            self.trail.uses(item.id)
        if item.type in ("UserMessage", "AgentMessage"):
            text = "\n".join(part.text for part in item.content or () if part.type in ("text", "Text"))
            if item.type == "UserMessage":
                self._prompt(text, at)
            else:
                self.conversation.say("assistant", text, at)
            if item.content is None:
                self.conversation.records.lose(f"an item of type {item.type} has no content")
        elif item.type == "CommandExecution":
            self.calls.execution(item, at)
        elif item.type == "FileChange" and item.changes:
            self.calls.patches.event(item.id, item.changes, at, applied=item.status not in ("failed", "declined"))
        elif item.type == "McpToolCall":
            self.calls.mcp_call(item, at)
        elif item.type == "WebSearch":
            self.calls.web_search({"query": item.query}, at)
        elif item.type == "Plan":
            self.conversation.say("assistant", item.text, at, "plan")
        elif item.type in ("EnteredReviewMode", "ExitedReviewMode"):
            self.prompts.reviewing = item.type == "EnteredReviewMode"

    def _abandon_replaced_segments(self, segments: dict[str, _Segment], live: str) -> None:
        """Follow the chain of bases back from the live segment. What it does not include was rewound."""
        base = segments.pop(live).base
        while base and (segment := segments.pop(base.thread_id, None)):
            cut = (start for ordinal, start in segment.starts if ordinal >= base.end_ordinal_exclusive)
            self.conversation.abandon(next(cut, segment.end_entry), segment.end_entry)
            base = segment.base
        # A damaged header hides a base, and with it which segments are still live.
        if base or not self.conversation.records.lost:
            for segment in segments.values():
                self.conversation.abandon(segment.first_entry, segment.end_entry)

    def _finish(self) -> Reading:
        header = self.header or Payload()
        imported_at, _, name = (self.source.from_scan or "0").partition(" ")
        session = Transcript(
            harness="codex",
            id=header.id or rollout_id(spelt_out(os.path.basename(self.source.paths[-1]))),
            title=name or self.title,
            cwd=header.cwd or self.conversation.cwd,
            remote=string(header.git, "repository_url"),
            branch=string(header.git, "branch"),
            archived=f"/{ARCHIVE}/" in self.source.paths[0],
            version=header.cli_version,
            started_at=from_iso(header.timestamp),
            source_path=self.source.paths[0],
        )
        if subagent := field(header.source, "subagent"):
            session.relation = "subagent"
            session.parent_id = header.parent_thread_id or string(subagent, "thread_spawn", "parent_thread_id")
        elif parent := header.forked_from_id or self.copied_parent:
            session.relation, session.parent_id = "fork", parent
        if imported := int(imported_at or 0):
            for entry in self.conversation.entries:
                entry.copied = entry.copied or entry.at // 1000 <= imported
        return self.conversation.finish(session, [self.copied_parent] if self.copied_parent else [])
