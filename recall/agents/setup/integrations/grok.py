"""Registering with Grok Build."""

from collections.abc import Collection
from pathlib import Path

from recall.agents.setup.base import FileEdit, Integration, Launch, ToolCall
from recall.agents.setup.registration import toml_server
from recall.harnesses.kit.folders import located
from recall.system.folders import Environment


def _folder(environment: Environment) -> Path:
    return Path(located(environment, "GROK_HOME", ".grok"))


class GrokIntegration(Integration):
    hooks = ()  # it runs them, and drops what they say

    def skill_folder(self, environment: Environment) -> Path:
        return _folder(environment) / "skills"

    def edits(self, environment: Environment, launch: Launch | None, hooks: Collection[str]) -> list[FileEdit]:
        return [toml_server(_folder(environment) / "config.toml", launch)]

    def caller(self, call: ToolCall) -> str | None:
        # Any other harness that was started from Grok's shell has inherited the variable too.
        return call.environment.get("GROK_SESSION_ID") if "grok" in call.client else None
