"""Codex CLI: "rollout" files in dated folders. A session has one, or several once it was rewound."""

import os
import zlib
from collections.abc import Iterator, Sequence

from recall.harnesses.base import Harness
from recall.harnesses.kit.folders import Found, hold_deletions, located, modified, report, spelt_out, stamp_of, walk
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment

ARCHIVE = "archived_sessions"
_SUFFIXES = (".jsonl", ".jsonl.zst", ".json")
_OTHER_LOGS = ("session_index.jsonl", "history.jsonl")
_COMPRESSION_RATIO = 8
_ID_START = len("rollout-YYYY-MM-DDThh-mm-ss-")
_ID_END = _ID_START + 36


def _find_rollouts(root: str, inventory: Inventory) -> list[Found]:
    archive = f"{os.path.dirname(root)}/{ARCHIVE}"
    found: list[Found] = []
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


def rollout_id(path: str) -> str:
    """The last id in a file's name: the session's for its first segment, else the segment's own."""
    return path.removesuffix(".zst").rpartition(".")[0][-36:]


def _in_order(files: list[Found]) -> list[Found]:
    """One file for each segment, oldest first. A plain file wins over its compressed twin, a live over an archived."""
    by_preference = sorted(files, key=lambda file: (file[1].endswith(".zst"), f"/{ARCHIVE}/" in file[2], file[2]))
    segments: dict[tuple[bool, str], Found] = {}
    for file in by_preference:
        segments.setdefault((file[1][_ID_END : _ID_END + 1] == "_", rollout_id(file[1])), file)
    return [segments[key] for key in sorted(segments)]


class Codex(Harness):
    name = "codex"
    label = "Codex"
    tested_versions = ("0.27.0", "0.44.0", "0.130.0", "0.177.3")
    location_variables = ("CODEX_HOME",)
    session_variable = "CODEX_THREAD_ID"

    def roots(self, environment: Environment, configured: Sequence[str]) -> list[str]:
        return list(configured) or [located(environment, "CODEX_HOME", ".codex") + "/sessions"]

    def scan(self, root: str) -> Inventory:
        from recall.harnesses.codex.labels import import_times, thread_names

        inventory = Inventory()
        sessions: dict[str, list[Found]] = {}
        for file in _find_rollouts(root, inventory):
            below, name = file[0], file[1]
            if name[_ID_END : _ID_END + 1] in ("_", ".") and name[_ID_START - 1] == "-":
                sessions.setdefault(name[_ID_START:_ID_END], []).append(file)
            elif name.startswith("rollout-") or not (name.endswith(".json") or name in _OTHER_LOGS):
                sessions.setdefault(below + name.removesuffix(".zst"), []).append(file)
        home = root if os.path.isdir(f"{root}/sessions") else os.path.dirname(root)
        names, imports = thread_names(home, inventory), import_times(home, inventory)
        for key, files in sessions.items():
            if len(files) > 1:
                files = _in_order(files)
            hint = f"{imports.get(key, 0)} {names.get(key, '')}"
            stamp, size = str(zlib.crc32(hint.encode())), 0
            paths: tuple[str, ...] = ()
            for _, name, path, status in files:
                stamp += f" {stamp_of(status)}:{spelt_out(path)}"  # archiving changes nothing but the path
                size += status.st_size * _COMPRESSION_RATIO if name[-1] == "t" else status.st_size
                paths = (path, *paths)  # the live segment is the one to name
            inventory.sources.append(Source(spelt_out(key), stamp, size, modified(files[-1][3]), paths, hint))
        return hold_deletions(inventory)

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.codex.session import SessionReader

        return SessionReader(source, deep, lambda: self.scan(root).sources).read()

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return ["codex", "resume", session_id]

    def raw_chunks(self, root: str, source: Source) -> Iterator[bytes]:
        yield from super().raw_chunks(root, source)
        yield source.from_scan.encode()
