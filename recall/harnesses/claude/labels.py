"""Titles and the archived flag, where they are kept outside the transcript."""

import os
import zlib
from contextlib import suppress

from msgspec import Struct
from msgspec.json import decode, encode

from recall.harnesses.kit.folders import walk
from recall.harnesses.kit.records import read_optional, string
from recall.model.sources import Inventory, Source


class Labels(Struct, omit_defaults=True):
    """What a scan hands to the reader, in the source's `from_scan`."""

    desktop_title: str = ""
    listed_title: str = ""
    archived: bool = False


class _DesktopSession(Struct, rename="camel"):
    cli_session_id: str = ""
    title: str | None = None
    is_archived: bool = False


class _Listed(Struct, rename="camel"):
    session_id: str = ""
    summary: str | None = None


class _SessionsIndex(Struct):
    entries: list[_Listed] = []


def _collect(inventory: Inventory, side_files: dict[str, str], desktop: str) -> dict[str, Labels]:
    labels: dict[str, Labels] = {}
    for path in sorted(path for path in side_files if path.endswith("/sessions-index.json")):
        index = read_optional(path, _SessionsIndex)
        for listed in index.entries if index else ():
            labels[listed.session_id] = Labels(listed_title=listed.summary or "")
    with suppress(OSError):
        files = walk(f"{desktop}/claude-code-sessions", (".json",), Inventory(watched=inventory.watched))
        for file in sorted(files):
            if file.name.startswith("local_") and (session := read_optional(file.path, _DesktopSession)):
                known = labels.setdefault(session.cli_session_id, Labels())
                known.desktop_title = session.title or ""
                known.archived = session.is_archived
    return labels


def attach_labels(inventory: Inventory, side_files: dict[str, str], desktop: str) -> None:
    """Make each source's stamp cover what is said about it elsewhere. `side_files` holds stamps by path."""
    labels = _collect(inventory, side_files, desktop)
    for source in inventory.sources:
        stem = source.paths[0].removesuffix(".jsonl")
        if (meta := stem + ".meta.json") in side_files:
            source.paths += (meta,)
            source.stamp += " " + side_files[meta]
        elif labels and (found := labels.get(os.path.basename(stem))):
            source.from_scan = encode(found).decode()
            source.stamp += f" {zlib.crc32(source.from_scan.encode())}"


def labels_of(source: Source) -> Labels:
    return decode(source.from_scan or "{}", type=Labels)


def subagent_title(source: Source) -> str:
    return string(read_optional(source.paths[1]), "description") if len(source.paths) > 1 else ""
