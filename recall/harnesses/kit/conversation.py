"""Collects one session's entries and usage under the rules that hold for every harness."""

from collections.abc import Iterable, Sequence

from msgspec import Raw, Struct
from msgspec.structs import replace

from recall.harnesses.kit import tools
from recall.harnesses.kit.commits import commits_in, may_commit
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.folders import spelt_out
from recall.harnesses.kit.handed_over import leave_out_records
from recall.harnesses.kit.injected import without_elements
from recall.harnesses.kit.own_calls import SharedLine, calls_recall, is_skill_file, runs_recall
from recall.harnesses.kit.proposals import edit_in_arguments, edits_in_patch, edits_in_script
from recall.harnesses.kit.records import NEWER_FORMAT, Json, RecordReader, decode_any, sane_cost, string
from recall.harnesses.kit.work import Proposal, Work
from recall.model.session import Transcript, TranscriptEntry, Usage
from recall.model.sources import Reading
from recall.model.todos import write_todos
from recall.system.paths import recorded_path

OUTPUT_LIMIT = 1 << 20  # characters of a failed call's output
INJECTED_TAGS = ("system-reminder", "ide_*")  # in any harness; an adapter adds its own
_TOKEN_LIMIT = 1 << 36
_STATUSES = {"command": {False: "ok", True: "failed"}, "plan": {False: "approved", True: "rejected"}}


def text_of(content: object) -> str:
    """The text in a string or a list of blocks, decoded or raw. Images and other blocks have none."""
    if isinstance(content, Raw):
        content = decode_any(content)
    if isinstance(content, list):
        return "\n".join(text for block in content if (text := string(block, "text")))
    return content if isinstance(content, str) else ""


def without_reminders(text: str) -> str:
    """Several harnesses add instructions for the model to a tool's output."""
    first, *others = text.split("<system-reminder>")
    return first + "".join(part.split("</system-reminder>", 1)[-1] for part in others)


class Answer(Struct, frozen=True):
    question: str
    text: str  # the choices and notes
    secret: bool = False  # such as a password, which is never stored


