"""Registering with Codex."""

from collections.abc import Collection
from pathlib import Path

from recall.agents.setup.base import FileEdit, Integration, OwnLaunch, ToolCall
from recall.agents.setup.registration import command_hooks, installed_command_hooks, toml_server
from recall.harnesses.kit.folders import in_home
from recall.system.folders import Environment


class CodexIntegration(Integration):
    label = "Codex"
    default_folder = ".codex"
    folder_variable = "CODEX_HOME"

    def skill_folder(self, environment: Environment) -> Path:
        return Path(in_home(environment, ".agents/skills"))

    def edits(self, environment: Environment, launch: OwnLaunch | None, hooks: Collection[str]) -> list[FileEdit]:
        folder = self.folder(environment)
        server = toml_server(folder / "config.toml", launch)
        return [server, *command_hooks(folder / "hooks.json", "codex", launch, hooks)]

    def installed_hooks(self, environment: Environment) -> list[str]:
        return installed_command_hooks(self.folder(environment) / "hooks.json", "codex")

    def next_steps(self, hooks: Collection[str]) -> list[str]:
        trust = "Start `codex` and trust the hooks when it asks: until then it skips them, silently in `codex exec`."
        return [trust] if hooks else []

    def caller(self, call: ToolCall) -> str | None:
        return call.meta.get("threadId")
