"""The freshness check of every search: one stat for each file and folder, and a scan only where that shows a change."""

import os
import sqlite3
import time
from collections.abc import Collection
from contextlib import suppress

import msgspec
from msgspec import Struct

from recall.archive import scan as archive_scan
from recall.archive.machine import check_mounted
from recall.archive.scan import ARCHIVE
from recall.config import Config
from recall.errors import Notice, describe
from recall.harnesses import HARNESSES, REGISTRY, harness_roots
from recall.index.purged.due import has_work_left
from recall.index.purged.unnamed import unnamed_paths
from recall.index.refresh.watchlist import is_unchanged, make_watchlist
from recall.index.sources import ChangedRoot, Root, Sources
from recall.model.sources import Inventory
from recall.storage.database import get_meta
from recall.system.debug import phase
from recall.system.paths import slashed
from recall.text.terminal import valid_text


class Survey(Struct, frozen=True):
    changed: list[ChangedRoot]
    warnings: list[Notice]
    thorough: bool  # the refresh is to add the upkeep that a search should not wait for
    unfinished: bool  # an earlier refresh left work behind


class Refreshed(msgspec.Struct):
    indexed: int = 0
    removed: int = 0
    pending: int = 0
    warnings: list[Notice] = []


class StoredRoot(Struct, frozen=True):
    id: int = 0
    digest: str = ""
    device: int = 0
    problems: bytes = b"[]"
    watchlist: bytes | None = None


def roots_of(config: Config, harnesses: Collection[str]) -> list[Root]:
    """The archive comes first, because its tombstones decide what may be indexed."""
    found = [Root(ARCHIVE, slashed(config.archive_directory))]
    for name in harnesses:
        found += [Root(name, path) for path in harness_roots(name, config.environment, config.sources[name])]
    return list(dict.fromkeys(found))


def stored_roots(db: sqlite3.Connection) -> dict[Root, StoredRoot]:
    rows = db.execute("SELECT harness, path, id, digest, device, problems, watchlist FROM root")
    return {Root(harness, os.fsdecode(path)): StoredRoot(*rest) for harness, path, *rest in rows}


def _problems(inventory: Inventory) -> list[Notice]:
    paths = [(valid_text(path), cause) for path, cause in inventory.problems]
    return [Notice("unreadable_source", f"skipped {path}: {cause}", path) for path, cause in paths]


def _digest(inventory: Inventory) -> str:
    from hashlib import sha256

    stamps = "".join([source.key + source.stamp for source in inventory.sources])
    return sha256(f"{stamps}{inventory.problems}{inventory.unlisted}".encode(errors="replace")).hexdigest()


def _scan(root: Root, config: Config) -> Inventory:
    if root.harness == ARCHIVE:
        return archive_scan.scan(root.path)
    roots = harness_roots(root.harness, config.environment, config.sources[root.harness])
    return HARNESSES[root.harness].scan_among(root.path, roots)


def _look(db: sqlite3.Connection, root: Root, known: StoredRoot, config: Config, force: bool) -> ChangedRoot | None:
    if known.digest and known.watchlist and not force and is_unchanged(known.watchlist):
        return None
    started = time.time_ns()
    if root.harness == ARCHIVE:
        check_mounted(config)
    elif REGISTRY[root.harness].places:
        os.stat(root.path)  # A harness that is not installed ends here, before its adapter is imported.
    quick = None if root.harness == ARCHIVE else HARNESSES[root.harness].fingerprint(root.path)
    if quick and quick == known.digest and known.problems == b"[]" and not force:
        return None
    inventory = _scan(root, config)
    digest = quick if quick and not inventory.problems else _digest(inventory)
    watchlist = make_watchlist(inventory, started, unnamed_paths(db, root.harness, root.path, known.id, inventory))
    inventory.watched.clear()  # The inventory lives as long as the refresh, and these are the largest part of it.
    if digest == known.digest and not force:
        if watchlist:
            _renew_watchlist(db, known, watchlist)
        return None
    device = os.stat(root.path).st_dev if os.path.exists(root.path) else 0
    if known.device not in (0, device) and not inventory.sources:
        raise OSError("it is empty and on another device than before, like a bare mount point")
    return ChangedRoot(root, inventory, _problems(inventory), digest, device, watchlist)


def _renew_watchlist(db: sqlite3.Connection, known: StoredRoot, watchlist: bytes) -> None:
    """Something changed that is no session. This only saves the next search time, so it waits for nobody."""
    (patience,) = db.execute("PRAGMA busy_timeout").fetchone()
    db.execute("PRAGMA busy_timeout = 0")
    with suppress(sqlite3.OperationalError):
        db.execute("UPDATE root SET watchlist = ? WHERE id = ? AND digest = ?", (watchlist, known.id, known.digest))
    db.execute(f"PRAGMA busy_timeout = {patience}")


def _may_work_now(notice: Notice) -> bool:
    """Neither a permission, nor free memory, nor a disk that answers again changes a stamp."""
    return os.access(notice.path or "", os.R_OK)


@phase("survey")
def survey(db: sqlite3.Connection, config: Config, roots: list[Root], *, thorough: bool = False) -> Survey:
    """With `thorough`, every root that can be listed counts as changed."""
    stored = stored_roots(db)
    failures = db.execute("SELECT root, problem FROM source WHERE unreadable").fetchall()
    changed = []
    warnings = []
    for root in roots:
        known = stored.get(root, StoredRoot())
        unreadable = [msgspec.json.decode(problem, type=Notice) for root_id, problem in failures if root_id == known.id]
        try:
            change = _look(db, root, known, config, force=thorough or any(map(_may_work_now, unreadable)))
        except OSError as error:
            has_sessions = db.execute("SELECT 1 FROM source WHERE root = ? LIMIT 1", (known.id,)).fetchone()
            expected = has_sessions or root.path in config.sources.get(root.harness, ())
            if expected or not isinstance(error, FileNotFoundError):
                kept = "; its indexed sessions are kept" if has_sessions else ""
                message = f"cannot read {root.path}: {describe(error)}{kept}"
                warnings.append(Notice("source_unavailable", message, root.path))
            continue
        if change:
            changed.append(change)
            warnings += change.problems
        else:
            warnings += msgspec.json.decode(known.problems, type=list[Notice]) + unreadable
    work_left = db.execute("SELECT 1 FROM unsettled").fetchone() or not get_meta(db, "refreshed_at")
    upkeep_left = get_meta(db, "vocabulary_due") or Sources(db).has_unarchived() or has_work_left(db, config)
    return Survey(changed, warnings, thorough, unfinished=bool(work_left or upkeep_left))
