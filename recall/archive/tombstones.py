"""A tombstone keeps a purged session out, on every machine that shares the archive.

The archive may be away or replaced, so the data folder *keeps* a copy of each, and those copies are what counts:
`<ref>.<harness>.json` of this machine's, `<ref>.<harness>.<machine>.json` of another's, `<ref>.lifted` after an undo.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from recall.archive.machine import kept_tombstones, known_archives, own_folder, prepare_folder
from recall.archive.scan import TOMBSTONE_SUFFIX
from recall.config import Config
from recall.errors import RecallError
from recall.harnesses.kit.folders import names_in
from recall.storage.documents import read_document, write_document
from recall.system.files import delete_file, read_regular, write_atomically

TOMBSTONE_VERSION = 1
_LIFTED = ".lifted"


class Tombstone(Struct, rename="camel", kw_only=True):
    version: int = TOMBSTONE_VERSION
    ref: str
    purged_at: datetime
    purged_with: str  # the ref that was asked for: its own, or its parent's


class _Lifted(Struct, rename="camel", kw_only=True):
    version: int = TOMBSTONE_VERSION
    lifted_at: datetime


class Grave(NamedTuple):
    """Where a tombstone belongs."""

    ref: str
    harness: str
    machine: str = ""  # empty for this one


class Exchange(Struct, frozen=True):
    refs: frozenset[str]  # all that are purged
    listing: list[str]  # of the kept ones, as `refs` reflects them
    complete: bool  # False: the archive has yet to learn of a purge or an undo


def _kept_path(config: Config, grave: Grave) -> Path:
    return kept_tombstones(config) / f"{'.'.join(filter(None, grave))}.json"


def _lifted_path(config: Config, ref: str) -> Path:
    return kept_tombstones(config) / f"{ref}{_LIFTED}"


def _kept(listing: Iterable[str]) -> set[Grave]:
    matches = (re.fullmatch(r"(s_[0-9a-f]{12})\.([^.]+)(?:\.(.+))?\.json", name) for name in listing)
    return {Grave(*match.groups("")) for match in matches if match}


def grave_at(key: str, own_name: str) -> Grave | None:
    """`key` is a path below an archive. A sync tool's conflict copy counts, however it is named."""
    if match := re.fullmatch(r"([^./][^/]*)/([^./]+)/(s_[0-9a-f]{12})[^/]*\.purged[^/]*", key):
        return Grave(match[3], match[2], "" if match[1] == own_name else match[1])
    return None


def _in_archive(archive: Path, own_name: str) -> Iterator[tuple[Grave, Path]]:
    for folder in archive.glob("[!.]*/*/"):
        for name in names_in(str(folder)):
            if TOMBSTONE_SUFFIX in name and (grave := grave_at(f"{folder.parent.name}/{folder.name}/{name}", own_name)):
                yield grave, folder / name


def _found(config: Config, *, foreign_everywhere: bool = False) -> list[tuple[Grave, Path]]:
    """In an archive that is no longer used, another machine's tombstone may have been lifted since."""
    own_name = own_folder(config).name
    found = []
    for archive in known_archives(config):
        takes_all = foreign_everywhere or archive == config.archive_directory
        with suppress(OSError):
            found += [(grave, path) for grave, path in _in_archive(archive, own_name) if takes_all or not grave.machine]
    return found


def write_tombstone(config: Config, harness: str, ref: str, purged_with: str) -> None:
    """The next refresh passes it on to the archive."""
    tombstone = Tombstone(ref=ref, purged_at=datetime.now(UTC), purged_with=purged_with)
    delete_file(_lifted_path(config, ref))
    write_document(_kept_path(config, Grave(ref, harness)), tombstone)


def has_tombstone(config: Config, harness: str, ref: str) -> bool:
    if any(grave.ref == ref for grave in _kept(names_in(str(kept_tombstones(config))))):
        return True
    machines = [config.archive_directory / name for name in names_in(str(config.archive_directory))]
    return any(os.path.exists(machine / harness / f"{ref}{TOMBSTONE_SUFFIX}") for machine in machines)


def _was_lifted(config: Config, grave: Grave, path: Path) -> bool:
    """A backup, a sync tool or a disk that was away can bring back a tombstone that this machine has lifted."""
    if grave.machine or not _lifted_path(config, grave.ref).exists():
        return False
    with suppress(RecallError):
        lifted = read_document(_lifted_path(config, grave.ref), _Lifted, TOMBSTONE_VERSION)
        tombstone = read_document(path, Tombstone, TOMBSTONE_VERSION)
        if lifted and tombstone:
            return tombstone.purged_at.timestamp() <= lifted.lifted_at.timestamp()
    return True


