"""The project of each folder that a session ran in, remembered so that it outlives the folder."""

from pathlib import Path, PurePosixPath

from msgspec import Struct

from recall.config import Config
from recall.errors import Notice, RecallError
from recall.projects.repository import find_project, normalise_remote
from recall.storage.documents import read_document, write_document
from recall.system.folders import Environment, home_folder
from recall.system.paths import is_absolute, is_local, real_path
from recall.system.same_paths import is_folder_here, local_path
from recall.text.terminal import valid_text

_PROJECTS_VERSION = 1


class KnownProject(Struct, frozen=True, rename="camel"):
    key: str = ""
    name: str = ""
    git_directory: str = ""


class _Document(Struct):
    version: int
    folders: dict[str, KnownProject]


def _path(config: Config) -> Path:
    return config.data_directory / "projects.json"


def load_projects(config: Config) -> tuple[dict[str, KnownProject], Notice | None]:
    """A warning means that the file could not be read, and so must not be rewritten."""
    try:
        document = read_document(_path(config), _Document, _PROJECTS_VERSION)
    except RecallError as error:
        return {}, Notice(error.type, error.message, str(_path(config)))
    return document.folders if document else {}, None


def save_projects(config: Config, folders: dict[str, KnownProject]) -> None:
    write_document(_path(config), _Document(_PROJECTS_VERSION, dict(sorted(folders.items()))))


def project_on_disk(folder: str, environment: Environment) -> KnownProject | None:
    folder = local_path(folder, environment)
    found = find_project(folder, environment) if is_local(folder) else None
    return KnownProject(found.key, found.name, valid_text(found.common_directory)) if found else None


def project_above(folder: str, remembered: dict[str, KnownProject], environment: Environment) -> KnownProject:
    """For a folder that is gone, such as a worktree: the project of the nearest one above that is known or exists."""
    if not is_gone(folder, environment):
        return KnownProject()
    by_git_directory = {project.git_directory: project for project in remembered.values()}
    home = home_folder(environment)
    for parent in PurePosixPath(folder).parents:
        if is_folder_here(str(parent), environment):
            found = project_on_disk(str(parent), environment)
            # A repository of dotfiles lies above every project, and is none of them.
            return found if found and found.git_directory != real_path(home / ".git") else KnownProject()
        if known := remembered.get(str(parent)) or by_git_directory.get(str(parent / ".git")):
            return known
    return KnownProject()


def is_gone(folder: str, environment: Environment) -> bool:
    return is_absolute(folder) and not is_folder_here(folder, environment)


def key_of_lost_folder(folder: str, environment: Environment) -> str:
    """All that is left of a project that was never seen is its folder's name. Empty if the folder exists."""
    return f"local/{PurePosixPath(folder).name}" if is_gone(folder, environment) else ""


def project_of_remote(url: str) -> KnownProject:
    key = normalise_remote(url)
    return KnownProject(key, key.rpartition("/")[2])
