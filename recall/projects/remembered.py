"""The project of each folder that a session ran in, remembered so that it outlives the folder."""

import os
from pathlib import Path

from msgspec import Struct

from recall.config import Config
from recall.errors import Notice, RecallError
from recall.projects.repository import find_project, normalise_remote
from recall.storage.documents import read_document, write_document
from recall.system.folders import Environment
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
    found = find_project(folder, environment) if os.path.isabs(folder) and "\0" not in folder else None
    return KnownProject(found.key, found.name, valid_text(found.common_directory)) if found else None


def project_of_remote(url: str) -> KnownProject:
    key = normalise_remote(url)
    return KnownProject(key, key.rpartition("/")[2])
