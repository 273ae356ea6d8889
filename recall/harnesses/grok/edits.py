"""What Grok Build records of the files that a tool read or wrote."""

import zlib
from contextlib import suppress
from functools import cached_property, partial

import msgspec
from msgspec import Raw, Struct
from msgspec.json import Decoder
from msgspec.structs import replace

from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.edits import Edit, Replacement
from recall.harnesses.kit.records import (
    ABSENT,
    RecordReader,
    Shape,
    decode_any,
    decode_or_none,
    field,
    items,
    string,
)
from recall.harnesses.kit.times import from_iso
from recall.text.diffs import replace_text

_BY_ANCHOR = "the edit names its lines by their hashes"


class _Detail(Struct, gc=False):
    """One place where the text was replaced."""

    old_string: str = ""
    new_string: str = ""
    old_line: int | None = None
    context_before: str = ""
    context_after: str = ""
    line_prefix: str = ""


class _Details(Struct, gc=False):
    details: list[_Detail] = []


class _Applied(Struct, gc=False):
    old_string: str | None = None
    new_string: str | None = None
    edits: _Details | None = None


class Snapshot(Struct, gc=False):
    content: Raw = ABSENT
    captured_at: str = ""

    @property
    def moment(self) -> int:
        return from_iso(self.captured_at)

    def text(self) -> str | None:
        text = decode_any(self.content)
        return text if isinstance(text, str) and "\ufffd" not in text else None


class _RewindPoint(Struct, gc=False):
    prompt_index: int
    file_snapshots: dict[str, Snapshot] = {}
    after_snapshots: dict[str, Snapshot] = {}


_decode_applied = Decoder(_Applied).decode
_REWIND_POINT = Shape(_RewindPoint)


class Snapshots:
    """Whole files as each prompt first met them, and as it left them. Read only if the session edits something."""

    def __init__(self, folder: str, conversation: Conversation) -> None:
        self._path = f"{folder}/rewind_points.jsonl"
        self._absolute = conversation.absolute

    @cached_property
    def _by_prompt_and_path(self) -> dict[tuple[int | None, str], tuple[Snapshot, Snapshot]]:
        found: dict[tuple[int | None, str], tuple[Snapshot, Snapshot]] = {}
        with suppress(OSError):
            for point in RecordReader().lines(self._path, _REWIND_POINT):
                for path, before in point.file_snapshots.items():
                    after = point.after_snapshots.get(path, Snapshot())
                    found[point.prompt_index, self._absolute(path)] = (before, after)
        return found

    def checksum(self, last_prompt: int) -> int:
        """Of those up to that prompt."""
        earlier = [(key, pair) for key, pair in self._by_prompt_and_path.items() if (key[0] or 0) <= last_prompt]
        return zlib.crc32(msgspec.json.encode(earlier))

    def around(self, prompt: int | None, path: str) -> tuple[Snapshot, Snapshot]:
        return self._by_prompt_and_path.get((prompt, path), (Snapshot(), Snapshot()))


def whole_text(file_content: Raw) -> str | None:
    """Of a `read_file` result, if it shows all of the file."""
    record = decode_any(file_content)
    text = field(record, "raw_output")
    if not isinstance(text, str) or "\ufffd" in text or field(record, "total_lines") != text.count("\n") + 1:
        return None
    lost_last_return = text.endswith("\n") and 0 < text.count("\r\n") == text.count("\n") - 1
    return text[:-1] + "\r\n" if lost_last_return and not text.endswith("\r\n") else text


def hashline_proposal(path: str, arguments: object) -> Edit:
    operations = [item for item in items(arguments, "edits") if isinstance(field(item, "content"), str)]
    if len(operations) == 1 and string(operations[0], "op") == "write":
        return Edit(path, "create", after=operations[0]["content"])
    pieces = [Replacement("", operation["content"]) for operation in operations]
    return Edit(path, replacements=pieces, doubt=_BY_ANCHOR, redo=lambda before: None)


def _fits(detail: _Detail, text: str) -> bool:
    """Whether the replaced text stood on the recorded line, between the recorded neighbours."""
    text, lead, old, following = (
        part.replace("\r\n", "\n")
        for part in (text, detail.context_before + detail.line_prefix, detail.old_string, detail.context_after)
    )
    above, _, below = text.partition(old)
    return detail.old_line in (None, above.count("\n") + 1) and above.endswith(lead) and following in old + below


def _redo(piece: Replacement, details: list[_Detail], before: str) -> str | None:
    patched = replace_text(before, piece.old, piece.new, everywhere=piece.everywhere)
    if not patched or not patched.verified:
        return None
    if len(details) > 1:  # Their context already shows the other replacements.
        return patched.text if before.replace("\r\n", "\n").count(piece.old) == len(details) else None
    return patched.text if all(_fits(detail, before) for detail in details if detail.old_string) else None


def recorded_edit(tool: str, proposed: Edit, edits_applied: Raw) -> Edit | None:
    """What was done, which may differ from what was proposed. None if the record is damaged."""
    record = decode_or_none(_decode_applied, edits_applied)
    if record is None:
        return None
    details = record.edits.details if record.edits else []
    if proposed.after is not None:
        after = record.new_string or proposed.after
        action = "modify" if record.old_string else proposed.action
        # Only `write` reports what it overwrote.
        before = record.old_string if tool == "write" else None
        return replace(proposed, action=action, before=before, after=after)
    if tool == "hashline_edit":
        pieces = [Replacement(detail.old_string, detail.new_string) for detail in details]
        return replace(proposed, replacements=pieces or proposed.replacements)
    old, new = (details[0].old_string, details[0].new_string) if details else (record.old_string, record.new_string)
    if not old or new is None:
        return proposed
    everywhere = len(details) > 1 or any(piece.everywhere for piece in proposed.replacements)
    piece = Replacement(old, new, everywhere)
    return Edit(proposed.path, replacements=[piece], redo=partial(_redo, piece, details))
