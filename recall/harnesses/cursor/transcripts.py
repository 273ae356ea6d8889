"""`agent-transcripts`, which hold no results, title or folder. Their messages have the form of the CLI's."""

import os
import re
from typing import Any

from msgspec import Struct

from recall.harnesses.kit.folders import names_in
from recall.harnesses.kit.records import Json, RecordReader, Shape, field
from recall.system.files import BOM, read_regular
from recall.system.paths import is_local
from recall.system.same_paths import local_path

_SPEAKER = re.compile(r"^(user|assistant):[ \t]*$\n?", re.MULTILINE)
# A mark with the indented lines below it.
_MARKED = re.compile(r"^\[(Thinking|Tool call|Tool result)\] ?(.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_ARGUMENT = re.compile(r"^ {1,2}(\w+): ?", re.MULTILINE)


class Message(Struct, rename="camel"):
    role: str = ""
    content: str | list[Any] | None = None
    provider_options: Any = None
    type: str = ""
    message: Json | None = None  # A transcript's line has its content in here.


MESSAGE = Shape(Message, matters=lambda record: "role" in record)


def _blocks(text: str) -> list[Json]:
    first, *parts = _MARKED.split(text)
    blocks: list[Json] = [{"type": "text", "text": first.strip()}]
    for mark, body, after in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if mark == "Tool call":
            name, *pairs = map(str.strip, _ARGUMENT.split(body))
            blocks.append({"type": "tool_use", "name": name, "input": dict(zip(pairs[::2], pairs[1::2], strict=True))})
        elif mark == "Thinking":
            blocks.append({"type": "reasoning", "text": body})
        blocks.append({"type": "text", "text": after.strip()})
    return blocks


def _plain_messages(path: str) -> list[Message]:
    text = read_regular(path).removeprefix(BOM).decode(errors="replace").replace("\r\n", "\n")
    before, *parts = _SPEAKER.split(text)
    if before.strip() and not parts:
        return [Message(type="plain text")]
    turns = zip(parts[::2], parts[1::2], strict=True)
    return [Message(role, body.strip() if role == "user" else _blocks(body)) for role, body in turns]


def messages_in(path: str, records: RecordReader) -> list[Message]:
    if path.endswith(".txt"):
        return _plain_messages(path)
    lines = list(records.lines(path, MESSAGE))
    for line in lines:
        content = field(line.message, "content")
        line.content = content if isinstance(content, str | list) else line.content
    return lines


def parent_of(path: str) -> str:
    above, folder = os.path.split(os.path.dirname(path))
    return os.path.basename(above) if folder == "subagents" else ""


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")


def _matching(folder: str, rest: str) -> list[str]:
    if not rest:
        return [folder]
    found = []
    for name in names_in(folder + "/"):
        slug = _slug(name)
        if slug and f"{rest}-".startswith(f"{slug}-") and os.path.isdir(f"{folder}/{name}"):
            found += _matching(f"{folder}/{name}", rest[len(slug) + 1 :])
    return found


def folder_of(path: str) -> str:
    """The project's name is a path with dashes. Empty unless just one existing folder fits it."""
    project = os.path.basename(path.rpartition("/agent-transcripts/")[0])
    found = _matching("", _slug(project))
    drive, _, rest = _slug(project).partition("-")
    if len(drive) == 1 and is_local(top := local_path(f"{drive}:", environment={})):
        found += _matching(top.rstrip("/"), rest)
    return found[0] if len(found) == 1 else ""
