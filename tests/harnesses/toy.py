"""A made-up harness, written by following "Adding a harness" in docs/harnesses.md."""

from pathlib import Path

from msgspec import Struct

from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.jsonl import JsonlHarness
from recall.harnesses.kit.records import Shape, read_optional, string
from recall.harnesses.kit.times import from_iso
from recall.model.session import Transcript


class Line(Struct):
    type: str = ""
    time: str = ""
    cwd: str = ""
    text: str = ""
    call: str = ""
    tool: str = ""
    arguments: dict = {}
    failed: bool = False
    tokens: tuple[int, int] = (0, 0)


class Toy(JsonlHarness):
    def side_files(self, path):
        return [path.removesuffix(".jsonl") + ".about"]

    def read(self, root, source, *, deep=frozenset()):
        path = source.paths[0]
        conversation = Conversation(deep)
        for line in conversation.records.lines(path, Shape(Line)):
            at = from_iso(line.time)
            if line.type == "start":
                conversation.cwd = line.cwd
            elif line.type in ("user", "assistant"):
                conversation.say(line.type, line.text, at)
            elif line.type == "call":
                conversation.call(line.call, line.tool, line.arguments, at)
            elif line.type == "result":
                conversation.result(line.call, line.text, at, failed=line.failed)
            conversation.spend(at, "toy-1", *line.tokens, read=0, write=0)
        title = string(read_optional(self.side_files(path)[0]), "title")
        return conversation.finish(
            Transcript(harness=self.name, id=Path(path).stem, title=title, cwd=conversation.cwd, source_path=path)
        )

    def resume_command(self, session_id, source_path):
        return ["toy", "--continue", session_id]
