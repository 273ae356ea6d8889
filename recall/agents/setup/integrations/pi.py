"""Registering with Pi."""

from collections.abc import Collection

from recall.agents.setup.base import FileEdit, Integration, OwnLaunch
from recall.agents.setup.registration import command_fields, installed_plugin_hooks, json_server, plugin
from recall.system.folders import Environment

_PLUGIN = "extensions/recall.js"


class PiIntegration(Integration):
    label = "Pi"
    default_folder = ".pi/agent"
    folder_variable = "PI_CODING_AGENT_DIR"

    def edits(self, environment: Environment, launch: OwnLaunch | None, hooks: Collection[str]) -> list[FileEdit]:
        folder = self.folder(environment)
        fields = command_fields(launch) if launch else {}
        server = json_server(folder / "mcp.json", ["mcpServers"], launch, fields, defaults={"exposure": "direct"})
        # The plugin is needed even without hooks: only through it does Pi name the calling session.
        return [server, plugin(folder / _PLUGIN, "pi", launch, hooks)]

    def installed_hooks(self, environment: Environment) -> list[str]:
        return installed_plugin_hooks(self.folder(environment) / _PLUGIN)

    def next_steps(self, hooks: Collection[str]) -> list[str]:
        return ["The MCP server needs Pi 0.99 or later; earlier releases have the skill."]
