"""Which project a folder belongs to: its nearest Git repository, named by the normalised `origin` remote."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from recall.system.files import read_regular, write_atomically
from recall.system.folders import GIT_SYSTEM_FILES, Environment, cache_folder, home_folder, xdg_config_folder
from recall.system.paths import real_path
from recall.system.same_paths import local_path, with_stored_case
from recall.text.terminal import valid_text

_SCP_LIKE = re.compile(r"(?:[^/@]*@)?(\[[^\]/]+\]|[^/:@]+):(.+)")
_WRITTEN_ORIGIN = re.compile(r'^\[remote "origin"\][^\[]*?^\s*url *= *(.+)', re.MULTILINE)
_NO_SUCH_REMOTE = 2  # Git's exit code


class Project(Struct, frozen=True):
    key: str  # the remote, else local/<name>
    name: str  # of the root folder
    remote: str  # normalised; empty if there is none
    root: str
    common_directory: str

    @property
    def identity(self) -> str:
        """Like `key`, but it tells two `local/api` apart, and the worktrees of one agree."""
        return self.remote or f"local:{valid_text(self.common_directory)}"


def normalise_remote(url: str) -> str:
    """`host/path` for a network remote, without credentials; empty for anything else."""
    url = url.strip()
    if "://" in url:
        from urllib.parse import unquote, urlsplit

        try:
            parts = urlsplit(url)
        except ValueError:
            return ""
        if parts.scheme not in ("http", "https", "ssh", "git"):
            return ""
        host = parts.hostname or ""
        path = unquote(parts.path)
    elif match := _SCP_LIKE.fullmatch(url):
        host = match[1].strip("[]")
        path = match[2]
    else:
        return ""
    path = path.strip("/").removesuffix(".git")
    return valid_text(f"{host.lower()}/{path}") if host and path else ""


def find_project(folder: str, environment: Environment) -> Project | None:
    """The nearest repository at or above `folder`. None outside Git, and for a folder that does not exist."""
    folder = with_stored_case(folder, environment)
    if not os.path.isdir(folder):
        return None
    for root in _upwards(real_path(folder), environment):
        if directories := _git_directories(root, environment):
            own, common = directories
            remote = _origin(own, common, environment)
            name = valid_text(os.path.basename(root))
            name = name if name.strip() else "root"
            return Project(remote or f"local/{name}", name, remote, root, common)
    return None


def _upwards(folder: str, environment: Environment) -> Iterator[str]:
    listed = environment.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    ceilings = {real_path(path) for path in listed if os.path.isabs(path)}
    yield folder
    while (parent := os.path.dirname(folder)) != folder and parent not in ceilings:
        yield parent
        folder = parent


def _read(path: str | Path) -> str:
    try:
        return os.fsdecode(read_regular(path))
    except OSError:
        return ""


def _git_directories(root: str, environment: Environment) -> tuple[str, str] | None:
    """The work tree's own Git directory, and the one it shares with other worktrees."""
    own = os.path.join(root, ".git")
    if not os.path.isdir(own):
        pointer = _read(own)
        if not pointer.startswith("gitdir: "):
            return None
        named = local_path(pointer.removeprefix("gitdir: ").rstrip("\r\n"), environment)
        own = with_stored_case(os.path.join(root, named), environment)
    if not os.path.lexists(os.path.join(own, "HEAD")):
        return None
    common = os.path.join(own, _read(os.path.join(own, "commondir")).rstrip("\r\n"))
    return (own, real_path(common)) if os.path.isdir(os.path.join(common, "objects")) else None


def _origin(own: str, common: str, environment: Environment) -> str:
    """Git's answer, or without a working Git the URL as it is written.

    Starting Git slows a search, so once it has confirmed the written URL, a checksum of its settings is cached.
    """
    settings = [_read(f"{common}/config"), *_other_settings(own, environment)]
    match = _WRITTEN_ORIGIN.search(settings[0])
    written = normalise_remote(match[1]) if match else ""
    checksum = f"{zlib.crc32(ascii(settings).encode()):08x}"
    confirmation = cache_folder(environment) / "git" / str(os.stat(own).st_ino)
    if _read(confirmation) == checksum:
        return written
    answer = _ask_git(own, environment)
    includes_other_files = "[include" in "".join(settings).lower()
    if answer == written and not includes_other_files:
        with suppress(OSError):
            write_atomically(confirmation, checksum.encode(), sync=False)
    return written if answer is None else answer


def _other_settings(own: str, environment: Environment) -> list[str]:
    """The files and variables, besides the repository's own configuration, that can rewrite a URL."""
    variables = {name: value for name, value in environment.items() if name.startswith("GIT_CONFIG")}
    user_files = (home_folder(environment) / ".gitconfig", xdg_config_folder(environment) / "git/config")
    named_files = (variables.get("GIT_CONFIG_GLOBAL", ""), variables.get("GIT_CONFIG_SYSTEM", ""))
    paths: list[str | Path] = [f"{own}/config.worktree", *user_files, *named_files, *GIT_SYSTEM_FILES]
    return [*map(_read, paths), repr(variables)]


def _ask_git(own: str, environment: Environment) -> str | None:
    """None if Git is missing or fails. Naming the directory lets it read a repository that another user owns."""
    import subprocess

    from recall.system.programs import runnable

    command = ["git", "--git-dir", own, "remote", "get-url", "origin"]
    # Inside a Git hook, GIT_COMMON_DIR may point to another repository.
    variables = {name: value for name, value in environment.items() if name != "GIT_COMMON_DIR"}
    try:
        done = subprocess.run(
            runnable(command), env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=5
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return normalise_remote(os.fsdecode(done.stdout)) if done.returncode in (0, _NO_SUCH_REMOTE) else None
