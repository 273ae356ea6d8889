"""Reads one Claude Code transcript."""

import os
import re

from recall.harnesses.claude import feedback, prompts, siblings, spending
from recall.harnesses.claude.calls import Calls
from recall.harnesses.claude.labels import Labels, labels_of, subagent_title
from recall.harnesses.claude.lines import KNOWN_TYPES, LINE, READ_TYPES, Block, Line, Message, is_legacy
from recall.harnesses.claude.queued import Queue
from recall.harnesses.claude.state import Fork, Landmark, Reply, Trail
from recall.harnesses.claude.tree import Tree
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.folders import spelt_out
from recall.harnesses.kit.records import string
from recall.harnesses.kit.times import from_iso
from recall.model.session import Transcript
from recall.model.sources import ASK_HARNESS, Reading, Source

_BLANK = Line()
_USER_SHELL = "!"  # stands in for the call id of a command that the user ran
# The ids of the agents that Claude Code runs for itself, from a fixed prompt.
_HOUSEKEEPER = re.compile(r"a(compact|prompt_suggestion|extract_memories|session_memory|auto_dream|away_summary)-")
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
        self.queue = Queue(self.conversation)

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
            if line.type not in ("user", "assistant"):
                self._other(line)
            elif line.message is None or line.message.content is None:
                conversation.records.lose(f"a record of the type {line.type!r} has no content")
            elif line.type == "user":
                self._user(line, line.message.content)
            else:
                self._assistant(line, line.message, line.message.content)
            if line.forked_from and not self.subagent:
                self._copied_so_far(string(line.forked_from, "sessionId"))
        conversation.records.judge_unknown(healthy=bool(conversation.entries))
        if not conversation.entries or self._is_warm_up():
            return conversation.nothing(recognised=recognised is not False)
        return self._finish()

    def _assistant(self, line: Line, message: Message, content: str | list[Block]) -> None:
        if message.model == "<synthetic>":
            return
        at = from_iso(line.timestamp)
        self.queue.settle()
        for block in [Block("text", content)] if isinstance(content, str) else content:
            if block.type == "tool_use":
                self.calls.start(block, at, self.conversation.records.offset)
            elif block.type == "text":
                self.conversation.say("assistant", block.text, at)
            elif block.type == "thinking":
                self.conversation.say_deep("reasoning", block.thinking, at)
            elif block.text:
                self.conversation.records.unknown(block.type, spoken=True)
        message.content = ""  # Only its usage is needed from here on.
        name = message.id or line.uuid or str(len(self.replies))
        self.replies[name] = Reply(at, message, len(self.conversation.entries))
        if self.subagent:
            self.session.parent_id = self.session.parent_id or line.session_id
        elif line.request_session_id and line.request_session_id != self.session.id:
            self._copied_so_far(line.request_session_id, inherits_cost=True)

    def _user(self, line: Line, content: str | list[Block]) -> None:
        if not self.own_prompt_seen:
            self._note_session_id(line)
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
        reasons: dict[str, None] = {}
        for block, record in results:
            self._note_answer_to(block.tool_use_id)
            if reason := self.calls.finish(block, record, at, self.conversation.records.offset):
                reasons[reason] = None
        texts = []
        for block in blocks:
            if block.type == "text":
                texts.append(block.text)
            elif block.text:
                self.conversation.records.unknown(block.type, spoken=True)
        if texts:
            self._prompt(line, texts, starts_turn=not results)
        for reason in [line.user_feedback] if line.user_feedback else reasons:
            if reason.strip() not in map(str.strip, texts):
                self.conversation.refusal(feedback.own_words(reason), at)

    def _note_answer_to(self, call: str) -> None:
        offset = self.calls.offsets.get(call)
        if offset is None:
            self.trail.has_late_result = True
        elif self.trail.landmarks and offset < self.trail.landmarks[-1].offset:
            self.trail.landmarks[-1].is_crossed = True

    def _prompt(self, line: Line, texts: list[str], *, starts_turn: bool = True) -> None:
        at = from_iso(line.timestamp)
        first = texts[0]
        if not self.conversation.entries:  # A teammate's first message is its task, which no other record holds.
            self.conversation.say("call", prompts.teammates_words(first), at, "teammate")
        if not line.is_typed():
            return
        if prompts.is_element("bash-stdout", first) or prompts.is_element("bash-stderr", first):
            self._note_answer_to(_USER_SHELL)
            self.conversation.result(_USER_SHELL, prompts.tool_output(first), at, failed=False, conclusive=False)
            return
        entries = len(self.conversation.entries)
        if prompts.is_element("bash-input", first):
            typed = prompts.inside("bash-input", first)
            self.conversation.command(_USER_SHELL, "Bash", typed, at)
            self.calls.offsets[_USER_SHELL] = self.conversation.records.offset
        else:
            typed = "\n".join(filter(None, map(prompts.typed_text, texts)))
            if isinstance(line.plan_content, str) and line.plan_content:
                self.conversation.plan(line.uuid, "ExitPlanMode", line.plan_content, at)
                self.conversation.result(line.uuid, "", at, failed=False)
                typed = prompts.plan_feedback(typed)
            self.conversation.say("user", typed, at)
        # In 1.0 each subagent is a further root in its parent's file, and no sibling of the first prompt.
        in_main_chain = line.uuid and starts_turn and (self.subagent or not line.is_sidechain)
        if in_main_chain and (typed or prompts.is_command(first)):
            self.queue.start_turn(typed)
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
        # A damaged record has nothing left but its links, and has been reported.
        if line.type not in KNOWN_TYPES and (line.type or line.message or not line.uuid):
            self.conversation.records.unknown(line.type, spoken=bool(line.message and line.message.content))
        if line.uuid:
            # A damaged record may have been a step. So is a compaction.
            if line.type and not line.logical_parent_uuid:
                self.tree.pass_through(line.uuid, line.parent_uuid)
            if line.attachment and line.attachment.type == "queued_command":
                self.queue.attach(text_of(line.attachment.prompt), line, human=line.attachment.is_typed())
            elif line.subtype == "local_command" and prompts.is_command(text := text_of(line.content)):
                self.conversation.say("user", prompts.typed_text(text), from_iso(line.timestamp))
        elif line.type == "summary":
            self.titles[line.leaf_uuid] = line.summary
        elif line.type == "queue-operation":
            self.queue.operate(line)
        elif line.type in READ_TYPES:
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

    def _consult_siblings(self) -> list[str]:
        """Returns the names of the files that say something about this session."""
        if self.foreign_session and not self.own_prompt_seen:
            self._copied_so_far(self.foreign_session)
        others = siblings.siblings_mentioning(self.session.source_path, [*self.tree.nodes, *self.replies])
        for other in others:
            self.titles |= {leaf: title for leaf, title in other.titles.items() if leaf in self.tree.nodes}
        times = {name: reply.at for name, reply in self.replies.items()}
        if not self.fork and (shared := siblings.last_shared_reply(times, others)):
            name, parent = shared
            self.fork = Fork(parent, entries=self.replies[name].entries, replies=list(times).index(name) + 1)
        return [other.name for other in others]

    def _title(self, labels: Labels, fork: Fork) -> str:
        own = list(self.tree.nodes)[fork.nodes :] if self.titles else []
        return (
            self.latest.get("custom-title", _BLANK).custom_title
            or labels.desktop_title
            or self.latest.get("ai-title", _BLANK).ai_title
            or next((self.titles[uuid] for uuid in reversed(own) if uuid in self.titles), "")
            or labels.listed_title
        )

    def _replayed(self) -> Fork:
        """Agents with a label in their id, as for a side question, may start with a copy of the parent's turns."""
        entries = self.conversation.entries
        above, found, _ = self.session.source_path.rpartition("/subagents/")
        if not found or ("-" not in self.session.id and sum(entry.kind == "user" for entry in entries) < 2):
            return Fork()
        return siblings.replayed_part(f"{above}.jsonl", self.tree, self.replies, len(entries))

    def _keep_only_work(self, task: str) -> None:
        """Nobody typed a housekeeper's prompt, and its reply goes to the parent. Its calls were paid for, though."""
        entries = self.conversation.entries
        at = self.conversation.last_time()
        entries[:] = [entry for entry in entries if not entry.copied and entry.kind not in ("user", "assistant")]
        self.conversation.say("call", task, at, "housekeeping")
        self.session.title = f"({task})"

    def _finish(self) -> Reading:
        session = self.session
        conversation = self.conversation
        folder_key = self.source.key[: self.source.key.rfind("/") + 1]
        depends_on = []
        if is_legacy(session.version) and not self.subagent:
            depends_on = [ASK_HARNESS, *(folder_key + name for name in self._consult_siblings())]
        fork = self._replayed() if self.subagent else self.fork or Fork()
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
        if self.subagent and (housekeeper := _HOUSEKEEPER.match(session.id)):
            self._keep_only_work(housekeeper[1].replace("_", " "))
        for number, reply in enumerate(self.replies.values()):
            conversation.copied = number < fork.replies
            self.trail.calls_before.append(len(conversation.usage))
            spending.add_usage(conversation, reply)
        conversation.copied = False
        self.trail.calls_before.append(len(conversation.usage))
        if not self.subagent and "cost-state" in self.latest:
            parent_path = f"{os.path.dirname(session.source_path)}/{fork.parent_id}.jsonl"
            spending.add_cost(conversation, self.latest["cost-state"], parent_path if fork.inherits_cost else "")
            if fork.inherits_cost:
                depends_on.append(f"{folder_key}{fork.parent_id}.jsonl")
        return self.conversation.finish(session, depends_on)
