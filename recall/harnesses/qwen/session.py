"""Reads one Qwen Code transcript."""

import re

from msgspec import Raw, Struct
from msgspec.structs import replace

from recall.harnesses.kit.conversation import Answer, text_of
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.folders import spelt_out
from recall.harnesses.kit.jsonl import LineTree
from recall.harnesses.kit.jsonl.appended import ResumableReader
from recall.harnesses.kit.jsonl.checkpoint import hashed
from recall.harnesses.kit.proposals import edit_in_arguments, edit_in_diff
from recall.harnesses.kit.records import Json, decode_any, field, items, read_optional, string
from recall.harnesses.kit.times import from_iso
from recall.harnesses.qwen.lines import LINE, TYPES, Call, Line, Outcome, Part, Payload, Response, Result
from recall.model.session import Transcript
from recall.model.sources import Reading, Source

_TYPED_SUBTYPES = ("", "mid_turn_user_message", "realtime_message")
_EDITING_TOOLS = ("edit", "replace", "write_file")
_INJECTED_TAGS = ("qwen:user-prompt-submit-context", "task-notification")
_ATTACHED_FILES = "\n--- Content from referenced files ---"
_EXPANSION_DELAY = 5000  # milliseconds within which a prompt is taken for the text of the command before it
_SUMMARY_RECEIPT = "Got it. Thanks for the additional context!"
_SUMMARY_END = "\n\nResume the prior task"
_SHELL_REPORT = r"(?s)Command: .*?\nDirectory: [^\n]*\nOutput: (.*)\nError: (.*?)\nExit Code: (\S+)\nSignal: "
_FAILED_EXIT = rb'\\nExit Code: [1-9]\d*\\nSignal: [^\\]*\\n[^"]*"$'


class _State(Struct, array_like=True):
    model: str
    cwd: str
    version: str
    branch: bytes  # a hash, like the next
    title: bytes


def _summary(history: object) -> str:
    """A compaction that only drops tools' output leaves none."""
    texts = [string(part, "text") for message in items(history)[:5] for part in items(message, "parts")[:1]]
    if _SUMMARY_RECEIPT not in texts[1:]:
        return ""
    summary = texts[texts.index(_SUMMARY_RECEIPT, 1) - 1].partition(_SUMMARY_END)[0]
    return re.sub(r"</?[a-z]+(?:_[a-z]+)+>", "", summary).strip()


def _shell_output(report: str) -> str:
    """What a command printed, without the form that repeats the command."""
    if not (match := re.match(_SHELL_REPORT, report)):
        return report
    printed = [text for text in match.groups()[:2] if text not in ("(empty)", "(none)")]
    return "\n".join(printed) or ("" if match[3] == "0" else f"Exit code {match[3]}")


def _recorded_edit(arguments: Json, display: object, output: Raw) -> Edit:
    """Long contents are cut in the middle, and a subagent records none."""
    edit = edit_in_arguments(arguments)
    opening = bytes(memoryview(output)[:30])
    if opening.startswith((b'"Successfully created', b'"Created new file')):
        edit = replace(edit, action="create", before="")
    elif opening.startswith(b'"Successfully overwrote'):
        edit = replace(edit, action="modify")
    if isinstance(before := field(display, "originalContent"), str) and not field(display, "originalContentTruncated"):
        edit = replace(edit, before=before)
    if isinstance(after := field(display, "newContent"), str) and not field(display, "newContentTruncated"):
        edit = replace(edit, after=after)
    if edit.after is not None or len(edit.replacements) != 1:
        return edit
    # The diff hides changes of white space, so it counts only if it says the same as the call.
    hunks = edit_in_diff(edit.path, field(display, "fileDiff")).hunks
    old, new = ("".join(line[1:] for hunk in hunks for line in hunk.lines if line[0] != sign) for sign in "+-")
    piece = edit.replacements[0]
    agrees = piece.old in old and old.replace(piece.old, piece.new) == new
    return replace(edit, hunks=hunks) if agrees else edit


