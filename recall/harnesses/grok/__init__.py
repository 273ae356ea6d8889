"""Grok Build: a folder for each session, with its events in updates.jsonl and its metadata beside them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from recall.harnesses.base import Harness
from recall.harnesses.kit.folders import (
    hold_deletions,
    located,
    modified,
    names_in,
    optional_stamp,
    report,
    spelt_out,
    stamp_of,
    watch,
)
from recall.harnesses.kit.records import chunks_of, field
from recall.model.sources import Inventory, Reading, Source
from recall.system.files import read_regular
from recall.system.folders import Environment

_SIDE_FILES = ("summary.json", "usage.json", "compaction_checkpoints", "subagents")


def _subfolders(folder: str, inventory: Inventory) -> list[os.DirEntry[str]]:
    found = []
    watch(inventory, folder)
    with os.scandir(folder) as entries:
        for entry in entries:
            try:
                if entry.is_dir():
                    found.append(entry)
            except OSError as error:
                report(inventory, entry.path, error, "")
    return found


def _groups(root: str, inventory: Inventory) -> Iterator[os.DirEntry[str]]:
    """A group that a link leads to as well is listed once."""
    groups = _subfolders(root, inventory)
    real_root = os.path.realpath(root)
    seen = {real_root, *(f"{real_root}/{group.name}" for group in groups if not group.is_symlink())}
    for group in sorted(groups, key=lambda group: group.name):
        if group.is_symlink():
            if (real := os.path.realpath(group.path)) in seen:
                continue
            seen.add(real)
        yield group


def _add_session(inventory: Inventory, group: os.DirEntry[str], folder: os.DirEntry[str]) -> None:
    # The id leads, so that a session can depend on its parent or child in whichever group that is.
    key, path = spelt_out(f"{folder.name}/{group.name}"), f"{folder.path}/updates.jsonl"
    watch(inventory, folder.path)
    try:
        inventory.watched[path] = status = os.stat(path)
    except OSError as error:
        report(inventory, path, error, key)
        return
    present = names_in(folder.path)
    stamps = [optional_stamp(f"{folder.path}/{name}", inventory) if name in present else "-" for name in _SIDE_FILES]
    if stamps[0] == "-":
        stamps.append(optional_stamp(f"{group.path}/.cwd", inventory))
    inventory.sources.append(
        Source(key, " ".join([stamp_of(status), *stamps]), status.st_size, modified(status), (path,))
    )


class Grok(Harness):
    name = "grok"
    label = "Grok Build"
    tested_versions = ("1.0.5", "1.0.41")
    expires = True
    location_variables = ("GROK_HOME",)
    session_variable = "GROK_SESSION_ID"

    def roots(self, environment: Environment, configured: Sequence[str]) -> list[str]:
        return list(configured) or [located(environment, "GROK_HOME", ".grok") + "/sessions"]

    def scan(self, root: str) -> Inventory:
        inventory = Inventory()
        for group in _groups(root, inventory):
            try:
                folders = _subfolders(group.path, inventory)
            except OSError as error:
                report(inventory, group.path, error, "")
                continue
            for folder in folders:
                _add_session(inventory, group, folder)
        return hold_deletions(inventory)

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.grok.session import SessionReader

        return SessionReader(root, source.paths[0], deep).read()

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return ["grok", "--resume", session_id]

    def raw_chunks(self, root: str, source: Source) -> Iterator[bytes]:
        from recall.harnesses.grok.lines import streamed_text

        streamed = []
        for chunk in chunks_of(source.paths[0]):
            yield chunk
            streamed.append(streamed_text(chunk))
        yield b"".join(streamed)  # a reply may be flushed in the middle of a word
        folder = os.path.dirname(source.paths[0])
        checkpoints = [f"compaction_checkpoints/{name}" for name in names_in(f"{folder}/compaction_checkpoints")]
        for name in ("summary.json", *checkpoints):
            with suppress(OSError):
                yield read_regular(f"{folder}/{name}")

    def retention_days(self, environment: Environment, version: str) -> int | None:
        import tomllib

        with suppress(OSError, ValueError):
            config = read_regular(located(environment, "GROK_HOME", ".grok") + "/config.toml")
            days = field(tomllib.loads(config.decode("utf-8-sig")), "storage", "cleanup_ttl_days")
            if type(days) is int and 0 < days < 1_000_000:
                return days
        return 30 if version == "1.0.5" else None
