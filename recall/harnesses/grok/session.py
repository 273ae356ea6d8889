"""Reads one Grok Build session folder."""

import os
from contextlib import suppress
from urllib.parse import unquote

from msgspec import Struct

from recall.harnesses.grok import family
from recall.harnesses.grok.calls import Calls
from recall.harnesses.grok.lines import (
    LINE,
    SUMMARY,
    Content,
    EventMeta,
    Summary,
    ToolOutput,
    Update,
    UpdateMeta,
    is_known,
)
from recall.harnesses.grok.prompts import MID_TURN, goal_in, typed_text
from recall.harnesses.grok.spending import Spending
from recall.harnesses.kit.conversation import text_of
from recall.harnesses.kit.folders import optional_stamp, spelt_out
from recall.harnesses.kit.jsonl.appended import ResumableReader
from recall.harnesses.kit.own_calls import without_own_output
from recall.harnesses.kit.records import decode_any, field, items, read_optional, string
from recall.harnesses.kit.times import from_iso, from_milliseconds
from recall.model.session import Transcript, TranscriptEntry
from recall.model.sources import Reading, Source
from recall.system.files import read_regular
from recall.system.paths import is_absolute, real_path

_NO_FLAGS = UpdateMeta()
_NO_META = EventMeta()
_BLOCKS = ("text", "image", "audio", "resource", "resource_link")
_SHELL = "run_terminal_command"


class _State(Struct, array_like=True):
    highest_index: int  # of the prompts so far
    unpriced: tuple[int, str] | None


def _checkpoint_summary(folder: str, name: str) -> str:
    path = "" if "\0" in name else real_path(os.path.join(folder, name))
    if not path.startswith(real_path(folder) + "/"):
        return ""
    for item in items(read_optional(path), "compacted_history"):
        text = text_of(field(item, "content")) if string(item, "synthetic_reason") == "compaction_meta" else ""
        if text.startswith("This session is being continued"):
            paragraphs = text.strip().split("\n\n")[1:]
            if paragraphs and "compaction/segment_" in paragraphs[-1]:
                paragraphs.pop()
            return "\n\n".join(paragraphs).removeprefix("Summary:\n")
    return ""


def _cwd_of_group(group: str) -> str:
    name = unquote(spelt_out(os.path.basename(group)))
    if is_absolute(name):
        return name
    with suppress(OSError):
        return read_regular(f"{group}/.cwd").decode(errors="replace").rstrip("\r\n")
    return ""


