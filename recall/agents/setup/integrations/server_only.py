"""Registering with the harnesses that list their servers under `mcpServers` in a JSON file, and get no hooks."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar

from recall.agents.setup.base import FileEdit, Integration, OwnLaunch, ToolCall
from recall.agents.setup.registration import command_fields, json_server
from recall.harnesses.kit.folders import in_home, located
from recall.system.folders import Environment


class ServerOnly(Integration):
    hooks = ()
    file = "mcp.json"
    allows_comments = False
    defaults: ClassVar[Mapping[str, Any]] = {}  # for a new entry

    def edits(self, environment: Environment, launch: OwnLaunch | None, hooks: Collection[str]) -> list[FileEdit]:
        path = self.folder(environment) / self.file
        fields = command_fields(launch) if launch else {}
        defaults = dict(self.defaults)
        return [json_server(path, ["mcpServers"], launch, fields, defaults=defaults, lenient=self.allows_comments)]


class GeminiIntegration(ServerOnly):
    label = "Gemini CLI"
    file = "settings.json"
    allows_comments = True

    def folder(self, environment: Environment) -> Path:
        return Path(located(environment, "GEMINI_CLI_HOME", ""), ".gemini")  # It replaces the home folder.

    def next_steps(self, hooks: Collection[str]) -> list[str]:
        return ["Gemini CLI starts servers only in folders that you have told it to trust."]


class CopilotIntegration(ServerOnly):
    label = "Copilot CLI"
    default_folder = ".copilot"
    folder_variable = "COPILOT_HOME"
    file = "mcp-config.json"
    allows_comments = True
    defaults: ClassVar = {"type": "local", "tools": ["*"]}

    def caller(self, call: ToolCall) -> str | None:
        # Any other harness that was started from Copilot's shell has inherited the variable too.
        return call.environment.get("COPILOT_AGENT_SESSION_ID") if "copilot" in call.client else None


class CursorIntegration(ServerOnly):
    """The editor and the command share the folder."""

    label = "Cursor"
    allows_comments = True

    def folder(self, environment: Environment) -> Path:
        return Path(in_home(environment, ".cursor"))
