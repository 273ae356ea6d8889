"""Finding transcript files. This runs whenever one has changed, so it keeps to plain strings and one stat a file."""

import os
from collections.abc import Callable

from msgspec import Struct

from recall.errors import describe
from recall.harnesses.kit.times import from_milliseconds
from recall.model.sources import Inventory
from recall.system.folders import Environment, absolute_path, home_folder
from recall.system.paths import full_path, real_path


class FoundFile(Struct, frozen=True, order=True, gc=False):
    folder: str  # below the root: empty, or ending in "/"
    name: str
    path: str
    status: os.stat_result


def in_home(environment: Environment, *names: str) -> str:
    return full_path(os.path.join(home_folder(environment), *names))


def located(environment: Environment, variable: str, default: str) -> str:
    """The folder that a variable names, else `default` in the home folder."""
    return absolute_path(environment.get(variable) or f"~/{default}", environment)


def spelt_out(name: str) -> str:
    """A file name as valid UTF-8. Undecodable bytes are spelt out, so that different names stay different."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}"


def modified(status: os.stat_result) -> int:
    return from_milliseconds(status.st_mtime_ns // 1_000_000)


def watch(inventory: Inventory, path: str) -> os.stat_result | None:
    """Note that the inventory depends on this path. Call it before reading the path."""
    try:
        inventory.watched[path] = os.stat(path)
    except OSError:
        inventory.watched[path] = None
    return inventory.watched[path]


def optional_stamp(path: str, inventory: Inventory | None = None) -> str:
    return stamp_of(status) if (status := watch(inventory or Inventory(), path)) else "-"


def report(inventory: Inventory, path: str, error: OSError, key_prefix: str) -> None:
    """Note what could not be listed, unless it was merely deleted since its folder was read."""
    if isinstance(error, FileNotFoundError) and not os.path.islink(path):
        return
    inventory.problems.append((spelt_out(path), describe(error)))
    inventory.unlisted.append(spelt_out(key_prefix))


def names_in(folder: str) -> list[str]:
    """Sorted, and empty for a folder that cannot be read."""
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []


def walk(
    root: str, suffixes: tuple[str, ...], inventory: Inventory, enter: Callable[[str, str], bool] | None = None
) -> list[FoundFile]:
    """The files under `root` whose names end in one of `suffixes`, in the subfolders that `enter` accepts.

    Raises OSError for the root itself. Other failures go to `inventory`, with their path below the root as key prefix.
    """
    real_root = real_path(root).rstrip("/") + "/"
    pending = [("", root, real_root)]
    links: list[tuple[str, str, str]] = []
    found: list[FoundFile] = []
    seen = set()
    while pending or links:
        # Links come last and in a fixed order, so a folder that is reached twice always gets the same name.
        if not pending:
            links.sort(reverse=True)
        below, folder, real = (pending or links).pop()
        if real in seen or (below and real_root.startswith(real)):
            continue
        seen.add(real)
        watch(inventory, folder)
        try:
            for entry in list(os.scandir(folder)):
                name = entry.name
                path = f"{folder}/{name}"
                try:
                    if not entry.is_dir():
                        if name.endswith(suffixes):
                            # On Windows the entry's own status lacks the inode, and may be out of date.
                            inventory.watched[path] = status = os.stat(path)
                            found.append(FoundFile(below, name, path, status))
                    elif enter is None or enter(below, name):
                        if entry.is_symlink():
                            links.append((f"{below}{name}/", path, real_path(path).rstrip("/") + "/"))
                        else:
                            pending.append((f"{below}{name}/", path, f"{real}{name}/"))
                except OSError as error:
                    report(inventory, path, error, below + name)
        except OSError as error:
            if not below:
                raise
            report(inventory, folder, error, below)
    return found


def hold_deletions(inventory: Inventory) -> Inventory:
    """For keys that do not start with a folder: any session may be in the part that could not be listed."""
    if inventory.unlisted:
        inventory.unlisted = [""]
    return inventory
