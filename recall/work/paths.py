"""Which file a path means: the same one in every clone and worktree of a project, and through symbolic links."""

import os
import posixpath
from contextlib import suppress
from typing import NamedTuple

from recall.config import Config
from recall.errors import UsageError
from recall.index.read.places import Place, place_of, place_on_disk
from recall.index.schema import SessionRow
from recall.projects.naming import is_under
from recall.projects.repository import find_project
from recall.system.folders import Environment, absolute_path
from recall.system.paths import real_path, resolved
from recall.system.same_paths import ignores_case, is_same_path, typed_path
from recall.text.terminal import valid_text


class File(NamedTuple):
    place: Place
    project: frozenset[str]  # its remote and its Git directory, as far as they are known; either identifies it
    environment: Environment  # It tells which paths are one.

    def is_same(self, other: "File") -> bool:
        has_same_path = is_same_path(self.place.path, other.place.path, self.environment)
        if not self.project & other.project:
            return has_same_path and not (self.project and other.project)
        is_caseless = any(ignores_case(file.place.path, self.environment) for file in (self, other))
        fold = str.casefold if is_caseless else str
        return has_same_path or fold(self.place.relative) == fold(other.place.relative)

    def name_for(self, other: "File") -> str | None:
        """The other file's path in this one's checkout, if it has one."""
        if self.project & other.project:
            return other.place.relative
        root = self.place.root
        return Place(other.place.path, root).relative if is_under(other.place.path, root) else None


class Locator:
    """It remembers what it saw on the disk, so it serves one request."""

    def __init__(self, config: Config, cwd: str) -> None:
        self._environment = config.environment
        self._cwd = cwd
        self._projects: dict[str, frozenset[str]] = {"": frozenset()}
        self._files: dict[tuple[str, ...], File] = {}
        self._checkout = place_on_disk(posixpath.join(real_path(cwd), "any")).repository

    def _project_at(self, repository: str) -> frozenset[str]:
        if repository not in self._projects:
            project = find_project(repository, self._environment)
            names = (project.remote, valid_text(project.common_directory)) if project else ()
            self._projects[repository] = frozenset(filter(None, names))
        return self._projects[repository]

    def checkout_of(self, project: frozenset[str]) -> str:
        """The caller's checkout, if it is one of this project."""
        return self._checkout if project & self._project_at(self._checkout) else ""

    def typed(self, typed: str) -> File:
        if not typed.strip() or "\0" in typed:
            raise UsageError(f"{typed!r} is not a path")
        place = place_on_disk(resolved(typed_path(typed, self._environment, self._cwd)))
        return File(Place(*map(valid_text, place)), self._project_at(place.repository), self._environment)

    def recorded(self, row: SessionRow, path: str) -> File:
        key = (path, row.cwd, row.project, row.git_directory, row.machine)
        if key not in self._files:
            self._files[key] = self._find(row, path)
        return self._files[key]

    def _find(self, row: SessionRow, path: str) -> File:
        if path.startswith("~/") and not row.machine:
            path = absolute_path(path, self._environment)
        remote = "" if row.project.startswith("local/") else row.project
        remembered = frozenset(filter(None, (remote, row.git_directory)))
        place = place_of(row, path, self._environment, self.checkout_of(remembered))
        if place.repository or not place.root:
            return File(place, self._project_at(place.repository), self._environment)
        return File(place, remembered, self._environment)


def names_of(file: File) -> set[str]:
    """Its own, and those of the links to it that lie beside it or at the root, as CLAUDE.md often is to AGENTS.md."""
    names = {os.path.basename(file.place.path)}
    for folder in {os.path.dirname(file.place.path), file.place.repository}:
        with suppress(OSError, ValueError), os.scandir(folder) as listed:
            names |= {item.name for item in listed if item.is_symlink() and real_path(item) == file.place.path}
    return names
