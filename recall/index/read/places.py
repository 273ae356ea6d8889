"""Where in its checkout a recorded path lies, even if that checkout is gone or on another machine."""

import os
import posixpath
import re
import sqlite3
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from recall.index.schema import SessionRow
from recall.projects.naming import is_under
from recall.system.folders import Environment
from recall.system.paths import is_absolute, is_local, is_windows_path, resolved
from recall.system.same_paths import folded_path, ignores_case, is_same_path, local_path

# Harnesses keep short-lived worktrees inside the main checkout.
_INNER_WORKTREE = r".*/\.(?:\w+/)?worktrees/[^/]+(?=/)"


class Place(NamedTuple):
    path: str  # with symbolic links resolved, where it is on this machine
    root: str = ""  # its checkout, else the session's folder if it is in there
    repository: str = ""  # a checkout on this disk that tells its project; without one, the session does

    @property
    def relative(self) -> str:
        return self.path.removeprefix(self.root).lstrip("/")


class Spellings:
    """Chooses among the names under which sessions know one folder, so that it is counted once."""

    def __init__(self, db: sqlite3.Connection, environment: Environment) -> None:
        self._db = db
        self._environment = environment

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        rows = self._db.execute("SELECT DISTINCT cwd FROM session WHERE project = '' ORDER BY cwd")
        return {folded_path(cwd): cwd for (cwd,) in rows if ignores_case(cwd, self._environment)}

    def usual(self, folder: str) -> str:
        if ignores_case(folder, self._environment):
            folder = self._by_folded.get(folded_path(folder), folder)
        return local_path(folder, self._environment)


def _upwards(folder: str) -> Iterator[str]:
    while (parent := os.path.dirname(folder)) != folder:
        yield folder
        folder = parent


def _inner_worktree(path: str) -> str:
    found = re.match(_INNER_WORKTREE, path) if "worktrees/" in path else None
    return found[0] if found else ""


def place_on_disk(path: str) -> Place:
    """Of a real path, which need not exist."""
    for folder in _upwards(os.path.dirname(path)) if is_local(path) else ():
        if os.path.isfile(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git"):
            return Place(path, max(folder, _inner_worktree(path), key=len), folder)
    return Place(path)


def _likely_root(row: SessionRow, cwd: str, clone: str) -> str:
    """A session may have run below its checkout's root, which only the project's name and layout still tell."""
    if worktree := _inner_worktree(cwd + "/"):
        return worktree
    fold = str.casefold if is_windows_path(row.cwd) else str
    named = [folder for folder in _upwards(cwd) if fold(os.path.basename(folder)) == fold(row.project_name)]
    if named:
        main_checkout = os.path.dirname(row.git_directory)
        return main_checkout if main_checkout in named else named[0]
    above = _upwards(os.path.dirname(cwd)) if clone else ()
    return next((folder for folder in above if os.path.isdir(clone + cwd.removeprefix(folder))), cwd)


def place_of(row: SessionRow, path: str, environment: Environment, clone: str = "") -> Place:
    """`clone` is any checkout of the session's project on this disk."""
    if not is_absolute(path) or "\0" in path + row.cwd:
        return Place(path)
    resolve: Callable[[str], str] = posixpath.normpath if row.machine else resolved
    path = resolve(local_path(path, environment))
    cwd = local_path(row.cwd, environment)
    found = Place(path) if row.machine else place_on_disk(path)
    # Once a session's folder is gone, a repository further up may be another project's.
    is_remembered = row.project and not os.path.isdir(cwd)
    if (found.root and not is_remembered) or not is_absolute(cwd):
        return found
    root = _likely_root(row, resolve(cwd), clone)
    own_start = path[: len(root)]
    root = own_start if is_same_path(own_start, root, environment) else root  # Its letters may differ in case.
    if not is_under(path, root) or is_under(found.root, root):
        return found
    return Place(path, max(root, _inner_worktree(path), key=len))
