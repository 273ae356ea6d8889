"""Which sessions a request covers, and for each of the others why not."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, partial

import msgspec
from msgspec import Struct

from recall.errors import Notice, UsageError
from recall.harnesses import HARNESSES
from recall.index.read.reader import Reader
from recall.model.declarations import Where
from recall.model.options import FILTERS, OTHER_PROJECTS, SessionFilter
from recall.projects.naming import as_key, resolve_project
from recall.projects.remembered import is_gone
from recall.projects.repository import Project, find_project
from recall.system.paths import is_windows_path, resolved
from recall.system.same_paths import folded_path, ignores_case, is_within, typed_path
from recall.text.accents import composed
from recall.text.dates import parse_bound
from recall.text.terminal import valid_text

CURRENT_SESSION = "currentSession"
_ON_WINDOWS = "cwd NOT GLOB '/[^/]*'"
_CONDITIONS = {
    "is": "{column} = ?",
    "is not": "{column} != ?",
    "is one of": "{column} IN ({marks})",
    "contains": "instr(lower({column}), lower(?))",
}


class Selection(Struct, frozen=True):
    sessions: set[int]
    failing: dict[str, set[int]]  # The keys are reasons, and a session may fail for several.
    since: int | None
    before: int | None

    def left_out(self) -> dict[str, int]:
        """Each session counts once, under its first reason."""
        reasons = {session: reason for reason, some in reversed(self.failing.items()) for session in some}
        return dict(Counter(reasons.values()))

    def reasons(self, session: int) -> tuple[str, ...]:
        return tuple(reason for reason, some in self.failing.items() if session in some)


class _Request(Struct, frozen=True):
    wanted: SessionFilter
    cwd: str
    since: int | None
    before: int | None


def _ids(reader: Reader, condition: str = "1", *parameters: object) -> set[int]:
    (found,) = reader.db.execute(f"SELECT json_group_array(id) FROM session WHERE {condition}", parameters).fetchone()
    return msgspec.json.decode(found, type=set[int])


def _comparable(reader: Reader, column: str, text: str) -> str:
    """The column with its accents composed. That costs a call for each row, which plain ASCII does not need."""
    if text.isascii():
        return column
    reader.db.create_function("composed", 1, composed, deterministic=True)
    return f"composed({column})"


def _compared(reader: Reader, where: Where, given: object) -> set[int]:
    values = given if isinstance(given, tuple) else (where.value or given,)
    marks = ", ".join("?" for _ in values)
    column = _comparable(reader, where.column, str(values))
    wanted = [composed(value) if isinstance(value, str) else value for value in values]
    found = _ids(reader, _CONDITIONS[where.test].format(column=column, marks=marks), *wanted)
    if where.column == "harness":
        found |= _ids(reader, f"program IN ({marks})", *wanted)
    if where.column == "models":
        orphans = map(reader.orphans.completed, reader.orphans.all())
        found |= {row.id for row in orphans if str(given).lower() in row.models.lower()}
    return found


def _with_folder(reader: Reader, condition: str, fits: Callable[[str], bool]) -> set[int]:
    """For what SQL cannot compare. Each folder is tried once."""
    fits = cache(fits)
    rows = reader.db.execute(f"SELECT id, cwd FROM session WHERE {condition}")
    return {session for session, cwd in rows if cwd and fits(composed(cwd))}


def under_folder(reader: Reader, folder: str, condition: str = "1") -> set[int]:
    found: set[int] = set()
    environment = reader.config.environment
    for path in {composed(valid_text(one)) for one in (folder, resolved(folder))}:
        inside = path.rstrip("/") + "/"
        cwd = _comparable(reader, "cwd", path)
        found |= _ids(reader, f"{condition} AND ({cwd} = ? OR substr({cwd}, 1, ?) = ?)", path, len(inside), inside)
        suspects = "1" if is_windows_path(path) or ignores_case(path, environment) else _ON_WINDOWS
        is_inside = partial(is_within, folder=path, environment=environment)
        found |= _with_folder(reader, f"{suspects} AND {condition}", is_inside)
    return found


def in_project(reader: Reader, project: Project) -> set[int]:
    # Without a remote, `local/api` could be another repository of the same name.
    git_directory = valid_text(project.common_directory)
    same = _ids(reader, "git_directory = ? OR project = ?", git_directory, project.remote or None)
    return same | under_folder(reader, project.root, "git_directory = '' AND project IN ('', 'local/' || project_name)")


def _in_named_project(reader: Reader, name: str, cwd: str) -> set[int]:
    rows = reader.db.execute("SELECT id, project, project_name FROM session WHERE project != ''")
    known = {(key, short) for session, key, short in rows if session not in reader.hidden}
    meant = resolve_project(name, known, cwd, reader.config.environment)
    if meant.folder:
        return in_project(reader, meant.project) if meant.project else under_folder(reader, meant.folder)
    # Sessions whose repository was never seen are known by their folder's name.
    tail = "/" + composed(name).removeprefix("local/")
    environment = reader.config.environment

    def has_that_name(folder: str) -> bool:
        return (
            folded_path(folder).endswith(tail.casefold())
            if ignores_case(folder, environment)
            else folder.endswith(tail)
        )

    found = _with_folder(reader, "project = ''", has_that_name) - reader.hidden
    if key := meant.key:
        rows = reader.db.execute("SELECT DISTINCT git_directory FROM session WHERE project = ?", (key,))
        roots = [os.path.dirname(folder) for (folder,) in rows if folder.endswith("/.git")]
        inside = [under_folder(reader, root, "project = ''") for root in roots]
        lost = {session for session in found if is_gone(reader.row(session).cwd, environment)}
        return _ids(reader, "project = ?", key).union(lost, *inside)
    if not found:
        some = ", ".join(sorted({key for key, _ in known})[:10]) or "none"
        message = f"no session belongs to a project named {as_key(name)}; known projects: {some}"
        reader.freshness.warnings.append(Notice("unknown_project", message))
    return found


def _in_folder(reader: Reader, request: _Request) -> set[int]:
    return under_folder(reader, typed_path(request.wanted.path or "", reader.config.environment, request.cwd))


def _touching(reader: Reader, request: _Request) -> set[int]:
    from recall.index.read.files import touches_containing
    from recall.index.read.globs import FilePattern

    pattern = FilePattern(request.wanted.file or "", reader.config.environment, request.cwd)
    touches = touches_containing(reader, pattern.fixed_text)
    paths = pattern.select({touch.path for touch in touches})
    # A copied edit is not the fork's own, unless its parent is absent.
    forks = _ids(reader, "has_copies") - {row.id for row in reader.orphans.all()}
    own = (touch for touch in touches if touch.reads or touch.changes or touch.session not in forks)
    return {touch.session for touch in own if touch.path in paths}


def _active(reader: Reader, request: _Request) -> set[int]:
    low = request.since or 0
    high = 1 << 62 if request.before is None else request.before
    overlapping = _ids(reader, "last_at >= ? AND first_at <= ?", low, high)
    # Only a session that began before the range and ended after it may have been idle throughout.
    for session in _ids(reader, "first_at < ? AND last_at > ?", low, high):
        if not any(low <= entry.at <= high and not entry.copied for entry in reader.entries(session)):
            overlapping.discard(session)
    for row in reader.orphans.all():
        may_reach_back = row.id not in overlapping and row.first_at >= low
        if may_reach_back and any(low <= entry.at <= high for entry in reader.orphans.adopted_entries(row)):
            overlapping.add(row.id)
    return overlapping


def _families(reader: Reader, names: Iterable[str]) -> set[int]:
    rows = [reader.resolve_cite(name)[0] for name in names]
    return {row.id for row in reader.with_descendants(rows)}


def _in_scope(reader: Reader, request: _Request) -> set[int] | None:
    """None stands for every session."""
    wanted = request.wanted
    if wanted.project:
        return _in_named_project(reader, wanted.project, request.cwd)
    if wanted.all_projects or any(getattr(wanted, field) for field in FILTERS if FILTERS[field].any_project):
        return None
    project = find_project(request.cwd, reader.config.environment)
    return in_project(reader, project) if project else None


# For each filter that is declared without a `Where`, by its reason, this has the function that picks its sessions.
_PICKERS: dict[str, Callable[[Reader, _Request], set[int] | None]] = {
    OTHER_PROJECTS: _in_scope,
    "path": _in_folder,
    "dates": _active,
    "file": _touching,
    "in": lambda reader, request: _families(reader, request.wanted.within),
    "exclude": lambda reader, request: _ids(reader) - _families(reader, request.wanted.exclude),
}


def check_harnesses(names: Iterable[str]) -> None:
    if unknown := set(names) - HARNESSES.keys():
        raise UsageError(f"--harness: {min(unknown)!r} is not one of {', '.join(HARNESSES)}")


def _is_other_program(name: str) -> bool:
    return any(other.name == name for harness in HARNESSES.values() for other in harness.other_programs)


def confine(reader: Reader, cwd: str) -> None:
    """Hide every session outside this project, or outside Git, outside this folder."""
    project = find_project(cwd, reader.config.environment)
    reader.confined = True
    reader.idle_exclusions = []  # They name other projects.
    reader.hidden |= _ids(reader) - (in_project(reader, project) if project else under_folder(reader, cwd))
    # The usual warning gives the transcript's path, which would name another project.
    vague = "a transcript could not be read in full: `recall status` has the details"
    warnings = reader.freshness.warnings
    warnings[:] = dict.fromkeys(one if one.type == "stale_index" else Notice(one.type, vague) for one in warnings)


def select(reader: Reader, wanted: SessionFilter, cwd: str, current: Iterable[str] = ()) -> Selection:
    """`current` holds the native ids of the calling agent's session, which is left out with its subagents."""
    check_harnesses(name for name in wanted.harness if name not in HARNESSES and not _is_other_program(name))
    since = parse_bound(wanted.since, end=False)
    before = parse_bound(wanted.before, end=True)
    if since is not None and before is not None and since > before:
        raise UsageError(f"--since {wanted.since} is later than --before {wanted.before}")
    everything = reader.sizes().lengths.keys() - reader.hidden
    request = _Request(wanted, cwd, since, before)
    failing = {}
    for field, declared in FILTERS.items():
        reason = declared.reason
        given = getattr(wanted, field)
        # The project scope applies even if no filter asks for it.
        if reason not in failing and (given or reason == OTHER_PROJECTS):
            passing = _compared(reader, declared.where, given) if declared.where else _PICKERS[reason](reader, request)
            failing[reason] = set() if passing is None else everything - passing
    if not wanted.within:
        calling = reader.with_descendants(row for name in current for row in reader.named(name))
        failing[CURRENT_SESSION] = {row.id for row in calling}
    failing = {reason: some for reason, some in failing.items() if some}
    return Selection(everything.difference(*failing.values()), failing, since, before)
