"""Claude Code: a JSON-lines file for each session and subagent, in a folder for each start directory."""

import os
from collections.abc import Sequence

from msgspec.json import Decoder

from recall.harnesses.base import Harness
from recall.harnesses.kit.folders import in_home, located, modified, spelt_out, stamp_of, walk, watch
from recall.harnesses.kit.records import field, read_optional
from recall.model.session import Transcript
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment

CHECKPOINT_BYTES = 3_000_000  # a smaller transcript is read whole in a few milliseconds
DESKTOP_FOLDER = "Library/Application Support/Claude"
_DESKTOP_TRANSCRIPTS = "local-agent-mode-sessions"
_SIDE_FOLDERS = ("tool-results", "model-calls", "memory")
_OTHER_LOGS = ("journal.jsonl", "history.jsonl", "audit.jsonl")
_SUFFIXES = (".jsonl", ".meta.json", "sessions-index.json")


def _may_hold_transcripts(below: str, name: str) -> bool:
    return not below or name not in _SIDE_FOLDERS


class Claude(Harness):
    name = "claude"
    label = "Claude Code"
    tested_versions = ("1.0.72", "2.0.55", "2.1.358")
    expires = True
    location_variables = ("CLAUDE_CONFIG_DIR",)
    session_variable = "CLAUDE_CODE_SESSION_ID"

    def roots(self, environment: Environment, configured: Sequence[str]) -> list[str]:
        if configured:
            return list(configured)
        projects = located(environment, "CLAUDE_CONFIG_DIR", ".claude") + "/projects"
        desktop = in_home(environment, DESKTOP_FOLDER, _DESKTOP_TRANSCRIPTS)
        return [projects, desktop] if os.path.isdir(desktop) else [projects]

    def scan(self, root: str) -> Inventory:
        inventory = Inventory()
        side_files: dict[str, str] = {}
        among_user_files = root.endswith(_DESKTOP_TRANSCRIPTS)
        for below, name, path, status in walk(root, _SUFFIXES, inventory, _may_hold_transcripts):
            if name[-1] != "l":
                side_files[path] = stamp_of(status)
            elif name not in _OTHER_LOGS and (not among_user_files or "/projects/" in below):
                key = spelt_out(below + name)
                inventory.sources.append(Source(key, stamp_of(status), status.st_size, modified(status), (path,)))
        desktop = root.removesuffix(".claude/projects").removesuffix(f"{DESKTOP_FOLDER}/{_DESKTOP_TRANSCRIPTS}")
        desktop += DESKTOP_FOLDER
        if watch(inventory, desktop) or side_files:
            from recall.harnesses.claude.labels import attach_labels

            attach_labels(inventory, side_files, desktop)
        return inventory

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.claude.appended import CheckpointingReader

        reader = CheckpointingReader(source, deep)
        return reader.read_whole() if source.size >= CHECKPOINT_BYTES else reader.read()

    def read_appended(
        self, source: Source, deep: frozenset[str], checkpoint: bytes, before: Transcript
    ) -> Reading | None:
        from recall.harnesses.claude.appended import CheckpointingReader

        return CheckpointingReader(source, deep).read_on(checkpoint, before)

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return ["claude", "--resume", session_id]

    def retention_days(self, environment: Environment, version: str) -> int | None:
        settings = read_optional(located(environment, "CLAUDE_CONFIG_DIR", ".claude") + "/settings.json", Decoder())
        days = field(settings, "cleanupPeriodDays")
        least = 0 if version.startswith(("0.", "1.")) else 1  # later releases reject 0
        return days if type(days) is int and least <= days < 1_000_000 else 30
