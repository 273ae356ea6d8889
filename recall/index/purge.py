"""Take sessions out of everything that recall stores, and keep them out with tombstones."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from recall.archive.machine import own_folder, prepare_folder
from recall.archive.scan import COPY_SUFFIX, TOMBSTONE_SUFFIX
from recall.archive.summaries import summary_path
from recall.config import Config
from recall.embeddings.vectors import erase_vectors
from recall.errors import Notice, RecallError, UsageError
from recall.harnesses import HARNESSES
from recall.index.read.reader import Reader
from recall.index.refresh.prepare import Preparer
from recall.index.refresh.writer import Writer
from recall.index.schema import SessionRow
from recall.index.sources import Sources
from recall.model.results import Result, Session
from recall.model.session import make_ref
from recall.storage.database import set_meta
from recall.system.files import FORMAT_VERSION, read_document, write_document
from recall.text.terminal import valid_text


class Tombstone(Struct, rename="camel", kw_only=True):
    version: int = FORMAT_VERSION
    ref: str
    purged_at: datetime
    purged_with: str  # the ref that was asked for: its own, or its parent's


class Purge(Result, frozen=True, kw_only=True):
    sessions: list[Session]  # the one asked for, then its subagents
    forks: list[Session]  # they hold copies of its text, and stay
    transcripts: list[str]  # the harness's own files, which stay
    last_copy: bool  # this machine has some of it in the archive only
    done: bool
    warnings: list[Notice]


class Undone(Result, frozen=True, kw_only=True):
    lifted: list[str]  # refs
    warnings: list[Notice]


def _excluded_family(reader: Reader, name: str) -> list[SessionRow]:
    """A session that `sessions.exclude` hides is not indexed, but the archive may still have it, and its subagents."""
    if not reader.config.session_exclude or reader.confined:
        return []
    sources = Sources(reader.db)
    prepare = Preparer(replace(reader.config, session_exclude=(), archive_keep=()), {}, sources.purged(), bulk=False)

    def rows(refs: Iterable[str]) -> list[SessionRow]:
        outcomes = [prepare(sources.readable(job)) for ref in refs for job in sources.candidates(ref)[:1]]
        return [outcome.session.row for outcome in outcomes if outcome.session]

    family = rows({valid_text(name), *(make_ref(harness, valid_text(name)) for harness in HARNESSES)})
    unindexed = "SELECT ref FROM source WHERE ref NOT NULL EXCEPT SELECT ref FROM session"
    hidden = rows([ref for (ref,) in reader.db.execute(unindexed)]) if family else []
    for row in family:
        family += [
            one for one in hidden if (one.relation, one.parent_id) == ("subagent", row.native_id) and one not in family
        ]
    return family


def plan_purge(reader: Reader, name: str) -> Purge:
    named = reader.named(name)
    family = reader.with_descendants(named) if named else _excluded_family(reader, name)
    if not family or len(named) > 1:
        row = reader.resolve(name)
        raise UsageError(f"purge wants a whole ref or id, not a prefix. Did you mean {row.ref} ({row.name})?")
    return Purge(
        sessions=[reader.session(row) for row in family],
        forks=[reader.session(row) for row in reader.with_descendants(family, "fork") if row not in family],
        transcripts=list(dict.fromkeys(row.source_path for row in family if not row.expired and not row.machine)),
        last_copy=any(row.expired or row.machine for row in family),
        done=False,
        warnings=reader.warnings,
    )


def write_tombstones(config: Config, plan: Purge) -> None:
    """They come first: from then on any refresh finishes the purge, even after a crash."""
    folder = prepare_folder(config)
    for session in reversed(plan.sessions):
        tombstone = Tombstone(ref=session.ref, purged_at=datetime.now(UTC), purged_with=plan.sessions[0].ref)
        write_document(folder / session.harness / f"{session.ref}{TOMBSTONE_SUFFIX}", tombstone)


def remove_own_files(config: Config, ref: str) -> None:
    folder = own_folder(config)
    for path in (*folder.glob(f"*/{ref}*{COPY_SUFFIX}"), summary_path(config, ref)):
        path.unlink(missing_ok=True)


def erase_traces(db: sqlite3.Connection, config: Config) -> list[Notice]:
    """Deleted rows linger in free pages, FTS segments, the word list and the WAL, and a killed writer leaves files."""
    for leftover in own_folder(config).glob("*/.recall-*.tmp"):
        leftover.unlink(missing_ok=True)
    if erase_vectors(config, Sources(db).purged()) & Writer(db).tidy():
        set_meta(db, "erase_due", 0)
        return []
    message = "another process is reading the index, so purged text stays in its WAL until the next `recall index`"
    return [Notice("erase_pending", message, str(config.index))]


def _refs_named(db: sqlite3.Connection, name: str) -> set[str]:
    """A tombstone holds no id, but the ref can be worked out from it again, or a transcript's name holds it."""
    by_file = db.execute("SELECT ref FROM source JOIN tombstone USING (ref) WHERE instr(key, ? || '.')", (name,))
    return {name, *(make_ref(harness, name) for harness in HARNESSES), *(ref for (ref,) in by_file if len(name) >= 8)}


def lift_tombstones(db: sqlite3.Connection, config: Config, name: str) -> list[str]:
    name = valid_text(name)
    refs, found = _refs_named(db, name), list[Path]()
    for path in sorted(config.archive_directory.glob(f"*/*/s_*{TOMBSTONE_SUFFIX}")):
        try:
            tombstone = read_document(path, Tombstone)
        except RecallError as error:
            if error.type == "newer_format" and path.name[:14] in refs:
                raise
            tombstone = None  # its name alone makes it count
        if path.name[:14] in refs or (tombstone and tombstone.purged_with in refs):
            found.append(path)
    if not found:
        raise RecallError("not_found", f"{name} has no tombstone: --undo wants the whole ref or id of a purged session")
    if others := {path.parent.parent.name for path in found} - {own_folder(config).name}:
        raise RecallError("foreign_tombstone", f"{name} was purged on the machine {min(others)}: undo it there")
    for path in found:
        with suppress(FileNotFoundError):
            path.unlink()
    return sorted({path.name[:14] for path in found})
