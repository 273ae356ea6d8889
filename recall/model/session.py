"""The one model of a session that every adapter yields. Times are Unix milliseconds; 0 is unknown."""

from msgspec import Struct

from recall.model.changes import FileChange

GENERATED = "generated"  # the `tool` of a summary that a local model wrote
OWN_NAME = "own name"  # the `tool` of a title that the user gave with `recall name`
ID_START = r"s(es)?_|(?=.*\d)[0-9a-f-]{8,}(:|$)"  # how a ref or a native id begins, and an ordinary word does not


class TranscriptEntry(Struct, array_like=True, omit_defaults=True, kw_only=True, gc=False):
    """One thing that was said or done. The index packs these by position, so a new field goes last."""

    seq: int = 0  # the number in its cite, given once the whole session is read
    kind: str  # one of `kinds.KINDS`
    text: str
    at: int = 0
    abandoned: bool = False
    copied: bool = False
    tool: str = ""  # the harness's name for the tool behind a command, file or error
    changed: bool = False  # a file that was written, not only read
    status: str = ""  # a plan's is approved or rejected, a command's ok or failed, and an edited file's may be failed
    command_distance: int = 0  # for a command's error: how much lower the `seq` of that command is
    change: FileChange | None = None  # for a patch, whose text is the hunks


Turn = list[TranscriptEntry]  # a prompt and all up to the next; turn 0 holds the title and a generated summary


class Usage(Struct, array_like=True, gc=False):
    """One model call. The index packs these by position, so a new field goes last."""

    at: int
    model: str
    input: int = 0  # uncached
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None
    copied: bool = False  # It was paid for by the session that this one was forked from.


class Transcript(Struct, kw_only=True):
    harness: str
    program: str = ""  # what wrote it, if not the harness itself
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
    entries: list[TranscriptEntry] = []
    usage: list[Usage] = []

    @property
    def ref(self) -> str:
        return make_ref(self.harness, self.id, self.qualifier)


def make_ref(harness: str, native_id: str, qualifier: str = "") -> str:
    from hashlib import sha256

    identity = f"{harness}:{qualifier}:{native_id}" if qualifier else f"{harness}:{native_id}"
    return "s_" + sha256(identity.encode()).hexdigest()[:12]
