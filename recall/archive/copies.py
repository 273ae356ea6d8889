"""A compressed copy of each session that its harness will delete. For its many lines msgspec is faster than orjson."""

import io
import zlib
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import zstandard
from msgspec import Struct

from recall.archive.scan import COPY_SUFFIX
from recall.errors import RecallError
from recall.model.kinds import KINDS
from recall.model.session import Transcript, TranscriptEntry, Usage
from recall.storage.documents import Versioned
from recall.system.files import open_regular, read_regular, write_atomically
from recall.text.masking import MARK

COPY_VERSION = 2


class ProjectNames(Struct):
    key: str = ""
    name: str = ""


class Header(Struct, rename="camel", kw_only=True):
    version: int = COPY_VERSION
    ref: str
    entries: int
    calls: int
    source_stamp: str
    masking: str  # identifies the masking settings that were applied
    project: ProjectNames
    harness: str
    id: str
    qualifier: str
    title: str
    cwd: str
    workspace: str
    branch: str
    models: list[str]
    parent_id: str
    relation: str
    archived: bool
    harness_version: str
    started_at: int
    updated_at: int
    source_path: str


class _ChangeFields(Struct, rename="camel", omit_defaults=True, gc=False):
    path: str
    action: str = "modify"
    applied: bool = True
    form: str = "lines"
    moved_to: str = ""
    doubt: str = ""
    before: str | None = None
    continues: bool = False


class _EntryLine(Struct, tag="entry", rename="camel", omit_defaults=True, gc=False):
    kind: str
    text: str
    at: int = 0
    abandoned: bool = False
    copied: bool = False
    tool: str = ""
    changed: bool = False
    status: str = ""
    command_distance: int = 0
    change: _ChangeFields | None = None


class _UsageLine(Struct, tag="usage", rename="camel", omit_defaults=True, gc=False):
    at: int
    model: str
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None


class Copy(NamedTuple):
    header: Header
    transcript: Transcript


# These are copied by name. The header's `version` and `entries` mean something else than a transcript's.
_SHARED_FIELDS = set(Header.__struct_fields__).intersection(Transcript.__struct_fields__) - {"version", "entries"}
_by_name = partial(msgspec.convert, from_attributes=True)


def _damaged(path: str | Path, cause: object) -> RecallError:
    return RecallError("damaged_archive", f"the archive file {path} is damaged ({cause}) and was skipped")


def _split(path: str | Path, *, header_only: bool) -> tuple[Header, bytes]:
    try:
        with open_regular(path) as file:
            text = io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True))
            first = text.readline()
            rest = b"" if header_only else text.read()
        if (version := msgspec.json.decode(first, type=Versioned).version) > COPY_VERSION:
            raise RecallError("newer_format", f"the archive file {path} has format version {version}: upgrade recall")
        return msgspec.json.decode(first, type=Header), rest
    except (zstandard.ZstdError, msgspec.MsgspecError, UnicodeError) as error:
        raise _damaged(path, error) from error


def read_header(path: str | Path) -> Header:
    return _split(path, header_only=True)[0]


def read(path: str | Path) -> Copy:
    header, rest = _split(path, header_only=False)
    try:
        lines = msgspec.json.Decoder(_EntryLine | _UsageLine).decode_lines(rest)
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise _damaged(path, error) from error
    transcript = Transcript(
        **{name: getattr(header, name) for name in _SHARED_FIELDS},
        version=header.harness_version,
        entries=_by_name([line for line in lines if isinstance(line, _EntryLine)], list[TranscriptEntry]),
        usage=_by_name([line for line in lines if isinstance(line, _UsageLine)], list[Usage]),
    )
    if (len(transcript.entries), len(transcript.usage)) != (header.entries, header.calls):
        raise _damaged(path, "it is cut short")
    if not Path(path).name.startswith(transcript.ref) or not {entry.kind for entry in transcript.entries} <= {*KINDS}:
        raise _damaged(path, "it does not hold the session that its name promises")
    return Copy(header, transcript)


def write(path: Path, transcript: Transcript, project: ProjectNames, stamp: str, masking: str, *, sync: bool) -> None:
    header = Header(
        **{name: getattr(transcript, name) for name in _SHARED_FIELDS},
        ref=transcript.ref,
        entries=len(transcript.entries),
        calls=len(transcript.usage),
        source_stamp=stamp,
        masking=masking,
        project=project,
        harness_version=transcript.version,
    )
    entries = _by_name(transcript.entries, list[_EntryLine])
    calls = _by_name(transcript.usage, list[_UsageLine])
    lines = msgspec.json.Encoder().encode_lines([header, *entries, *calls])
    write_atomically(path, zstandard.ZstdCompressor(level=1, write_checksum=True).compress(lines), sync=sync)


def is_whole(path: Path) -> bool:
    """By zstd's checksum, without parsing it."""
    try:
        stream = zstandard.ZstdDecompressor().decompressobj()
        stream.decompress(read_regular(path))
    except (OSError, zstandard.ZstdError):
        return False
    return stream.eof


def _drops_entries(old: list[TranscriptEntry], new: list[TranscriptEntry], *, masking_changed: bool) -> bool:
    if new[: len(old)] == old:
        return False
    before = Counter([(entry.kind, entry.at, entry.text) for entry in old])
    after = Counter([(entry.kind, entry.at, entry.text) for entry in new])
    successors = defaultdict(list)
    for kind, at, text in (after - before).elements():
        successors[kind, at].append(text)
    for kind, at, text in (before - after).elements():
        # A reply may have been streaming, and a secret may be masked differently by now.
        others = successors[kind, at]
        same = [other for other in others if other.startswith(text) or (masking_changed and MARK in text + other)]
        if not same:
            return True
        others.remove(same[0])
    return False


def copy_path(folder: Path, harness: str, ref: str) -> Path:
    return folder / harness / f"{ref}{COPY_SUFFIX}"


def keep(
    folder: Path, transcript: Transcript, project: ProjectNames, stamp: str, masking: str, known: Copy | None
) -> None:
    """Archive a live session. An older copy that holds anything which the new one lacks stays beside it."""
    path = copy_path(folder, transcript.harness, transcript.ref)
    replacing = path.exists() and path.stat().st_size > 0
    if replacing:
        try:
            header, old = known or read(path)
            if header.source_stamp == stamp and (header.masking != masking or old == transcript):
                return  # New masking patterns reach an unchanged session only through `index --remask`.
            holds_more = _drops_entries(old.entries, transcript.entries, masking_changed=header.masking != masking)
            holds_more |= len(transcript.usage) < len(old.usage)
        except RecallError as error:
            if error.type == "newer_format":
                raise
            holds_more = True
        if holds_more:
            data = path.read_bytes()
            write_atomically(path.with_name(f"{transcript.ref}.{zlib.crc32(data):08x}{COPY_SUFFIX}"), data)
    # A first copy need not be synced: its transcript is still there, and `index` replaces a damaged copy.
    write(path, transcript, project, stamp, masking, sync=replacing)
