"""Reading, showing and replacing other programs' files, which may be links and have modes of their own."""

import difflib
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall.agents.setup.base import FileEdit, NotOurs, Unsuitable
from recall.errors import RecallError, describe
from recall.system.files import copy_permissions, delete_file, read_regular, write_atomically

_BOM = "\ufeff"


class Revision(NamedTuple):
    """Empty text stands for no file."""

    path: Path
    old: str
    new: str

    @property
    def action(self) -> str:
        if not self.old:
            return "create"
        return "change" if self.new else "delete"

    def diff(self) -> str:
        """The changed lines alone: those around them are the user's, and may hold keys."""
        lines = difflib.unified_diff(self.old.splitlines(), self.new.splitlines(), n=0, lineterm="")
        header_lines = 2 if self.action == "change" else 3  # A whole file needs no line numbers either.
        return "\n".join(list(lines)[header_lines:])

    def write(self) -> None:
        target = Path(os.path.realpath(self.path))
        try:
            if not self.new and not self.path.is_symlink():
                delete_file(self.path)
                if self.path.parent.name == "recall":
                    with suppress(OSError):
                        self.path.parent.rmdir()
                return
            status = target.stat() if target.exists() else None
            text = self.new or ("{}\n" if self.path.suffix in (".json", ".jsonc") else "")
            write_atomically(target, text.encode())
            if status:
                copy_permissions(status, target)
        except OSError as error:
            raise RecallError("io", f"cannot write {self.path}: {describe(error)}") from error


def revise(edit: FileEdit) -> Revision | None:
    """None if the file is already as it should be. Raises NotOurs, or RecallError for one that must be left alone."""

    def refusal(why: object) -> RecallError:
        return RecallError("invalid_file", f"cannot edit {edit.path}: {why}. Nothing was changed")

    try:
        old = read_regular(edit.path).decode()
    except FileNotFoundError:
        old = ""
    except OSError as error:
        raise refusal(describe(error)) from error
    except UnicodeDecodeError as error:
        raise refusal("it is not UTF-8 text") from error
    try:
        new = edit.revise(old.removeprefix(_BOM))
    except NotOurs:
        raise
    except Unsuitable as error:
        raise refusal(error) from error
    if new == old.removeprefix(_BOM):
        return None
    if old and not os.access(edit.path, os.W_OK):  # Replacing it would succeed, against its owner's wish.
        raise refusal("it is read-only")
    return Revision(edit.path, old, _BOM + new if new and old.startswith(_BOM) else new)
