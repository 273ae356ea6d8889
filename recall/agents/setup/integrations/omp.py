"""Registering with Oh My Pi."""

from collections.abc import Collection
from pathlib import Path

from recall.agents.setup.base import FileEdit, OwnLaunch
from recall.agents.setup.integrations.server_only import ServerOnly
from recall.agents.setup.registration import plugin
from recall.harnesses.kit.folders import in_home, located
from recall.system.folders import Environment

_PLUGIN = "extensions/recall-omp.js"  # Pi's may be beside it, since one variable moves both folders.


class OhMyPiIntegration(ServerOnly):
    label = "Oh My Pi"

    def folder(self, environment: Environment) -> Path:
        base = environment.get("PI_CONFIG_DIR") or ".omp"
        profile = environment.get("OMP_PROFILE", environment.get("PI_PROFILE", "")).strip()
        if profile not in ("", "default"):
            return Path(in_home(environment, base, "profiles", profile, "agent"))
        return Path(located(environment, "PI_CODING_AGENT_DIR", f"{base}/agent"))

    def edits(self, environment: Environment, launch: OwnLaunch | None, hooks: Collection[str]) -> list[FileEdit]:
        # Only through the plugin does it name the calling session.
        naming = plugin(self.folder(environment) / _PLUGIN, "omp", launch, hooks)
        return [*super().edits(environment, launch, hooks), naming]
