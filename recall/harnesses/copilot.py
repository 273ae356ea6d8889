"""GitHub Copilot CLI: a folder for each session, with its events in one file and its name in another."""

import os
import re
from typing import TYPE_CHECKING, Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from recall.harnesses.kit.base import Profile
from recall.harnesses.kit.folders import FoundFile, report, spelt_out, walk
from recall.harnesses.kit.jsonl import JsonlHarness
from recall.harnesses.kit.records import ABSENT, Json, Shape, decode_any, field, items, read_optional, string
from recall.harnesses.kit.times import from_iso
from recall.model.session import Transcript
from recall.model.sources import Inventory, Reading, Source
from recall.storage.todo_table import TodoTable
from recall.system.paths import slashed
from recall.text.diffs import hunks_of_split_text
from recall.text.flat_yaml import read_flat_yaml

if TYPE_CHECKING:
    from recall.harnesses.kit.conversation import Conversation

_EVENTS = "events.jsonl"
_DOCUMENTS = "history-session-state"  # beside the root: the oldest layout, a JSON document for each session
_NOISE = ("session.", "assistant.turn_", "model.", "system.", "skill.", "subagent.", "hook.", "permission.", "abort")
_SHELLS = ("bash", "powershell", "local_shell")
# The patterns are compiled on first use, since every search imports this module.
_EXIT = r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>\s*\Z"
_ANSWER = r"(?s)User (?:responded|selected):\s(.*)"
_FEEDBACK = r"(?s)(?:The user rejected this tool call|Plan not approved)\. User feedback:(.*?)(?:\n\nPlease update.*)?"
_NO_FEEDBACK = "User requested changes but did not provide specific feedback."


class Data(Struct, rename="camel", gc=False):
    """The fields of all the events that are read. What can be long stays raw, so noise is skipped undecoded."""

    session_id: str = ""
    start_time: str = ""
    copilot_version: str = ""
    context: Raw = ABSENT
    cwd: str | None = None
    content: Raw = ABSENT
    reasoning_text: Raw = ABSENT
    source: str | None = None
    is_autopilot_continuation: bool | None = None
    model: str | None = None
    parent_tool_call_id: str | None = None  # It marked a subagent's events before `agentId` did.
    tool_call_id: str = ""
    tool_name: str = ""
    mcp_server_name: str | None = None
    arguments: Raw = ABSENT
    success: bool = True
    result: Raw = ABSENT
    error: Raw = ABSENT
    shell_execution: Any = None
    info_type: str = ""
    message: Raw = ABSENT
    summary_content: str | None = None
    usage: Any = None
    compaction_tokens_used: Any = None
    model_metrics: Json | None = None
    legacy_session: Any = None


class Event(Struct, rename="camel", gc=False):
    type: str = ""
    timestamp: str = ""
    agent_id: str | None = None
    data: Data | None = None


def _matters(event: Json) -> bool:
    kinds = ("user.", "assistant.message", "tool.", "session.start", "session.usage_record", "session.compaction_c")
    return string(event, "type").startswith(kinds)


def _tokens(usage: object) -> list[int]:
    """Uncached input, output, cache reads and cache writes."""
    counts = [field(usage, f"{name}Tokens") for name in ("input", "output", "cacheRead", "cacheWrite")]
    prompt, output, read, write = (int(count) if isinstance(count, int | float) else 0 for count in counts)
    return [max(prompt - read - write, 0), output, read, write]


def _whole_file(result: object) -> str | None:
    """What `view` gave, unless it is numbered or cut short: then it differs from the mock diff beside it."""
    text = string(result, "content")
    lines = string(result, "detailedContent").partition(" @@\n")[2]
    is_plain = lines == " " + text.replace("\r\n", "\n").replace("\n", "\n ") + "\n"
    return text if is_plain and "\ufffd" not in text else None


