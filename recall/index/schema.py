"""The session index's tables. Raise the version whenever a parser or `text.terms` changes."""

from msgspec import Struct

from recall.storage import fulltext
from recall.storage.database import Layout


class SessionRow(Struct, gc=False):
    """The `session` table, column by column."""

    id: int  # 0 until it is stored
    ref: str
    harness: str
    program: str
    native_id: str
    name: str
    cwd: str
    project: str
    project_name: str
    git_directory: str
    branch: str
    models: str  # a line each, like top_files and top_tools
    parent_id: str
    relation: str
    has_copies: int  # a fork does, and so does a subagent that inherited its context
    archived: int
    expired: int
    machine: str
    version: str
    started_at: int
    updated_at: int
    recency: int  # updated_at, then some bits of the ref: an order without ties that is the same in every index
    first_at: int  # of its own entries
    last_at: int
    length: int  # characters in its conversation, without patches and the like
    turns: int
    last_seq: int
    input: int
    output: int
    cache_read: int
    cache_write: int
    cost: float | None
    content_hash: str
    root: int  # with `key`, the source that serves it
    key: str  # empty while no source does, because the session is to be read again
    stamp: str  # that source's when it was read, NOT_ARCHIVED or TO_BE_READ
    source_path: str
    digest: str
    top_files: str
    top_tools: str
    generated_summary: str
    commits: str  # a line each: the `seq`, the hash and the subject
    others: str = ""  # identifies the other versions of it that were read too, or UNREAD
    combined: int = 0  # it holds more than the source that serves it


NOT_ARCHIVED = ""  # No file is known to hold all of its text, so every refresh tries to write it back.
TO_BE_READ = "?"  # It was written back, and no source has served it since.
UNREAD = "?"  # One of them could not be opened, so `recall index` tries again.
RECENCY_SHIFT = 20
SESSION_COLUMNS = ", ".join(SessionRow.__struct_fields__)

LAYOUT = Layout(
    label="session index",
    application_id=int.from_bytes(b"RcSe"),
    version=4,
    go_table="chunk_grams",
    schema=f"""
CREATE TABLE root (id INTEGER PRIMARY KEY, harness, path, digest, device, problems, watchlist, UNIQUE (harness, path));
CREATE TABLE source (
    root, key, stamp, ref, entries, depends_on, skipped, problem, unreadable, packed, checkpoint,
    PRIMARY KEY (root, key)
);
CREATE INDEX source_stamps ON source (root, key, stamp);
CREATE INDEX source_ref ON source (ref);
CREATE INDEX source_depends ON source (root) WHERE depends_on != '';
CREATE INDEX source_unreadable ON source (root) WHERE unreadable;
CREATE TABLE tombstone (ref TEXT PRIMARY KEY) WITHOUT ROWID;
-- Sessions that are kept out, and why. The folder is a hash.
CREATE TABLE barred (ref TEXT PRIMARY KEY, purged, folder, exclusions) WITHOUT ROWID;
-- Sessions whose sources changed, until it is decided which source serves them. A table, to outlive a kill.
CREATE TABLE unsettled (ref TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE session (id INTEGER PRIMARY KEY, {SESSION_COLUMNS.removeprefix("id, ")}, UNIQUE (ref));
CREATE INDEX session_native_id ON session (native_id);
CREATE INDEX session_sizes ON session (id, length, recency, turns);
CREATE INDEX session_unarchived ON session (id) WHERE stamp = '{NOT_ARCHIVED}';
CREATE INDEX session_forks ON session (id) WHERE has_copies;
CREATE INDEX session_parent ON session (parent_id) WHERE parent_id != '';
CREATE TABLE block (id INTEGER PRIMARY KEY, first_seq, data);
CREATE TABLE usage (session INTEGER PRIMARY KEY, calls);
CREATE TABLE touched (session, path, reads, changes, PRIMARY KEY (session, path)) WITHOUT ROWID;
{fulltext.SCHEMA}
""",
)
