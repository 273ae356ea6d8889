"""Reads one OpenCode session from either kind of store."""

import re
from contextlib import AbstractContextManager, nullcontext

from recall.harnesses.kit.conversation import Conversation, sane_cost, text_of
from recall.harnesses.kit.records import Losses, string
from recall.harnesses.opencode.database import open_database
from recall.harnesses.opencode.json_store import JsonStore
from recall.harnesses.opencode.rows import Message, Model, Part, Row, Session, Store, ToolState
from recall.model.session import Transcript
from recall.model.sources import Reading, Source

_PLACEHOLDER_TITLE = re.compile(r"(?:New|Child) session - \d{4}-\d\d-\d\dT[\d:.]+Z")
_QUOTED_ARGUMENT = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
_MIGRATION_NOTICE = re.compile(r"\n{0,2}\[Attachment unavailable after migration: [^\n]*\]")
_SUBAGENT_LEAD_IN = "You are a subagent spawned by another session.\n"


def open_store(root: str, source: Source) -> AbstractContextManager[Store]:
    return nullcontext(JsonStore(f"{root}/storage")) if source.from_scan == "json" else open_database(source.paths[0])


def _typed_text(text: str) -> str:
    text = text.removeprefix(_SUBAGENT_LEAD_IN)
    if "[Attachment unavailable" in text:
        text = _MIGRATION_NOTICE.sub("", text)
    if text.startswith('"') and " " in text and _QUOTED_ARGUMENT.fullmatch(text):  # by `opencode run`
        return text[1:-1].replace('\\"', '"')
    return text


def _prose(message: Message) -> str:
    texts = [message.text] if message.text else []
    for part in message.content:
        if not (part.synthetic or part.ignored) and part.type in ("text", "subtask"):
            texts.append(part.text or part.prompt)
    return "\n".join(texts)


def _model_name(message: Message) -> str:
    if isinstance(message.model, str):
        return message.model
    model = message.model or Model(message.model_id, message.provider)
    return f"{model.provider}/{model.id}" if model.provider and model.id else model.id


def _figures(message: Message) -> list[float]:
    """Cost and tokens the way that a session's columns add them up."""
    cost, tokens = sane_cost(message.cost) or 0, message.tokens
    if tokens is None:
        return [cost, 0, 0, 0, 0]
    return [cost, tokens.input, tokens.output + tokens.reasoning, tokens.cache.read, tokens.cache.write]


class SessionReader:
    def __init__(self, store: Store, source: Source, deep: frozenset[str]) -> None:
        self.store = store
        self.source = source
        self.talk = Conversation(deep)
        self.model = ""
        self.accounted: list[list[float]] = []  # the calls within the session's totals that a message holds

    def read(self) -> Reading:
        talk = self.talk
        session = self.store.session(self.source, talk.losses)
        if session is None:
            return talk.nothing()
        talk.cwd = session.directory
        undone, last_copy, recognised, empty = None, None, False, True
        for row in self.store.rows(session.id, talk.losses):
            if row.id == session.reverted_from:
                undone = len(talk.entries)
            talk.copied = 0 < row.at < session.created
            if talk.copied and row.message.role in ("user", "assistant"):
                last_copy = row
            recognised, empty = recognised or row.in_totals or bool(row.message.role), False
            self._row(row)
        if not talk.entries:
            return talk.nothing(recognised=recognised or empty)
        if undone is not None:
            talk.abandon(undone)
        talk.copied = False
        if session.totals:
            self._balance(session, session.totals, has_copies=last_copy is not None)
        return self._finish(session, last_copy)

    def _row(self, row: Row) -> None:
        talk, message, at = self.talk, row.message, row.at
        if message.role == "user":
            talk.say("user", _typed_text(_prose(message)), at)
        elif message.role == "assistant":
            self.model = _model_name(message)
            talk.use_model(self.model)
            kind = "summary" if len(message.summary) == 4 and bytes(message.summary) == b"true" else "assistant"
            for part in message.content:
                if part.state and part.type == "tool":
                    self._tool(part, part.state, at)
                elif part.type == "text" and not (part.synthetic or part.ignored):
                    talk.say(kind, part.text, at)
                elif part.type == "reasoning":
                    talk.say_deep("reasoning", part.text, at)
            self._spend(row, self.model)
        elif message.role == "compaction":
            if message.status == "completed":
                talk.say("summary", text_of(message.summary), at)
            self._spend(row, _model_name(message) or self.model)
        elif message.role == "shell":
            talk.command("", "shell", message.command, at)
            talk.result("", string(message.output, "output") or string(message.output), at, failed=bool(message.exit))

    def _tool(self, part: Part, state: ToolState, at: int) -> None:
        self.talk.call("", part.tool or part.name, state.input, at)
        failed = state.status == "error" or bool(state.metadata and state.metadata.exit)
        if failed or self.talk.deep:
            error = string(state.error) or string(state.error, "message")
            self.talk.result("", error or text_of(state.output) or text_of(state.content), at, failed=failed)

    def _spend(self, row: Row, model: str) -> None:
        message, tokens = row.message, row.message.tokens
        if row.in_totals and not self.talk.copied:
            self.accounted.append(_figures(message))
        if tokens is None:
            self.talk.spend(row.at, model, 0, 0, 0, 0, message.cost)
            return
        read, write, output = tokens.cache.read, tokens.cache.write, tokens.output
        if tokens.total != tokens.input + output + read + write:  # if it does, `output` includes the reasoning
            output += tokens.reasoning
        self.talk.spend(row.at, model, tokens.input, output, read, write, message.cost)

    def _balance(self, session: Session, totals: Message, *, has_copies: bool) -> None:
        """Add what was spent on titles and on turns that an undo has deleted."""
        if has_copies and session.totals_include_copies:
            rows = self.store.rows_before_migration(session.id)
            self.accounted += [_figures(row.message) for row in rows if row.at < session.created]
        columns = zip(_figures(totals), *self.accounted, strict=True)
        cost, *counts = (max(0, total - sum(calls)) for total, *calls in columns)
        uncached, output, read, write = map(int, counts)
        self.talk.spend(self.talk.last_time(), self.model, uncached, output, read, write, cost if cost > 1e-9 else None)

    def _origin_of(self, copy: Row) -> str:
        """1.x stores no link from a fork, so look for the session that holds the same message as its own."""
        wanted = (copy.at, copy.message.role, _typed_text(_prose(copy.message)))
        for candidate in self.store.sessions_active_at(copy.at):
            for row in self.store.rows(candidate, Losses()):
                if row.at == copy.at and (row.at, row.message.role, _typed_text(_prose(row.message))) == wanted:
                    return candidate
        return ""

    def _finish(self, session: Session, last_copy: Row | None) -> Reading:
        transcript = Transcript(
            harness="opencode",
            id=session.id,
            title="" if _PLACEHOLDER_TITLE.fullmatch(session.title) else session.title,
            cwd=session.directory,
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
            return self.talk.finish(transcript, [transcript.parent_id])  # while it is unknown, any session may be it
        return self.talk.finish(transcript)
