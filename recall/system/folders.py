"""The user's folders, as seen from an environment that need not be this process's."""

import os
from collections.abc import Mapping
from pathlib import Path

Environment = Mapping[str, str]


def home_folder(environment: Environment) -> Path:
    return Path(environment.get("HOME") or os.path.expanduser("~"))


def xdg_folder(environment: Environment, variable: str, default: str) -> Path:
    value = environment.get(variable, "")
    return Path(value) if os.path.isabs(value) else home_folder(environment) / default


def data_folder(environment: Environment) -> Path:
    """Where recall keeps its indexes, memories and archive."""
    return xdg_folder(environment, "XDG_DATA_HOME", ".local/share") / "recall"


def config_folder(environment: Environment) -> Path:
    return xdg_folder(environment, "XDG_CONFIG_HOME", ".config") / "recall"


def absolute_path(typed: str, environment: Environment, base: str | Path = "") -> str:
    """A path as a user typed it, with `~` for the home folder. A relative one starts at `base`."""
    if typed == "~" or typed.startswith("~/"):
        typed = f"{home_folder(environment)}{typed[1:]}"
    return os.path.abspath(os.path.join(base, typed))
