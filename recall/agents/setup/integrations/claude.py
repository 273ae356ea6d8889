"""Registering with Claude Code, and finding which of its sessions made a tool call."""

import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from recall.agents.setup.base import FileEdit, Integration, OwnLaunch, ToolCall
from recall.agents.setup.registration import command_fields, command_hooks, installed_command_hooks, json_server
from recall.harnesses.kit.folders import in_home, walk
from recall.model.sources import Inventory
from recall.system.files import open_regular
from recall.system.folders import Environment

_WAIT_SECONDS = 0.5  # A call can arrive before its record is written.
_PAUSE_SECONDS = 0.01
_RECENT_FILES = 12
_TAIL_BYTES = 1 << 20


def _recent_transcripts(folder: str) -> Iterator[str]:
    with suppress(OSError):
        found = sorted(walk(folder, (".jsonl",), Inventory()), key=lambda file: -file.status.st_mtime_ns)
        yield from (file.path for file in found[:_RECENT_FILES])


def _ends_with_call(path: str, call_id: bytes) -> bool:
    with suppress(OSError), open_regular(path) as file:
        file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
        return call_id in file.read()
    return False


class ClaudeIntegration(Integration):
    label = "Claude Code"
    default_folder = ".claude"
    folder_variable = "CLAUDE_CONFIG_DIR"

    def __init__(self) -> None:
        self._last_transcript = ""

    def edits(self, environment: Environment, launch: OwnLaunch | None, hooks: Collection[str]) -> list[FileEdit]:
        moved = environment.get(self.folder_variable)
        state = self.folder(environment) / ".claude.json" if moved else Path(in_home(environment, ".claude.json"))
        fields = {"type": "stdio", **command_fields(launch)} if launch else {}
        # Without alwaysLoad the model sees the tools' names only, and so never learns when to use them.
        server = json_server(state, ["mcpServers"], launch, fields, defaults={"alwaysLoad": True})
        settings = self.folder(environment) / "settings.json"
        return [server, *command_hooks(settings, "claude", launch, hooks, for_bash=True)]  # Git Bash, on Windows

    def installed_hooks(self, environment: Environment) -> list[str]:
        return installed_command_hooks(self.folder(environment) / "settings.json", "claude")

    def next_steps(self, hooks: Collection[str]) -> list[str]:
        return ["Claude Code asks before it first uses each tool; allowing `mcp__recall` in /permissions spares that."]

    def caller(self, call: ToolCall) -> str | None:
        """A server's CLAUDE_CODE_SESSION_ID is wrong after /clear and --continue, so look for the call's own id."""
        call_id = call.meta.get("claudecode/toolUseId")
        if not call_id or not isinstance(call_id, str):
            return None
        quoted = f'"{call_id}"'.encode(errors="replace")
        for path in self._candidates(call):
            if _ends_with_call(path, quoted):
                self._last_transcript = path
                # A subagent stands for its parent, whose whole family is then left out.
                return os.path.basename(path.partition("/subagents/")[0]).removesuffix(".jsonl")
        return None

    def _candidates(self, call: ToolCall) -> Iterator[str]:
        """Yield transcripts, the likeliest first, again and again until time is up."""
        projects = str(self.folder(call.environment) / "projects")
        own = f"{projects}/{re.sub('[^A-Za-z0-9]', '-', call.cwd)}"
        started = time.monotonic()
        while (waited := time.monotonic() - started) < _WAIT_SECONDS:
            yield self._last_transcript
            yield from _recent_transcripts(own if waited < _WAIT_SECONDS / 2 and os.path.isdir(own) else projects)
            time.sleep(_PAUSE_SECONDS)
        yield from _recent_transcripts(projects)
