"""This machine's folder in the archive: its name, and whether it is there."""

import os
import platform
import re
import zlib
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from recall.config import Config
from recall.errors import RecallError
from recall.system.files import FORMAT_VERSION, make_folder, read_document, write_document


class _Machine(Struct):
    version: int
    name: str
    archives: list[str] = []  # configured archive folders that it has written to


def _path(config: Config) -> Path:
    return config.data_directory / "machine.json"


def _machine(config: Config) -> _Machine:
    """The name is remembered, since host names change."""
    with suppress(RecallError):
        if (known := read_document(_path(config), _Machine)) and re.fullmatch(r"[\w-]+", known.name):
            return known
    identity = os.fsencode(config.data_directory)
    with suppress(OSError):
        identity += Path("/etc/machine-id").read_bytes()
    host = re.sub(r"[^a-z0-9-]", "", platform.node().lower().partition(".")[0])[:32] or "machine"
    return _Machine(FORMAT_VERSION, f"{host}-{zlib.crc32(identity):08x}")


def own_folder(config: Config) -> Path:
    return config.archive_directory / _machine(config).name


def check_mounted(config: Config) -> None:
    """Starting afresh on the mount point of a missing disk would lift every tombstone. Raises OSError."""
    if str(config.archive_directory) in _machine(config).archives and not (folder := own_folder(config)).is_dir():
        raise OSError(f"{folder} is missing. Is its disk mounted? To start a new archive, create that folder")


def prepare_folder(config: Config) -> Path:
    """Before writing to the archive. Raises OSError."""
    check_mounted(config)
    machine, archive = _machine(config), str(config.archive_directory)
    make_folder(folder := own_folder(config))
    if not config.archive_directory.is_relative_to(config.data_directory) and archive not in machine.archives:
        machine.archives.append(archive)
    with suppress(RecallError):  # a newer or damaged file is left alone
        if read_document(_path(config), _Machine) != machine:
            write_document(_path(config), machine)
    return folder
