"""A session's tool output and reasoning, in a file beside its copy.

The file is written long after the copy, and the copy may grow again. So each line names the entry that it follows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from recall.archive import compressed
from recall.archive.cleaning import BYTES_BY_KIND, head_and_tail
from recall.archive.merging import pair_up
from recall.archive.scan import COPY_SUFFIX, OUTPUT_SUFFIX
from recall.errors import RecallError
from recall.model.kinds import DEEP_KINDS
from recall.model.session import TranscriptEntry

OUTPUT_VERSION = 1
_CALL_BYTES = 16_000
_REASONING_BYTES = 1_000_000

Anchor = tuple[str, int, int]  # an entry's kind and time, and how many before it share both
_START: Anchor = ("", 0, 0)


class Header(Struct, rename="camel", kw_only=True):
    version: int = OUTPUT_VERSION
    lines: int
    source_stamp: str


class Line(Struct, omit_defaults=True, gc=False):
    follows: Anchor
    kind: str  # An `error` is a longer form of the entry that it follows.
    text: str
    at: int = 0
    abandoned: bool = False
    copied: bool = False
    tool: str = ""


class Output(NamedTuple):
    source_stamp: str
    lines: list[Line]


def beside(copy: str | Path) -> Path:
    return Path(str(copy).removesuffix(COPY_SUFFIX) + OUTPUT_SUFFIX)


def _anchored(entries: list[TranscriptEntry]) -> Iterator[tuple[Anchor, TranscriptEntry]]:
    """Each entry with its own anchor, or a deep one with that of the entry before it."""
    seen = Counter[tuple[str, int]]()
    anchor = _START
    for entry in entries:
        if entry.kind not in DEEP_KINDS:
            anchor = (entry.kind, entry.at, seen[entry.kind, entry.at])
            seen[entry.kind, entry.at] += 1
        yield anchor, entry


def lines_of(entries: list[TranscriptEntry]) -> list[Line]:
    """What a copy lacks of these entries, which must be masked already, since they are cut here."""
    lines = []
    for anchor, entry in _anchored(entries):
        is_long_error = entry.kind == "error" and len(entry.text.encode()) > BYTES_BY_KIND["error"]
        if entry.kind in DEEP_KINDS or is_long_error:
            text = head_and_tail(entry.text, _REASONING_BYTES if entry.kind == "reasoning" else _CALL_BYTES)
            lines.append(Line(anchor, entry.kind, text, entry.at, entry.abandoned, entry.copied, entry.tool))
    return lines


def merge(entries: list[TranscriptEntry], lines: list[Line]) -> list[TranscriptEntry]:
    """A copy's entries with the lines in their places. A line whose anchor is gone stays with the line before it."""
    anchored = list(_anchored(entries))
    by_anchor = {anchor: entry for anchor, entry in anchored if entry.kind not in DEEP_KINDS}
    held = {entry.kind for entry in entries}  # A copy has its own reasoning where that is indexed.
    following = defaultdict(list)
    place = _START
    for line in lines:
        if anchor_entry := by_anchor.get(line.follows):
            place = line.follows
        if line.kind == "error" and anchor_entry:
            anchor_entry.text = line.text
        elif line.kind in DEEP_KINDS and line.kind not in held:
            entry = msgspec.convert(line, TranscriptEntry, from_attributes=True)
            if anchor_entry and anchor_entry.abandoned:  # The turn may have been rewound since.
                entry.abandoned = True
            following[place].append(entry)
    merged = following.pop(_START, [])
    for anchor, entry in anchored:
        merged += [entry, *following.pop(anchor, ())]
    return merged


def extended(path: Path, lines: list[Line]) -> list[Line]:
    """`lines`, after those of the file that the transcript has lost since."""
    try:
        old = read(path).lines
    except (FileNotFoundError, RecallError):
        return lines
    repeated = set(pair_up(old, lines).values())
    return [line for place, line in enumerate(old) if place not in repeated] + lines


def mark_outdated(path: Path) -> None:
    """Have the next pass make the file again, although its transcript is unchanged."""
    with suppress(FileNotFoundError, RecallError):
        write(path, Output("", read(path).lines), sync=True)


def read_header(path: Path) -> Header:
    return compressed.read_header(path, Header, OUTPUT_VERSION)


def read(path: Path) -> Output:
    header, lines = compressed.read(path, Header, OUTPUT_VERSION, msgspec.json.Decoder(Line))
    if len(lines) != header.lines:
        raise compressed.damaged(path, "it is cut short")
    return Output(header.source_stamp, lines)


def write(path: Path, output: Output, *, sync: bool) -> None:
    header = Header(lines=len(output.lines), source_stamp=output.source_stamp)
    compressed.write(path, [header, *output.lines], sync=sync)
