"""Where Oh My Pi keeps its sessions, and how it is started. Every search imports this, so it parses nothing."""

import os
import re

from recall.harnesses.kit.base import Program
from recall.harnesses.kit.folders import in_home, located, names_in
from recall.system.folders import Environment, absolute_path, xdg_folder
from recall.system.paths import slashed
from recall.system.shell import Launch

NAME = "omp"
_AGENT_VARIABLE = "PI_CODING_AGENT_DIR"  # Both programs obey it.
_PROFILE_VARIABLES = ("OMP_PROFILE", "PI_PROFILE")


def _base(environment: Environment) -> str:
    return absolute_path(environment.get("PI_CONFIG_DIR") or ".omp", environment, in_home(environment))


def roots(environment: Environment, shared_folder: str) -> list[str]:
    base = _base(environment)
    migrated = slashed(xdg_folder(environment, "XDG_DATA_HOME", ".local/share") / "omp")
    profiles = [f"{base}/profiles/{name}/agent" for name in names_in(f"{base}/profiles")]
    profiles += [f"{migrated}/profiles/{name}" for name in names_in(f"{migrated}/profiles")]
    folders = [f"{base}/agent", *profiles, migrated, shared_folder]
    candidates = (f"{folder}/{name}" for folder in folders for name in ("sessions", "archive/sessions"))
    return [root for root in candidates if os.path.isdir(root)]


def is_in_usual_folder(path: str) -> bool:
    return bool(re.search(r"/\.omp/|/omp/(?:profiles/[^/]+/)?(?:archive/)?sessions/", path))


def is_in_own_folder(path: str, environment: Environment) -> bool:
    """In the folder that `PI_CONFIG_DIR` may have renamed, unless Pi uses that too."""
    is_shared = path.startswith(located(environment, _AGENT_VARIABLE, ".pi/agent") + "/")
    return path.startswith(_base(environment) + "/") and not is_shared


def _variables(path: str, environment: Environment) -> dict[str, str | None]:
    """Given its path, it opens a transcript anywhere. These bring the login and settings that go with it."""
    variables: dict[str, str | None] = {}
    if (renamed := environment.get("PI_CONFIG_DIR")) and path.startswith(_base(environment) + "/"):
        variables["PI_CONFIG_DIR"] = renamed
    if profile := re.search("/profiles/([^/]+)/(?:agent/)?sessions/", path):
        return variables | {"OMP_PROFILE": profile[1]}
    variables |= dict.fromkeys(filter(environment.get, _PROFILE_VARIABLES))
    if environment.get(_AGENT_VARIABLE):
        shared = located(environment, _AGENT_VARIABLE, "")
        if path.startswith(shared + "/"):
            variables[_AGENT_VARIABLE] = shared
        elif is_in_own_folder(path, environment):
            variables[_AGENT_VARIABLE] = None
    return variables


def launch(session_id: str, source_path: str, cwd: str, environment: Environment) -> Launch:
    arguments = [] if source_path.endswith(".gz") else [NAME, "--resume", source_path]
    return Launch(cwd, _variables(source_path, environment), arguments)


PROGRAM = Program(NAME, "Oh My Pi", (NAME,), launch)
