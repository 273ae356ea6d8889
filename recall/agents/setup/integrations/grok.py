"""Registering with Grok Build."""

from collections.abc import Collection

from recall.agents.setup.base import FileEdit, Integration, OwnLaunch, ToolCall
from recall.agents.setup.registration import toml_server
from recall.system.folders import Environment


class GrokIntegration(Integration):
    label = "Grok Build"
    default_folder = ".grok"
    folder_variable = "GROK_HOME"
    hooks = ()  # Grok runs hooks, but drops what they say.

    def edits(self, environment: Environment, launch: OwnLaunch | None, hooks: Collection[str]) -> list[FileEdit]:
        return [toml_server(self.folder(environment) / "config.toml", launch)]

    def caller(self, call: ToolCall) -> str | None:
        # Any other harness that was started from Grok's shell has inherited the variable too.
        return call.environment.get("GROK_SESSION_ID") if "grok" in call.client else None
