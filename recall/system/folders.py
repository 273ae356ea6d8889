"""The user's folders, as seen from an environment that need not be this process's."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from recall.system.paths import full_path, slashed

Environment = Mapping[str, str]

# Which of these Git reads depends on how it was built.
GIT_SYSTEM_FILES = (
    "/etc/gitconfig",
    "/usr/local/etc/gitconfig",
    "/opt/homebrew/etc/gitconfig",
    "/Library/Developer/CommandLineTools/usr/share/git-core/gitconfig",
)


def home_folder(environment: Environment, platform: str = sys.platform) -> Path:
    """On Windows the harnesses go by USERPROFILE, even where Git Bash has set HOME to something else."""
    profile = environment.get("USERPROFILE") if platform == "win32" else None
    return Path(profile or environment.get("HOME") or os.path.expanduser("~"))


def _with_home(path: str, environment: Environment) -> str:
    """No shell expands `~` in a service's unit or a harness's settings."""
    return f"{home_folder(environment)}{path[1:]}" if path[:2] in ("~", "~/", f"~{os.sep}") else path


def xdg_folder(environment: Environment, variable: str, default: str) -> Path:
    value = _with_home(environment.get(variable, ""), environment)
    return Path(value) if os.path.isabs(value) else home_folder(environment) / default


def xdg_config_folder(environment: Environment) -> Path:
    """Where other programs keep their configuration."""
    return xdg_folder(environment, "XDG_CONFIG_HOME", ".config")


APPLICATION_VARIABLES = {"darwin": (), "win32": ("APPDATA",)}.get(sys.platform, ("XDG_CONFIG_HOME",))


def application_folder(environment: Environment, platform: str = sys.platform) -> Path:
    """Where desktop programs, such as editors, keep their state."""
    if platform == "darwin":
        return home_folder(environment) / "Library/Application Support"
    if platform == "win32":
        return Path(environment.get("APPDATA") or home_folder(environment) / "AppData/Roaming")
    return xdg_config_folder(environment)


def _windows_local_folder(environment: Environment) -> Path:
    """platformdirs asks Windows about the real user, so it answers only where the environment names nobody else."""
    if named := environment.get("LOCALAPPDATA"):
        return Path(named)
    if environment.get("USERPROFILE") or environment.get("HOME"):
        return home_folder(environment) / "AppData/Local"
    from platformdirs import user_data_path

    return user_data_path()


def _own_folder(environment: Environment, kind: str, default: str) -> Path:
    """platformdirs sees only `os.environ`, which threads share, so it cannot answer for another environment."""
    variable = f"XDG_{kind.upper()}_HOME"
    if sys.platform == "win32":
        if os.path.isabs(_with_home(environment.get(variable, ""), environment)):
            return xdg_folder(environment, variable, default) / "recall"
        return _windows_local_folder(environment) / ("recall/Cache" if kind == "cache" else "recall")
    if environment.get(variable, "").startswith("~"):
        named = xdg_folder(environment, variable, default) / "recall"
        usual = home_folder(environment) / default / "recall"
        return usual if usual.exists() and not named.exists() else named  # Earlier releases ignored such a value.
    if any(environment.get(name) != os.environ.get(name) for name in ("HOME", variable)):
        return xdg_folder(environment, variable, default) / "recall"
    from platformdirs.unix import Unix  # On macOS too, where recall has always used these folders.

    return Path(getattr(Unix("recall"), f"user_{kind}_dir"))


def data_folder(environment: Environment) -> Path:
    return _own_folder(environment, "data", ".local/share")


def config_folder(environment: Environment) -> Path:
    return _own_folder(environment, "config", ".config")


def cache_folder(environment: Environment) -> Path:
    return _own_folder(environment, "cache", ".cache")


def absolute_path(typed: str, environment: Environment, base: str | Path = "") -> str:
    """A path as a user typed it, with `~` for the home folder. A relative one starts at `base`."""
    return full_path(os.path.join(base, _with_home(slashed(typed), environment)))
