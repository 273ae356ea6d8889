"""This machine's folder in the archive: its name, and whether it is there."""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from recall.config import Config
from recall.errors import RecallError
from recall.storage.documents import read_document, write_document
from recall.system.files import make_folder
from recall.system.host import host_id, host_name

MACHINE_VERSION = 1


class _Machine(Struct):
    version: int
    name: str
    archives: list[str] = []  # configured archive folders that it has written to


def _path(config: Config) -> Path:
    return config.data_directory / "machine.json"


def _machine(config: Config) -> _Machine:
    """The name is remembered, since host names change."""
    with suppress(RecallError):
        if (known := read_document(_path(config), _Machine, MACHINE_VERSION)) and re.fullmatch(r"[\w-]+", known.name):
            return known
    identity = os.fsencode(config.data_directory) + host_id()
    return _Machine(MACHINE_VERSION, f"{host_name()}-{zlib.crc32(identity):08x}")


def own_folder(config: Config) -> Path:
    return config.archive_directory / _machine(config).name


def known_archives(config: Config) -> list[Path]:
    """The archive, then those that this machine may have written to before."""
    former = [config.data_directory / "archive", *map(Path, _machine(config).archives)]
    by_place: dict[str, Path] = {}
    for archive in (config.archive_directory, *former):
        by_place.setdefault(os.path.realpath(archive), archive)
    return list(by_place.values())


def check_mounted(config: Config) -> None:
    """Starting afresh on the mount point of a missing disk would lose every copy. Raises OSError."""
    if str(config.archive_directory) in _machine(config).archives and not (folder := own_folder(config)).is_dir():
        raise OSError(f"{folder} is missing. Is its disk mounted? To start a new archive, create that folder")


def prepare_folder(config: Config) -> Path:
    """Before writing to the archive. Raises OSError."""
    check_mounted(config)
    machine = _machine(config)
    archive = str(config.archive_directory)
    make_folder(folder := own_folder(config))
    if not config.archive_directory.is_relative_to(config.data_directory) and archive not in machine.archives:
        machine.archives.append(archive)
    with suppress(RecallError):  # A newer or damaged file is left alone.
        if read_document(_path(config), _Machine, MACHINE_VERSION) != machine:
            write_document(_path(config), machine)
    return folder


def kept_tombstones(config: Config) -> Path:
    return config.data_directory / "tombstones"
