"""A compressed copy of each session that its harness will delete."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import UNSET, Struct, UnsetType

from recall.archive import compressed
from recall.archive.cleaning import respell
from recall.archive.scan import COPY_SUFFIX
from recall.model.kinds import KINDS
from recall.model.session import Transcript, TranscriptEntry, Usage
from recall.system.files import write_atomically

COPY_VERSION = 2
_FRAME_ENTRIES = 200  # Smaller frames compress badly.


class ProjectNames(Struct):
    key: str = ""
    name: str = ""


class Settled(Struct):
    """The frames after the header's that hold only finished turns. The next version of the file takes them over."""

    entries: int = 0
    size: int = 0  # compressed


class Header(Struct, rename="camel", kw_only=True):
    version: int = COPY_VERSION
    ref: str
    entries: int
    last_seq: int = 0  # Version 1 lacks it, and numbers nearly every entry.
    calls: int
    source_stamp: str
    masking: str  # identifies the masking settings that were applied
    project: ProjectNames
    harness: str
    program: str = ""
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
    settled: Settled | UnsetType = UNSET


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
    copied: bool = False


class Grown(Struct, frozen=True):
    """How a transcript relates to the copy that it replaces."""

    header: Header  # that copy's
    unchanged: int  # leading entries


class Copy(NamedTuple):
    header: Header
    transcript: Transcript


# These are copied by name. The header's `version` and `entries` mean something else than a transcript's.
_SHARED_FIELDS = set(Header.__struct_fields__).intersection(Transcript.__struct_fields__) - {"version", "entries"}
_by_name = partial(msgspec.convert, from_attributes=True)


def read_header(path: str | Path) -> Header:
    return compressed.read_header(path, Header, COPY_VERSION)


def read(path: str | Path) -> Copy:
    header, lines = compressed.read(path, Header, COPY_VERSION, msgspec.json.Decoder(_EntryLine | _UsageLine))
    transcript = Transcript(
        **{name: getattr(header, name) for name in _SHARED_FIELDS},
        version=header.harness_version,
        entries=_by_name([line for line in lines if isinstance(line, _EntryLine)], list[TranscriptEntry]),
        usage=_by_name([line for line in lines if isinstance(line, _UsageLine)], list[Usage]),
    )
    if (len(transcript.entries), len(transcript.usage)) != (header.entries, header.calls):
        raise compressed.damaged(path, "it is cut short")
    if not Path(path).name.startswith(transcript.ref) or not {entry.kind for entry in transcript.entries} <= {*KINDS}:
        raise compressed.damaged(path, "it does not hold the session that its name promises")
    respell(transcript)  # Earlier releases kept backslashes.
    return Copy(header, transcript)


def write(
    path: Path,
    transcript: Transcript,
    project: ProjectNames,
    stamp: str,
    masking: str,
    *,
    sync: bool,
    version: int = COPY_VERSION,
    grown: Grown | None = None,
) -> None:
    """A copy that lacks the work keeps `version` 1, so that it is still made again from its transcript."""
    header = Header(
        version=version,
        **{name: getattr(transcript, name) for name in _SHARED_FIELDS},
        ref=transcript.ref,
        entries=len(transcript.entries),
        last_seq=sum([KINDS[entry.kind].numbered for entry in transcript.entries]),
        calls=len(transcript.usage),
        source_stamp=stamp,
        masking=masking,
        project=project,
        harness_version=transcript.version,
    )
    frames = b""
    done = 0
    if grown:
        frames, done = _settled_frames(path, transcript.entries, grown)
    rest = _by_name(transcript.entries[done:], list[_EntryLine]) + _by_name(transcript.usage, list[_UsageLine])
    if not frames:
        compressed.write(path, [header, *rest], sync=sync)
        return
    header.settled = Settled(done, len(frames))
    # Unlike a write at the end of the file, this leaves the old one as it was if it fails halfway.
    write_atomically(path, compressed.frame([header]) + frames + compressed.frame(rest), sync=sync)


def _settled_frames(path: Path, entries: list[TranscriptEntry], grown: Grown) -> tuple[bytes, int]:
    """With the number of entries in them. Copying them takes a fraction of the time of making them again."""
    frames = b""
    done = 0
    old = grown.header.settled
    if old and old.entries <= grown.unchanged:
        frames = compressed.after_header(path, grown.header)[: old.size]
        done = old.entries if frames else 0
    if grown.unchanged - done < _FRAME_ENTRIES:
        return frames, done
    added = _by_name(entries[done : grown.unchanged], list[_EntryLine])
    return frames + compressed.frame(added), grown.unchanged


def copy_path(folder: Path, harness: str, ref: str) -> Path:
    return folder / harness / f"{ref}{COPY_SUFFIX}"
