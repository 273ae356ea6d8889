"""The memory folder: finding, reading and safely replacing its files."""

import os
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from recall.config import Config
from recall.errors import Notice, RecallError, describe
from recall.memories.record import Memory, decode_record, encode_record
from recall.memories.scan import MemoryScan, scan_records
from recall.memories.unused import MARKERS, is_default_folder
from recall.system.files import (
    locked,
    locked_folder,
    make_folder,
    read_regular,
    replace_file,
    staged,
    sync_path,
    write_atomically,
)
from recall.text.terminal import first_few

_ABANDONED_AFTER_SECONDS = 24 * 3600


class MemoryStore:
    """`lock_path` and `marker` belong to this machine, and lie outside the synced `directory`.

    The marker exists once the folder has been seen with memories: it tells an unmounted disk from a first use.
    """

    def __init__(self, directory: Path, lock_path: Path, marker: Path, *, configured: bool = False) -> None:
        self.directory = directory
        self.records_directory = directory / "records"
        self._lock_path = lock_path
        self._marker = marker
        self._configured = configured

    def path_of(self, id: str) -> Path:
        return self.records_directory / f"{id}.json"

    def scan(self) -> MemoryScan:
        try:
            scan = scan_records(self.records_directory)
        except FileNotFoundError:
            problem = self._disappearance()
            if os.path.isfile(self.directory):  # Windows reports what lies below a file as missing.
                problem = f"cannot read the memory folder {self.records_directory}: Not a directory"
            if not problem and self._configured and not os.path.isdir(self.directory):
                problem = (
                    f"the memory folder {self.directory} is missing: mount its disk or check memory_directory. "
                    "If it is new, the first `recall remember` creates it"
                )
        except OSError as error:
            problem = f"cannot read the memory folder {self.records_directory}: {describe(error)}"
        else:
            if scan.files:
                self._mark_as_used()
            return scan
        warnings = [Notice("memory_folder_unavailable", problem, str(self.directory))] if problem else []
        return MemoryScan({}, {}, warnings, available=not problem)

    def resolve(self, prefix: str) -> str:
        """The one id whose file name starts with `prefix`. A whole id wins over longer ones."""
        scan = self._available_scan()
        if prefix in scan.files:
            return prefix
        names = scan.files.keys() | scan.conflicts.keys() if prefix else ()
        ids = sorted(id for id in names if f"{id}.json".startswith(prefix))
        if not ids:
            hint = "`recall list --all-projects --include-archived` shows them all"
            raise RecallError("not_found", f"no memory id starts with {prefix!r}; {hint}")
        if len(ids) > 1:
            message = f"{prefix} is ambiguous: it matches {len(ids):,} memories ({first_few(ids)})"
            raise RecallError("ambiguous", message)
        if ids[0] not in scan.files:
            self._refuse_conflict(ids[0])
        return ids[0]

    def load(self, id: str) -> Memory:
        """Raises `invalid_record` or `newer_format`, naming the file and the cause."""
        path = self.path_of(id)
        try:
            return decode_record(read_regular(path), id)
        except OSError as error:
            raise RecallError("invalid_record", f"cannot read {path}: {describe(error)}") from error
        except RecallError as error:
            raise RecallError(error.type, f"cannot use {path}: {error}") from error

    def records(self) -> tuple[list[Memory], list[Notice]]:
        """Every valid memory, and a warning for everything else."""
        scan = self.scan()
        memories = []
        warnings = list(scan.warnings)
        for id in sorted(scan.files):
            try:
                memories.append(self.load(id))
            except RecallError as error:
                warnings.append(Notice(error.type, error.message, str(self.path_of(id)), id))
        return memories, warnings

    def conflicts(self, id: str) -> list[Notice]:
        return [warning for warning in self._available_scan().warnings if warning.memory_id == id]

    def create(self, memory: Memory) -> None:
        with self._reporting_write_errors(memory.id):
            if not self.records_directory.is_dir():
                self._start_folder()
            with self._lock():
                self._write(memory, previous=None)
        self._mark_as_used()

    def update(self, id: str, change: Callable[[Memory], Memory]) -> Memory:
        """Replace a memory by `change(memory)`, with no other writer of this machine in between."""
        with self._reporting_write_errors(id), self._lock():
            self._refuse_conflict(id)
            previous = self.load(id)
            memory = change(previous)
            self._write(memory, previous)
        self._remove_abandoned_temporaries()
        return memory

    def _available_scan(self) -> MemoryScan:
        scan = self.scan()
        if not scan.available:
            raise RecallError(scan.warnings[0].type, scan.warnings[0].message)
        return scan

    def _refuse_conflict(self, id: str) -> None:
        for conflict in self.conflicts(id):
            raise RecallError(conflict.type, conflict.message)

    def _disappearance(self) -> str:
        """Why the missing folder must not be started afresh; empty if it may."""
        folder = self.records_directory
        for path in (folder, *folder.parents):
            if os.path.islink(path) and not os.path.exists(path):
                return f"the memory folder is missing: {path} links to {os.readlink(path)}. Is its disk mounted?"
        if os.path.exists(self._marker):
            return (
                f"the memory folder {folder} is missing, and it held memories before. Is its disk mounted? "
                "To start again without them, create that folder"
            )
        return ""

    def _mark_as_used(self) -> None:
        if not os.path.exists(self._marker):
            with suppress(OSError):  # Reading must work on a full or read-only disk.
                write_atomically(self._marker, os.fsencode(self.directory) + b"\n", sync=False)

    def _start_folder(self) -> None:
        # Look again, since another writer may have just created the folder and then the marker.
        if (problem := self._disappearance()) and not self.records_directory.is_dir():
            raise RecallError("memory_folder_unavailable", problem)
        missing = [path for path in (self.records_directory, *self.records_directory.parents) if not path.exists()]
        make_folder(self.records_directory)
        for path in missing:
            sync_path(path.parent)

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """The lock file works on network disks. Locking the folder too covers a writer with another data folder."""
        with locked(self._lock_path, wait=True), locked_folder(self.records_directory):
            yield

    @contextmanager
    def _reporting_write_errors(self, id: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            path = self._lock_path if error.filename == str(self._lock_path) else self.path_of(id)
            raise RecallError("io", f"cannot write {path}: {describe(error)}. Nothing was changed") from error

    def _write(self, memory: Memory, previous: Memory | None) -> None:
        path = self.path_of(memory.id)
        data = encode_record(memory)
        decode_record(data, memory.id)  # A good file must never give way to one that we would not read.
        with staged(path, data) as temporary:
            # Syncthing and the Go tool take no lock, so look again after the slow part.
            if (self.load(memory.id) if os.path.lexists(path) else None) != previous:
                raise RecallError("changed", f"another program has just changed {path}: try again")
            replace_file(temporary, path)
        try:
            sync_path(path.parent)
        except OSError as error:
            message = f"{path} was written, but may not survive a power cut: {describe(error)}"
            raise RecallError("io", message) from error

    def _remove_abandoned_temporaries(self) -> None:
        """A killed writer leaves one behind. A recent one may belong to a writer that takes no lock."""
        with suppress(OSError):
            for path in self.records_directory.glob(".recall-*.tmp"):
                if time.time() - path.lstat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    path.unlink()


def open_store(config: Config) -> MemoryStore:
    directory = config.memory_directory
    synced = config.data_directory.is_relative_to(directory)
    local = config.memory_index.parent if synced else config.data_directory
    marker = local / MARKERS / f"{zlib.crc32(os.fsencode(directory)):08x}"
    return MemoryStore(directory, local / "memories.lock", marker, configured=not is_default_folder(config))
