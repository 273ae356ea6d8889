"""One folder has several names: `C:/shop` is `c:/Shop` and WSL's `/mnt/c/shop`, and a share shows WSL's own folders."""

import os
import posixpath
import re
import sys
from contextlib import suppress

from recall.system.folders import Environment, absolute_path
from recall.system.paths import is_local, is_windows_path, portable

_MOUNTED_DRIVE = r"^/mnt/([a-z])(?=/|$)"
_PRIVATE = r"^/private(?=/(?:tmp|var|etc)(?:/|$))"  # On macOS those three are links to there.
_WSL_SHARE = "//wsl.localhost/"


def _is_wsl(environment: Environment) -> bool:
    """A timer or an MCP server may be started without the variable."""
    return "WSL_DISTRO_NAME" in environment or (sys.platform == "linux" and "microsoft" in os.uname().release.lower())


def _in_distribution(path: str) -> tuple[str, str]:
    """The WSL distribution that a path's share names, if any, and the path as it is called in there."""
    if not path.startswith(_WSL_SHARE):
        return "", path
    distribution, _, inside = path.removeprefix(_WSL_SHARE).partition("/")
    return distribution.casefold(), "/" + inside


def _without_own_share(path: str, environment: Environment) -> str:
    """Where this distribution's name is unknown, any may be meant."""
    distribution, inside = _in_distribution(path)
    own = environment.get("WSL_DISTRO_NAME", distribution).casefold()
    return inside if distribution == own or re.match(_MOUNTED_DRIVE, inside) else path


def _mounted(path: str) -> str:
    return f"/mnt/{path[0].lower()}{path[2:]}".rstrip("/") if path[1:3] == ":/" else path


def local_path(path: str, environment: Environment, platform: str = sys.platform) -> str:
    """This system's name for a recorded path. One for which it has none stays as it is."""
    if platform == "win32":
        return portable(re.sub(_MOUNTED_DRIVE, r"\1:", path))
    if not is_windows_path(path):
        return path
    if path.startswith("//") and os.path.lexists(path):
        return path[1:]  # no share, only a slash too many
    path = _without_own_share(portable(path), environment)
    return _mounted(path) if _is_wsl(environment) else path


def is_folder_here(path: str, environment: Environment) -> bool:
    path = local_path(path, environment)
    return is_local(path) and os.path.isdir(path)


def typed_path(typed: str, environment: Environment, cwd: str, platform: str = sys.platform) -> str:
    """Like `absolute_path`, for one that may be given as another system writes it."""
    if platform == "win32":
        if typed.startswith("/") and not typed.startswith("//"):
            return local_path(posixpath.normpath(typed), environment, platform)
    elif is_windows_path(typed) and (typed.startswith("/") or not os.path.lexists(f"{cwd}/{typed}")):
        path = local_path(typed, environment, platform)
        return posixpath.normpath(path) if path.startswith("/") else path
    return absolute_path(typed, environment, cwd)


def ignores_case(path: str, environment: Environment, platform: str = sys.platform) -> bool:
    """By the default of the file system that it lies on."""
    _, path = _in_distribution(path)
    if platform == "darwin" or is_windows_path(path):
        return True
    is_drive = path.startswith("/mnt/") and re.match(_MOUNTED_DRIVE, path) is not None
    return is_drive and (platform == "win32" or _is_wsl(environment))


def folded_path(path: str) -> str:
    """The same for every name that a path may have. It is for comparing only."""
    _, path = _in_distribution(portable(path))
    return re.sub(_PRIVATE, "", _mounted(path).casefold())


def comparable(one: str, other: str, environment: Environment, platform: str = sys.platform) -> tuple[str, str]:
    """Both paths in a form in which one folder has one name."""
    if not (one.startswith(_WSL_SHARE) and other.startswith(_WSL_SHARE)):
        one = _without_own_share(one, environment)
        other = _without_own_share(other, environment)
    if ignores_case(one, environment, platform) or ignores_case(other, environment, platform):
        return folded_path(one), folded_path(other)
    return "".join(_in_distribution(one)), "".join(_in_distribution(other))


def plain_paths(paths: set[str], other: str, environment: Environment) -> set[str]:
    """Those that can be compared with `other` to the letter, which is much quicker."""
    if is_windows_path(other) or ignores_case(other, environment):
        return set()
    return {path for path in paths if path[1:2] != ":" and not path.startswith(("//", "/mnt/"))}


def is_same_path(one: str, other: str, environment: Environment) -> bool:
    one, other = comparable(one, other, environment)
    return one == other


def is_within(path: str, folder: str, environment: Environment, platform: str = sys.platform) -> bool:
    path, folder = comparable(path, folder, environment, platform)
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def with_stored_case(path: str, environment: Environment, platform: str = sys.platform) -> str:
    """With the letters as the disk has them, which `realpath` gives only on Windows."""
    if platform == "win32" or not path.startswith("/") or not ignores_case(path, environment, platform):
        return path
    found = ""
    for name in path.split("/")[1:]:
        with suppress(OSError, ValueError):
            alike = [other for other in os.listdir(found or "/") if other.casefold() == name.casefold()]
            name = alike[0] if len(alike) == 1 else name
        found += "/" + name
    return found
