"""The memory file, shared with the Go tool of the same name.

That tool rejects a file with a field it does not know, so nothing may be added here.
"""

import re
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from recall.errors import RecallError
from recall.memories.times import in_utc, nanoseconds

SCHEMA_VERSION = 1
MEMORY_ID = re.compile(r"m_[a-z0-9]{6,64}")
# Unicode's White_Space, as in Go. `str.strip()` would also take four control characters.
_WHITESPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_OPTIONAL_TEXT = ("projectKey", "projectRemote", "projectName", "source")
_GO_ZERO_TIME = nanoseconds("0001-01-01T00:00:00Z")


class Revision(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    revision: int
    content: str
    created_at: str


class Memory(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True, forbid_unknown_fields=True):
    """A memory with all its revisions. Times are RFC 3339 text in UTC."""

    schema_version: int
    id: str
    scope: str  # "project" or "global"
    project_key: str = ""
    project_remote: str = ""
    project_name: str = ""
    source: str = ""
    created_at: str
    updated_at: str
    archived_at: str | None  # It has no default, so that null is written.
    current_revision: int
    revisions: tuple[Revision, ...]

    @property
    def content(self) -> str:
        return self.revisions[-1].content


def trimmed(text: str) -> str:
    return text.strip(_WHITESPACE)


def encode_record(memory: Memory) -> bytes:
    """The file's bytes, with Go's escapes, so that an edit by either tool changes only what was edited."""
    data = msgspec.json.format(msgspec.json.encode(memory), indent=2)
    for character in "<>&\u2028\u2029":
        data = data.replace(character.encode(), b"\\u%04x" % ord(character))
    return data + b"\n"


def decode_record(data: bytes, stem: str) -> Memory:
    """Read the file `<stem>.json`, or raise `invalid_record` or `newer_format` with the cause."""
    from json import JSONDecodeError  # A search reads no file unless one has changed.

    try:
        memory = msgspec.convert(_fields(data), Memory)
        msgspec.json.encode(memory)  # This fails on half a surrogate pair, which `json` lets through.
        _check_identity(memory, stem)
        _check_history(memory)
        return _with_utc_times(memory)
    except JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg}: line {error.lineno}, column {error.colno})"
    except UnicodeError:
        cause = "not valid UTF-8 text"
    except RecursionError:
        cause = "nested too deeply"
    except (ValueError, msgspec.ValidationError) as error:
        cause = str(error)
    raise RecallError("invalid_record", cause)


def _fields(data: bytes) -> dict[str, Any]:
    import json

    if not data:
        raise ValueError("the file is empty")
    fields = json.loads(data, object_pairs_hook=_without_duplicates)  # orjson cannot report a duplicate key.
    if not isinstance(fields, dict):
        raise ValueError("not a JSON object")
    version = fields.get("schemaVersion")
    if isinstance(version, int) and version > SCHEMA_VERSION:
        raise RecallError("newer_format", f"schemaVersion {version} is newer than this recall reads: upgrade recall")
    for name in _OPTIONAL_TEXT:
        if fields.get(name) is None:
            fields[name] = ""
    fields.setdefault("archivedAt", None)
    return fields


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A merge by hand can leave a key twice, and the next write would drop one of the values."""
    fields = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"the field `{name}` appears twice")
        fields[name] = value
    return fields


def _check_identity(memory: Memory, stem: str) -> None:
    if memory.schema_version != SCHEMA_VERSION:
        raise ValueError(f"schemaVersion is {memory.schema_version}, not {SCHEMA_VERSION}")
    if not MEMORY_ID.fullmatch(memory.id):
        raise ValueError(f"the id {memory.id[:80]!r} is not m_ and 6 to 64 lowercase letters or digits")
    if memory.id != stem:
        raise ValueError(f"the id {memory.id} differs from the file's name")
    if memory.scope == "project":
        if not trimmed(memory.project_key) or not trimmed(memory.project_name):
            raise ValueError("a project memory needs projectKey and projectName")
    elif memory.scope != "global":
        raise ValueError(f"the scope {memory.scope[:80]!r} is neither project nor global")
    elif memory.project_key or memory.project_remote or memory.project_name:
        raise ValueError("a global memory cannot have projectKey, projectRemote or projectName")


def _instant(field: str, text: str) -> int:
    try:
        instant = nanoseconds(text)
    except ValueError as error:
        raise ValueError(f"{field}: {error}") from error
    if instant == _GO_ZERO_TIME:
        raise ValueError(f"{field} is not set")
    return instant


def _check_history(memory: Memory) -> None:
    created = _instant("createdAt", memory.created_at)
    updated = _instant("updatedAt", memory.updated_at)
    if updated < created:
        raise ValueError("updatedAt is before createdAt")
    if memory.archived_at is not None and _instant("archivedAt", memory.archived_at) < created:
        raise ValueError("archivedAt is before createdAt")
    if not memory.revisions:
        raise ValueError("there are no revisions")
    if memory.current_revision != len(memory.revisions):
        raise ValueError(f"currentRevision is {memory.current_revision}, but revisions holds {len(memory.revisions)}")
    for number, revision in enumerate(memory.revisions, 1):
        if revision.revision != number:
            raise ValueError(f"revision {number} is numbered {revision.revision}")
        if not trimmed(revision.content):
            raise ValueError(f"revision {number} is blank")
        if not created <= _instant(f"createdAt of revision {number}", revision.created_at) <= updated:
            raise ValueError(f"the time of revision {number} is outside createdAt to updatedAt")


def _with_utc_times(memory: Memory) -> Memory:
    return replace(
        memory,
        created_at=in_utc(memory.created_at),
        updated_at=in_utc(memory.updated_at),
        archived_at=memory.archived_at and in_utc(memory.archived_at),
        revisions=tuple(replace(revision, created_at=in_utc(revision.created_at)) for revision in memory.revisions),
    )