class _Session:
    """Fed one event at a time."""

    def __init__(self, conversation: "Conversation", transcript: Transcript) -> None:
        self.conversation = conversation
        self.transcript = transcript
        self.recognised = False
        self.pending: dict[str, tuple[str, Json]] = {}  # the tool and arguments of each unfinished call
        self.todos = TodoTable()
        self.totals: dict[str, list[int]] | None = {}  # by model; None once each call has a record of its own
        conversation.work.plan_file = re.compile(r"/session-state/[^/]+/plan\.md$")

    def feed(self, event: Event) -> None:
        conversation = self.conversation
        data = event.data or Data()
        at = from_iso(event.timestamp)
        if at >= self.transcript.started_at:
            conversation.copied = False  # A fork begins with its parent's events, which keep their times.
        match event.type:
            case "session.start":
                self.start(data.session_id, data.start_time)
                self.transcript.version = data.copilot_version
                self.move(decode_any(data.context))
                conversation.copied = True
            case "session.resume":
                self.move(decode_any(data.context))
            case "session.context_changed":
                self.move({"cwd": data.cwd})
            case "session.info" if data.info_type == "fork":
                self.note_parent(string(decode_any(data.message)))
            case "session.import_legacy":
                self.read_document(data.legacy_session)
            case "user.message" | "assistant.message":
                self.message(event, data, at)
            case "assistant.reasoning":
                conversation.say_deep("reasoning", data.content, at)
            case "tool.execution_start" | "tool.user_requested":
                self.call(data.tool_call_id, data.tool_name, decode_any(data.arguments), at, data.mcp_server_name)
            case "tool.execution_complete":
                conversation.use_model(data.model)
                self.complete(data, at)
            case "session.compaction_complete":
                conversation.say("summary", re.sub(r"(?m)^<\w+>|</\w+>$", "", data.summary_content or "").strip(), at)
                self.spend(data.compaction_tokens_used, at)
            case "session.usage_record":
                self.totals = None
                self.spend(data.usage, at)
            case "session.shutdown":
                self.spend_totals(data.model_metrics or {}, at)
            case other if not other.startswith(_NOISE):
                conversation.records.unknown(other, spoken=other.endswith(".message"))
                return
        self.recognised = True

    def start(self, session_id: str, time: str) -> None:
        self.transcript.id = session_id or self.transcript.id
        self.transcript.started_at = from_iso(time)

    def move(self, context: object) -> None:
        transcript = self.transcript
        self.conversation.cwd = string(context, "cwd") or self.conversation.cwd
        transcript.cwd = transcript.cwd or self.conversation.cwd
        if self.conversation.cwd != transcript.cwd:
            return
        transcript.branch = string(context, "branch") or transcript.branch
        if repository := string(context, "repository"):
            transcript.remote = f"https://{string(context, 'repositoryHost') or 'github.com'}/{repository}"

    def note_parent(self, message: str) -> None:
        """Only a sentence names it. A fork of a fork holds two, and the later one is its own."""
        others = [found for found in re.findall(r"[0-9a-f-]{36}", message) if found != self.transcript.id]
        if message.startswith("Forked from") and others:
            self.transcript.parent_id = others[-1]
            self.transcript.relation = "fork"

    def message(self, event: Event, data: Data, at: int) -> None:
        conversation = self.conversation
        conversation.use_model(data.model)
        conversation.say_deep("reasoning", data.reasoning_text, at)
        text = decode_any(data.content)
        if not isinstance(text, str):
            conversation.records.lose(f"line {conversation.records.count}: a message without its text")
        elif event.agent_id or data.parent_tool_call_id:
            # A subagent has no file. Its task and replies are searchable, but are no turn of this conversation.
            if not (data.source or "").startswith("skill"):
                conversation.say("call", text, at, "task")
        elif event.type == "assistant.message":
            conversation.say("assistant", text, at)
        elif data.source in (None, "", "user") and not data.is_autopilot_continuation:
            conversation.prompt(text, at, ("system_notification", "skill-context"))

    def call(self, call: str, tool: str, given: object, at: int, server: str | None = None) -> None:
        conversation = self.conversation
        arguments = given if isinstance(given, dict) else {"input": given}  # A patch is a bare string.
        action = string(arguments, "command") if tool == "str_replace_editor" else tool
        self.pending[call] = (action, arguments)
        if (server == "recall" if server else tool.startswith("recall-")) or tool == "report_intent":
            conversation.calls[call] = None
        elif action in _SHELLS:
            conversation.command(call, tool, string(arguments, "command"), at)
        elif action in ("create", "edit", "str_replace", "insert"):
            conversation.call(call, tool, arguments, at, like="edit")
        elif action == "view":
            conversation.call(call, tool, arguments, at, like="read")
        elif tool == "exit_plan_mode":
            conversation.plan(call, tool, "" if conversation.work.draft else string(arguments, "summary"), at)
        elif tool == "update_todo":
            boxes = re.findall(r"(?m)^\s*[-*] \[(.)\] (.+)", string(arguments, "todos"))
            conversation.todo([(text, "done" if mark in "xX" else "pending") for mark, text in boxes], at, tool)
        elif tool == "task_complete":
            conversation.say("assistant", string(arguments, "summary"), at)
        else:
            conversation.call(call, tool, arguments, at, opaque=bool(server) or tool == "sql")

    def complete(self, data: Data, at: int) -> None:
        call = data.tool_call_id
        tool = self.pending.get(call, ("",))[0]
        code = field(data.shell_execution, "exitCode")
        failed = not data.success or bool(code)
        text_decides = tool in ("ask_user", "exit_plan_mode") or (tool in _SHELLS and code is None)
        text = ""
        if text_decides or self.conversation.needs_output(call, failed=failed):
            text = string(decode_any(data.error), "message") or string(decode_any(data.result), "content")
        if not failed and tool not in _SHELLS:
            self.note_files(call, data.result)
        self.finish_call(call, text, at, failed=failed, exited=code is not None)

    def note_files(self, call: str, result: Raw) -> None:
        tool, arguments = self.pending.get(call, ("", {}))
        if tool == "view" and not arguments.get("view_range"):
            path = self.conversation.absolute(string(arguments, "path"))
            self.conversation.work.files.saw(path, lambda: _whole_file(decode_any(result)))
        elif proposals := self.conversation.work.proposals.get(call):
            # The old text is matched loosely, and only the diff shows what it matched.
            diffs = string(decode_any(result), "detailedContent").split("\ndiff --git ")
            recorded = [
                replace(edit, hunks=hunks_of_split_text(diff.rstrip("\n")) or edit.hunks)
                for edit in (proposal.edit for proposal in proposals if proposal.edit.action == "modify")
                for diff in diffs
                if f"\n+++ b{edit.path}\n" in diff
            ]
            self.conversation.settle(call, applied=True, recorded=recorded)

    def finish_call(self, call: str, text: str, at: int, *, failed: bool, exited: bool = False) -> None:
        conversation = self.conversation
        tool, arguments = self.pending.pop(call, ("", {}))
        if tool.endswith(_SHELLS) and (ending := re.search(_EXIT, text[-200:])):
            exited = True
            failed = failed or ending[1] != "0"
            text = text.removesuffix(ending[0]).rstrip() or (f"exit code {ending[1]}" if failed else "")
        feedback = re.fullmatch(_FEEDBACK, text) if failed or tool == "exit_plan_mode" else None
        if feedback:
            failed = True
            text = text.partition(" User feedback:")[0]
        conversation.result(call, text, at, failed=failed, conclusive=exited or tool not in _SHELLS)
        if feedback and feedback[1].strip() != _NO_FEEDBACK:
            conversation.refusal(feedback[1], at)
        elif tool == "ask_user" and (answer := re.match(_ANSWER, text)):
            from recall.harnesses.kit.conversation import Answer

            question = string(arguments, "question") or string(arguments, "message")
            conversation.answer([Answer(question, answer[1])], at, tool)
        elif tool == "sql" and not failed and self.todos.apply(string(arguments, "query")):
            conversation.todo(self.todos.rows, at, tool)

    def spend(self, usage: object, at: int) -> None:
        model = string(usage, "model")
        self.conversation.use_model(model)
        uncached, output, read, write = _tokens(usage)
        self.conversation.spend(at, model, uncached, output, read, write)

    def spend_totals(self, metrics: Json, at: int) -> None:
        """Older versions record only a running total, on each exit."""
        if self.totals is None:
            return
        for model, figures in metrics.items():
            before = self.totals.get(model, [0, 0, 0, 0])
            now = self.totals[model] = list(map(max, before, _tokens(field(figures, "usage"))))
            uncached, output, read, write = (new - old for new, old in zip(now, before, strict=True))
            self.conversation.use_model(model)
            self.conversation.spend(at, model, uncached, output, read, write)

    def read_document(self, document: object) -> None:
        self.conversation.copied = False
        self.conversation.use_model(string(document, "selectedModel"))
        for item in items(document, "timeline"):
            self.recognised = True
            at = from_iso(string(item, "timestamp"))
            call = string(item, "callId")
            kind = string(item, "type")
            if kind == "user":
                self.conversation.prompt(string(item, "text"), at)
            elif kind == "copilot":
                self.conversation.say("assistant", string(item, "text"), at)
            elif kind.startswith("tool_call_") and call not in self.pending:
                self.call(call, string(item, "name"), item.get("arguments"), at)
            if kind == "tool_call_completed":
                failed = string(item, "result", "type") != "success"
                self.finish_call(call, string(item, "result", "log"), at, failed=failed)

    def name(self, workspace: dict[str, str]) -> None:
        """Until the user or a model names a session, its name is the start of its first prompt."""
        title = " ".join((workspace.get("name") or workspace.get("summary", "")).split())
        prompt = next((entry.text for entry in self.conversation.entries if entry.kind == "user"), "")
        if workspace.get("user_named") == "true" or not " ".join(prompt.split()).startswith(title.rstrip(".…")):
            self.transcript.title = title
        self.transcript.cwd = self.transcript.cwd or workspace.get("cwd", "")
        self.transcript.branch = self.transcript.branch or workspace.get("branch", "")


