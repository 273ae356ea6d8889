"""Gemini CLI: a JSON-lines log for each session, or in older releases one JSON document."""

import math
import os
import re

from recall.harnesses.kit.base import Harness, Profile
from recall.harnesses.kit.folders import FoundFile, modified, optional_stamp, spelt_out, stamp_of, walk
from recall.harnesses.kit.records import field, read_optional, string
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment
from recall.system.paths import full_path

_CHAT = r"(?s).*/chats/([^/]+/)?(?!logs\.json)[^/]+"  # A subagent's is in a folder named by its parent's id.
_HASHED = r"/[0-9a-f]{64}/chats/"  # Older releases name a project's folder by the SHA-256 of its path.
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}


def _project_list(path: str) -> str:
    """The file that gives the slug of each project, for the transcript at `path`."""
    return full_path(path.rpartition("/chats/")[0] + "/../../projects.json")


def _may_hold_chats(folder: str, name: str) -> bool:
    """The root may also be the folder above `tmp`. Beside `chats` are many files of other kinds."""
    return folder in ("", "tmp/") or name == "chats" or folder.endswith("chats/")


class Gemini(Harness):
    profile = Profile("GEMINI_CLI_HOME", "", r"(?<!/\.cache/)\.gemini/tmp/[^/]+/chats/.+")
    start_command = ("gemini", "--prompt-interactive")

    def scan(self, root: str) -> Inventory:
        inventory = Inventory()
        found = walk(root, (".jsonl", ".json"), inventory, _may_hold_chats)
        # An upgrade copies a project's folder, and resuming then copies a document to a log. The last copy wins.
        found.sort(key=lambda file: (file.name.endswith("l"), not re.search(_HASHED, file.path), file.path))
        latest = {file.name.removesuffix("l"): file for file in found if re.fullmatch(_CHAT, file.path)}
        sessions: dict[str, list[FoundFile]] = {}
        for _, file in sorted(latest.items()):
            # Some releases go on in a new file, whose name has a later time and the same start of the id.
            name = re.sub(r"session-[\dT-]+-([0-9a-f]{8})\.jsonl?$", r"\1", file.name)
            sessions.setdefault(spelt_out(file.folder + name), []).append(file)
        for key, files in sessions.items():
            project = files[0].path.rpartition("/chats/")[0]
            stamp = optional_stamp(f"{project}/.project_root", inventory)
            if stamp == "-":
                stamp = optional_stamp(_project_list(files[0].path), inventory)
            stamp += "".join(f" {stamp_of(file.status)}:{file.status.st_ctime_ns}" for file in files)
            size = sum(file.status.st_size for file in files)
            changed = max(modified(file.status) for file in files)
            inventory.sources.append(Source(key, stamp, size, changed, tuple(file.path for file in files)))
        return inventory

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.gemini.session import read_session

        return read_session(self.name, source, _project_list(source.paths[0]), deep)

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return ["gemini", "--resume", session_id]

    def retention_days(self, environment: Environment, version: str) -> int | None:
        settings = read_optional(os.path.join(os.path.dirname(self.places[0].path(environment)), "settings.json"))
        retention = field(settings, "general", "sessionRetention")
        age = re.fullmatch(r"(\d{1,6})([hdwm])", string(retention, "maxAge") or "30d")
        if not age or field(retention, "enabled") is False:
            return None
        return math.ceil(int(age[1]) * _DAYS[age[2]])
