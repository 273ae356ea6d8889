"""Reads one OpenCode session from either kind of store."""

import re
from contextlib import AbstractContextManager, nullcontext

from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.records import RecordReader, sane_cost, string
from recall.harnesses.opencode.changes import recorded_edits
from recall.harnesses.opencode.database import Database, open_database
from recall.harnesses.opencode.json_store import JsonStore, store_of
from recall.harnesses.opencode.prompts import answers_in, split_refusal, typed_text
from recall.harnesses.opencode.rows import (
    IS_SUMMARY,
    PART_TYPES,
    Message,
    Model,
    Part,
    Row,
    Session,
    Tokens,
    ToolMetadata,
    ToolState,
)
from recall.model.session import Transcript
from recall.model.sources import Reading, Source

Store = Database | JsonStore
_PLACEHOLDER_TITLE = re.compile(r"(?:New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z")
_UNFINISHED = ("pending", "streaming", "running")


def open_store(root: str, source: Source) -> AbstractContextManager[Store]:
    return nullcontext(store_of(root, source)) if source.from_scan == "json" else open_database(source.paths[0])


def _model_name(message: Message) -> str:
    if isinstance(message.model, str):
        return message.model
    model = message.model or Model(message.model_id, message.provider)
    return f"{model.provider}/{model.id}" if model.provider and model.id else model.id


def _figures(message: Message) -> list[float]:
    """Cost and tokens the way that a session's columns add them up."""
    tokens = message.tokens or Tokens()
    cost = sane_cost(message.cost) or 0
    return [cost, tokens.input, tokens.output + tokens.reasoning, tokens.cache.read, tokens.cache.write]


