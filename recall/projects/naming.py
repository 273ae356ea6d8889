"""What a user means by a project's path, name or remote. `--project` and `sessions.exclude` both ask here."""

import os
import re
from collections.abc import Iterable
from typing import Literal
from unicodedata import normalize

from msgspec import Struct

from recall.errors import RecallError
from recall.projects.repository import Project, find_project, normalise_remote
from recall.system.folders import Environment, home_folder
from recall.system.paths import is_absolute, path_in_url, portable, resolved, slashed
from recall.system.same_paths import folded_path, local_path, typed_path
from recall.text.terminal import first_few, valid_text

_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")


class Meant(Struct, frozen=True):
    """At most one of `key` and `folder` is set."""

    key: str = ""  # of a known project
    folder: str = ""
    project: Project | None = None  # the one at `folder`


class Exclusion(Struct, frozen=True):
    """An item of `sessions.exclude`. All but `typed` is folded."""

    typed: str
    name: str = ""  # empty if it can only be a path
    folders: tuple[str, ...] = ()
    # If the folder is the top of a repository, these find its other clones and worktrees.
    remote: str = ""
    git_directory: str = ""

    def covers(self, cwd: str, key: str, name: str, git_directory: str) -> bool:
        """Whether it excludes a session that ran in `cwd`, in the project that the other arguments describe."""
        if self.name and (_is_called(self.name, key, name) or _is_in_group(self.name, key)):
            return True
        if self.name and not key and _folded(cwd).endswith("/" + self.name):
            return True
        if (key and _folded(key) == self.remote) or (git_directory and _folded(git_directory) == self.git_directory):
            return True
        places = {_folded(folded_path(place)) for place in (cwd, resolved(local_path(cwd, {})))}
        return any(is_under(place, _folded(folded_path(folder))) for place in places for folder in self.folders)


def is_under(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _folded(text: str) -> str:
    return normalize("NFC", normalize("NFD", valid_text(text)).casefold())


def _expanded(typed: str, environment: Environment) -> str:
    """With a `file:` URL as its path, and a leading variable as its value."""
    if path := path_in_url(typed):
        return path
    typed = slashed(typed)
    variable = re.match(r"\$\{?(\w+)\}?(?=/|$)", typed)
    if not variable:
        return typed
    value = slashed(home_folder(environment)) if variable[1] == "HOME" else environment.get(variable[1])
    return value + typed[variable.end() :] if value else typed


def _is_path(text: str) -> bool:
    return is_absolute(text) or text.startswith("~") or text.partition("/")[0] in (".", "..")


def _folder(text: str, environment: Environment, base: str) -> str:
    """Keyboards and file systems differ in how they compose accents, so the form that exists is taken."""
    paths = [typed_path(one, environment, base) for one in (text, *(normalize(form, text) for form in _FORMS))]
    return next(filter(os.path.isdir, paths), paths[0])


def as_key(typed: str) -> str:
    """A URL in the form of a project's key, and so without credentials. A name stays as it is."""
    text = typed.strip()
    if url := re.fullmatch(r"([\w+]+)://([^?#]*).*", text):
        address = url[2]
        if url[1].lower().startswith("http"):  # It may be copied from a browser, on any page of the project.
            address = re.sub(r"^((?:[^/]+/){3,}?)(?:-|tree|blob|src|pulls?|issues|commits?)(?:/.*)?$", r"\1", address)
        text = normalise_remote(f"ssh://{address}") or address.rpartition("@")[2]
    else:
        text = normalise_remote(text) or re.sub(r"^[^/@]+@(?=[^/]+\.[^/]+/)", "", text)
    return re.sub(r"(?i)\.git$", "", text.rstrip("/"))


def _comparable(key: str) -> str:
    return _folded(key).removeprefix("www.")


def _is_called(wanted: str, key: str, name: str) -> bool:
    return _folded(name).removesuffix(".git") == wanted or f"/{_comparable(key)}".endswith(f"/{wanted}")


def _is_in_group(wanted: str, key: str) -> bool:
    """`wanted` is a host, or a host and an owner."""
    return wanted != "local" and _comparable(key).startswith(wanted + "/")


def resolve_project(typed: str, known: Iterable[tuple[str, str]], cwd: str, environment: Environment) -> Meant:
    """The one project that `typed` names. `known` holds keys with their names. Raises `ambiguous`."""
    text = _expanded(typed, environment)
    folder = _folder(text, environment, cwd)
    here = Meant(folder=folder, project=find_project(folder, environment))
    # A bare `api` that is only a subfolder of some repository more likely means the project of that name.
    if _is_path(text) or (here.project and here.project.root == resolved(folder)):
        return here
    if key := _known_key(typed, {(key, name) for key, name in known if key}):
        return Meant(key=key)
    if os.path.isdir(folder):
        return here
    folder = _folder(text, environment, slashed(home_folder(environment)))
    return Meant(folder=folder, project=find_project(folder, environment)) if os.path.isdir(folder) else Meant()


def _known_key(typed: str, known: set[tuple[str, str]]) -> str:
    """The closest kind of match decides."""
    exact = as_key(typed)
    wanted = _comparable(exact)
    for keys in (
        {key for key, _ in known if key in (typed, exact)},
        {key for key, name in known if _is_called(wanted, key, name)},
        {key for key, _ in known if _is_in_group(wanted, key)},
    ):
        if len(keys) > 1:
            raise RecallError("ambiguous", f"--project {exact} is ambiguous: use one of {first_few(sorted(keys))}")
        if keys:
            return keys.pop()
    return ""


def resolve_exclusion(typed: str, environment: Environment) -> Exclusion:
    """Where `--project` must choose one meaning, this takes all. A relative path starts at the home folder."""
    text = _expanded(re.sub(r"/\*{1,2}$", "/", slashed(portable(typed.strip()))), environment)
    if not text or "\0" in text:
        return Exclusion(typed)
    if (not _is_path(text) and normalise_remote(text)) or "://" in text:
        return Exclusion(as_key(text), _comparable(as_key(text)))  # A URL may hold a password.
    folder = _folder(text, environment, slashed(home_folder(environment)))
    folder = folder.removesuffix("/.git")
    real = resolved(folder)
    project = find_project(real, environment) if os.path.lexists(f"{real}/.git") else None
    return Exclusion(
        typed,
        name="" if _is_path(text) else _comparable(as_key(text)),
        folders=tuple(sorted({_folded(folder), _folded(real)})),
        remote=_folded(project.remote) if project else "",
        git_directory=_folded(project.common_directory) if project else "",
    )