class SessionReader(ResumableReader[_State]):
    state_type = _State

    def __init__(self, source: Source, deep: frozenset[str], side_files: list[str]) -> None:
        super().__init__(source, deep)
        path = source.paths[0]
        *_, folder, name = spelt_out(path).removesuffix(".jsonl").split("/")
        self.session = Transcript(harness="qwen", id=name, source_path=path, archived=folder == "archive")
        about = None
        if side_files:
            about = read_optional(side_files[0])
            self.session.title = string(about, "description")
            self.session.relation = "subagent"
            self.session.qualifier = self.session.parent_id = folder
        self.tree = LineTree()
        self.model = string(about, "persistedCliFlags", "model")  # A subagent's lines name none.
        self.open_calls: dict[str, Call] = {}
        self.summary = ""
        self.expanded_at = 0  # the time of a command whose text is yet to come
        self.recognised = False

    def resume(self, state: _State, before: Transcript) -> bool:
        session = self.session
        self.model = state.model
        session.cwd = state.cwd
        session.version = state.version
        session.branch = before.branch if state.branch != hashed("") else ""
        session.title = before.title if state.title != hashed("") else ""
        return (hashed(session.branch), hashed(session.title)) == (state.branch, state.title)

    def read(self) -> Reading:
        conversation = self.conversation
        for line in self.lines(LINE):
            self._feed(line)
        if not conversation.entries:
            return conversation.nothing(recognised=self.recognised or not self.tree.nodes)
        for start, end in self.tree.other_branches():
            conversation.abandon(start, end)
        return conversation.finish(self.session)

    def _feed(self, line: Line) -> None:
        conversation = self.conversation
        is_aside = line.type == "system" and line.subtype != "rewind"
        parent = (line.parent_uuid or "") if is_aside else line.parent_uuid
        self.trail.links(line.uuid, parent)
        self.tree.add(line.uuid, parent, len(conversation.entries))
        if line.type not in TYPES:
            if line.type or line.message:
                conversation.records.unknown(line.type, spoken=line.message is not None)
            return
        self.recognised = True
        self._describe_session(line)
        at = from_iso(line.timestamp)
        if line.type == "system":
            self._system(line.subtype, line.system_payload or Payload(), at)
        elif not line.message:
            conversation.records.lose(f"a record of the type {line.type!r} holds no message")
        elif line.type == "user":
            self._user(line, line.message.parts, at)
        elif line.type == "assistant":
            self._assistant(line, line.message.parts, at)
        else:
            for part in line.message.parts:
                if part.function_response:
                    self._result(part.function_response, line.tool_call_result or Result(), at)

    def _describe_session(self, line: Line) -> None:
        session = self.session
        session.cwd = session.cwd or line.cwd
        session.version = line.version or session.version
        session.branch = line.git_branch or session.branch
        self.conversation.cwd = line.cwd or session.cwd
        self.conversation.copied = line.forked_from is not None
        if line.agent_id and session.relation == "subagent":
            session.id = line.agent_id
        elif parent := string(line.forked_from, "sessionId"):
            session.relation = "fork"
            session.parent_id = parent

    def _user(self, line: Line, parts: list[Part], at: int) -> None:
        if line.subtype not in _TYPED_SUBTYPES or line.provenance != "real_user":
            return
        is_expansion = self.expanded_at and at - self.expanded_at < _EXPANSION_DELAY
        self.expanded_at = 0
        # What a subagent is told after its task is nobody's prompt.
        if is_expansion or (self.session.relation == "subagent" and self.conversation.entries):
            return
        typed = line.system_payload.display_text if line.system_payload else None
        text = typed or "\n".join(part.text for part in parts if part.text)
        if not text and all(part == Part(part.text) for part in parts):
            self.conversation.records.lose("a prompt holds neither text nor an attachment")
        prompt = self.conversation.prompt(text.partition(_ATTACHED_FILES)[0].rstrip("\n"), at, _INJECTED_TAGS)
        if prompt and self.trail.is_followed:
            session = self.session
            labels = hashed(session.branch), hashed(session.title.strip())
            self.mark(prompt, _State(self.model, session.cwd, session.version, *labels))

    def _assistant(self, line: Line, parts: list[Part], at: int) -> None:
        conversation = self.conversation
        self.model = line.model or self.model
        conversation.use_model(self.model)
        for part in parts:
            if call := part.function_call:
                self._call(call, at)
            elif part.thought:
                conversation.say_deep("reasoning", part.text, at)
            else:
                conversation.say("assistant", part.text or "", at)
        if tokens := line.usage_metadata:
            prompt = tokens.prompt_token_count or 0
            output = tokens.candidates_token_count or 0
            thoughts = tokens.thoughts_token_count or 0
            if tokens.total_token_count == prompt + output + thoughts:  # Google counts them apart.
                output += thoughts
            cached = tokens.cached_content_token_count or 0
            conversation.spend(at, self.model, prompt - cached, output, cached, 0)

    def _call(self, call: Call, at: int) -> None:
        if call.name == "tool_call":  # It stands for a tool that is loaded on demand, as those of MCP are.
            call = Call(call.id, string(call.args, "name"), field(call.args, "arguments"))
        call.args = call.args if isinstance(call.args, dict) else {}
        self.trail.uses(call.id)
        self.open_calls[call.id] = call
        if call.name == "run_shell_command":
            self.conversation.command(call.id, call.name, string(call.args, "command"), at)
        elif call.name in _EDITING_TOOLS:
            self.conversation.propose(call.id, call.name, [edit_in_arguments(call.args)], at)
        else:
            older_path = {"file_path": call.args["absolute_path"]} if "absolute_path" in call.args else {}
            self.conversation.call(call.id, call.name, call.args | older_path, at)

    def _result(self, response: Response, result: Result, at: int) -> None:
        conversation = self.conversation
        self.trail.uses(response.id)
        call = self.open_calls.pop(response.id, Call(response.id, args={}))
        outcome = response.response or Outcome()
        failed = bool(outcome.error) or result.status in ("error", "cancelled")
        is_shell = call.name == "run_shell_command"
        if is_shell:  # Older releases call a command that ran a success, however it ended.
            failed = failed or bool(re.search(_FAILED_EXIT, memoryview(outcome.output)[-200:]))
        elif call.name == "exit_plan_mode":
            failed = failed or not re.match(rb'"(?:User|Leader) (?:has )?approved', outcome.output)
        elif call.name in _EDITING_TOOLS and not failed:
            recorded = _recorded_edit(call.args, decode_any(result.result_display), outcome.output)
            recorded = conversation.work.files.keeping_crlf(conversation.absolute(recorded.path), recorded)
            conversation.settle(call.id, applied=True, recorded=[recorded])
        text = ""
        if conversation.needs_output(call.id, failed=failed):
            content = outcome.error or decode_any(outcome.output)
            text = content if isinstance(content, str) else string(content, "message")
        in_background = call.args.get("is_background") is True
        text = _shell_output(text) if is_shell else text
        conversation.result(call.id, text, at, failed=failed, conclusive=not in_background)
        if call.name == "ask_user_question" and not failed:
            self._answers(call.args, decode_any(outcome.output), at)

    def _answers(self, arguments: Json, output: object, at: int) -> None:
        asked = {string(one, "header"): string(one, "question") for one in items(arguments, "questions")}
        labels = "|".join([*map(re.escape, asked), r"Question \d+"])
        _, *pieces = re.split(rf"\n\*\*({labels})\*\*: ", text_of(output))
        given = zip(pieces[::2], pieces[1::2], strict=True)
        self.conversation.answer([Answer(asked.get(label, ""), text) for label, text in given], at, "ask_user_question")

    def _system(self, subtype: str, payload: Payload, at: int) -> None:
        conversation = self.conversation
        if event := payload.ui_event:
            if (event.prompt_id or "").startswith("compress-"):  # Other calls are counted at their replies.
                cached = event.cached_content_token_count or 0
                uncached = (event.input_token_count or 0) - cached
                conversation.spend(at, event.model or self.model, uncached, event.output_token_count or 0, cached, 0)
        elif subtype == "custom_title":
            self.session.title = payload.custom_title
        elif subtype == "slash_command" and payload.sent_to_model:
            conversation.prompt(payload.raw_command, at)
            self.expanded_at = at
        elif subtype == "rewind":
            conversation.seal()
        elif subtype == "chat_compression":
            summary = _summary(decode_any(payload.compressed_history))
            if summary:
                self.trail.uses(summary)
            if summary and summary != self.summary:
                self.summary = summary
                conversation.say("summary", summary, at)
