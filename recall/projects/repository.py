"""Which project a folder belongs to: its nearest Git repository, named by the normalised `origin` remote.

Every search asks, so Git's files are read directly. Git itself runs only when they need interpreting.
"""

import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from recall.system.files import read_regular
from recall.text.terminal import valid_text

_SCP_LIKE = re.compile(r"(?:[^/@]*@)?(\[[^\]/]+\]|[^/:@]+):(.+)")
_SECTION = re.compile(r'\[([A-Za-z0-9-]+)(?:[ \t]+"([^"\\]*)")?\]\s*(?:[#;].*)?')
_SETTING = re.compile(r"([A-Za-z][A-Za-z0-9-]*)\s*(?:=\s*(.*))?")
_PLAIN_VALUE = re.compile(r'[^\s"\\#;]+')
# Where the system file is depends on how Git was built.
_SYSTEM_FILES = (
    "/etc/gitconfig",
    "/usr/local/etc/gitconfig",
    "/opt/homebrew/etc/gitconfig",
    "/Library/Developer/CommandLineTools/usr/share/git-core/gitconfig",
)
# Set inside Git hooks, where they would make Git answer for another repository than the folder's.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")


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
        try:
            parts = urlsplit(url)
        except ValueError:
            return ""
        if parts.scheme not in ("http", "https", "ssh", "git"):
            return ""
        host, path = parts.hostname or "", unquote(parts.path)
    elif match := _SCP_LIKE.fullmatch(url):
        host, path = match[1].strip("[]"), match[2]
    else:
        return ""
    path = path.strip("/").removesuffix(".git")
    return valid_text(f"{host.lower()}/{path}") if host and path else ""


def find_project(folder: str, environment: Mapping[str, str]) -> Project | None:
    """The nearest repository at or above `folder`. None outside Git, and for a folder that does not exist."""
    if not os.path.isdir(folder):
        return None
    for root in _upwards(os.path.realpath(folder), environment):
        if directories := _git_directories(root):
            remote = normalise_remote(_origin(root, *directories, environment))
            name = valid_text(os.path.basename(root))
            name = name if name.strip() else "root"
            return Project(remote or f"local/{name}", name, remote, root, directories[1])
    return None


def _upwards(folder: str, environment: Mapping[str, str]) -> Iterator[str]:
    listed = environment.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    ceilings = {os.path.realpath(path) for path in listed if os.path.isabs(path)}
    yield folder
    while (parent := os.path.dirname(folder)) != folder and parent not in ceilings:
        yield (folder := parent)


def _read(path: str) -> str:
    try:
        return os.fsdecode(read_regular(path))
    except OSError:
        return ""


def _git_directories(root: str) -> tuple[str, str] | None:
    """The work tree's own Git directory, and the one it shares with other worktrees."""
    own = os.path.join(root, ".git")
    if not os.path.isdir(own):
        pointer = _read(own)
        if not pointer.startswith("gitdir: "):
            return None
        own = os.path.join(root, pointer.removeprefix("gitdir: ").rstrip("\r\n"))
    if not os.path.lexists(os.path.join(own, "HEAD")):
        return None
    common = os.path.join(own, _read(os.path.join(own, "commondir")).rstrip("\r\n"))
    return (own, os.path.realpath(common)) if os.path.isdir(os.path.join(common, "objects")) else None


def _origin(root: str, own: str, common: str, environment: Mapping[str, str]) -> str:
    urls, sure = _scan_config(_read(os.path.join(common, "config")))
    sure = (
        sure
        and not environment.get("GIT_CONFIG_COUNT")
        and not environment.get("GIT_CONFIG_PARAMETERS")
        and all(_scan_config(_read(path)) == ([], True) for path in _other_config_files(own, environment))
        and not any(os.path.exists(os.path.join(common, legacy, "origin")) for legacy in ("remotes", "branches"))
    )
    written = urls[0] if urls else ""
    return written if sure else _ask_git(root, environment) or written


def _other_config_files(own: str, environment: Mapping[str, str]) -> Iterator[str]:
    yield os.path.join(own, "config.worktree")
    if "GIT_CONFIG_GLOBAL" in environment:
        yield environment["GIT_CONFIG_GLOBAL"]
    else:
        home = environment.get("HOME", "")
        yield f"{home}/.gitconfig"
        yield os.path.join(environment.get("XDG_CONFIG_HOME") or f"{home}/.config", "git", "config")
    yield from [environment["GIT_CONFIG_SYSTEM"]] if "GIT_CONFIG_SYSTEM" in environment else _SYSTEM_FILES


def _scan_config(text: str) -> tuple[list[str], bool]:
    """The origin URLs in a configuration file, and whether it is certain that Git would use them as they stand."""
    urls, sure = [], True
    section, subsection = "", ""
    for line in map(str.strip, text.split("\n")):
        if not line or line[0] in "#;":
            continue
        if header := _SECTION.fullmatch(line):
            section, subsection = header[1].lower(), header[2]
        elif (setting := _SETTING.fullmatch(line)) and not line.endswith("\\"):
            name, value = setting[1].lower(), setting[2] or ""
            if section in ("include", "includeif") or name == "insteadof":
                sure = False
            elif (section, subsection, name) == ("remote", "origin", "url"):
                if _PLAIN_VALUE.fullmatch(value):
                    urls.append(value)
                else:
                    sure = False
        else:
            section, sure = "", False
    return urls, sure


def _ask_git(root: str, environment: Mapping[str, str]) -> str:
    """Empty if Git is missing, refuses the repository or knows no origin."""
    import subprocess

    try:
        answer = subprocess.run(
            ["git", "remote", "get-url", "origin"],
            cwd=root,
            env={name: value for name, value in environment.items() if name not in _REPOSITORY_VARIABLES},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=5,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(answer.stdout)
