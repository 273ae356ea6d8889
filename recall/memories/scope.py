"""Which memories a listing or a search covers."""

import os
from collections.abc import Iterable

from msgspec import Struct

from recall.errors import RecallError, UsageError
from recall.projects.repository import Project, find_project, normalise_remote
from recall.system.folders import Environment, absolute_path
from recall.text.terminal import first_few


class MemoryScope(Struct, frozen=True):
    """Global memories are always covered; besides them, one project's, every project's or none."""

    project_key: str = ""
    all_projects: bool = False

    def covers(self, project_key: str) -> bool:
        """`project_key` is a memory's: empty for a global one."""
        return self.all_projects or project_key in ("", self.project_key)


def resolve_scope(
    known: Iterable[tuple[str, str]],
    cwd: str,
    environment: Environment,
    *,
    project: str | None = None,
    is_global: bool = False,
    all_projects: bool = False,
) -> MemoryScope:
    """`project` is a path, or a key or name among the `known` (key, name) pairs, which are read only in that case.

    Raises `unknown_project` or `ambiguous` if it does not pick out one.
    """
    if [project is not None, is_global, all_projects].count(True) > 1:
        raise UsageError("give only one of --project, --global and --all-projects")
    if is_global or all_projects:
        return MemoryScope(all_projects=all_projects)
    if project is not None:
        return MemoryScope(_project_key(project, known, cwd, environment))
    here = find_project(cwd, environment)
    return MemoryScope(here.key if here else "")


def project_at(path: str, cwd: str, environment: Environment) -> Project | None:
    """The project of a path as the user typed it. The shell leaves the tilde of `--project=~/x` alone."""
    if not path:
        raise UsageError("--project is empty")
    return find_project(absolute_path(path, environment, cwd), environment)


def _is_called(wanted: str, key: str, name: str) -> bool:
    return name.casefold() == wanted or f"/{key.casefold()}".endswith(f"/{wanted}")


def _project_key(given: str, known: Iterable[tuple[str, str]], cwd: str, environment: Environment) -> str:
    at_path = project_at(given, cwd, environment)
    # A bare `api` that is only a subfolder of some repository more likely means the project of that name.
    if at_path and (given.startswith(("/", ".", "~")) or os.path.realpath(os.path.join(cwd, given)) == at_path.root):
        return at_path.key
    pairs = {(key, name) for key, name in known if key}
    keys = sorted({key for key, _ in pairs})
    wanted = normalise_remote(given) or given
    if wanted in keys:
        return wanted
    matches = sorted({key for key, name in pairs if _is_called(wanted.casefold(), key, name)})
    if len(matches) > 1:
        raise RecallError("ambiguous", f"--project {given} is ambiguous: use one of {first_few(matches)}")
    if matches:
        return matches[0]
    if at_path:
        return at_path.key
    choices = f" ({first_few(keys)})" if keys else ""
    message = f"--project {wanted} is neither a folder in a Git repository nor a known project{choices}"
    raise RecallError("unknown_project", message)
