"""Grok Build: a folder for each session, with its events in updates.jsonl and its metadata beside them."""

import os
from collections.abc import Iterator
from contextlib import suppress

from recall.harnesses.kit.base import Profile
from recall.harnesses.kit.folders import FoundFile, located, names_in, walk
from recall.harnesses.kit.jsonl import JsonlHarness
from recall.harnesses.kit.records import field
from recall.model.session import Transcript
from recall.model.sources import Inventory, Reading, Source
from recall.system.files import read_regular
from recall.system.folders import Environment

_TRANSCRIPT = "updates.jsonl"
_DEPTH = 2  # A folder for each start directory holds one for each session.
_SIDE_FILES = ("summary.json", "usage.json", "rewind_points.jsonl", "compaction_checkpoints", "subagents")


class Grok(JsonlHarness):
    tested_versions = ("1.0.5", "1.0.41")
    usage_by_call = False
    location_variables = ("GROK_HOME",)
    profile = Profile("GROK_HOME", ".grok", "sessions/[^/]+/[^/]+/[^/]+")
    start_command = ("grok",)
    keys_start_with_folder = False

    def default_roots(self, environment: Environment) -> list[str]:
        return [located(environment, "GROK_HOME", ".grok") + "/sessions"]

    def find(self, root: str, inventory: Inventory) -> list[FoundFile]:
        files = walk(root, (_TRANSCRIPT,), inventory, lambda folder, name: folder.count("/") < _DEPTH)
        return [file for file in files if file.name == _TRANSCRIPT and file.folder.count("/") == _DEPTH]

    def side_files(self, path: str) -> list[str]:
        folder = os.path.dirname(path)
        paths = [f"{folder}/{name}" for name in _SIDE_FILES]
        return paths if os.path.exists(f"{folder}/summary.json") else [*paths, f"{os.path.dirname(folder)}/.cwd"]

    def key_of(self, file: FoundFile) -> str:
        """The id leads, so that a session can depend on its parent or child in whichever group that is."""
        group, session_id, _ = file.folder.split("/")
        return f"{session_id}/{group}"

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.grok.session import SessionReader

        return SessionReader(root, source, deep).read_whole()

    def read_appended(
        self, root: str, source: Source, deep: frozenset[str], checkpoint: bytes, before: Transcript
    ) -> Reading | None:
        from recall.harnesses.grok.session import SessionReader

        return SessionReader(root, source, deep).read_on(checkpoint, before)

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return ["grok", "--resume", session_id]

    def raw_chunks(self, root: str, source: Source) -> Iterator[bytes]:
        from recall.harnesses.grok.streamed import streamed_text

        yield from super().raw_chunks(root, source)
        yield streamed_text(source.paths[0])
        folder = f"{os.path.dirname(source.paths[0])}/compaction_checkpoints"
        for name in names_in(folder):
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
