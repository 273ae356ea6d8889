"""Write this machine's copies, without ever replacing one by less."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from recall.archive import compressed, copies, output
from recall.archive.copies import COPY_VERSION, Copy, ProjectNames
from recall.archive.machine import known_archives, own_folder, prepare_folder
from recall.archive.merging import covers, reveals_more
from recall.archive.scan import COPY_SUFFIX, REF_LENGTH, TOMBSTONE_SUFFIX
from recall.archive.settings import masking_id
from recall.config import Config
from recall.errors import Notice, RecallError, describe
from recall.model.session import Transcript
from recall.system.files import read_regular, write_atomically


def failure(config: Config, error: OSError | RecallError) -> Notice:
    folder = own_folder(config)
    if isinstance(error, RecallError):
        return Notice(error.type, error.message, str(folder))
    return Notice("archive_failed", f"cannot write to the archive {folder}: {describe(error)}", str(folder))


def _aside(path: Path, data: bytes) -> Path:
    return path.with_name(f"{path.name[:REF_LENGTH]}.{zlib.crc32(data):08x}{COPY_SUFFIX}")


def take_up(path: Path) -> Copy | None:
    """The copy that is about to be replaced. A damaged one is set aside. Raises if it may not be replaced."""
    try:
        return copies.read(path)
    except FileNotFoundError:
        return None
    except RecallError as error:
        if error.type == "newer_format":
            raise
    if data := read_regular(path):
        path.replace(_aside(path, data))
    return None


def save(
    config: Config, path: Path, old: Copy | None, new: Transcript, project: ProjectNames, stamp: str, unchanged: int = 0
) -> None:
    """`new` holds all of `old`, and its `unchanged` first entries as they are. `stamp` is its transcript's.

    Raises OSError.
    """
    masking = masking_id(config)
    if old and old.header.version == COPY_VERSION and old.header.source_stamp == stamp:
        if old.transcript == new:
            return
        if config.masking_enabled and reveals_more(new.entries, old.transcript.entries):
            output.mark_outdated(output.beside(path))
        elif old.header.masking != masking and len(new.entries) <= len(old.transcript.entries):
            return  # A pattern may be a mistake, so it hides more in an unchanged session only through `--remask`.
    grown = copies.Grown(old.header, unchanged) if old and unchanged else None
    # A first copy need not be synced: its transcript is still there, and `index` replaces a damaged copy.
    copies.write(path, new, project, stamp, masking, sync=bool(old) or not stamp, grown=grown)


def _holds(path: Path, copy: Copy) -> bool:
    with suppress(FileNotFoundError, RecallError):
        return covers(copies.read(path).transcript.entries, copy.transcript.entries)
    return False


def bring_along(config: Config, is_wanted: Callable[[Copy], bool], *, compare: bool) -> bool:
    """Copy what this machine left in earlier archive directories. True if there was any. Raises OSError.

    With `compare`, a file that has more than the one of its name here is put beside that, to be combined with it.
    """
    folder = own_folder(config)
    brought = False
    for archive in reversed(known_archives(config)[1:]):  # The latest is likely to have everything.
        purged = {path.name[:REF_LENGTH] for path in archive.glob(f"*/*/s_*{TOMBSTONE_SUFFIX}")}
        for path in (archive / folder.name).glob(f"*/s_*{COPY_SUFFIX}"):
            target = folder / path.parent.name / path.name
            if (target.exists() and not compare) or path.name[:REF_LENGTH] in purged:
                continue
            try:
                copy = copies.read(path)
            except RecallError:
                continue  # It stays where it is, and the index makes up for it if it can.
            data = read_regular(path)
            if not is_wanted(copy) or _holds(target, copy) or _holds(_aside(target, data), copy):
                continue
            if target.exists():
                target = _aside(target, data)
            prepare_folder(config)
            if compressed.is_whole(output.beside(path)):
                write_atomically(output.beside(target), read_regular(output.beside(path)))
            write_atomically(target, data)
            brought = True
    return brought
