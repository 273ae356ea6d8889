"""Remove what this machine's files hold of purged sessions."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from recall.archive.machine import known_archives, own_folder
from recall.archive.names import names_folder
from recall.archive.scan import TOMBSTONE_SUFFIX
from recall.config import Config
from recall.errors import Notice, RecallError, describe
from recall.harnesses.kit.folders import names_in
from recall.index.purged.unnamed import hashed
from recall.projects.remembered import load_projects, save_projects
from recall.storage.pins import changing_pins, load_pins
from recall.system.files import delete_file

_REF = re.compile(r"s_[0-9a-f]{12}")


def _own_folders(config: Config) -> Iterator[Path]:
    """In former archives too, and with the conflict copies that a sync tool made of whole folders."""
    yield config.data_directory / "summaries"
    yield names_folder(config)
    is_own = re.compile(rf"{re.escape(own_folder(config).name)}(?:[ .(_].*)?").fullmatch
    for archive in known_archives(config):
        for machine in filter(is_own, names_in(str(archive))):
            yield from (archive / machine / harness for harness in names_in(str(archive / machine)))


def remove_own_files(config: Config, refs: Collection[str]) -> list[Notice]:
    """Every file with one of the refs in its name, since each sync tool names its conflict copies differently."""
    warnings = []
    for folder in _own_folders(config) if refs else ():
        for name in names_in(str(folder)):
            if (ref := _REF.search(name)) and ref[0] in refs and TOMBSTONE_SUFFIX not in name:
                try:
                    delete_file(folder / name)
                except OSError as error:
                    message = f"cannot remove {folder / name}, which belongs to the purged {ref[0]}: {describe(error)}"
                    warnings.append(Notice("archive_failed", message, str(folder / name)))
    return warnings


def remove_unfinished_files(config: Config) -> None:
    """A killed writer leaves its temporary file, which may hold purged text."""
    for folder in _own_folders(config):
        for path in folder.glob(".recall-*.tmp"):
            with suppress(OSError):
                delete_file(path)


def forget_folders(config: Config, hashes: Collection[str]) -> list[Notice]:
    known, problem = load_projects(config)
    left = {folder: project for folder, project in known.items() if hashed(folder) not in hashes}
    if left != known:
        save_projects(config, left)
    return [problem] if problem else []


def unpin(config: Config, refs: Collection[str]) -> list[Notice]:
    try:
        if any(pin.ref in refs for pin in load_pins(config)):
            with changing_pins(config) as pins:
                pins[:] = [pin for pin in pins if pin.ref not in refs]
    except RecallError as error:
        return [Notice(error.type, error.message)]
    return []
