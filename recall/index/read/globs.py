"""What `--file` selects: a file, the files in a folder, or those that match a glob."""

import os
import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

from recall.projects.naming import is_under
from recall.system.folders import Environment, absolute_path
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


class FilePattern:
    """A relative one also matches as the tail of a longer path, so that other clones and worktrees count."""

    def __init__(self, typed: str, environment: Environment, cwd: str) -> None:
        self._typed = typed = composed(typed)
        self._whole = composed(absolute_path(typed, environment, cwd))
        is_relative = not os.path.isabs(typed) and not typed.startswith("~")
        self._tail = "/" + os.path.normpath(typed) if is_relative else None

    @property
    def fixed_text(self) -> str:
        """Every path that matches holds this, however its accents are encoded."""
        return max(re.split(rf"{_WILDCARD}|[^ -~]", os.path.basename(self._whole)), key=len)

    def select(self, paths: Collection[str]) -> set[str]:
        chosen = self._select(set(map(composed, paths)))
        return {path for path in paths if composed(path) in chosen}

    def _select(self, paths: Collection[str]) -> set[str]:
        """It is a glob only if it names none of the paths as it stands: brackets are common in real names."""
        tail = self._tail
        named = {path for path in paths if is_under(path, self._whole) or (tail and f"{tail}/" in f"/{path}/")}
        if named or not re.search(_WILDCARD, self._typed):
            return named
        globs = [self._whole, f"**{tail}"] if tail else [self._whole]
        inside = ["**", "*"] if self._typed.endswith("/") else []
        patterns = [glob.split("/") + inside for glob in globs]
        return {path for path in paths if any(_matches(path.split("/"), pattern) for pattern in patterns)}
