"""Lists `~/.cursor`: the CLI's databases in `chats`, and the transcripts in `projects`."""

import os
import re
import time
from collections import defaultdict
from contextlib import suppress

from recall.harnesses.kit.folders import (
    FoundFile,
    hold_deletions,
    modified,
    optional_stamp,
    spelt_out,
    stamp_of,
    walk,
    watch,
)
from recall.model.sources import Inventory, Source
from recall.storage.foreign import database_stamp
from recall.system.paths import real_path

_STORE = "store.db"
_SUFFIXES = (_STORE, ".jsonl", ".txt")  # the richest first
# The rest holds extensions, whole worktrees and the output of terminals.
_FOLDERS = re.compile(r"chats/(?:[^/]+/){0,2}|projects/(?:[^/]+/(?:agent-transcripts/(?:[^/]+/)*)?)?")


def is_store(path: str) -> bool:
    return os.path.basename(path) == _STORE


def details_file(store: str) -> str:
    return f"{os.path.dirname(store)}/meta.json"


def watch_database(inventory: Inventory, path: str) -> str:
    """Gives its stamp. Where the files do not tell yet, that matches no other, and the next search scans again."""
    watch(inventory, path)
    watch(inventory, f"{real_path(path)}-wal")
    with suppress(OSError):
        if stamp := database_stamp(path):
            return stamp
        inventory.watched[path] = None  # It is there, so this never passes for unchanged.
    return str(time.time_ns())


def _id_of(file: FoundFile) -> str:
    if file.name == _STORE:
        return os.path.basename(os.path.dirname(file.path))
    return os.path.splitext(file.name)[0] if "/agent-transcripts/" in file.path else ""


def _rank(file: FoundFile) -> tuple[int, int, str]:
    return list(map(file.name.endswith, _SUFFIXES)).index(True), -file.status.st_size, file.path


def scan(root: str) -> Inventory:
    inventory = Inventory()
    last = os.path.basename(root)
    start = f"{last}/" if last in ("chats", "projects") else ""
    files = walk(root, _SUFFIXES, inventory, lambda below, name: bool(_FOLDERS.fullmatch(f"{start}{below}{name}/")))
    by_id: dict[str, list[FoundFile]] = defaultdict(list)
    for file in sorted(files, key=_rank):
        if name := _id_of(file):
            by_id[spelt_out(name.lower())].append(file)
    for key, found in by_id.items():
        stores = [file for file in found if file.name == _STORE][:1]
        transcripts = [file for file in found if file.name != _STORE][:1]
        stamps = [stamp_of(file.status) for file in transcripts]
        for store in stores:
            stamps += [watch_database(inventory, store.path), optional_stamp(details_file(store.path), inventory)]
        used = stores + transcripts
        size = sum(file.status.st_size for file in used)
        latest = max(modified(file.status) for file in used)
        inventory.sources.append(Source(key, " ".join(stamps), size, latest, tuple(file.path for file in used)))
    return hold_deletions(inventory)