def _copy(source: Path | None, target: Path) -> None:
    """A tombstone that cannot be read counts by its name alone."""
    content = b""
    with suppress(OSError):
        content = read_regular(source) if source else b""
    write_atomically(target, content)


def _was_withdrawn(config: Config, grave: Grave) -> bool:
    """Another machine's folder is there, and no longer holds the tombstone."""
    try:
        names = os.listdir(config.archive_directory / grave.machine / grave.harness)
    except OSError:
        return False
    return not any(name.startswith(grave.ref) and TOMBSTONE_SUFFIX in name for name in names)


def exchange_tombstones(config: Config, indexed: Iterable[Grave] = ()) -> Exchange:
    """Make the data folder and the archive agree. `indexed` are those that an index knew before any were kept."""
    is_first = not kept_tombstones(config).is_dir()
    kept = _kept(names_in(str(kept_tombstones(config))))
    seen: dict[Grave, Path | None] = dict.fromkeys(indexed if is_first else ())
    published = set()
    complete = True
    kept_files = [(grave, _kept_path(config, grave)) for grave in kept if not grave.machine]
    for grave, path in [*kept_files, *_found(config, foreign_everywhere=is_first)]:
        if _was_lifted(config, grave, path):
            try:
                delete_file(path)
            except OSError:
                complete = False
            continue
        seen[grave] = path
        if path.parent.parent.parent == config.archive_directory:
            published.add(grave)
    for grave in seen.keys() - kept:
        _copy(seen[grave], _kept_path(config, grave))
    for grave in (kept | seen.keys()) - published:
        if grave.machine and _was_withdrawn(config, grave):
            delete_file(_kept_path(config, grave))
        elif not grave.machine and grave in seen:
            complete &= _publish(config, grave)
    listing = names_in(str(kept_tombstones(config)))
    if any(name.endswith(_LIFTED) for name in listing) and not os.path.isdir(own_folder(config)):
        complete = False
    return Exchange(frozenset(grave.ref for grave in _kept(listing)), listing, complete)


def _publish(config: Config, grave: Grave) -> bool:
    try:
        _copy(_kept_path(config, grave), prepare_folder(config) / grave.harness / f"{grave.ref}{TOMBSTONE_SUFFIX}")
    except OSError:
        return False
    return True


def _concerns(grave: Grave, path: Path, refs: Collection[str]) -> bool:
    named = grave.ref in refs
    try:
        tombstone = read_document(path, Tombstone, TOMBSTONE_VERSION)
    except RecallError as error:
        if named and error.type == "newer_format":
            raise
        return named  # A damaged tombstone counts by its name alone.
    return named or (tombstone is not None and tombstone.purged_with in refs)


def _has_left(config: Config, machine: str) -> bool:
    """The archive is there, and that machine has no folder in it."""
    names = names_in(str(config.archive_directory))
    return own_folder(config).name in names and machine not in names


def remove_tombstones(config: Config, name: str, refs: Collection[str]) -> list[str]:
    """Undo the purge of `name`, which stands for one of `refs`. Returns the refs that may come back."""
    kept = [(grave, _kept_path(config, grave)) for grave in _kept(names_in(str(kept_tombstones(config))))]
    found = [(grave, path) for grave, path in [*kept, *_found(config)] if _concerns(grave, path, refs)]
    if not found:
        raise RecallError("not_found", f"{name} has no tombstone: --undo wants the whole ref or id of a purged session")
    others = {grave.machine for grave, _ in found if grave.machine and not _has_left(config, grave.machine)}
    liftable = [grave for grave, _ in found if not (others and grave.machine)]
    lifted = sorted({grave.ref for grave in liftable})
    for ref in lifted:
        write_document(_lifted_path(config, ref), _Lifted(lifted_at=datetime.now(UTC)))
    for grave in liftable:  # The next refresh removes those in the archive.
        delete_file(_kept_path(config, grave))
    if others:  # Where both have purged it, each must be able to lift its own, or neither ever could.
        exchange_tombstones(config)
        how = "is no longer purged here, but also was" if lifted else "was purged"
        raise RecallError("foreign_tombstone", f"{name} {how} on the machine {min(others)}: undo it there")
    return lifted