class SessionReader(ResumableReader[_State]):
    state_type = _State

    def __init__(self, root: str, source: Source, deep: frozenset[str]) -> None:
        super().__init__(source, deep)
        self.root = root
        self.folder = os.path.dirname(source.paths[0])
        self.summary = self._read_summary()
        self.id = self.summary.info.id or spelt_out(os.path.basename(self.folder))
        self.conversation.cwd = self.summary.info.cwd or _cwd_of_group(os.path.dirname(self.folder))
        self.forked_at = from_iso(self.summary.forked_at) if self.summary.parent_session_id else 0
        self.calls = Calls(self.conversation, self.folder, self.trail)
        self.spending = Spending(root, self.conversation)
        self.copied_spending = Spending(root, self.conversation)
        self.streams: dict[str, tuple[object, list[str]]] = {}  # by kind: the text that further chunks continue
        self.chunked: list[tuple[TranscriptEntry, list[str]]] = []
        self.numbered_turns: list[tuple[int, int]] = []  # prompt index and first entry of each live turn
        self.counted_turns: list[int] = []  # the same for old files, where prompts have no index
        self.previous_kind = ""
        self.goal = ""
        self.user_command: str | None = None
        self.settled: set[str] = set()
        self.highest_index = -1
        self.compactions = optional_stamp(f"{self.folder}/compaction_checkpoints") if self.trail.is_followed else ""

    def resume(self, state: _State, before: Transcript) -> bool:
        self.highest_index = state.highest_index
        self.spending.unpriced = state.unpriced
        return True

    def outside(self, state: _State) -> str:
        return f"{self.conversation.cwd} {self.compactions} {self.calls.snapshots.checksum(state.highest_index)}"

    def _read_summary(self) -> Summary:
        try:
            data = read_regular(f"{self.folder}/summary.json")
        except FileNotFoundError:
            return Summary()
        return self.conversation.records.decode(SUMMARY, data, "summary.json") or Summary()

    def read(self) -> Reading:
        conversation = self.conversation
        empty = True
        for line in self.lines(LINE):
            empty = False
            params = line.params or line
            update = params.update
            if update is None or not update.kind:
                conversation.records.unknown("no sessionUpdate")
                continue
            meta = params.meta or _NO_META
            at = from_milliseconds(meta.agent_timestamp_ms or line.timestamp * 1000)
            if self.summary.parent_session_id:
                if self.forked_at and meta.agent_timestamp_ms:
                    conversation.copied = at < self.forked_at
                elif meta.event_id:
                    conversation.copied = not meta.event_id.startswith(self.id)
            self._update(update, meta, at)
            self.previous_kind = update.kind
        self.calls.end_turn()
        for entry, chunks in self.chunked:
            entry.text = "".join(chunks)
        conversation.entries = [entry for entry in conversation.entries if entry.kind == "patch" or entry.text.strip()]
        if not conversation.entries:
            return conversation.nothing(recognised=empty or bool(self.previous_kind))
        return self._finish()

    def _update(self, update: Update, meta: EventMeta, at: int) -> None:
        kind = update.kind
        flags = update.meta or _NO_FLAGS
        if kind == "tool_call_update":
            self._tool_result(update, at)
        elif kind == "tool_call":
            self._tool_call(update, flags, at)
        elif kind == "agent_message_chunk":
            self._reply("assistant", update, meta, at)
        elif kind == "agent_thought_chunk" and "reasoning" in self.conversation.deep:
            self._reply("reasoning", update, meta, at)
        elif kind == "user_message_chunk" and isinstance(update.content, Content):
            self._prompt(update.content, flags, at)
        elif kind == "rewind_marker":
            target = update.target_prompt_index
            self._rewind(update.target_in_camel_case if target is None else target)
        elif kind == "compaction_checkpoint":
            self.conversation.say("summary", _checkpoint_summary(self.folder, update.checkpoint_file), at)
        elif kind == "task_completed" and "output" in self.conversation.deep:
            task = decode_any(update.task_snapshot)
            output = without_own_output(string(task, "command"), string(task, "output"))
            self.conversation.say("output", output, at, _SHELL)
        elif kind == "goal_updated":
            self._goal(string(update.objective).strip(), at)
        elif kind == "user_message_chunk" or not is_known(kind):
            self.conversation.records.unknown(kind, spoken=bool(update.content))
        elif self.conversation.copied:
            self.copied_spending.add(update, at)
        else:
            self.spending.add(update, at)

    def _reply(self, kind: str, update: Update, meta: EventMeta, at: int) -> None:
        if not isinstance(update.content, Content):
            self.conversation.records.unknown(update.kind, spoken=bool(update.content))
        elif self._is_text(update.content) and not (update.meta and update.meta.host_turn):
            stream = (meta.prompt_id, meta.stream_start_ms)
            if self.trail.is_followed and stream != (None, None):  # A prompt ends the others.
                self.trail.uses(f"{kind} {stream}")
            self._chunk(kind, stream, update.content.text or "", at)

    def _is_text(self, content: Content) -> bool:
        if content.type not in _BLOCKS:
            self.conversation.records.unknown(content.type, spoken=True)
        elif content.type == "text" and content.text is None:
            self.conversation.records.lose("a message has no text")
        return content.type == "text"

    def _goal(self, objective: str, at: int) -> None:
        """Every change of a goal's status repeats its objective, and so does the reminder that starts the work."""
        if objective and objective != self.goal:
            self.goal = objective
            self.conversation.say("user", objective, at)

    def _chunk(self, kind: str, stream: object, text: str, at: int, separator: str = "") -> None:
        current = self.streams.get(kind)
        if current and current[0] == stream:
            current[1].append(separator + text)
            return
        entry = TranscriptEntry(kind=kind, text="", at=at, copied=self.conversation.copied)
        chunks = [text]
        self.conversation.entries.append(entry)
        self.chunked.append((entry, chunks))
        self.streams[kind] = (stream, chunks)

    def _end_unlabelled_streams(self) -> None:
        self.streams = {kind: stream for kind, stream in self.streams.items() if stream[0] != (None, None)}

    def _prompt(self, content: Content, flags: UpdateMeta, at: int) -> None:
        index = flags.prompt_index
        command = string(content.meta, "bash_command") or string(content.meta, "bashCommand")
        mid_turn = flags.interjection or string(content.text).startswith(MID_TURN)
        is_clean_cut = self.trail.is_followed and not mid_turn and self._is_at_rest()
        state = None
        if mid_turn or self.previous_kind != "user_message_chunk":
            self.streams.pop("user", None)
            self._end_unlabelled_streams()
            if not (mid_turn or command or flags.host_turn):
                self.counted_turns.append(len(self.conversation.entries))
                self.conversation.seal()
        if index is not None and (not self.numbered_turns or self.numbered_turns[-1][0] != index):
            self.numbered_turns.append((index, len(self.conversation.entries)))
            self.calls.start_turn(index, at)
            state = _State(self.highest_index, self.spending.unpriced) if is_clean_cut else None
            self.highest_index = max(self.highest_index, index)
        if command:
            self.user_command = command
            self.conversation.command("!", _SHELL, command, at)
        elif objective := goal_in(content.text or ""):
            if not self.goal.startswith(f"{objective}\n"):
                self._goal(objective, at)
        elif self._is_text(content) and not (flags.hidden or flags.host_turn) and (text := typed_text(content)):
            self._chunk("user", index, text, at, "\n")
            if state:
                self.mark(self.conversation.entries[-1], state)

    def _is_at_rest(self) -> bool:
        is_open = self.previous_kind == "user_message_chunk" or self.user_command is not None
        return not (is_open or self.goal or self.spending.children)

    def _tool_call(self, update: Update, flags: UpdateMeta, at: int) -> None:
        tool = update.title or ""
        self._end_unlabelled_streams()
        self.trail.uses(update.call_id)
        self.settled.discard(update.call_id)
        command = string(update.raw_input, "command")
        if flags.bash_mode and self.user_command is not None:
            self.conversation.rename_call("!", update.call_id)
            self.user_command = None
        elif command and (flags.bash_mode or " " in tool):  # Such a title is a caption, not a tool's name.
            self.calls.start(update.call_id, _SHELL, update.raw_input, at)
        else:
            self.calls.start(update.call_id, tool, update.raw_input, at)

    def _tool_result(self, update: Update, at: int) -> None:
        self.trail.uses(update.call_id)
        output = update.raw_output if isinstance(update.raw_output, ToolOutput) else None
        if update.status in ("pending", "in_progress") or update.call_id in self.settled:
            return
        failed = update.status == "failed" or bool(output and output.exit_code)
        if not failed and update.status != "completed":
            return
        self.calls.finish(update, at, failed=failed)
        if failed:
            self.settled.add(update.call_id)

    def _rewind(self, target: int | None) -> None:
        if target is None or target < 0:
            return
        self.trail.looks_back()
        self.streams.clear()
        self.calls.end_turn()
        self.conversation.work.files.forget()  # A rewind may put the files back too.
        if self.numbered_turns:
            starts = [start for index, start in self.numbered_turns if index >= target]
            self.numbered_turns = [turn for turn in self.numbered_turns if turn[0] < target]
        else:
            starts = self.counted_turns[target:]
        if starts:
            self.conversation.abandon(starts[0])
            self.counted_turns = [start for start in self.counted_turns if start < starts[0]]

    def _finish(self) -> Reading:
        summary = self.summary
        remotes = summary.git_remotes or [""]
        session = Transcript(
            harness="grok",
            id=self.id,
            title=summary.generated_title or summary.session_summary or "",
            cwd=self.conversation.cwd,
            workspace=summary.source_workspace_dir or "",
            remote=string(remotes[0]) or string(remotes[0], "url"),
            branch=summary.head_branch or "",
            parent_id=summary.parent_session_id or "",
            relation="fork" if summary.parent_session_id else "",
            started_at=self.forked_at or from_iso(summary.created_at),
            source_path=f"{self.folder}/updates.jsonl",
        )
        self.conversation.copied = False
        self.spending.balance(self.folder, self.forked_at)
        depends_on = [family.key_prefix(child) for child in self.spending.children]
        if (summary.session_kind or "").startswith("subagent"):
            session.relation = "subagent"
            if not session.parent_id:
                session.parent_id, witness = family.find_parent(self.root, self.id, session.started_at)
                depends_on.append(witness)
        return self.conversation.finish(session, depends_on)
