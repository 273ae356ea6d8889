"""List the archive's files without opening them."""

import os
import re
from contextlib import suppress

from recall.errors import describe
from recall.harnesses.kit.folders import stamp_of, watch
from recall.model.sources import Inventory, Source

ARCHIVE = "archive"  # stands for a harness in the index's table of roots
COPY_SUFFIX = ".jsonl.zst"
OUTPUT_SUFFIX = ".output.zst"  # Such a file is found through its copy, and is no source.
TOMBSTONE_SUFFIX = ".purged"
REF_LENGTH = 14  # every file's name starts with its ref
# Also matches an older copy that was kept, and a Syncthing conflict copy, but no temporary file.
_FILE_NAME = r"s_[0-9a-f]{12}(?:(?:\.[\w-]+)?\.jsonl\.zst|[ -~]*\.purged[ -~]*)"


def _list(folder: str, prefix: str, inventory: Inventory) -> None:
    watch(inventory, folder)  # Files here are only ever replaced, which shows in their folder's time.
    is_ours = re.compile(_FILE_NAME, re.ASCII).fullmatch
    holds_files = prefix.count("/") == 2
    with os.scandir(folder) as entries:
        for entry in entries:
            key = prefix + entry.name
            path = f"{folder}/{entry.name}"
            if holds_files and is_ours(entry.name):
                with suppress(FileNotFoundError):
                    status = os.stat(path)
                    inventory.sources.append(Source(key, stamp_of(status), status.st_size, 0, (path,)))
            elif not holds_files and entry.name.isprintable() and entry.name[0] != "." and entry.is_dir():
                try:
                    _list(path, key + "/", inventory)
                except OSError as error:
                    inventory.problems.append((path, describe(error)))
                    inventory.unlisted.append(key + "/")


def scan(root: str) -> Inventory:
    """Keys are `<machine>/<harness>/<file>`."""
    inventory = Inventory()
    _list(root, "", inventory)
    return inventory
