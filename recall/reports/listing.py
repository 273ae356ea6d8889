"""`sessions` and `resume`: list the sessions that a filter covers, and say how to reopen one."""

import os
import shutil

from recall.errors import Notice, RecallError
from recall.index.read.reader import Reader
from recall.index.read.selection import select, under_folder
from recall.index.schema import SessionRow
from recall.model.options import ListOptions, SessionFilter
from recall.model.results import Result, Session, SessionList
from recall.projects.repository import find_project


class Resume(Result, frozen=True, kw_only=True):
    session: Session
    command: list[str]  # to be run in the session's cwd
    obstacle: str | None  # why it cannot be run here and now
    warnings: list[Notice]


def list_sessions(reader: Reader, options: ListOptions, cwd: str) -> SessionList:
    selection = select(reader, options, cwd)
    ordered = reader.in_order(selection.sessions, options.sort)
    end = options.offset + options.limit
    return SessionList(
        results=[reader.session(reader.row(session)) for session in ordered[options.offset : end]],
        next_offset=end if len(ordered) > end else None,
        left_out=selection.left_out(),
        warnings=reader.warnings,
    )


def _newest_here(reader: Reader, cwd: str) -> SessionRow:
    here = select(reader, SessionFilter(), cwd).sessions
    if not find_project(cwd, reader.config.environment):
        here = here & under_folder(reader, cwd) or here
    for session in reader.in_order(here, "newest"):
        if reader.resume_target(row := reader.row(session)):
            return row
    raise RecallError("not_found", "this project has no session to resume: see `recall sessions --all-projects`")


def _refusal(reader: Reader, row: SessionRow) -> str:
    read = f"read it with `recall show {row.ref}`"
    if row.relation == "subagent":
        parent = reader.parent(row)
        offer = f"resume its parent with `recall resume {parent.ref}`" if parent else f"its parent is gone; {read}"
        return f"{row.ref} is a subagent, which cannot be resumed: {offer}"
    if row.machine:
        return f"{row.ref} ran on the machine {row.machine}: resume it there, or {read}"
    return f"{row.ref} has expired: {row.harness} deleted its transcript, and only the archive has it; {read}"


def plan_resume(reader: Reader, name: str | None, cwd: str) -> Resume:
    row = reader.resolve_cite(name)[0] if name else _newest_here(reader, cwd)
    if not (command := reader.resume_target(row)):
        raise RecallError("not_resumable", _refusal(reader, row))
    obstacle = None
    if row.cwd and not os.path.isdir(row.cwd):
        obstacle = f"its folder {row.cwd} is missing: restore or create it, then try again"
    elif not shutil.which(command[0], path=reader.config.environment.get("PATH")):
        obstacle = f"the program `{command[0]}` is not on PATH: install it, then try again"
    return Resume(session=reader.session(row), command=command, obstacle=obstacle, warnings=reader.warnings)
