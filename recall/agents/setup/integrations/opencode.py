"""Registering with OpenCode. One entry and one plugin serve both 1.x and 2.x."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from recall.agents.setup.base import FileEdit, Integration, OwnLaunch, ToolCall, Unsuitable
from recall.agents.setup.jsonc import Document
from recall.agents.setup.registration import SERVER, installed_plugin_hooks, json_server, plugin, text_of
from recall.system.folders import Environment, xdg_config_folder

_PLUGIN = "plugins/recall.js"


def _server_table(folder: Path) -> tuple[Path, list[str]]:
    """Where our entry is, else where the user's are. 2.x reads `mcp`, but itself writes to `mcp.servers`."""
    paths = [path for path in (folder / "opencode.jsonc", folder / "opencode.json") if path.exists()]
    nested = []
    for path in paths:
        with suppress(Unsuitable):
            document = Document(text_of(path), lenient=True)
            for table in (["mcp"], ["mcp", "servers"]):
                if document.get([*table, SERVER]) is not None:
                    return path, table
            if document.get(["mcp", "servers"]) is not None and document.get(["mcp", "servers", "type"]) is None:
                nested.append(path)
    if nested:
        return nested[0], ["mcp", "servers"]
    return paths[0] if paths else folder / "opencode.json", ["mcp"]


class OpenCodeIntegration(Integration):
    label = "OpenCode"

    def folder(self, environment: Environment) -> Path:
        return xdg_config_folder(environment) / "opencode"

    def edits(self, environment: Environment, launch: OwnLaunch | None, hooks: Collection[str]) -> list[FileEdit]:
        folder = self.folder(environment)
        path, table = _server_table(folder)
        fields = {"type": "local", "command": [*launch.program, "mcp"]} if launch else {}
        server = json_server(path, table, launch, fields, defaults={}, variables_key="environment", lenient=True)
        # The plugin is needed even without hooks: only through it does 1.x name the calling session.
        return [server, plugin(folder / _PLUGIN, "opencode", launch, hooks)]

    def installed_hooks(self, environment: Environment) -> list[str]:
        return installed_plugin_hooks(self.folder(environment) / _PLUGIN)

    def caller(self, call: ToolCall) -> str | None:
        return call.meta.get("ai.opencode/sessionID")
