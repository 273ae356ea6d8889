"""Sort the names in the records folder into memories, Syncthing conflict copies and strays. No file is opened."""

import os
import re
from pathlib import Path

from msgspec import Struct

from recall.errors import Notice
from recall.memories.record import MEMORY_ID

Stamp = tuple[int, int, int]  # size, mtime in nanoseconds, inode
# A copy can be in conflict itself, and then carries the suffix twice.
_CONFLICT_COPY = re.compile(r"(.+?)(?:\.sync-conflict-\d{8}-\d{6}-[a-z0-9]+)+\.json", re.IGNORECASE | re.ASCII)


class MemoryScan(Struct, frozen=True):
    files: dict[str, Stamp]  # by id, valid or not
    conflicts: dict[str, tuple[str, ...]]  # by id: the paths of its copies
    warnings: list[Notice]
    available: bool = True  # False: the folder is missing or unreadable, so empty `files` proves nothing


def scan_records(folder: Path) -> MemoryScan:
    """Raises OSError if the folder cannot be listed."""
    files: dict[str, Stamp] = {}
    copies: dict[str, list[str]] = {}
    strays = []
    with os.scandir(folder) as entries:
        for entry in entries:
            stem, _, extension = entry.name.rpartition(".")
            if extension.lower() != "json" or entry.is_dir(follow_symlinks=False):
                continue
            if extension == "json" and MEMORY_ID.fullmatch(stem):
                if stamp := _stamp(entry):
                    files[stem] = stamp
            elif copy := _CONFLICT_COPY.fullmatch(entry.name):
                copies.setdefault(copy[1].lower(), []).append(entry.path)
            elif extension == "json":
                strays.append(entry.path)
    conflicts = {id: tuple(sorted(paths)) for id, paths in sorted(copies.items())}
    warnings = [_conflict_notice(folder / f"{id}.json", paths, id in files) for id, paths in conflicts.items()]
    warnings += [_stray_notice(path) for path in sorted(strays)]
    return MemoryScan(files, conflicts, warnings)


def _stamp(entry: os.DirEntry[str]) -> Stamp | None:
    try:
        status = os.stat(entry.path)  # On Windows, `entry.stat()` gives no inode.
    except OSError:
        try:
            status = entry.stat(follow_symlinks=False)  # A broken link stays listed, so that loading it says why.
        except FileNotFoundError:
            return None
    return status.st_size, status.st_mtime_ns, status.st_ino


def _conflict_notice(original: Path, copies: tuple[str, ...], original_exists: bool) -> Notice:
    id = original.stem
    remedy = (
        f"Compare with {original}, move the copies out of the folder, then add what is missing with `recall edit {id}`."
        if original_exists
        else f"{original} is gone: rename a copy to that to keep the memory, and move any others out of the folder."
    )
    lines = [f"{id} has a Syncthing conflict, and cannot be changed while these copies exist:"]
    lines += [f"  {line}" for line in (*copies, remedy)]
    return Notice("syncthing_conflict", "\n".join(lines), str(original), id, copies)


def _stray_notice(path: str) -> Notice:
    message = f"{path} is not named like a memory (m_, 6 to 64 lowercase letters or digits, .json): rename or move it"
    return Notice("invalid_record", message, path)
