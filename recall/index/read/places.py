"""Where in its checkout a recorded path lies, even if that checkout is gone or on another machine."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from recall.index.schema import SessionRow
from recall.projects.naming import is_under

# Harnesses keep short-lived worktrees inside the main checkout.
_INNER_WORKTREE = r".*/\.(?:\w+/)?worktrees/[^/]+(?=/)"


class Place(NamedTuple):
    path: str  # with symbolic links resolved, where it is on this machine
    root: str = ""  # its checkout, else the session's folder if it is in there
    repository: str = ""  # a checkout on this disk that tells its project; without one, the session does

    @property
    def relative(self) -> str:
        return self.path.removeprefix(self.root).lstrip("/")


def _upwards(folder: str) -> Iterator[str]:
    while (parent := os.path.dirname(folder)) != folder:
        yield folder
        folder = parent


def _inner_worktree(path: str) -> str:
    found = re.match(_INNER_WORKTREE, path) if "worktrees/" in path else None
    return found[0] if found else ""


def place_on_disk(path: str) -> Place:
    """Of a real path, which need not exist."""
    for folder in _upwards(os.path.dirname(path)):
        if os.path.isfile(f"{folder}/.git/HEAD") or os.path.isfile(f"{folder}/.git"):
            return Place(path, max(folder, _inner_worktree(path), key=len), folder)
    return Place(path)


def _likely_root(row: SessionRow, cwd: str, clone: str) -> str:
    """A session may have run below its checkout's root, which only the project's name and layout still tell."""
    if worktree := _inner_worktree(cwd + "/"):
        return worktree
    named = [folder for folder in _upwards(cwd) if os.path.basename(folder) == row.project_name]
    if named:
        main_checkout = os.path.dirname(row.git_directory)
        return main_checkout if main_checkout in named else named[0]
    above = _upwards(os.path.dirname(cwd)) if clone else ()
    return next((folder for folder in above if os.path.isdir(clone + cwd.removeprefix(folder))), cwd)


def place_of(row: SessionRow, path: str, clone: str = "") -> Place:
    """`clone` is any checkout of the session's project on this disk."""
    if not os.path.isabs(path) or "\0" in path + row.cwd:
        return Place(path)
    resolve = os.path.normpath if row.machine else os.path.realpath
    path = resolve(path)
    found = Place(path) if row.machine else place_on_disk(path)
    # Once a session's folder is gone, a repository further up may be another project's.
    is_remembered = row.project and not os.path.isdir(row.cwd)
    if (found.root and not is_remembered) or not os.path.isabs(row.cwd):
        return found
    root = _likely_root(row, resolve(row.cwd), clone)
    if not is_under(path, root) or is_under(found.root, root):
        return found
    return Place(path, max(root, _inner_worktree(path), key=len))
