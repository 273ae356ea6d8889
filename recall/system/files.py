"""Private folders, atomic writes, locks, and opening files that may not be regular ones."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

BOM = b"\xef\xbb\xbf"
PROGRAM_SUFFIX = ".exe" if sys.platform == "win32" else ""

if sys.platform == "win32":
    _READING = os.O_RDONLY | os.O_BINARY
    _CREATING = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_BINARY
    # A file cannot be replaced or deleted while a reader or a virus scanner has it open.
    _PAUSES: tuple[float, ...] = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.4, 0.4, 0.4)
else:
    _READING = os.O_RDONLY | os.O_NONBLOCK
    _CREATING = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    _PAUSES: tuple[float, ...] = ()


def make_folder(path: Path) -> None:
    """Create the folder and its missing parents as 0700. Existing ones keep their mode."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def open_regular(path: str | Path, buffering: int = -1) -> BinaryIO:
    """Open for reading, raising OSError for a FIFO or a device instead of hanging on it."""
    descriptor = os.open(path, _READING)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "not a regular file", str(path))
    return open(descriptor, "rb", buffering)


def stat_each(folder: str, paths: list[bytes]) -> Iterator[os.stat_result]:
    """Of paths below the folder. Starting from it saves each of thousands the walk from the root."""
    if os.stat not in os.supports_dir_fd:
        yield from (os.stat(os.path.join(os.fsencode(folder), path)) for path in paths)
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield from (os.stat(path, dir_fd=descriptor) for path in paths)
    finally:
        os.close(descriptor)


def read_regular(path: str | Path) -> bytes:
    with open_regular(path) as file:
        return file.read()


def _once_free(change: Callable[[], object]) -> None:
    for pause in _PAUSES:
        try:
            change()
            return
        except PermissionError:
            time.sleep(pause)
    change()


def replace_file(source: Path, target: Path) -> None:
    _once_free(lambda: os.replace(source, target))


def delete_file(path: Path) -> None:
    """It need not exist."""
    _once_free(lambda: path.unlink(missing_ok=True))


@contextmanager
def staged(path: Path, data: bytes, *, sync: bool = True) -> Iterator[Path]:
    """A private file beside `path` that holds `data`. It is deleted afterwards, unless it has been renamed."""
    temporary = path.with_name(f".recall-{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(temporary, _CREATING, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            if sync:
                os.fsync(file.fileno())
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_atomically(path: Path, data: bytes, *, sync: bool = True) -> None:
    """Replace the file whole, or leave it as it was. Without `sync` that holds for a crash but not a power cut."""
    make_folder(path.parent)
    with staged(path, data, sync=sync) as temporary:
        replace_file(temporary, path)
    if sync:
        sync_path(path.parent)


def sync_path(path: Path) -> None:
    if sys.platform == "win32":
        return  # It cannot open a folder, and its file system keeps a journal of names.
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def is_open_to_others(path: Path) -> bool:
    """On Windows the mode says nothing: an access list decides."""
    return sys.platform != "win32" and bool(path.stat().st_mode & 0o077)


def copy_permissions(original: os.stat_result, path: Path) -> None:
    """Give a file the mode of the one that it replaced, and its owner where that is allowed."""
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.chown(path, original.st_uid, original.st_gid)
    path.chmod(stat.S_IMODE(original.st_mode))


@contextmanager
def locked(path: Path, *, wait: bool) -> Iterator[bool]:
    """Hold an exclusive lock that dies with the process. Yields False if it is taken and `wait` is off."""
    from locket import LockError, lock_file  # An idle search takes no lock.

    make_folder(path.parent)
    if path.is_symlink():  # Taking the lock empties its file.
        raise OSError(errno.ELOOP, "a lock must not be a link", str(path))
    path.touch(0o600)
    lock = lock_file(path, timeout=None if wait else 0)  # a flock, as earlier releases and the Go tool take
    try:
        lock.acquire()
    except LockError:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()


@contextmanager
def locked_folder(path: Path) -> Iterator[None]:
    """Lock the folder itself, which adds no file to it. Windows and some network disks cannot, and go without."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
