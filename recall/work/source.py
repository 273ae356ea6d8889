"""The file that `blame` is asked about: its name and range, its bytes, and its lines with secrets masked."""

import codecs
import os
import re
from typing import NamedTuple

from recall.archive.settings import masker_of
from recall.config import Config
from recall.errors import RecallError, UsageError, describe
from recall.projects.naming import is_under
from recall.projects.repository import find_project
from recall.system.paths import resolved
from recall.system.same_paths import typed_path, with_stored_case
from recall.system.shell import shell_line
from recall.text.terminal import counted, valid_text

_LARGEST = 20_000_000


class Target(NamedTuple):
    typed: str  # without the range
    path: str
    first: int | None = None
    last: int | None = None

    def numbers(self, length: int) -> range:
        """The lines that were asked for, from 1. A range may run past the end, but not start there."""
        if self.first is None or self.last is None:
            return range(1, length + 1)
        if self.first > length:
            raise UsageError(f"{self.typed} has {counted(length, 'line')}, so there is no line {self.first}")
        return range(self.first, min(self.last, length) + 1)


def read_target(target: str, config: Config, cwd: str, *, confined: bool) -> Target:
    """`PATH`, `PATH:LINE` or `PATH:FIRST-LAST`. A file whose own name ends like a range wins."""
    if not target or "\0" in target:
        raise UsageError("name a file, as PATH, PATH:LINE or PATH:FIRST-LAST")

    def exists(typed: str) -> bool:
        path = typed_path(typed, config.environment, cwd)
        return (not confined or _is_in_project(path, config, cwd)) and os.path.lexists(path)

    typed, _, suffix = target.rpartition(":")
    numbers = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", suffix)
    if not typed or exists(target) or not (numbers or exists(typed)):
        return Target(target, typed_path(target, config.environment, cwd))
    if not numbers:
        raise UsageError(f"{suffix!r} is not a range of lines: write {typed}:12 or {typed}:12-30")
    first = int(numbers[1])
    last = int(numbers[2] or first)
    if first < 1:
        raise UsageError(f"lines are counted from 1, so {target} is not a range")
    if last < first:
        raise UsageError(f"the range in {target} ends before it starts")
    return Target(typed, typed_path(typed, config.environment, cwd), first, last)


def _is_in_project(path: str, config: Config, cwd: str) -> bool:
    project = find_project(cwd, config.environment)
    real = with_stored_case(resolved(path), config.environment)
    return is_under(real, project.root if project else with_stored_case(resolved(cwd), config.environment))


def decode(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8", "replace")


def read_file(target: Target, config: Config, cwd: str, *, confined: bool) -> str:
    if confined and not _is_in_project(target.path, config, cwd):
        raise RecallError(
            "out_of_scope", f"the user has confined recall to this project, and {target.typed} is outside it"
        )
    if os.path.isdir(target.path):
        raise UsageError(f"{target.typed} is a folder: blame takes one file")
    if not os.path.exists(target.path):
        line = shell_line(["recall", "recover", target.typed])
        raise RecallError("not_found", f"there is no file {target.typed}. If a session wrote it, try `{line}`")
    if not os.path.isfile(target.path):
        raise UsageError(f"{target.typed} is not a regular file")
    try:
        with open(target.path, "rb") as file:
            data = file.read(_LARGEST + 1)
    except OSError as error:
        raise RecallError("unreadable", f"cannot read {target.typed}: {describe(error)}") from error
    if len(data) > _LARGEST:
        raise UsageError(f"{target.typed} is too large to blame: the limit is {_LARGEST // 10**6} MB")
    return decode(data)


def masked_lines(target: Target, text: str, config: Config) -> list[str]:
    """Without their endings. They are masked as the record is, which keeps their numbers."""
    if "\0" in text:
        raise RecallError("binary_file", f"{target.typed} is a binary file, so it has no lines to blame")
    text = valid_text(text).removeprefix("\ufeff").replace("\r\n", "\n")
    if not text:
        return []
    return masker_of(config).mask(text.removesuffix("\n")).split("\n")
