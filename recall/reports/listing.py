"""`sessions` and `resume`: list the sessions that a filter covers, and say how to reopen one."""

import os
import shutil
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from recall.archive.names import load_names
from recall.errors import Notice, RecallError
from recall.harnesses import HARNESSES
from recall.index.ambiguity import only_match
from recall.index.read.reader import Reader
from recall.index.read.selection import select, under_folder
from recall.index.schema import SessionRow
from recall.index.sources import Sources
from recall.model.options import ListOptions, SessionFilter
from recall.model.results import Result, Session, SessionList
from recall.projects.repository import find_project
from recall.reports.costs import Estimator
from recall.system.same_paths import local_path
from recall.system.shell import Launch, launch_line


class Resume(Result, frozen=True, kw_only=True):
    session: Session
    command: list[str]  # to be run in the session's cwd
    variables: dict[str, str | None]  # to be set for it; None removes one
    preparation: list[str]  # a command to be run before it, or empty
    obstacle: str | None  # why it cannot be run here and now
    warnings: list[Notice]

    @property
    def launch(self) -> Launch:
        return Launch(local_path(self.session.cwd or "", os.environ), self.variables, self.command, self.preparation)


def list_sessions(reader: Reader, options: ListOptions, cwd: str, *, estimate: bool) -> SessionList:
    selection = select(reader, options, cwd)
    estimator = Estimator(reader)
    if options.sort == "estimate":
        ordered = estimator.dearest_first(selection.sessions)
    else:
        ordered = reader.in_order(selection.sessions, options.sort)
    describe = estimator.session if estimate else reader.session
    end = options.offset + options.limit
    return SessionList(
        results=[describe(reader.row(session)) for session in ordered[options.offset : end]],
        next_offset=end if len(ordered) > end else None,
        left_out=selection.left_out(),
        warnings=reader.warnings,
    )


def sessions_here(reader: Reader, cwd: str) -> Iterator[SessionRow]:
    """Those of this project, newest first. Outside Git they are those of this folder, if it has any."""
    here = select(reader, SessionFilter(), cwd).sessions
    if not find_project(cwd, reader.config.environment):
        here = here & under_folder(reader, cwd) or here
    return map(reader.row, reader.in_order(here, "newest"))


def _newest_here(reader: Reader, cwd: str) -> SessionRow:
    for row in sessions_here(reader, cwd):
        if reader.launch(row):
            return row
    raise RecallError("not_found", "this project has no session to resume: see `recall sessions --all-projects`")


def _refusal(reader: Reader, row: SessionRow) -> str:
    read = f"read it with `recall show {row.ref}`"
    if row.relation == "subagent":
        parent = reader.parent(row)
        offer = f"resume its parent with `recall resume {parent.ref}`" if parent else f"its parent is gone; {read}"
        return f"{row.ref} is a subagent, which cannot be resumed: {offer}"
    program = row.program or row.harness
    carry_on = f"carry on in a new session with `recall handoff {row.ref} --to {program}`, or {read}"
    if row.machine:
        return f"{row.ref} ran on the machine {row.machine}: resume it there, {carry_on}"
    if not row.expired and row.harness in HARNESSES:
        return f"{HARNESSES[row.harness].why_not_resumable(row.source_path)}, or {read}"
    return f"{row.ref} has expired: {program} deleted its transcript, and only the archive has it; {carry_on}"


def _obstacle(reader: Reader, row: SessionRow, program: str) -> str | None:
    environment = reader.config.environment
    harness = HARNESSES[row.harness]
    if row.cwd and not os.path.isdir(local_path(row.cwd, reader.config.environment)):
        return f"its folder {row.cwd} is missing: restore or create it first"
    if not shutil.which(program, path=environment.get("PATH")):
        return f"the program `{program}` is not on PATH: install it first"
    known = [job.source.paths[0] for job in Sources(reader.db).candidates(row.ref) if job.harness == row.harness]
    if not (present := list(filter(os.path.exists, known))):
        return f"its transcript {row.source_path} is missing: restore it, or run `recall index` if it has moved"
    if not any(harness.can_find(path, environment) for path in present):
        usual = harness.default_roots(environment)[0]
        return f"{harness.label} does not look for {row.source_path}: copy it to its place under {usual}"
    return None


def _meant(reader: Reader, name: str) -> SessionRow:
    """Here the start of a name will do too."""
    try:
        return reader.resolve_cite(name)[0]
    except RecallError as error:
        if error.type != "not_found":
            raise
        if begun := reader.called(name, whole=False):
            return only_match(name, begun)
        problems = () if reader.confined else load_names(reader.config)[1].values()
        unread = "".join(f"\n  a name cannot be read: {problem.message}" for problem in problems)
        raise RecallError(error.type, error.message + unread) from error


def plan_resume(reader: Reader, name: str | None, cwd: str, arguments: Sequence[str] = ()) -> Resume:
    row = _meant(reader, name) if name else _newest_here(reader, cwd)
    if not (launch := reader.launch(row)):
        raise RecallError("not_resumable", _refusal(reader, row))
    launch = replace(launch, arguments=[*launch.arguments, *arguments])
    return Resume(
        session=replace(reader.session(row), resume=launch_line(launch)),
        command=list(launch.arguments),
        variables=dict(launch.variables),
        preparation=list(launch.preparation),
        obstacle=_obstacle(reader, row, launch.arguments[0]),
        warnings=reader.warnings,
    )
