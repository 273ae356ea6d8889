"""Collects one session's entries and usage under the rules that hold for every harness."""

import posixpath
from collections.abc import Sequence

from msgspec import Raw

from recall.harnesses.kit import tools
from recall.harnesses.kit.folders import spelt_out
from recall.harnesses.kit.own_calls import calls_recall, is_skill_file, runs_recall
from recall.harnesses.kit.records import RecordReader, decode_any, string
from recall.model.session import Transcript, TranscriptEntry, Usage
from recall.model.sources import Reading

OUTPUT_LIMIT = 1 << 20  # characters of a failed call's output
_TOKEN_LIMIT = 1 << 36
_COST_LIMIT = 1e9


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


def sane_cost(cost: float | None) -> float | None:
    return cost if cost is not None and 0 <= cost < _COST_LIMIT else None


class Conversation:
    def __init__(self, deep: frozenset[str]) -> None:
        self.deep = deep
        self.entries: list[TranscriptEntry] = []
        self.usage: list[Usage] = []
        self.models: dict[str, None] = {}
        self.records = RecordReader()
        self.cwd = ""  # what relative paths are resolved against
        self.copied = False  # whether what is being added was inherited from another session
        self.calls: dict[str, str | None] = {}  # tool by call id; None for recall's own calls

    def say(self, kind: str, text: str, at: int, tool: str = "", *, changed: bool = False) -> None:
        if text and not text.isspace():
            entry = TranscriptEntry(kind=kind, text=text, at=at, copied=self.copied, tool=tool, changed=changed)
            self.entries.append(entry)

    def say_deep(self, kind: str, content: object, at: int, tool: str = "") -> None:
        if kind in self.deep:
            self.say(kind, text_of(content), at, tool)

    def file(self, path: str, at: int, tool: str, *, changed: bool) -> None:
        if not path or path.isspace():
            return
        if self.cwd.startswith("/") and not path.startswith(("/", "~")) and "://" not in path:
            path = posixpath.normpath(f"{self.cwd.rstrip('/')}/{path}")
        self.say("file", path, at, tool, changed=changed)

    def patch(self, patch: str, at: int, tool: str) -> None:
        for path in tools.patched_paths(patch):
            self.file(path, at, tool, changed=True)
        self.say_deep("patch", patch, at, tool)

    def command(self, call: str, tool: str, script: str, at: int) -> None:
        if runs_recall(script):
            self.calls[call] = None
            return
        self.calls[call] = tool
        self.say("command", script, at, tool)

    def call(self, call: str, tool: str, arguments: object, at: int, *, opaque: bool = False) -> None:
        """A tool call. The arguments of an `opaque` tool are not indexed."""
        if not isinstance(arguments, dict):
            arguments = {}
        name = tool.lower()
        if name in tools.SHELL_TOOLS:
            self.command(call, tool, tools.script_of(arguments.get("command") or arguments.get("cmd")), at)
            return
        self.calls[call] = tool
        if name in tools.WRITING_TOOLS:
            self.file(tools.argument(arguments, tools.PATH_KEYS), at, tool, changed=True)
            if "patch" in self.deep:
                self.say("patch", tools.written_text(arguments), at, tool)
        elif name in tools.READING_TOOLS:
            if is_skill_file(path := tools.argument(arguments, tools.PATH_KEYS)):
                self.calls[call] = None
            else:
                self.file(path, at, tool, changed=False)
        elif name in tools.PATCH_TOOLS:
            self.patch(tools.argument(arguments, tools.PATCH_KEYS), at, tool)
        elif name == "skill" or calls_recall(name, arguments):
            self.calls[call] = None  # A skill's output is its text, which is injected context.
        elif not opaque:
            self.command(call, tool, tools.argument(arguments, tools.INPUT_KEYS), at)

    def result(self, call: str, content: object, at: int, *, failed: bool) -> None:
        tool = self.calls.get(call, "")
        if tool is None or not (failed or "output" in self.deep):
            return
        text = without_reminders(text_of(content))
        if failed and len(text) > OUTPUT_LIMIT:
            text = f"{text[: OUTPUT_LIMIT // 2]}\n…\n{text[-OUTPUT_LIMIT // 2 :]}"
        self.say("error" if failed else "output", text, at, tool)

    def use_model(self, model: str | None) -> None:
        if model and not self.copied:
            self.models[model] = None

    def spend(
        self, at: int, model: str, uncached: int, output: int, read: int, write: int, cost: float | None = None
    ) -> None:
        """Record a model call, unless it was inherited or cost nothing. Impossible figures count as none."""
        # The bits of the counts together are negative or large if those of any one are.
        if not 0 <= uncached | output | read | write < _TOKEN_LIMIT:
            uncached, output, read, write = (n if 0 <= n < _TOKEN_LIMIT else 0 for n in (uncached, output, read, write))
        cost = sane_cost(cost)
        if not self.copied and (uncached or output or read or write or cost):
            self.usage.append(Usage(at, model, uncached, output, read, write, cost))

    def abandon(self, start: int, end: int | None = None) -> None:
        for entry in self.entries[start:end]:
            entry.abandoned = True

    def last_time(self) -> int:
        return max([entry.at for entry in self.entries], default=0)

    def nothing(self, *, recognised: bool = True, depends_on: Sequence[str] = ()) -> Reading:
        """The reading of a source that holds no conversation, or none in a layout that we know."""
        if not recognised and not self.records.lost:
            self.records.lose("no record of a known type: the format may be newer than this version of recall")
        return Reading(None, self.records.lost, self.records.cause, tuple(depends_on))

    def finish(self, transcript: Transcript, depends_on: Sequence[str] = ()) -> Reading:
        """Complete what the adapter found out about the session with what was collected."""
        if not self.entries:
            return self.nothing(depends_on=depends_on)
        transcript.entries = self.entries
        transcript.usage = self.usage
        transcript.models = list(self.models)
        transcript.title = transcript.title.strip()
        transcript.source_path = spelt_out(transcript.source_path)
        transcript.updated_at = max(transcript.updated_at, transcript.started_at, self.last_time())
        if not transcript.started_at:
            own_times = (entry.at for entry in self.entries if entry.at and not entry.copied)
            transcript.started_at = next(own_times, transcript.updated_at)
        return Reading(transcript, self.records.lost, self.records.cause, tuple(depends_on))
