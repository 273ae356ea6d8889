"""Work out from the index which sessions a purge, or its undoing, concerns. The next refresh removes them."""

import os
import re
import sqlite3
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from recall.archive.scan import ARCHIVE
from recall.archive.tombstones import remove_tombstones, write_tombstone
from recall.config import Config
from recall.errors import Notice, UsageError
from recall.harnesses import HARNESSES
from recall.harnesses.kit.folders import names_in
from recall.index.purged.gate import original_id
from recall.index.purged.unnamed import unnamed_key
from recall.index.read.reader import Reader
from recall.index.refresh.prepare import Preparer
from recall.index.refresh.survey import stored_roots
from recall.index.schema import SessionRow
from recall.index.sources import Sources
from recall.model.results import Result, Session
from recall.model.session import make_ref
from recall.text.terminal import valid_text

_TWIN_ENDING = r"[. (]|[-_].*conflict"


class Purge(Result, frozen=True, kw_only=True):
    sessions: list[Session]  # the one asked for, then its subagents and conflict copies
    forks: list[Session]  # they hold copies of its text, and stay
    transcripts: list[str]  # the harness's own files, which stay
    last_copy: bool  # this machine has some of it in the archive only
    done: bool
    warnings: list[Notice]


class Undone(Result, frozen=True, kw_only=True):
    lifted: list[str]  # refs
    warnings: list[Notice]


def _possible_refs(name: str) -> set[str]:
    """`name` may be a ref, or any harness's own id."""
    return {name, *(make_ref(harness, name) for harness in HARNESSES)}


def _excluded_family(reader: Reader, name: str) -> list[SessionRow]:
    """A session that `sessions.exclude` hides is not indexed, but the archive may still have it, and its subagents."""
    if not reader.config.session_exclude or reader.confined:
        return []
    sources = Sources(reader.db)
    prepare = Preparer(replace(reader.config, session_exclude=(), archive_keep=()), {}, sources.purged(), bulk=False)

    def rows(refs: Iterable[str]) -> list[SessionRow]:
        outcomes = [prepare(sources.readable(job)) for ref in refs for job in sources.candidates(ref)[:1]]
        return [outcome.session.row for outcome in outcomes if outcome.session]

    family = rows(_possible_refs(valid_text(name)))
    unindexed = "SELECT ref FROM source WHERE ref NOT NULL EXCEPT SELECT ref FROM session"
    hidden = rows([ref for (ref,) in reader.db.execute(unindexed)]) if family else []
    for row in family:
        children = [one for one in hidden if one.relation == "subagent" and one.parent_id == row.native_id]
        family += [child for child in children if child not in family]
    return family


def _twins(paths: Iterable[str]) -> Iterator[str]:
    """Conflict copies and backups beside transcripts, which need not be named so that a scan finds them."""

    @cache  # A thousand subagents may share a folder.
    def listing(folder: str) -> list[str]:
        return sorted((name for name in names_in(folder) if ".jsonl" in name), key=str.lower)

    for folder, name in map(os.path.split, paths):
        if ".jsonl" not in name:
            continue
        stem = original_id(name.partition(".")[0]).lower()
        names = listing(folder)
        for other in names[bisect_left(names, stem, key=str.lower) :]:
            if not other.lower().startswith(stem):
                break
            if re.match(_TWIN_ENDING, other.lower().removeprefix(stem)):
                yield f"{folder}/{other}"


def _indexed_twins(reader: Reader, family: list[SessionRow]) -> list[SessionRow]:
    """Conflict copies that count as sessions of their own, and are not in the family yet."""
    originals = {(row.harness, row.native_id, _parent_if_subagent(row)) for row in family}
    members = {row.id for row in family}
    ids = reader.db.execute("SELECT id, native_id FROM session")
    suspects = [session for session, name in ids if original_id(name) != name and session not in members]
    copies = [row for session in suspects for row in reader.rows("id = ?", [session])]
    return [row for row in copies if (row.harness, original_id(row.native_id), _parent_if_subagent(row)) in originals]


def _parent_if_subagent(row: SessionRow) -> str:
    """A subagent's id is unique only under its parent."""
    return row.parent_id if row.relation == "subagent" else ""


def _transcripts(reader: Reader, family: list[SessionRow]) -> list[str]:
    sources = Sources(reader.db)
    jobs = [job for row in family for job in sources.candidates(row.ref) if job.harness != ARCHIVE]
    paths = [path for job in jobs for path in job.source.paths if path]
    former = [row.source_path for row in family if not row.machine]  # A twin outlives the original.
    return list(dict.fromkeys(map(valid_text, [*paths, *_twins([*paths, *former])])))


def plan_purge(reader: Reader, name: str) -> Purge:
    named = reader.named(name)
    family = reader.with_descendants(named) if named else _excluded_family(reader, name)
    if not family or len(named) > 1:
        row = reader.resolve(name)
        raise UsageError(f"purge wants a whole ref or id, not a prefix. Did you mean {row.ref} ({row.name})?")
    family += _indexed_twins(reader, family)
    return Purge(
        sessions=[reader.session(row) for row in family],
        forks=[reader.session(row) for row in reader.with_descendants(family, "fork")[len(family) :]],
        transcripts=_transcripts(reader, family),
        last_copy=any(row.expired or row.machine for row in family),
        done=False,
        warnings=reader.warnings,
    )


def write_tombstones(config: Config, plan: Purge) -> None:
    """They come first: from then on any refresh finishes the purge, even after a crash."""
    for session in reversed(plan.sessions):
        write_tombstone(config, session.harness, session.ref, purged_with=plan.sessions[0].ref)


def _refs_by_file(db: sqlite3.Connection, name: str) -> Iterator[str]:
    """The index has only a hash of a purged transcript's name, so the harnesses' folders are searched."""
    for root in stored_roots(db):
        with suppress(OSError):
            sources = HARNESSES[root.harness].scan(root.path).sources if root.harness in HARNESSES else []
            for key in (source.key for source in sources if f"{name}." in source.key):
                query = "SELECT ref FROM source JOIN tombstone USING (ref) WHERE key IN (?, ?)"
                yield from (ref for (ref,) in db.execute(query, (key, unnamed_key(key))))


def lift_tombstones(db: sqlite3.Connection, config: Config, name: str) -> list[str]:
    """A tombstone holds no id, but the ref can be worked out from it again, or a transcript's file name holds it."""
    name = valid_text(name)
    by_file = _refs_by_file(db, name) if len(name) >= 8 else ()
    return remove_tombstones(config, name, _possible_refs(name).union(by_file))