class Copilot(JsonlHarness):
    tested_versions = ("1.0.102",)
    profile = Profile("COPILOT_HOME", ".copilot", f"(?:session-state|{_DOCUMENTS})/[^/]+(?:/{_EVENTS})?")
    start_command = ("copilot", "--interactive")

    def find(self, root: str, inventory: Inventory) -> list[FoundFile]:
        # The folders within a session's hold the agent's own files.
        files = walk(root, self.suffixes, inventory, lambda below, name: below in ("", "session-state/"))
        found = [file for file in files if file.name == _EVENTS or file.folder in ("", "session-state/")]
        folder = slashed(os.path.join(os.path.dirname(root), _DOCUMENTS))
        try:
            documents = walk(folder, (".json",), inventory, lambda below, name: False)
        except OSError as error:
            report(inventory, folder, error, f"{_DOCUMENTS}/")
            return found
        return found + [replace(file, folder=f"{_DOCUMENTS}/") for file in documents]

    def side_files(self, path: str) -> list[str]:
        folder, name = os.path.split(path)
        return [f"{folder}/workspace.yaml"] if name == _EVENTS else []

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.kit.conversation import Conversation

        path = source.paths[0]
        name = os.path.basename(path.removesuffix(f"/{_EVENTS}")).removesuffix(".jsonl")
        conversation = Conversation(deep)
        session = _Session(conversation, Transcript(harness=self.name, id=spelt_out(name), source_path=path))
        if path.endswith(".json"):
            document: object = read_optional(path)
            session.start(string(document, "sessionId"), string(document, "startTime"))
            session.read_document(document)
        else:
            for event in conversation.records.lines(path, Shape(Event, _matters)):
                session.feed(event)
        if not session.recognised:
            return conversation.nothing(recognised=not source.size)
        for side_file in self.side_files(path):
            try:
                session.name(read_flat_yaml(side_file))
            except ValueError as error:
                conversation.records.lose(f"workspace.yaml: {error}")
        return conversation.finish(session.transcript)

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return ["copilot", f"--resume={session_id}"]
