"""Finding rollout files, which are named `rollout-<time>-<session id>[_<segment id>].jsonl[.zst]`."""

import os
import re

from recall.harnesses.kit.folders import FoundFile, report, walk
from recall.model.sources import Inventory

ARCHIVE = "archived_sessions"
_SUFFIXES = (".jsonl", ".jsonl.zst", ".json")
_OTHER_LOGS = ("session_index.jsonl", "history.jsonl")
_ID_START = len("rollout-YYYY-MM-DDThh-mm-ss-")
_ID_END = _ID_START + 36
# A sync tool's conflict copy has more in its name. It is another version of a session, not a segment of it.
_AFTER_ID = re.compile(r"(?:_[^. ]{36})?\.json(?:l|l\.zst)?")


def rollout_id(path: str) -> str:
    """The last id in a file's name: the session's for its first segment, else the segment's own."""
    return path.removesuffix(".zst").rpartition(".")[0][-36:]


def _find_rollouts(root: str, inventory: Inventory) -> list[FoundFile]:
    archive = f"{os.path.dirname(root)}/{ARCHIVE}"
    found: list[FoundFile] = []
    try:
        found.extend(walk(archive, _SUFFIXES, inventory) if archive != root else ())
    except OSError as error:
        report(inventory, archive, error, "")
    try:
        found.extend(walk(root, _SUFFIXES, inventory))
    except FileNotFoundError:
        if not found:
            raise
        inventory.unlisted.append("")
    return found


def _in_order(files: list[FoundFile]) -> list[FoundFile]:
    """One file for each segment, oldest first. A plain file wins over its compressed twin, a live over an archived."""
    segments: dict[tuple[bool, str], FoundFile] = {}
    for file in sorted(files, key=lambda file: (file.name.endswith(".zst"), f"/{ARCHIVE}/" in file.path, file.path)):
        is_later_segment = file.name.startswith("_", _ID_END)
        segments.setdefault((is_later_segment, rollout_id(file.name)), file)
    return [segments[key] for key in sorted(segments)]


def files_by_session(root: str, inventory: Inventory) -> dict[str, list[FoundFile]]:
    """Each session's segments, under its id. A file whose name holds no id goes under its path."""
    sessions: dict[str, list[FoundFile]] = {}
    for file in _find_rollouts(root, inventory):
        name = file.name
        if name.startswith("-", _ID_START - 1) and _AFTER_ID.fullmatch(name, _ID_END):
            sessions.setdefault(name[_ID_START:_ID_END], []).append(file)
        elif name.startswith("rollout-") or not (name.endswith(".json") or name in _OTHER_LOGS):
            sessions.setdefault(file.folder + name.removesuffix(".zst"), []).append(file)
    return {key: _in_order(files) if len(files) > 1 else files for key, files in sessions.items()}
