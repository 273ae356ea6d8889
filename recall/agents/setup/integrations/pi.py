"""Registering with Pi."""

from collections.abc import Collection
from pathlib import Path

from recall.agents.setup.base import FileEdit, Integration, Launch
from recall.agents.setup.registration import command_fields, installed_plugin_hooks, json_server, plugin
from recall.harnesses.kit.folders import located
from recall.system.folders import Environment

_PLUGIN = "extensions/recall.js"


def _folder(environment: Environment) -> Path:
    return Path(located(environment, "PI_CODING_AGENT_DIR", ".pi/agent"))


class PiIntegration(Integration):
    def skill_folder(self, environment: Environment) -> Path:
        return _folder(environment) / "skills"

    def edits(self, environment: Environment, launch: Launch | None, hooks: Collection[str]) -> list[FileEdit]:
        folder, fields = _folder(environment), command_fields(launch) if launch else {}
        server = json_server(folder / "mcp.json", ["mcpServers"], launch, fields, defaults={"exposure": "direct"})
        # The plugin is needed even without hooks: only through it does Pi name the calling session.
        return [server, plugin(folder / _PLUGIN, "pi", launch, hooks)]

    def installed_hooks(self, environment: Environment) -> list[str]:
        return installed_plugin_hooks(_folder(environment) / _PLUGIN)

    def next_steps(self, hooks: Collection[str]) -> list[str]:
        return ["The MCP server needs Pi 0.99 or later; earlier releases have the skill."]
