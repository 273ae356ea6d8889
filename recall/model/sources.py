"""What sessions are read from, and what comes of reading one."""

from os import stat_result

from msgspec import Struct

from recall.model.session import Transcript

# In `depends_on`: a source that cannot be named yet may come to matter, and `Harness.concerned` will tell.
ASK_HARNESS = "\0"


class Source(Struct, array_like=True, gc=False):
    """What one session is read from."""

    key: str  # unique within its root and stable while the session stays where it is; valid UTF-8
    stamp: str  # differs whenever reading again could give another result; it is stored, so it holds no text
    size: int  # bytes to read, roughly
    modified: int
    paths: tuple[str, ...]  # the first is the one to name in messages
    from_scan: str = ""  # anything that the scan learnt and the reader needs; never stored


class Inventory(Struct):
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
    reused: int = 0  # leading entries that are as they were stored, as when `read_appended` took them over
