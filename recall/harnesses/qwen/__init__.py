"""Qwen Code: a JSON-lines file for each session and subagent, holding a tree of lines."""

import os
import re

from recall.harnesses.kit.base import Profile
from recall.harnesses.kit.folders import FoundFile
from recall.harnesses.kit.jsonl import JsonlHarness
from recall.model.session import Transcript
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment
from recall.system.shell import Variables

_LAYOUT = "projects/[^/]+/chats/[^/]+"
_TRANSCRIPT = r"/(?:chats/(?:archive/)?[^/.]+|subagents/[^/]+/agent-[^/]+)\.jsonl$"


class Qwen(JsonlHarness):
    tested_versions = ("0.24.4",)
    start_command = ("qwen", "--prompt-interactive")

    def find(self, root: str, inventory: Inventory) -> list[FoundFile]:
        return [file for file in super().find(root, inventory) if re.search(_TRANSCRIPT, file.path)]

    def side_files(self, path: str) -> list[str]:
        return [path.removesuffix(".jsonl") + ".meta.json"] if os.path.basename(path).startswith("agent-") else []

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.qwen.session import SessionReader

        return SessionReader(source, deep, self.side_files(source.paths[0])).read_whole()

    def read_appended(
        self, root: str, source: Source, deep: frozenset[str], checkpoint: bytes, before: Transcript
    ) -> Reading | None:
        from recall.harnesses.qwen.session import SessionReader

        return SessionReader(source, deep, self.side_files(source.paths[0])).read_on(checkpoint, before)

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return [] if "/chats/archive/" in source_path else ["qwen", "--resume", session_id]

    def resume_variables(self, source_path: str, environment: Environment) -> Variables | None:
        variable = "QWEN_RUNTIME_DIR" if environment.get("QWEN_RUNTIME_DIR") else "QWEN_HOME"
        return Profile(variable, ".qwen", _LAYOUT).variables(source_path, environment)
