"""Reads one Claude Code transcript."""

import os
import re

from recall.harnesses.claude import prompts, siblings
from recall.harnesses.claude.calls import Calls
from recall.harnesses.claude.labels import Labels, labels_of, subagent_title
from recall.harnesses.claude.lines import KNOWN_TYPES, LINE, Block, Line, is_legacy
from recall.harnesses.claude.state import Fork, Landmark, Reply, Trail
from recall.harnesses.claude.tree import Tree
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.folders import spelt_out
from recall.harnesses.kit.records import decode_any, field, string
from recall.harnesses.kit.times import from_iso
from recall.model.session import Transcript
from recall.model.sources import Reading, Source

_BLANK = Line()
_USER_SHELL = "!"  # stands in for the call id of a command that the user ran


def _is_human(origin: object) -> bool:
    return string(origin, "kind") in ("", "human")


# What a sync tool adds to the name of a conflicting version, which is still the same session.
_TWIN_SUFFIX = re.compile(r"(\.sync-conflict-|[._-]conflict| \(| \d+$).*")


class SessionReader:
    def __init__(self, source: Source, deep: frozenset[str]) -> None:
        self.source = source
        name = spelt_out(os.path.basename(source.paths[0])).removesuffix(".jsonl")
        name = _TWIN_SUFFIX.sub("", name)
        self.subagent = name.startswith("agent-")
        self.session = Transcript(harness="claude", id=name.removeprefix("agent-"), source_path=source.paths[0])
        self.conversation = Conversation(deep)
        self.calls = Calls(self.conversation, source.paths[0])
        self.tree = Tree()
        self.trail = Trail()
        self.fork: Fork | None = None
        self.replies: dict[str, Reply] = {}  # by message id
        self.latest: dict[str, Line] = {}  # the last record of each type outside the chain
        self.titles: dict[str, str] = {}  # `summary` records, by leaf
        self.own_prompt_seen = False
        self.foreign_session = ""
        self.dequeued = ""

    def read(self, start: int = 0) -> Reading:
        conversation = self.conversation
        session = self.session
        recognised = None  # It stays None in an empty file.
        for line in conversation.records.lines(session.source_path, LINE, start):
            recognised = recognised or line.type in KNOWN_TYPES
            if line.uuid in self.tree.nodes:
                continue
            if line.uuid:
                self.tree.nodes[line.uuid] = (line.parent_uuid or line.logical_parent_uuid, len(conversation.entries))
            if line.cwd:
                conversation.cwd = line.cwd
                self.trail.first_cwd = self.trail.first_cwd or line.cwd
                session.version = line.version
                self.trail.previous_branch = session.branch
                session.branch = line.git_branch or session.branch
            if line.type == "assistant":
                self._assistant(line)
            elif line.type == "user":
                self._user(line)
            else:
                self._other(line)
            if line.forked_from and not self.subagent:
                self._copied_so_far(string(line.forked_from, "sessionId"))
        if not conversation.entries or self._is_warm_up():
            return conversation.nothing(recognised=recognised is not False)
        return self._finish()

    def _assistant(self, line: Line) -> None:
        message = line.message
        if message is None or message.model == "<synthetic>":
            return
        at = from_iso(line.timestamp)
        for block in [Block("text", message.content)] if isinstance(message.content, str) else message.content:
            if block.type == "tool_use":
                self.calls.start(block, at, self.conversation.records.offset)
            elif block.type == "text":
                self.conversation.say("assistant", block.text, at)
            elif block.type == "thinking":
                self.conversation.say_deep("reasoning", block.thinking, at)
        message.content = ""  # Only its usage is needed from here on.
        name = message.id or line.uuid or str(len(self.replies))
        self.replies[name] = Reply(at, message, len(self.conversation.entries))
        if self.subagent:
            self.session.parent_id = self.session.parent_id or line.session_id
        elif line.request_session_id and line.request_session_id != self.session.id:
            self._copied_so_far(line.request_session_id, inherits_cost=True)

    def _user(self, line: Line) -> None:
        if line.message is None:
            return
        if not self.own_prompt_seen:
            self._note_session_id(line)
        content = line.message.content
        if line.is_compact_summary:
            text = content if isinstance(content, str) else "\n".join(block.text for block in content)
            self.conversation.say("summary", prompts.compaction_summary(text), from_iso(line.timestamp))
        elif line.is_meta or line.is_visible_in_transcript_only:
            self.tree.pass_through(line.uuid, line.parent_uuid)
        elif isinstance(content, str):
            self._prompt(line, [content])
        else:
            self._user_blocks(line, content)

    def _user_blocks(self, line: Line, blocks: list[Block]) -> None:
        at = from_iso(line.timestamp)
        results = line.results()
        for block, record in results:
            self._note_answer_to(block.tool_use_id)
            self.calls.finish(block, record, at, self.conversation.records.offset)
        if texts := [block.text for block in blocks if block.type == "text"]:
            self._prompt(line, texts, starts_turn=not results)
        if line.user_feedback:
            self.conversation.say("user", line.user_feedback, at)
        elif b'"answers"' in bytes(line.tool_use_result):
            answers = field(decode_any(line.tool_use_result), "answers")
            chosen = answers.values() if isinstance(answers, dict) else ()
            self.conversation.say("user", "\n".join(answer for answer in chosen if isinstance(answer, str)), at)

    def _note_answer_to(self, call: str) -> None:
        offset = self.calls.offsets.get(call)
        if offset is None:
            self.trail.has_late_result = True
        elif self.trail.landmarks and offset < self.trail.landmarks[-1].offset:
            self.trail.landmarks[-1].is_crossed = True

    def _prompt(self, line: Line, texts: list[str], *, starts_turn: bool = True) -> None:
        if line.origin and not _is_human(line.origin):
            return
        at = from_iso(line.timestamp)
        first = texts[0]
        if first.startswith("<bash-std"):
            self._note_answer_to(_USER_SHELL)
            self.conversation.result(_USER_SHELL, prompts.tool_output(first), at, failed=False, conclusive=False)
            return
        entries = len(self.conversation.entries)
        if first.startswith("<bash-input>"):
            typed = prompts.inside("bash-input", first)
            self.conversation.command(_USER_SHELL, "Bash", typed, at)
            self.calls.offsets[_USER_SHELL] = self.conversation.records.offset
        else:
            typed = "\n".join(filter(None, map(prompts.typed_text, texts)))
            self.conversation.say("user", typed, at)
        # In 1.0 each subagent is a further root in its parent's file, and no sibling of the first prompt.
        in_main_chain = line.uuid and starts_turn and (self.subagent or not line.is_sidechain)
        if in_main_chain and (typed or first.startswith(prompts.COMMAND_TAGS)):
            self.tree.add_prompt(line.uuid, line.parent_uuid, typed=bool(typed))
            if typed and line.cwd and len(self.conversation.entries) > entries:
                self._add_landmark(line, entries)

    def _add_landmark(self, line: Line, entries: int) -> None:
        self.conversation.seal()
        links = (line.uuid, line.parent_uuid)
        counts = (entries, len(self.replies), len(self.tree.nodes) - 1)
        notes = list(self.trail.note_offsets.values())
        offset = self.conversation.records.offset
        self.trail.landmarks.append(Landmark(offset, links, *counts, notes, self.trail.previous_branch))

    def _other(self, line: Line) -> None:
        if line.uuid:
            # A damaged record, which has no type left, may have been a step. So is a compaction.
            if line.type and not line.logical_parent_uuid:
                self.tree.pass_through(line.uuid, line.parent_uuid)
            queued = line.attachment
            if queued and queued.type == "queued_command" and queued.command_mode == "prompt":
                text = text_of(queued.prompt)
                if _is_human(queued.origin) and text != self.dequeued:
                    self.conversation.say("user", prompts.typed_text(text), from_iso(line.timestamp))
        elif line.type == "summary":
            self.titles[line.leaf_uuid] = line.summary
        elif line.type == "queue-operation":
            if line.operation == "remove" and is_legacy(self.session.version):
                self.dequeued = text_of(line.content)
                self.conversation.say("user", prompts.typed_text(self.dequeued), from_iso(line.timestamp))
        elif line.type in KNOWN_TYPES:
            self.latest[line.type] = line
            self.trail.note_offsets[line.type] = self.conversation.records.offset

    def _note_session_id(self, line: Line) -> None:
        """Before 2.1 a fork shows only in that its copied user lines keep the old session's id."""
        if self.subagent:
            self.session.parent_id = self.session.parent_id or line.session_id
        elif line.session_id == self.session.id:
            self.own_prompt_seen = True
            if self.foreign_session:
                self._copied_so_far(self.foreign_session, nodes_after=1)
        elif line.session_id and not line.forked_from:
            self.foreign_session = line.session_id

    def _copied_so_far(self, parent: str, *, inherits_cost: bool = False, nodes_after: int = 0) -> None:
        nodes = len(self.tree.nodes) - nodes_after
        self.fork = Fork(parent, inherits_cost, len(self.conversation.entries), len(self.replies), nodes)

    def _is_warm_up(self) -> bool:
        """2.0 starts throwaway subagents at each launch."""
        if not self.subagent or not is_legacy(self.session.version):
            return False
        first = self.conversation.entries[0]
        return (len(self.tree.nodes) == 1 and first.kind == "assistant") or first.text == "Warmup"

    def _consult_siblings(self) -> None:
        if self.foreign_session and not self.own_prompt_seen:
            self._copied_so_far(self.foreign_session)
        others = list(siblings.siblings_of(self.session.source_path))
        for other in others:
            self.titles |= {leaf: title for leaf, title in other.titles.items() if leaf in self.tree.nodes}
        times = {name: reply.at for name, reply in self.replies.items()}
        if not self.fork and (shared := siblings.last_shared_reply(times, others)):
            name, parent = shared
            self.fork = Fork(parent, entries=self.replies[name].entries, replies=list(times).index(name) + 1)

    def _title(self, labels: Labels, fork: Fork) -> str:
        own = list(self.tree.nodes)[fork.nodes :] if self.titles else []
        return (
            self.latest.get("custom-title", _BLANK).custom_title
            or labels.desktop_title
            or self.latest.get("ai-title", _BLANK).ai_title
            or next((self.titles[uuid] for uuid in reversed(own) if uuid in self.titles), "")
            or labels.listed_title
        )

    def _add_usage(self, fork: Fork) -> None:
        conversation = self.conversation
        for reply in list(self.replies.values())[fork.replies :]:
            self.trail.calls_before.append(len(conversation.usage))
            model = reply.message.model
            conversation.use_model(model)
            if tokens := reply.message.usage:
                read, write = tokens.cache_read_input_tokens or 0, tokens.cache_creation_input_tokens or 0
                conversation.spend(reply.at, model, tokens.input_tokens or 0, tokens.output_tokens or 0, read, write)
        self.trail.calls_before.append(len(conversation.usage))

    def _add_cost(self, state: Line, fork: Fork) -> None:
        """Only a running total is recorded, so it becomes a usage item of its own for each model."""
        conversation = self.conversation
        end = conversation.last_time()
        costs = siblings.costs_by_model(state)
        if fork.inherits_cost:
            forked_at = next((entry.at for entry in conversation.entries if not entry.copied), end)
            parent_path = f"{os.path.dirname(self.session.source_path)}/{fork.parent_id}.jsonl"
            costs = siblings.without_inherited(costs, parent_path, forked_at)
        last_model = conversation.usage[-1].model if conversation.usage else ""
        for model, cost in costs.items():
            conversation.spend(end, model or last_model, 0, 0, 0, 0, cost)

    def _finish(self) -> Reading:
        session = self.session
        folder_key = self.source.key[: self.source.key.rfind("/") + 1]
        depends_on = []
        if is_legacy(session.version) and not self.subagent:
            self._consult_siblings()
            depends_on.append(folder_key)
        fork = self.fork or Fork()
        labels = labels_of(self.source)
        session.title = subagent_title(self.source) if self.subagent else self._title(labels, fork)
        if self.subagent:
            session.relation = "subagent"
            session.qualifier = session.parent_id
        elif self.fork:
            session.relation, session.parent_id = "fork", fork.parent_id
        session.archived = labels.archived
        session.cwd = self.latest.get("relocated", _BLANK).relocated_cwd or self.trail.first_cwd
        session.workspace = string(self.latest.get("worktree-state", _BLANK).worktree_session, "originalCwd")
        for entry in self.conversation.entries[: fork.entries]:
            entry.copied = True
        for start, end in self.tree.abandoned_spans():
            self.conversation.abandon(start, end)
        self._add_usage(fork)
        if not self.subagent and "cost-state" in self.latest:
            self._add_cost(self.latest["cost-state"], fork)
            if fork.inherits_cost:
                depends_on.append(f"{folder_key}{fork.parent_id}.jsonl")
        return self.conversation.finish(session, depends_on)
