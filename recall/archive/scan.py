"""List the archive's files without opening them."""

import os
import re
from collections.abc import Iterator

from recall.errors import describe
from recall.harnesses.kit.folders import stamp_of, watch
from recall.model.sources import Inventory, Source

ARCHIVE = "archive"  # stands for a harness in the index's table of roots
COPY_SUFFIX, TOMBSTONE_SUFFIX = ".jsonl.zst", ".purged"
# Also matches an older copy that was kept, and a Syncthing conflict copy, but no temporary file.
_FILE_NAME = r"s_[0-9a-f]{12}(?:\.[\w-]+)?(?:\.jsonl\.zst|\.purged)"


def _subfolders(folder: str, inventory: Inventory) -> list[os.DirEntry[str]]:
    watch(inventory, folder)
    with os.scandir(folder) as entries:
        return [entry for entry in entries if entry.name.isprintable() and entry.name[0] != "." and entry.is_dir()]


def _harness_folders(root: str, inventory: Inventory) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for machine in _subfolders(root, inventory):
        try:
            yield from ((f"{machine.name}/{folder.name}/", folder) for folder in _subfolders(machine.path, inventory))
        except OSError as error:
            inventory.problems.append((machine.path, describe(error)))
            inventory.unlisted.append(f"{machine.name}/")


def scan(root: str) -> Inventory:
    """Keys are `<machine>/<harness>/<file>`, and each hint is the ref."""
    inventory, is_ours = Inventory(), re.compile(_FILE_NAME, re.ASCII).fullmatch
    for prefix, folder in _harness_folders(root, inventory):
        watch(inventory, folder.path)  # files here are only ever replaced, which shows in their folder's time
        try:
            with os.scandir(folder.path) as files:
                for file in files:
                    if is_ours(name := file.name):
                        try:
                            status = file.stat()
                        except FileNotFoundError:
                            continue
                        stamp = stamp_of(status)
                        inventory.sources.append(
                            Source(prefix + name, stamp, status.st_size, 0, (file.path,), name[:14])
                        )
        except OSError as error:
            inventory.problems.append((folder.path, describe(error)))
            inventory.unlisted.append(prefix)
    return inventory