class Conversation:
    def __init__(self, deep: frozenset[str]) -> None:
        self.deep = deep
        self.entries: list[TranscriptEntry] = []
        self.usage: list[Usage] = []
        self.copied_usage: list[Usage] = []
        self.models: dict[str, None] = {}
        self.records = RecordReader()
        self.cwd = ""  # what relative paths are resolved against
        self.copied = False  # whether what is being added was inherited from another session
        self.calls: dict[str, str | None] = {}  # tool by call id; None for recall's own calls
        self._shared: dict[str, SharedLine] = {}  # by call id
        self.work = Work(self.records)
        self._todo: TranscriptEntry | None = None  # this turn's

    def say(self, kind: str, text: str, at: int, tool: str = "") -> TranscriptEntry | None:
        if not text or text.isspace():
            return None
        if kind == "user":
            self._todo = None
        entry = TranscriptEntry(kind=kind, text=text, at=at, copied=self.copied, tool=tool)
        self.entries.append(entry)
        return entry

    def prompt(self, text: str, at: int, tags: tuple[str, ...] = ()) -> TranscriptEntry | None:
        """What a person typed, less the injected elements: the usual ones and those named in `tags`."""
        return self.say("user", without_elements(text, INJECTED_TAGS + tags), at)

    def answer(self, answers: Iterable[Answer], at: int, tool: str) -> None:
        """What a person answered to the questions of one call.

        The questions are the agent's words. They follow in an unnumbered entry, which has the answer's turn and cite.
        """
        given = [answer for answer in answers if answer.text.strip() and not answer.secret]
        self.say("user", "\n".join(answer.text for answer in given), at)
        if questions := dict.fromkeys(answer.question for answer in given if answer.question.strip()):
            self.say("call", "in reply to: " + "\n".join(questions), at, tool)

    def refusal(self, reason: str, at: int) -> None:
        """Why a person refused a call or a plan. It goes after the call's failed `result`."""
        if reason:
            self.prompt(reason.strip(), at)

    def say_deep(self, kind: str, content: object, at: int, tool: str = "") -> None:
        if kind in self.deep:
            self.say(kind, text_of(content), at, tool)

    def absolute(self, path: str, cwd: str = "") -> str:
        return recorded_path(path, cwd or self.cwd)

    def seal(self) -> None:
        """No later to-do list or plan replaces one of the entries so far."""
        self._todo = None
        self.work.draft = None

    def todo(self, items: Iterable[tuple[str, str]], at: int, tool: str) -> None:
        """The whole list, as the text and status of each item. A turn keeps only its last one."""
        text = write_todos(items)
        if self._todo and text:
            self._todo.text = text
        else:
            self._todo = self.say("todo", text, at, tool)

    def plan(self, call: str, tool: str, text: str, at: int) -> None:
        """A plan put to the user. The call's result approves or rejects it."""
        self.calls[call] = tool
        draft = self.work.take_draft()
        entry = TranscriptEntry(kind="plan", text=text if text.strip() else draft, at=at, copied=self.copied, tool=tool)
        self.entries.append(entry)
        self.work.awaiting[call] = entry

    def revise_plan(self, call: str, text: str) -> None:
        """The plan as the call's result has it: the user may have edited it, and some calls do not carry it."""
        if text.strip() and (entry := self.work.awaiting.get(call)):
            entry.text = text

    def command(self, call: str, tool: str, script: str, at: int) -> None:
        self._shared.pop(call, None)
        if runs_recall(script):
            line = self._shared[call] = SharedLine(script)
            if not line.has_others:
                self.calls[call] = None
                return
            script = line.script
        self.calls[call] = tool
        if entry := self.say("command", script, at, tool):
            self.work.awaiting[call] = entry
        if edits := edits_in_script(script):
            self.propose(call, tool, edits, at, listed=False)

    def rename_call(self, old: str, new: str) -> None:
        """For a command that is recorded before the id which its result will carry."""
        self.calls[new] = self.calls[old]
        if old in self._shared:
            self._shared[new] = self._shared.pop(old)
        if old in self.work.awaiting:
            self.work.awaiting[new] = self.work.awaiting.pop(old)

    def call(self, call: str, tool: str, arguments: object, at: int, *, opaque: bool = False, like: str = "") -> None:
        """A tool call, treated as one of `like` if given. No argument of an `opaque` tool is taken for a command."""
        if not isinstance(arguments, dict):
            arguments = {}
        name = like or tool.lower()
        self.calls[call] = tool
        self.work.awaiting.pop(call, None)  # Some harnesses use an id again.
        self._shared.pop(call, None)
        if name in tools.SHELL_TOOLS:
            self.command(call, tool, tools.script_of(arguments.get("command") or arguments.get("cmd")), at)
        elif name in tools.WRITING_TOOLS:
            self.propose(call, tool, [edit_in_arguments(arguments)], at)
        elif name in tools.READING_TOOLS:
            if is_skill_file(path := tools.argument(arguments, tools.PATH_KEYS)):
                self.calls[call] = None
            else:
                self.say("file", self.absolute(path), at, tool)
        elif name in tools.PATCH_TOOLS:
            self.propose(call, tool, edits_in_patch(tools.argument(arguments, tools.PATCH_KEYS)), at)
        elif name == "skill" or calls_recall(name, arguments):
            self.calls[call] = None  # A skill's output is its text, which is injected context.
        elif name in tools.TODO_TOOLS:
            self.todo(tools.todo_items(arguments), at, tool)
        elif name in tools.PLAN_TOOLS:
            self.plan(call, tool, string(arguments, "plan"), at)
        else:
            self._other_call(call, tool, arguments, at, opaque=opaque)

    def _other_call(self, call: str, tool: str, arguments: Json, at: int, *, opaque: bool) -> None:
        main_input = "" if opaque else tools.argument(arguments, tools.INPUT_KEYS)
        self.command(call, tool, main_input, at)
        says_more = not main_input or (tools.is_mcp(tool) and len(arguments) > 1)
        if says_more and call not in self._shared and tool.lower() not in tools.DELEGATING_TOOLS:
            self.say("call", tools.describe_call(tool, arguments), at, tool)

    def propose(self, call: str, tool: str, edits: Sequence[Edit], at: int, *, listed: bool = True) -> None:
        """Edits that change nothing until `settle` says so. Each `listed` path gets a `file` entry, and so a number."""
        self.work.abandon_call(call)
        named: set[str] = set()
        proposals = self.work.proposals[call] = []
        for edit in map(self._located, edits):
            if not edit.path.strip():
                continue
            patch = TranscriptEntry(kind="patch", text="", at=at, copied=self.copied, tool=tool)
            source = self.say("file", edit.path, at, tool) if listed and edit.path not in named else None
            self.entries.append(patch)
            target = self.say("file", edit.moved_to, at, tool) if listed and edit.moved_to not in named else None
            named |= {edit.path, edit.moved_to}
            proposals.append(Proposal(edit, patch, [entry for entry in (source, target) if entry]))

    def settle(self, call: str, *, applied: bool, recorded: Sequence[Edit] = ()) -> None:
        """The outcome of a call's edits. What the harness `recorded` of a file replaces what was proposed for it."""
        if call not in self.work.proposals:
            return
        better = {edit.path: edit for edit in map(self._located, recorded)}
        for proposal in self.work.proposals.pop(call):
            self.work.settle(proposal, better.pop(proposal.edit.path, proposal.edit), applied=applied)

    def _located(self, edit: Edit) -> Edit:
        path = self.absolute(edit.path)
        if path == edit.path and not edit.moved_to:
            return edit
        return replace(edit, path=path, moved_to=self.absolute(edit.moved_to))

    def needs_output(self, call: str, *, failed: bool) -> bool:
        """Most of a transcript is output that need not even be decoded."""
        if self.calls.get(call, "") is None:
            return False
        return failed or "output" in self.deep or may_commit(self.work.awaiting.get(call))

    def result(self, call: str, content: object, at: int, *, failed: bool, conclusive: bool = True) -> None:
        """The outcome of a call. Every call needs it, but `content` is looked at only if `needs_output`.

        It is not `conclusive` if it does not say how the command ended, as for one that runs in the background.
        """
        self.settle(call, applied=not failed)
        text = without_reminders(text_of(content)) if content and self.needs_output(call, failed=failed) else ""
        origin = self.work.awaiting.pop(call, None)
        if origin and (failed or conclusive):
            origin.status = _STATUSES[origin.kind][failed]
        if not text:
            return
        if call in self._shared:
            text = self._shared[call].output_of_others(text, failed=failed)
        tool = self.calls.get(call) or ""
        for commit in commits_in(text) if may_commit(origin) else ():
            self.say("commit", commit, at, tool)
        if not failed:
            self.say_deep("output", text, at, tool)
            return
        if len(text) > OUTPUT_LIMIT:
            text = f"{text[: OUTPUT_LIMIT // 2]}\n…\n{text[-OUTPUT_LIMIT // 2 :]}"
        error = self.say("error", text, at, tool)
        if error and origin and origin.kind == "command":
            self.work.failures.append((origin, error))

    def use_model(self, model: str | None) -> None:
        if model and not self.copied:
            self.models[model] = None

    def spend(
        self, at: int, model: str, uncached: int, output: int, read: int, write: int, cost: float | None = None
    ) -> None:
        """Record a model call, unless it cost nothing. Impossible figures count as none."""
        # The bits of the counts together are negative or large if those of any one are.
        if not 0 <= uncached | output | read | write < _TOKEN_LIMIT:
            uncached, output, read, write = (n if 0 <= n < _TOKEN_LIMIT else 0 for n in (uncached, output, read, write))
        cost = cost and sane_cost(cost)
        if uncached or output or read or write or cost:
            calls = self.copied_usage if self.copied else self.usage
            calls.append(Usage(at, model, uncached, output, read, write, cost, self.copied))

    def abandon(self, start: int, end: int | None = None) -> None:
        for entry in self.entries[start:end]:
            entry.abandoned = True

    def last_time(self) -> int:
        return max([entry.at for entry in self.entries], default=0)

    def nothing(self, *, recognised: bool = True, depends_on: Sequence[str] = ()) -> Reading:
        """The reading of a source that holds no conversation, or none in a layout that we know."""
        self.records.judge_unknown(healthy=False)
        if not recognised and not self.records.lost:
            self.records.lose(f"no record of a known type: {NEWER_FORMAT}")
        if not self.entries and not self.records.lost and any(call.output for call in self.usage):
            self.records.lose(f"a model replied, but no text was found: {NEWER_FORMAT}")
        return Reading(None, self.records.lost, self.records.cause, tuple(depends_on))

    def finish(self, transcript: Transcript, depends_on: Sequence[str] = ()) -> Reading:
        """Complete what the adapter found out about the session with what was collected."""
        transcript.entries = self.work.finish(self.entries)
        if not transcript.entries:
            return self.nothing(depends_on=depends_on)
        self.records.judge_unknown(healthy={"user", "assistant"} <= {entry.kind for entry in transcript.entries})
        transcript.usage = self.copied_usage + self.usage
        transcript.models = list(self.models)
        leave_out_records(transcript)
        transcript.title = transcript.title.strip()
        transcript.source_path = spelt_out(transcript.source_path)
        transcript.updated_at = max(transcript.updated_at, transcript.started_at, self.last_time())
        if not transcript.started_at:
            own_times = (entry.at for entry in self.entries if entry.at and not entry.copied)
            transcript.started_at = next(own_times, transcript.updated_at)
        return Reading(transcript, self.records.lost, self.records.cause, tuple(depends_on))
