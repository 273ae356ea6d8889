"""The one model of a session that every adapter yields. Times are Unix milliseconds; 0 is unknown."""

from os import stat_result

from msgspec import Struct

DEEP_KINDS = ("reasoning", "output", "patch")


class Entry(Struct, array_like=True, gc=False):
    kind: str  # user, assistant, summary, command, file, error, or one of DEEP_KINDS
    text: str
    at: int = 0
    abandoned: bool = False
    copied: bool = False
    tool: str = ""  # the harness's name for the tool behind a command, file or error
    changed: bool = False  # a file that was written, not only read


class Usage(Struct, array_like=True, gc=False):
    """One model call that this session paid for."""

    at: int
    model: str
    input: int = 0  # uncached
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None


class Transcript(Struct, kw_only=True):
    harness: str
    id: str
    qualifier: str = ""  # a parent's id or a start time, where `id` is not unique by itself
    title: str = ""  # a rename, else the harness's own title
    cwd: str = ""
    workspace: str = ""  # the main checkout, where cwd is a worktree that the harness made
    remote: str = ""  # the Git remote as the harness recorded it
    branch: str = ""
    models: list[str] = []
    parent_id: str = ""
    relation: str = ""  # subagent, fork or empty
    archived: bool = False
    version: str = ""  # of the harness that wrote it
    started_at: int = 0
    updated_at: int = 0
    source_path: str = ""
    entries: list[Entry] = []
    usage: list[Usage] = []

    @property
    def ref(self) -> str:
        return make_ref(self.harness, self.id, self.qualifier)


def make_ref(harness: str, native_id: str, qualifier: str = "") -> str:
    from hashlib import sha256

    identity = f"{harness}:{qualifier}:{native_id}" if qualifier else f"{harness}:{native_id}"
    return "s_" + sha256(identity.encode()).hexdigest()[:12]


class Source(Struct, array_like=True, gc=False):
    """What one session is read from."""

    key: str  # unique within its root and stable while the session stays where it is; valid UTF-8
    stamp: str  # differs whenever reading again could give another result; it is stored, so it holds no text
    size: int  # bytes to read, roughly
    modified: int
    paths: tuple[str, ...]  # the first is the one to name in messages
    hint: str = ""  # anything that the scan learnt and the reader needs; never stored


class Listing(Struct):
    """All sources under one root."""

    sources: list[Source] = []
    problems: list[tuple[str, str]] = []  # path and cause
    unlisted: list[str] = []  # key prefixes that could not be listed: their sessions are not deleted
    # Every file and folder that the scan consulted, with its status (None: missing). While none of them changes, the
    # scan is not repeated. Empty where an adapter cannot tell.
    watched: dict[str, stat_result | None] = {}


class Reading(Struct):
    transcript: Transcript | None  # None: the source holds no conversation
    skipped: int = 0  # records that were lost
    cause: str = ""  # why the first of them was
    depends_on: tuple[str, ...] = ()  # key prefixes: read again when such a source appears, changes or goes
    checkpoint: bytes = b""  # for `read_appended`
    reused: int = 0  # leading entries that `read_appended` took over from before
