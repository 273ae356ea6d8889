"""Pi, and its fork Oh My Pi: one JSON-lines file for each session, holding a tree of entries."""

import os
from contextlib import suppress

from msgspec.structs import replace

from recall.harnesses.kit.base import Profile
from recall.harnesses.kit.folders import FoundFile, located, walk
from recall.harnesses.kit.jsonl import JsonlHarness
from recall.harnesses.kit.records import read_optional, string
from recall.harnesses.pi import omp_program
from recall.model.session import Transcript
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment, absolute_path
from recall.system.shell import Launch, Variables

_ARTIFACTS = "subagent-artifacts"  # An extension keeps its debugging logs there.


class Pi(JsonlHarness):
    tested_versions = ("0.30.2", "1.10.0")
    location_variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "PI_CONFIG_DIR", "XDG_DATA_HOME")
    profile = Profile("PI_CODING_AGENT_DIR", ".pi/agent", "sessions/--[^/]*--/[^/]+")
    start_command = ("pi",)
    other_programs = (omp_program.PROGRAM,)
    keys_start_with_folder = False
    suffixes = (".jsonl", ".jsonl.gz")

    def default_roots(self, environment: Environment) -> list[str]:
        agent = located(environment, "PI_CODING_AGENT_DIR", ".pi/agent")
        settings = read_optional(f"{agent}/settings.json")
        chosen = environment.get("PI_CODING_AGENT_SESSION_DIR") or string(settings, "sessionDir")
        # The default folder stays: it holds what was recorded before another was chosen.
        roots = [f"{agent}/sessions", *omp_program.roots(environment, agent)]
        if chosen and "\0" not in chosen:
            with suppress(OSError):  # A relative folder needs a current directory, which may be gone.
                roots.insert(0, absolute_path(chosen, environment))
        return list(dict.fromkeys(roots))

    def find(self, root: str, inventory: Inventory) -> list[FoundFile]:
        strays = []
        if root.endswith("/agent/sessions"):  # Pi 0.30.0 left its sessions beside this folder.
            with suppress(OSError):
                watching = Inventory(watched=inventory.watched)
                beside = walk(os.path.dirname(root), self.suffixes, watching, lambda folder, name: False)
                strays = [replace(file, folder="../") for file in beside if file.name[:4].isdigit()]
        try:
            found = super().find(root, inventory)
        except FileNotFoundError:
            if not strays:
                raise
            return strays
        return strays + [file for file in found if _ARTIFACTS not in file.folder.split("/")]

    def key_of(self, file: FoundFile) -> str:
        """The name leads, so that a fork can depend on its parent's file in whichever folder that is."""
        return f"{file.name}/{file.folder}"

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.pi.session import SessionReader

        return SessionReader(source, deep, lambda: self.scan(root).sources).read_whole()

    def read_appended(
        self, root: str, source: Source, deep: frozenset[str], checkpoint: bytes, before: Transcript
    ) -> Reading | None:
        from recall.harnesses.pi.session import SessionReader

        return SessionReader(source, deep, lambda: self.scan(root).sources).read_on(checkpoint, before)

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        # Given the id of another project's session, Pi offers a fork instead.
        return [] if source_path.endswith(".gz") else ["pi", "--session", source_path or session_id]

    def why_not_resumable(self, source_path: str) -> str:
        return f"`omp gc` compressed {source_path}: unpack it into its sessions folder"

    def resume_variables(self, source_path: str, environment: Environment) -> Variables:
        """Given its path, Pi opens a transcript anywhere. The profile brings the login and settings."""
        return super().resume_variables(source_path, environment) or {}

    def launch(self, session_id: str, source_path: str, cwd: str, environment: Environment) -> Launch:
        if omp_program.is_in_own_folder(source_path, environment):  # Its first files look just like Pi's.
            return omp_program.launch(session_id, source_path, cwd, environment)
        return super().launch(session_id, source_path, cwd, environment)
