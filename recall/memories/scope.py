"""Which memories a listing or a search covers."""

from collections.abc import Iterable

from msgspec import Struct

from recall.errors import RecallError, UsageError
from recall.projects.naming import Meant, resolve_project
from recall.projects.repository import find_project, normalise_remote
from recall.system.folders import Environment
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
    """`project` is a path, or names one of the `known` (key, name) pairs.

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


def find_meant(given: str, known: Iterable[tuple[str, str]], cwd: str, environment: Environment) -> Meant:
    if not given:
        raise UsageError("--project is empty")
    return resolve_project(given, known, cwd, environment)


def _project_key(given: str, known: Iterable[tuple[str, str]], cwd: str, environment: Environment) -> str:
    pairs = set(known)
    meant = find_meant(given, pairs, cwd, environment)
    if key := meant.project.key if meant.project else meant.key:
        return key
    keys = sorted({key for key, _ in pairs if key})
    choices = f" ({first_few(keys)})" if keys else ""
    shown = normalise_remote(given) or given
    message = f"--project {shown} is neither a folder in a Git repository nor a known project{choices}"
    raise RecallError("unknown_project", message)