class SessionReader:
    def __init__(self, store: Store, source: Source, deep: frozenset[str]) -> None:
        self.store = store
        self.source = source
        self.conversation = Conversation(deep)
        self.model = ""
        self.is_subagent = False
        self.views: dict[str, list[ToolState]] = {}  # the calls that read or wrote each file
        self.accounted: list[list[float]] = []  # the calls within the session's totals that a message holds

    def read(self) -> Reading:
        conversation = self.conversation
        session = self.store.session(self.source, conversation.records)
        if session is None:
            return conversation.nothing()
        conversation.cwd = session.directory
        self.is_subagent = bool(session.parent_id)
        undone = last_copy = None
        recognised = None  # It stays None in a session without rows.
        for row in self.store.rows(self.source.key, conversation.records):
            if row.id == session.reverted_from:
                undone = len(conversation.entries)
            conversation.copied = 0 < row.at < session.created
            if conversation.copied and row.message.role in ("user", "assistant"):
                last_copy = row
            recognised = recognised or row.in_totals or bool(row.message.role)
            self._row(row)
        if not conversation.entries:
            return conversation.nothing(recognised=recognised is not False)
        if undone is not None:
            conversation.abandon(undone)
        conversation.copied = False
        if session.totals:
            self._balance(session, session.totals, has_copies=last_copy is not None)
        return self._finish(session, last_copy)

    def _row(self, row: Row) -> None:
        conversation = self.conversation
        message = row.message
        conversation.cwd = conversation.cwd or string(message.path, "cwd")
        for part in message.content:
            if part.type not in PART_TYPES:
                conversation.records.unknown(part.type, spoken=bool(part.text))
            elif part.type == "text" and part.text is None:
                conversation.records.lose(f"{row.id}: a text part has no text")
        if message.role == "user":
            is_task = self.is_subagent and not conversation.entries
            conversation.say("user", typed_text(message, is_task=is_task), row.at)
        elif message.role == "assistant":
            self.model = _model_name(message)
            conversation.use_model(self.model)
            kind = "summary" if message.summary == IS_SUMMARY else "assistant"
            for part in message.content:
                if part.state and part.type == "tool":
                    self._tool(part, part.state, row.at)
                elif part.type == "text" and not (part.synthetic or part.ignored):
                    conversation.say(kind, part.text or "", row.at)
                elif part.type == "reasoning":
                    conversation.say_deep("reasoning", part.text, row.at)
            self._spend(row, self.model)
        elif message.role == "compaction":
            if message.status == "completed":
                conversation.say("summary", text_of(message.summary), row.at)
            self._spend(row, _model_name(message) or self.model)
        elif message.role == "shell":
            conversation.command("", "shell", message.command, row.at)
            if message.status in _UNFINISHED:
                conversation.work.awaiting.pop("", None)
            output = string(message.output, "output") or string(message.output)
            conversation.result("", output, row.at, failed=bool(message.exit))
        elif message.role or message.time:
            conversation.records.unknown(message.role, spoken=bool(message.content))

    def _tool(self, part: Part, state: ToolState, at: int) -> None:
        conversation = self.conversation
        tool = part.tool or part.name
        metadata = state.metadata or ToolMetadata()
        failed = state.status == "error" or bool(metadata.exit)
        unfinished = state.status in _UNFINISHED or metadata.status in _UNFINISHED or metadata.exit is None
        named = string(state.input, "filePath")
        path = named and conversation.absolute(named)
        conversation.call("", tool, state.input, at)
        if unfinished and not failed:
            conversation.settle("", applied=False)
            conversation.work.awaiting.pop("", None)
        elif not failed and conversation.work.proposals:
            conversation.settle("", applied=True, recorded=recorded_edits(tool, state, self.views.get(path, ())))
        if tool in ("read", "write") and not failed:
            self.views.setdefault(path, []).append(state)
        output = reason = ""
        if state.error:
            output, reason = split_refusal(string(state.error) or string(state.error, "message"))
        if not output and conversation.needs_output("", failed=failed):
            output = text_of(state.output) or text_of(state.content)
        conversation.result("", output, at, failed=failed)
        conversation.refusal(reason, at)
        if tool == "question":
            conversation.answer(answers_in(state), at, tool)

    def _spend(self, row: Row, model: str) -> None:
        tokens = row.message.tokens or Tokens()
        if row.in_totals and not self.conversation.copied:
            self.accounted.append(_figures(row.message))
        read, write = tokens.cache.read, tokens.cache.write
        output = tokens.output
        if tokens.total != tokens.input + output + read + write:  # Where they are equal, `output` includes it.
            output += tokens.reasoning
        self.conversation.spend(row.at, model, tokens.input, output, read, write, row.message.cost)

    def _balance(self, session: Session, totals: Message, *, has_copies: bool) -> None:
        """Add what was spent on titles and on turns that an undo has deleted."""
        if has_copies and session.totals_include_copies and isinstance(self.store, Database):
            rows = self.store.old_rows(self.source.key, RecordReader())
            self.accounted += [_figures(row.message) for row in rows if row.at < session.created]
        columns = zip(_figures(totals), *self.accounted, strict=True)
        cost, *counts = (max(0, total - sum(calls)) for total, *calls in columns)
        uncached, output, read, write = map(int, counts)
        at = self.conversation.last_time()
        self.conversation.spend(at, self.model, uncached, output, read, write, cost if cost > 1e-9 else None)

    def _origin_of(self, copy: Row) -> str:
        """1.x stores no link from a fork, so look for the session that holds the same message as its own."""
        wanted = (copy.at, copy.message.role, typed_text(copy.message))
        for candidate in self.store.sessions_active_at(copy.at):
            for row in self.store.rows(candidate, RecordReader()):
                if row.at == copy.at and (row.at, row.message.role, typed_text(row.message)) == wanted:
                    return candidate
        return ""

    def _finish(self, session: Session, last_copy: Row | None) -> Reading:
        transcript = Transcript(
            harness="opencode",
            id=self.source.key,
            title="" if _PLACEHOLDER_TITLE.fullmatch(session.title) else session.title,
            cwd=self.conversation.cwd,
            archived=session.archived,
            version=session.version,
            started_at=session.created,
            source_path=self.source.paths[0],
        )
        if session.parent_id:
            transcript.relation, transcript.parent_id = "subagent", session.parent_id
        elif session.forked_from:
            transcript.relation, transcript.parent_id = "fork", session.forked_from
        elif last_copy:
            transcript.relation, transcript.parent_id = "fork", self._origin_of(last_copy)
            return self.conversation.finish(transcript, [transcript.parent_id])  # An empty id depends on any session.
        return self.conversation.finish(transcript)
