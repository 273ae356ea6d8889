"""A tombstone keeps a purged session out, on every machine that shares the archive."""

from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from recall.archive.machine import own_folder, prepare_folder
from recall.archive.scan import COPY_SUFFIX, OUTPUT_SUFFIX, REF_LENGTH, TOMBSTONE_SUFFIX
from recall.archive.summaries import summary_path
from recall.config import Config
from recall.errors import RecallError
from recall.storage.documents import read_document, write_document

TOMBSTONE_VERSION = 1


class Tombstone(Struct, rename="camel", kw_only=True):
    version: int = TOMBSTONE_VERSION
    ref: str
    purged_at: datetime
    purged_with: str  # the ref that was asked for: its own, or its parent's


def write_tombstone(config: Config, harness: str, ref: str, purged_with: str) -> None:
    tombstone = Tombstone(ref=ref, purged_at=datetime.now(UTC), purged_with=purged_with)
    write_document(prepare_folder(config) / harness / f"{ref}{TOMBSTONE_SUFFIX}", tombstone)


def has_tombstone(config: Config, harness: str, ref: str) -> bool:
    machines = config.archive_directory.iterdir()
    return any((machine / harness / f"{ref}{TOMBSTONE_SUFFIX}").exists() for machine in machines)


def _concerns(path: Path, refs: Collection[str]) -> bool:
    named = path.name[:REF_LENGTH] in refs
    try:
        tombstone = read_document(path, Tombstone, TOMBSTONE_VERSION)
    except RecallError as error:
        if named and error.type == "newer_format":
            raise
        return named  # A damaged tombstone counts by its name alone.
    return named or (tombstone is not None and tombstone.purged_with in refs)


def remove_tombstones(config: Config, name: str, refs: Collection[str]) -> list[str]:
    """Undo the purge of `name`, which stands for one of `refs`. Returns the refs that may come back."""
    found = [path for path in config.archive_directory.glob(f"*/*/s_*{TOMBSTONE_SUFFIX}") if _concerns(path, refs)]
    if not found:
        raise RecallError("not_found", f"{name} has no tombstone: --undo wants the whole ref or id of a purged session")
    if others := {path.parent.parent.name for path in found} - {own_folder(config).name}:
        raise RecallError("foreign_tombstone", f"{name} was purged on the machine {min(others)}: undo it there")
    for path in found:
        path.unlink(missing_ok=True)
    return sorted({path.name[:REF_LENGTH] for path in found})


def remove_own_files(config: Config, ref: str) -> None:
    stored = [path for path in own_folder(config).glob(f"*/{ref}*") if path.name.endswith((COPY_SUFFIX, OUTPUT_SUFFIX))]
    for path in (*stored, summary_path(config, ref)):
        path.unlink(missing_ok=True)


def remove_unfinished_files(config: Config) -> None:
    """A killed writer leaves its temporary file, which may hold purged text."""
    for path in own_folder(config).glob("*/.recall-*.tmp"):
        path.unlink(missing_ok=True)
