"""Codex CLI: "rollout" files in dated folders. A session has one, or several once it was rewound."""

import os
import zlib
from collections.abc import Iterator

from msgspec.structs import replace

from recall.harnesses.codex.files import ARCHIVE, files_by_session
from recall.harnesses.kit.base import Harness, Profile
from recall.harnesses.kit.folders import hold_deletions, located, modified, spelt_out, stamp_of
from recall.model.session import Transcript
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment
from recall.system.shell import Launch

_COMPRESSION_RATIO = 8


class Codex(Harness):
    tested_versions = ("0.27.0", "0.44.0", "0.130.0", "0.177.3")
    location_variables = ("CODEX_HOME",)
    profile = Profile("CODEX_HOME", ".codex", f"(?:sessions|{ARCHIVE})/.+")
    start_command = ("codex",)

    def default_roots(self, environment: Environment) -> list[str]:
        return [located(environment, "CODEX_HOME", ".codex") + "/sessions"]

    def scan(self, root: str) -> Inventory:
        from recall.harnesses.codex.labels import import_times, thread_names

        inventory = Inventory()
        sessions = files_by_session(root, inventory)
        home = root if os.path.isdir(f"{root}/sessions") else os.path.dirname(root)
        names = thread_names(home, inventory)
        imports = import_times(home, inventory)
        for key, files in sessions.items():
            labels = f"{imports.get(key, 0)} {names.get(key, '')}"
            stamp = str(zlib.crc32(labels.encode()))
            size = 0
            for file in files:
                stamp += f" {stamp_of(file.status)}:{spelt_out(file.path)}"  # Archiving changes only the path.
                size += file.status.st_size * (_COMPRESSION_RATIO if file.name.endswith(".zst") else 1)
            paths = tuple(file.path for file in reversed(files))  # The live segment is the one to name.
            inventory.sources.append(Source(spelt_out(key), stamp, size, modified(files[-1].status), paths, labels))
        return hold_deletions(inventory)

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.codex.session import SessionReader

        return SessionReader(source, deep, lambda: self.scan(root).sources).read_whole()

    def read_appended(
        self, root: str, source: Source, deep: frozenset[str], checkpoint: bytes, before: Transcript
    ) -> Reading | None:
        from recall.harnesses.codex.session import SessionReader

        return SessionReader(source, deep, lambda: self.scan(root).sources).read_on(checkpoint, before)

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return ["codex", "resume", session_id]

    def launch(self, session_id: str, source_path: str, cwd: str, environment: Environment) -> Launch:
        launch = super().launch(session_id, source_path, cwd, environment)
        is_archived = f"/{ARCHIVE}/" in source_path  # Codex refuses to resume such a thread.
        return replace(launch, preparation=["codex", "unarchive", session_id]) if is_archived else launch

    def raw_chunks(self, root: str, source: Source) -> Iterator[bytes]:
        yield from super().raw_chunks(root, source)
        yield source.from_scan.encode()
