"""`name`: read, set or remove the user's own name for a session."""

import re

from recall.archive.names import load_name, save_name
from recall.archive.settings import masker_of
from recall.errors import Notice, RecallError, UsageError
from recall.index.read.reader import Reader
from recall.index.schema import SessionRow
from recall.model.results import Result
from recall.model.session import ID_START
from recall.text.terminal import one_line

_LONGEST = 100


class SessionName(Result, frozen=True, kw_only=True):
    ref: str
    name: str | None
    warnings: list[Notice]


def _checked(text: str) -> str:
    name = one_line(text)
    if not name:
        raise UsageError("the name is empty: to take a name away, use --remove")
    if len(name) > _LONGEST:
        raise UsageError(f"the name has {len(name):,} characters, and {_LONGEST} is the most")
    if name.startswith("-"):
        raise UsageError(f"{name} would be taken for an option: choose a name that starts with no dash")
    if re.fullmatch(r"[sm]_[0-9a-f]+(:[\d-]+)?", name):
        raise UsageError(f"{name} would be taken for a ref or a memory's id: choose another name")
    return name


def _session(reader: Reader, target: str, *, by_name: bool) -> SessionRow:
    """An ordinary word may happen to start an id, or be a name, and must not rename that session."""
    if re.match(ID_START, target) or reader.named(target) or (by_name and reader.called(target)):
        return reader.resolve_cite(target)[0]
    raise RecallError("not_found", f"{target!r} is not a session's ref or id: `recall sessions` lists them")


def name_session(reader: Reader, target: str, text: str | None, *, remove: bool) -> SessionName:
    """Writes the file only. The caller has the index read the session again."""
    if remove and text is not None:
        raise UsageError("--remove takes no new name")
    config = reader.config
    row = _session(reader, target, by_name=text is None)
    warnings = reader.warnings
    if remove:
        save_name(config, row.ref, "")
    elif text is not None:
        save_name(config, row.ref, _checked(text))
        if others := [other.ref for other in reader.called(text) if other.ref != row.ref]:
            warnings.append(Notice("ambiguous", f"this name is ambiguous: it is also that of {', '.join(others)}"))
    name = masker_of(config).mask(load_name(config, row.ref))
    return SessionName(ref=row.ref, name=name or None, warnings=warnings)
