"""Which sessions a request covers, and for each of the others why not."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from recall.errors import Notice, RecallError, UsageError
from recall.harnesses import HARNESSES
from recall.index.read.reader import Reader
from recall.model.options import SessionFilter
from recall.projects.remembered import is_under
from recall.projects.repository import Project, find_project
from recall.text.dates import parse_bound
from recall.text.terminal import valid_text

OTHER_PROJECTS, CURRENT_SESSION = "otherProjects", "currentSession"


class Selection(NamedTuple):
    sessions: set[int]
    failing: dict[str, set[int]]  # by reason; a session may fail for several
    since: int | None
    before: int | None

    def left_out(self) -> dict[str, int]:
        """Each session counts once, under its first reason."""
        reasons = {session: reason for reason, some in reversed(self.failing.items()) for session in some}
        return dict(Counter(reasons.values()))

    def reasons(self, session: int) -> tuple[str, ...]:
        return tuple(reason for reason, some in self.failing.items() if session in some)


def _ids(reader: Reader, condition: str = "1", *parameters: object) -> set[int]:
    (found,) = reader.db.execute(f"SELECT json_group_array(id) FROM session WHERE {condition}", parameters).fetchone()
    return msgspec.json.decode(found, type=set[int])


def _absolute(text: str, cwd: str, home: object) -> str:
    return os.path.normpath(os.path.join(cwd, f"{home}{text[1:]}" if text.partition("/")[0] == "~" else text))


def under_folder(reader: Reader, folder: str, condition: str = "1") -> set[int]:
    found: set[int] = set()
    for path in {valid_text(folder), valid_text(os.path.realpath(folder))}:
        inside = path.rstrip("/") + "/"
        found |= _ids(reader, f"{condition} AND (cwd = ? OR substr(cwd, 1, ?) = ?)", path, len(inside), inside)
    return found


def in_project(reader: Reader, project: Project) -> set[int]:
    # Without a remote, `local/api` could be another repository of the same name.
    same = _ids(
        reader, "git_directory = ? OR project = ?", valid_text(project.common_directory), project.remote or None
    )
    return same | under_folder(reader, project.root, "git_directory = '' AND project IN ('', 'local/' || project_name)")


def _in_named_project(reader: Reader, name: str, cwd: str) -> set[int]:
    folder = _absolute(name, cwd, reader.config.home)
    explicit_path = name.startswith((".", "/", "~"))
    rows = reader.db.execute("SELECT id, project, project_name FROM session WHERE project != ''")
    known = {(key, short) for session, key, short in rows if session not in reader.hidden}
    keys = {key for key, _ in known if key == name}
    keys = keys or {
        key for key, short in known if name.lower() == short.lower() or key.lower().endswith("/" + name.lower())
    }
    if explicit_path or (not keys and os.path.isdir(folder)):
        project = find_project(folder, reader.config.environment)
        return in_project(reader, project) if project else under_folder(reader, folder)
    if len(keys) > 1:
        raise RecallError("ambiguous", f"--project {name} is ambiguous: it could be {', '.join(sorted(keys))}")
    if keys:
        key = keys.pop()
        rows = reader.db.execute("SELECT DISTINCT git_directory FROM session WHERE project = ?", (key,))
        roots = [os.path.dirname(folder) for (folder,) in rows if folder.endswith("/.git")]
        return _ids(reader, "project = ?", key).union(*[under_folder(reader, root, "project = ''") for root in roots])
    # Sessions whose repository was never seen are known by their folder's name.
    found = _ids(reader, "project = '' AND substr(cwd, -?) = ?", len(name) + 1, "/" + name) - reader.hidden
    if not found:
        some = ", ".join(sorted({key for key, _ in known})[:10]) or "none"
        message = f"no session belongs to a project named {name}; known projects: {some}"
        reader.freshness.warnings.append(Notice("unknown_project", message))
    return found


def _touching(reader: Reader, path: str, cwd: str) -> set[int]:
    """A relative path also matches as the tail of a longer one, so that other clones and worktrees count."""
    whole = _absolute(path, cwd, reader.config.home)
    tail = None if os.path.isabs(path) or path.startswith("~") else "/" + os.path.normpath(path)
    rows = reader.db.execute("SELECT session, path FROM touched WHERE instr(path, ?)", (os.path.basename(whole),))
    return {session for session, found in rows if is_under(found, whole) or (tail and f"{tail}/" in f"/{found}/")}


def _active(reader: Reader, since: int | None, before: int | None) -> set[int]:
    low, high = since or 0, (1 << 62) if before is None else before
    overlapping = _ids(reader, "last_at >= ? AND first_at <= ?", low, high)
    # Only a session that began before the range and ended after it may have been idle throughout.
    idle = {
        session
        for session in _ids(reader, "first_at < ? AND last_at > ?", low, high)
        if not any(low <= entry.at <= high and not entry.copied for entry in reader.entries(session))
    }
    return overlapping - idle


def _families(reader: Reader, names: Iterable[str]) -> set[int]:
    rows = [reader.resolve_cite(name)[0] for name in names]
    return {row.id for row in reader.with_descendants(rows)}


def _scope(reader: Reader, wanted: SessionFilter, cwd: str) -> set[int] | None:
    if wanted.project:
        return _in_named_project(reader, wanted.project, cwd)
    if wanted.all_projects or wanted.path or wanted.within:
        return None
    project = find_project(cwd, reader.config.environment)
    return in_project(reader, project) if project else None


def check_harnesses(names: Iterable[str]) -> None:
    if unknown := set(names) - HARNESSES.keys():
        raise UsageError(f"--harness: {min(unknown)!r} is not one of {', '.join(HARNESSES)}")


def confine(reader: Reader, cwd: str) -> None:
    """Hide every session outside this project, or outside Git, outside this folder."""
    project = find_project(cwd, reader.config.environment)
    reader.confined = True
    reader.hidden |= _ids(reader) - (in_project(reader, project) if project else under_folder(reader, cwd))
    vague = "a transcript could not be read in full: `recall status` has the details"  # its path names its project
    warnings = reader.freshness.warnings
    warnings[:] = dict.fromkeys(one if one.type == "stale_index" else Notice(one.type, vague) for one in warnings)


def select(reader: Reader, wanted: SessionFilter, cwd: str, current: Iterable[str] = ()) -> Selection:
    """`current` holds the native ids of the calling agent's session, which is left out with its subagents."""
    check_harnesses(wanted.harness)
    since, before = parse_bound(wanted.since, end=False), parse_bound(wanted.before, end=True)
    if since is not None and before is not None and since > before:
        raise UsageError(f"--since {wanted.since} is later than --before {wanted.before}")
    everything = reader.sizes().lengths.keys() - reader.hidden
    marks = ", ".join("?" * len(wanted.harness))
    tests: dict[str, tuple[object, Callable[[], set[int] | None]]] = {
        OTHER_PROJECTS: (True, lambda: _scope(reader, wanted, cwd)),
        "path": (wanted.path, lambda: under_folder(reader, _absolute(wanted.path or "", cwd, reader.config.home))),
        "harness": (wanted.harness, lambda: _ids(reader, f"harness IN ({marks})", *wanted.harness)),
        "dates": ((since, before) != (None, None), lambda: _active(reader, since, before)),
        "model": (wanted.model, lambda: _ids(reader, "instr(lower(models), lower(?))", wanted.model)),
        "branch": (wanted.branch, lambda: _ids(reader, "branch = ?", wanted.branch)),
        "file": (wanted.file, lambda: _touching(reader, wanted.file or "", cwd)),
        "in": (wanted.within, lambda: _families(reader, wanted.within)),
        "exclude": (wanted.exclude, lambda: everything - _families(reader, wanted.exclude)),
        "subagents": (wanted.no_subagents, lambda: _ids(reader, "relation != 'subagent'")),
    }
    failing = {}
    for reason, (applies, passing) in tests.items():
        if applies and (passed := passing()) is not None:
            failing[reason] = everything - passed
    if not wanted.within:
        calling = reader.with_descendants(row for name in current for row in reader.named(name))
        failing[CURRENT_SESSION] = {row.id for row in calling}
    failing = {reason: some for reason, some in failing.items() if some}
    return Selection(everything.difference(*failing.values()), failing, since, before)
