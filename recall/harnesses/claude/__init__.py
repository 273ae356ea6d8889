"""Claude Code: a JSON-lines file for each session and subagent, in a folder for each start directory."""

import os
from collections.abc import Iterator, Sequence

import msgspec

from recall.harnesses.kit.base import Profile
from recall.harnesses.kit.folders import FoundFile, in_home, located, stamp_of, walk, watch
from recall.harnesses.kit.jsonl import JsonlHarness
from recall.harnesses.kit.records import field, read_optional
from recall.model.session import Transcript
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment

DESKTOP_FOLDER = "Library/Application Support/Claude"
_DESKTOP_TRANSCRIPTS = "local-agent-mode-sessions"
_SIDE_FOLDERS = ("tool-results", "model-calls", "memory")
_OTHER_LOGS = ("journal.jsonl", "history.jsonl", "audit.jsonl")
_LABEL_FILES = (".meta.json", "sessions-index.json")


class Claude(JsonlHarness):
    tested_versions = ("1.0.72", "2.0.55", "2.1.358")
    total_includes_subagents = True
    location_variables = ("CLAUDE_CONFIG_DIR",)
    profile = Profile("CLAUDE_CONFIG_DIR", ".claude", "projects/[^/]+/[^/]+")
    start_command = ("claude",)

    def default_roots(self, environment: Environment) -> list[str]:
        projects = located(environment, "CLAUDE_CONFIG_DIR", ".claude") + "/projects"
        desktop = in_home(environment, DESKTOP_FOLDER, _DESKTOP_TRANSCRIPTS)
        others = [desktop]
        if not environment.get("CLAUDE_CONFIG_DIR"):  # Some 1.0 releases wrote here.
            others.append(located(environment, "XDG_CONFIG_HOME", ".config") + "/claude/projects")
        # The older folder is often a link to the newer one, or the other way round.
        found = [other for other in others if os.path.isdir(other)]
        return [projects, *(other for other in found if os.path.realpath(other) != os.path.realpath(projects))]

    def find(self, root: str, inventory: Inventory) -> list[FoundFile]:
        suffixes = self.suffixes + _LABEL_FILES
        files = walk(root, suffixes, inventory, lambda below, name: not below or name not in _SIDE_FOLDERS)
        if root.endswith(_DESKTOP_TRANSCRIPTS):  # The user's own files lie there too.
            files = [file for file in files if "/projects/" in file.folder]
        return [file for file in files if file.name.endswith(self.suffixes) and file.name not in _OTHER_LOGS]

    def scan(self, root: str) -> Inventory:
        from recall.harnesses.claude.siblings import forget_folders

        forget_folders()
        inventory = super().scan(root)
        # The walk has seen the label files, which is cheaper than asking for each transcript's by name.
        walked = inventory.watched.items()
        side_files = {path: stamp_of(status) for path, status in walked if status and path.endswith(_LABEL_FILES)}
        desktop = root.removesuffix(".claude/projects").removesuffix(f"{DESKTOP_FOLDER}/{_DESKTOP_TRANSCRIPTS}")
        desktop += DESKTOP_FOLDER
        if watch(inventory, desktop) or side_files:
            from recall.harnesses.claude.labels import attach_labels

            attach_labels(inventory, side_files, desktop)
        return inventory

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.claude.appended import CheckpointingReader

        return CheckpointingReader(source, deep).read_whole()

    def read_appended(
        self, root: str, source: Source, deep: frozenset[str], checkpoint: bytes, before: Transcript
    ) -> Reading | None:
        from recall.harnesses.claude.appended import CheckpointingReader

        return CheckpointingReader(source, deep).read_on(checkpoint, before)

    def concerned(self, changed: Sequence[Source], asking: Sequence[Source]) -> list[Source]:
        from recall.harnesses.claude.siblings import mentioned_by

        return list(mentioned_by(changed, asking))

    def raw_chunks(self, root: str, source: Source) -> Iterator[bytes]:
        from recall.harnesses.claude.spilled import all_spilled_output

        yield from super().raw_chunks(root, source)
        yield from map(msgspec.json.encode, all_spilled_output(source.paths[0]))

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return ["claude", "--resume", session_id]

    def retention_days(self, environment: Environment, version: str) -> int | None:
        settings = read_optional(located(environment, "CLAUDE_CONFIG_DIR", ".claude") + "/settings.json")
        days = field(settings, "cleanupPeriodDays")
        least = 0 if version.startswith(("0.", "1.")) else 1  # Later releases reject 0.
        return days if type(days) is int and least <= days < 1_000_000 else 30
