"""How a harness or a timer can start this very recall, with the configuration and sources that the user has now."""

import os
import sys
from pathlib import Path

import recall
from recall.agents.setup.base import OwnLaunch
from recall.errors import RecallError
from recall.harnesses import HARNESSES
from recall.system.folders import Environment, absolute_path, home_folder
from recall.system.paths import full_path, slashed
from recall.system.programs import program_at

_OWN_VARIABLES = ("RECALL_CONFIG", "RECALL_EMBEDDING_PROVIDER")
_XDG_VARIABLES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")


def _program() -> list[str]:
    """Links are kept: ~/.local/bin/recall outlives an upgrade, and what it points to may not."""
    if getattr(sys, "frozen", False):
        return [full_path(sys.argv[0])]  # the file that the user has, not the folder that it unpacks
    if script := program_at(full_path(sys.argv[0])):
        return [script]
    # -P keeps a project's own folder named recall from loading.
    return [slashed(sys.executable), "-P", "-m", "recall"]


def _import_path(program: list[str], environment: Environment) -> dict[str, str]:
    """For a checkout that Python finds only through the current folder or PYTHONPATH."""
    parent = os.path.dirname(os.path.dirname(os.path.abspath(recall.__file__)))
    named = [os.path.abspath(path) for path in environment.get("PYTHONPATH", "").split(os.pathsep) if path]
    return {"PYTHONPATH": parent} if parent in named or (len(program) > 1 and parent == os.getcwd()) else {}


def _recorded(name: str, environment: Environment) -> str:
    """A relative path would mean something else in each folder that an agent works in."""
    value = environment[name]
    is_path = name not in (*_OWN_VARIABLES, *_XDG_VARIABLES) and os.path.exists(value)
    return absolute_path(value, environment) if is_path or name == "RECALL_CONFIG" else value


def current_launch(environment: Environment) -> OwnLaunch:
    located = [name for harness in HARNESSES.values() for name in harness.location_variables]
    names = dict.fromkeys([*_OWN_VARIABLES, *_XDG_VARIABLES, *located])
    program = _program()
    variables = {name: _recorded(name, environment) for name in names if environment.get(name)}
    # Windows always sets this one, and a hook's line without variables suits more shells.
    if Path(environment.get("APPDATA", "")) == home_folder(environment) / "AppData/Roaming":
        variables.pop("APPDATA", None)
    variables |= _import_path(program, environment)
    for value in (*program, *variables.values()):
        if any(character < " " or "\ud800" <= character <= "\udfff" for character in value):
            raise RecallError("invalid_text", f"cannot record {value!r}: it has control characters or is not UTF-8")
    return OwnLaunch(program, variables, frozenset(names))
