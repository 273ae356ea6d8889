"""Reads one Claude Code transcript."""

import os
from typing import NamedTuple

from recall.harnesses.claude import prompts, siblings
from recall.harnesses.claude.labels import labels_of, subagent_title
from recall.harnesses.claude.lines import KNOWN_TYPES, LINE, Block, Line, Message, ToolUseResult, is_legacy
from recall.harnesses.claude.tree import Tree
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.folders import spelt_out
from recall.harnesses.kit.records import string
from recall.harnesses.kit.times import from_iso
from recall.model.session import Transcript
from recall.model.sources import Reading, Source

_USER_SHELL = "!"  # stands in for the call id of a command that the user ran


def _is_human(origin: object) -> bool:
    return string(origin, "kind") in ("", "human")


class Landmark(NamedTuple):
    """A typed prompt, and how much was read before it."""

    offset: int
    links: tuple[str, str | None]
    entries: int
    replies: int
    nodes: int
    notes: list[int]
    branch: str


class SessionReader:
    def __init__(self, source: Source, deep: frozenset[str]) -> None:
        self.source = source
        self.path = source.paths[0]
        self.folder_key = source.key[: source.key.rfind("/") + 1]
        name = spelt_out(os.path.basename(self.path)).removesuffix(".jsonl")
        self.subagent = name.startswith("agent-")
        self.session = Transcript(harness="claude", id=name.removeprefix("agent-"), source_path=self.path)
        self.talk = Conversation(deep)
        self.tree = Tree()
        self.depends_on: list[str] = []
        self.replies: dict[str, tuple[int, Message, int]] = {}  # by message id: time, last line, entries up to it
        self.latest: dict[str, Line] = {}  # the last record of each type outside the chain
        self.latest_offsets: dict[str, int] = {}
        self.landmarks: list[Landmark] = []
        self.calls_before: list[int] = []  # usage items before each reply, and after the last
        self.first_cwd = self.branch_before = ""
        self.titles: dict[str, str] = {}  # `summary` records, by leaf
        self.copied = (0, 0, 0)  # how many of the first entries, replies and tree nodes were inherited
        self.inherits_cost = False
        self.own_prompt_seen = False
        self.foreign_session = ""
        self.dequeued = ""

    def read(self, start: int = 0) -> Reading:
        talk, session, nodes, entries = self.talk, self.session, self.tree.nodes, self.talk.entries
        recognised = empty = True
        for line in talk.losses.lines(self.path, LINE, start):
            kind, uuid = line.type, line.uuid
            if empty or not recognised:
                recognised, empty = kind in KNOWN_TYPES, False
            if uuid:
                if uuid in nodes:
                    continue
                nodes[uuid] = (line.parent_uuid or line.logical_parent_uuid, len(entries))
            if line.cwd:
                talk.cwd, session.version = line.cwd, line.version
                self.first_cwd = self.first_cwd or line.cwd
                self.branch_before, session.branch = session.branch, line.git_branch or session.branch
            if kind == "assistant":
                self._assistant(line)
            elif kind == "user":
                self._user(line)
            else:
                self._other(line)
            if line.forked_from and not self.subagent:
                self._copied_so_far(string(line.forked_from, "sessionId"), inherits_cost=False)
        if not entries or self._is_warm_up():
            return talk.nothing(recognised=recognised)
        return self._finish()

    def _assistant(self, line: Line) -> None:
        message, talk = line.message, self.talk
        if message is None or message.model == "<synthetic>":
            return
        at = from_iso(line.timestamp)
        if isinstance(message.content, str):
            talk.say("assistant", message.content, at)
        else:
            for block in message.content:
                if block.type == "tool_use":
                    talk.call(block.id, block.name, block.input, at)
                elif block.type == "text":
                    talk.say("assistant", block.text, at)
                elif block.type == "thinking":
                    talk.say_deep("reasoning", block.thinking, at)
        message.content = ""  # only its usage is kept
        self.replies[message.id or line.uuid or str(len(self.replies))] = (at, message, len(talk.entries))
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
            self.talk.say("summary", prompts.compaction_summary(text), from_iso(line.timestamp))
        elif line.is_meta or line.is_visible_in_transcript_only:
            self.tree.pass_through(line.uuid, line.parent_uuid)
        elif isinstance(content, str):
            self._prompt(line, [content])
        else:
            texts, answers_call = [], False
            for block in content:
                if block.type == "tool_result":
                    answers_call = True
                    if block.is_error or self.talk.deep:
                        self._tool_result(line, block)
                elif block.type == "text":
                    texts.append(block.text)
            if texts:
                self._prompt(line, texts, starts_turn=not answers_call)
            result = line.tool_use_result
            if line.user_feedback:
                self.talk.say("user", line.user_feedback, from_iso(line.timestamp))
            elif type(result) is ToolUseResult and result.answers and isinstance(result.answers, dict):
                answers = [answer for answer in result.answers.values() if isinstance(answer, str)]
                self.talk.say("user", "\n".join(answers), from_iso(line.timestamp))

    def _tool_result(self, line: Line, block: Block) -> None:
        text, result = text_of(block.content), line.tool_use_result
        if text.startswith("<persisted-output>") and isinstance(result, ToolUseResult):
            text = text_of(result.stdout) or text
        failed = bool(block.is_error)
        self.talk.result(block.tool_use_id, prompts.tool_output(text), from_iso(line.timestamp), failed=failed)

    def _prompt(self, line: Line, texts: list[str], *, starts_turn: bool = True) -> None:
        if line.origin and not _is_human(line.origin):
            return
        talk, at, first, entries = self.talk, from_iso(line.timestamp), texts[0], len(self.talk.entries)
        if first.startswith("<bash-std"):
            talk.result(_USER_SHELL, prompts.tool_output(first), at, failed=False)
            return
        if first.startswith("<bash-input>"):
            typed = prompts.inside("bash-input", first)
            talk.command(_USER_SHELL, "Bash", typed, at)
        else:
            typed = "\n".join(filter(None, map(prompts.typed_text, texts)))
            talk.say("user", typed, at)
        # In 1.0 each subagent is a further root in its parent's file, and no sibling of the first prompt.
        in_main_chain = line.uuid and starts_turn and (self.subagent or not line.is_sidechain)
        if in_main_chain and (typed or first.startswith(prompts.COMMAND_TAGS)):
            self.tree.add_prompt(line.uuid, line.parent_uuid, typed=bool(typed))
            if typed and line.cwd and len(talk.entries) > entries:
                counts = entries, len(self.replies), len(self.tree.nodes) - 1
                notes = list(self.latest_offsets.values())
                self.landmarks.append(
                    Landmark(talk.losses.offset, (line.uuid, line.parent_uuid), *counts, notes, self.branch_before)
                )

    def _other(self, line: Line) -> None:
        if line.uuid:
            # A damaged record, which has no type left, may have been a step. So is a compaction.
            if line.type and not line.logical_parent_uuid:
                self.tree.pass_through(line.uuid, line.parent_uuid)
            queued = line.attachment
            if queued and queued.type == "queued_command" and queued.command_mode == "prompt":
                text = text_of(queued.prompt)
                if _is_human(queued.origin) and text != self.dequeued:
                    self.talk.say("user", prompts.typed_text(text), from_iso(line.timestamp))
        elif line.type == "summary":
            self.titles[line.leaf_uuid] = line.summary
        elif line.type == "queue-operation":
            if line.operation == "remove" and is_legacy(self.session.version):
                self.dequeued = text_of(line.content)
                self.talk.say("user", prompts.typed_text(self.dequeued), from_iso(line.timestamp))
        elif line.type in KNOWN_TYPES:
            self.latest[line.type], self.latest_offsets[line.type] = line, self.talk.losses.offset

    def _note_session_id(self, line: Line) -> None:
        """Before 2.1 a fork shows only in that its copied user lines keep the old session's id."""
        if self.subagent:
            self.session.parent_id = self.session.parent_id or line.session_id
        elif line.session_id == self.session.id:
            self.own_prompt_seen = True
            if self.foreign_session:
                self._copied_so_far(self.foreign_session, inherits_cost=False, nodes_after=1)
        elif line.session_id and not line.forked_from:
            self.foreign_session = line.session_id

    def _copied_so_far(self, parent: str, *, inherits_cost: bool, nodes_after: int = 0) -> None:
        self.copied = (len(self.talk.entries), len(self.replies), len(self.tree.nodes) - nodes_after)
        self.session.parent_id, self.session.relation, self.inherits_cost = parent, "fork", inherits_cost

    def _is_warm_up(self) -> bool:
        """2.0 starts throwaway subagents at each launch."""
        if not self.subagent or not is_legacy(self.session.version):
            return False
        first = self.talk.entries[0]
        return (len(self.tree.nodes) == 1 and first.kind == "assistant") or first.text == "Warmup"

    def _consult_siblings(self) -> None:
        if self.foreign_session and not self.own_prompt_seen:
            self._copied_so_far(self.foreign_session, inherits_cost=False)
        self.depends_on.append(self.folder_key)
        others = list(siblings.siblings_of(self.path))
        nodes = self.tree.nodes
        for other in others:
            self.titles |= {leaf: title for leaf, title in other.titles.items() if leaf in nodes}
        if self.session.relation:
            return
        if shared := siblings.last_shared_reply({reply: at for reply, (at, _, _) in self.replies.items()}, others):
            reply, self.session.parent_id = shared
            self.session.relation = "fork"
            self.copied = (self.replies[reply][2], list(self.replies).index(reply) + 1, 0)

    def _summary_title(self) -> str:
        own = list(self.tree.nodes)[self.copied[2] :] if self.titles else []
        return next((self.titles[uuid] for uuid in reversed(own) if uuid in self.titles), "")

    def _add_usage(self) -> None:
        talk = self.talk
        for at, message, _ in list(self.replies.values())[self.copied[1] :]:
            self.calls_before.append(len(talk.usage))
            if message.model:
                talk.models[message.model] = None
            if tokens := message.usage:
                read, write = tokens.cache_read_input_tokens or 0, tokens.cache_creation_input_tokens or 0
                talk.spend(at, message.model, tokens.input_tokens or 0, tokens.output_tokens or 0, read, write)
        self.calls_before.append(len(talk.usage))

    def _add_cost(self, state: Line) -> None:
        """Only a running total is recorded, so it becomes a usage item of its own for each model."""
        talk, costs = self.talk, siblings.costs_by_model(state)
        if self.inherits_cost:
            name = f"{self.session.parent_id}.jsonl"
            self.depends_on.append(self.folder_key + name)
            forked = next((entry.at for entry in talk.entries if not entry.copied), talk.last_time())
            if before := siblings.cost_state_at(f"{os.path.dirname(self.path)}/{name}", forked):
                inherited = siblings.costs_by_model(before)
                if inherited.keys() <= costs.keys():
                    costs = {model: cost - inherited.get(model, 0) for model, cost in costs.items()}
                else:
                    costs = {"": sum(costs.values()) - sum(inherited.values())}
        at, last_model = talk.last_time(), talk.usage[-1].model if talk.usage else ""
        for model, cost in costs.items():
            talk.spend(at, model or last_model, 0, 0, 0, 0, cost)

    def _finish(self) -> Reading:
        talk, session, labels, blank = self.talk, self.session, labels_of(self.source), Line()
        if self.subagent:
            session.relation, session.qualifier = "subagent", session.parent_id
            session.title = subagent_title(self.source)
        else:
            if is_legacy(session.version):
                self._consult_siblings()
            session.title = (
                self.latest.get("custom-title", blank).custom_title
                or labels.desktop_title
                or self.latest.get("ai-title", blank).ai_title
                or self._summary_title()
                or labels.listed_title
            )
        session.archived = labels.archived
        session.cwd = self.latest.get("relocated", blank).relocated_cwd or self.first_cwd
        session.workspace = string(self.latest.get("worktree-state", blank).worktree_session, "originalCwd")
        for entry in talk.entries[: self.copied[0]]:
            entry.copied = True
        for start, end in self.tree.abandoned_spans():
            talk.abandon(start, end)
        self._add_usage()
        if not self.subagent and "cost-state" in self.latest:
            self._add_cost(self.latest["cost-state"])
        return talk.finish(session, self.depends_on)
