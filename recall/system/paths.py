"""Inside recall a path has forward slashes on every system: `C:/Users/dev/shop`, `//server/share/shop`.

A path comes from this system, which `slashed` spells, or from a record that any system may have written, which
`portable` does. What compares paths of different systems is in `same_paths`.
"""

import os
import posixpath
import re
import sys

_WINDOWS = r"[A-Za-z]:(?:[\\/]|$)|\\\\[^\\/]+[\\/]|//[^\\/]+/"
_EXTENDED = r"(?i)^//[?.]/(?:(?=[a-z]:)|(unc/))"
_WSL_HOST = r"(?i)^//wsl(?:\$|\.localhost)/"


def is_windows_path(path: str) -> bool:
    """It starts with a drive or a share."""
    return (path[1:2] == ":" or path[:2] in ("\\\\", "//")) and re.match(_WINDOWS, path) is not None


def is_absolute(path: str) -> bool:
    """On whichever system it was written."""
    return path.startswith("/") or is_windows_path(path)


def is_local(path: str, platform: str = sys.platform) -> bool:
    """It is absolute, and of a form that this system can look up."""
    return "\0" not in path and is_absolute(path) and is_windows_path(path) == (platform == "win32")


def portable(path: str) -> str:
    """One spelling for the many that Windows has of an absolute path. Any other path stays as it is."""
    if not is_windows_path(path):
        return path
    if path.startswith("//") and not re.match(f"{_WSL_HOST}|//[?.]/", path):
        return path  # POSIX allows this too.
    path = re.sub(_EXTENDED, lambda prefix: "//" if prefix[1] else "", path.replace("\\", "/"))
    path = re.sub(_WSL_HOST, "//wsl.localhost/", path)
    if path[1] == ":":
        return path[:2].upper() + posixpath.normpath("/" + path[2:].lstrip("/"))
    return posixpath.normpath(path)


def slashed(path: str | os.PathLike[str], platform: str = sys.platform) -> str:
    """A path that this system gave or is to be given. Only on Windows is a backslash no part of a name."""
    text = os.fspath(path)
    return portable(text).replace("\\", "/") if platform == "win32" else text


def full_path(path: str | os.PathLike[str]) -> str:
    return slashed(os.path.abspath(path))


def real_path(path: str | os.PathLike[str]) -> str:
    return slashed(os.path.realpath(path))


def resolved(path: str) -> str:
    """`real_path` for a path that may be another system's, which stays as it is."""
    return real_path(path) if is_local(path) else path


def current_folder() -> str:
    return slashed(os.getcwd())


def joined(folder: str, path: str) -> str:
    """What a program meant by `path` while it ran in `folder`, by the rules of that folder's system."""
    if not is_windows_path(folder):
        return posixpath.normpath(posixpath.join(folder, path))
    folder = portable(folder)
    path = re.sub(r"^/([A-Za-z])(?=/)", r"\1:", path) if folder[1] == ":" else path  # as Git Bash writes a drive
    if path.startswith("/") and not is_windows_path(path):
        return posixpath.normpath(path)
    if not is_windows_path(path):
        start = re.sub(r"^(.:|//[^/]+/[^/]+).*", r"\1", folder) if path.startswith("\\") else folder
        path = f"{start}/{path}"
    path = posixpath.normpath(portable(path).replace("\\", "/"))
    # Within one session a folder keeps one spelling, so that its files can be named from there.
    if folder[1] == ":" and path[: len(folder) + 1].lower() == folder.lower() + "/":
        return folder + path[len(folder) :]
    return portable(path)


def recorded_path(path: str, cwd: str) -> str:
    """A tool's argument as an absolute path, where it is a path and the session's folder is known."""
    if path[:1] == cwd[:1] == "/" and cwd[1:2] != "/":  # nearly always
        return path
    if not path.strip() or path.startswith("~") or "://" in path:
        return path
    if is_windows_path(cwd):
        return joined(cwd, path)
    if not cwd.startswith("/"):
        return portable(path)
    return path if path.startswith("/") else joined(cwd, path)


def path_in_url(url: str) -> str:
    """Of a `file:` URL. Empty for any other text."""
    from urllib.parse import unquote

    if not (parts := re.fullmatch(r"(?is)file://(?:localhost)?([^/]*)(/.*)", url)):
        return ""
    path = unquote(parts[2])
    if parts[1]:
        return portable(f"//{unquote(parts[1])}{path}")
    return portable(path[1:]) if re.match(r"/[A-Za-z]:(/|$)", path) else path
