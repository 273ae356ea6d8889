"""What `--file` selects: a file, the files in a folder, or those that match a glob."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from fnmatch import fnmatchcase

from recall.projects.naming import is_under
from recall.system.folders import Environment
from recall.system.paths import is_absolute, is_windows_path, portable, slashed
from recall.system.same_paths import comparable, ignores_case, plain_paths, typed_path
from recall.text.accents import composed

_WILDCARD = r"[*?]|\[[^/]*\]"


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    """A part may also match to the letter, as `[id]` does in `app/[id]/*.tsx`."""
    if pattern[-1] not in ("**", parts[-1]) and not fnmatchcase(parts[-1], pattern[-1]):
        return False
    reached = {0}  # how many parts the pattern so far can have used up
    for wanted in pattern:
        if wanted == "**" and reached:
            reached = set(range(min(reached), len(parts) + 1))
        else:
            left = reached - {len(parts)}
            reached = {used + 1 for used in left if parts[used] == wanted or fnmatchcase(parts[used], wanted)}
    return len(parts) in reached


def _named(paths: set[str], whole: str, tail: str) -> set[str]:
    return {path for path in paths if is_under(path, whole) or (tail and f"{tail}/" in f"/{path}/")}


class FilePattern:
    """A relative one also matches as the tail of a longer path, so that other clones and worktrees count."""

    def __init__(self, typed: str, environment: Environment, cwd: str) -> None:
        self._environment = environment
        self._whole = composed(typed_path(typed, environment, cwd))
        self._is_folder = typed.endswith("/") or (typed.endswith("\\") and ignores_case(self._whole, environment))
        typed = composed(slashed(portable(typed)))
        self._is_glob = re.search(_WILDCARD, typed) is not None
        is_relative = not is_absolute(typed) and not typed.startswith("~")
        self._tail = "/" + posixpath.normpath(typed) if is_relative else ""

    @property
    def fixed_text(self) -> str:
        """Every path that matches holds this, however its accents are encoded and in some case."""
        name = os.path.basename(self._whole).rpartition("\\")[2]
        return max(re.split(rf"{_WILDCARD}|[^ -~]", name), key=len)

    def select(self, paths: Collection[str]) -> set[str]:
        chosen = self._select(set(map(composed, paths)))
        return {path for path in paths if composed(path) in chosen}

    def _select(self, paths: set[str]) -> set[str]:
        """It is a glob only if it names none of the paths as it stands: brackets are common in real names."""
        plain = plain_paths(paths, self._whole, self._environment)
        others = paths - plain
        named = _named(plain, self._whole, self._tail) | self._among_others(others, _named)
        if named or not self._is_glob:
            return named
        return self._globbed(plain, self._whole, self._tail) | self._among_others(others, self._globbed)

    def _globbed(self, paths: set[str], whole: str, tail: str) -> set[str]:
        globs = [whole, f"**{tail}"] if tail else [whole]
        inside = ["**", "*"] if self._is_folder else []
        patterns = [glob.split("/") + inside for glob in globs]
        return {path for path in paths if any(_matches(path.split("/"), pattern) for pattern in patterns)}

    def _among_others(self, paths: set[str], select: Callable[[set[str], str, str], set[str]]) -> set[str]:
        """Each of these is compared by the rules of its own system."""
        chosen = set()
        for path in paths:
            spelt, whole = comparable(path, self._whole, self._environment)
            tail = self._tail
            if tail and is_windows_path(path):
                tail = posixpath.normpath(tail.replace("\\", "/"))
            if ignores_case(path, self._environment) or ignores_case(self._whole, self._environment):
                tail = tail.casefold()
            if select({spelt}, whole, tail):
                chosen.add(path)
        return chosen
