"""`Recall.memories`: the life of a memory, from `remember` to `forget` and back."""

import builtins
import os
import time
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from recall.config import Config
from recall.errors import Notice, RecallError, UsageError
from recall.memories.record import SCHEMA_VERSION, Memory, Revision, trimmed
from recall.memories.scope import find_meant, resolve_scope
from recall.memories.store import open_store
from recall.memories.times import format_time, nanoseconds
from recall.projects.remembered import load_projects
from recall.projects.repository import Project, find_project, normalise_remote

CONTENT_LIMIT = 1_000_000  # bytes of UTF-8, for each revision


class MemoryHistory(Struct, frozen=True):
    id: str
    revisions: tuple[Revision, ...]  # oldest first


class MemoryList(Struct, frozen=True):
    results: list[Memory]  # latest update first
    warnings: list[Notice]


class Memories:
    """Hand-written memories. Any unique prefix serves as an `id`, and every failure is a `RecallError`.

    A write is on disk when it returns. `edit`, `forget` and `restore` refuse a memory that has a Syncthing conflict.
    """

    def __init__(self, config: Config, cwd: str, on_new_text: Callable[[Memory], None] = lambda _: None) -> None:
        self._on_new_text = on_new_text
        self._environment = config.environment
        self._config = config
        self._cwd = cwd
        self._store = open_store(config)

    def remember(
        self, content: str, *, project: str | None = None, is_global: bool = False, source: str = ""
    ) -> Memory:
        """Store `content`, trimmed and otherwise as given, for the project that `owner` names."""
        owner = self.owner(project=project, is_global=is_global)
        now = format_time(time.time_ns())
        memory = Memory(
            schema_version=SCHEMA_VERSION,
            id=f"m_{os.urandom(8).hex()}",
            scope="project" if owner else "global",
            project_key=owner.key if owner else "",
            project_remote=owner.remote if owner else "",
            project_name=owner.name if owner else "",
            source=_storable(source, "the source"),
            created_at=now,
            updated_at=now,
            archived_at=None,
            current_revision=1,
            revisions=(Revision(1, _content(content), now),),
        )
        self._store.create(memory)
        self._on_new_text(memory)
        return memory

    def owner(self, *, project: str | None = None, is_global: bool = False) -> Project | None:
        """The project of a new memory: the one that `project` names, else this folder's. None if global."""
        if is_global:
            if project is not None:
                raise UsageError("give only one of --project and --global")
            return None
        if project is not None:
            return self._named_project(project)
        if found := find_project(self._cwd, self._environment):
            return found
        raise UsageError("not in a Git repository: use --global, or --project PATH")

    def _named_project(self, given: str) -> Project:
        """A name or a remote must be that of a project which has memories or sessions."""
        remembered, _ = load_projects(self._config)
        memories, _ = self._store.records()
        known = [(one.key, one.name) for one in remembered.values()]
        known += [(memory.project_key, memory.project_name) for memory in memories]
        meant = find_meant(given, known, self._cwd, self._environment)
        if meant.project:
            return meant.project
        if not meant.key:
            shown = normalise_remote(given) or given
            raise UsageError(f"--project {shown} is not a folder in a Git repository, nor a known project")
        remote = "" if meant.key.startswith("local/") else meant.key
        return Project(meant.key, dict(known)[meant.key], remote, root="", common_directory="")

    def edit(self, id: str, content: str, *, expected: Memory | None = None) -> Memory:
        """Append a revision. With `expected`, fail as `changed` unless the stored memory still equals it."""
        content = _content(content)

        def revise(memory: Memory) -> Memory:
            if expected is not None and memory != expected:
                message = f"{memory.id} changed in the meantime, and was not overwritten: see `recall show {memory.id}`"
                raise RecallError("changed", message)
            revision = Revision(memory.current_revision + 1, content, _time_of_change(memory))
            return replace(
                memory,
                updated_at=revision.created_at,
                current_revision=revision.revision,
                revisions=(*memory.revisions, revision),
            )

        memory = self._store.update(self._store.resolve(id), revise)
        self._on_new_text(memory)
        return memory

    def forget(self, id: str) -> Memory:
        """Archive a memory: it leaves searches and lists, and keeps its file and history."""

        def archive(memory: Memory) -> Memory:
            if memory.archived_at:
                raise RecallError("already_archived", f"{memory.id} is already archived")
            now = _time_of_change(memory)
            return replace(memory, updated_at=now, archived_at=now)

        return self._store.update(self._store.resolve(id), archive)

    def restore(self, id: str) -> Memory:
        """Undo `forget`."""

        def unarchive(memory: Memory) -> Memory:
            if not memory.archived_at:
                raise RecallError("not_archived", f"{memory.id} is not archived")
            return replace(memory, updated_at=_time_of_change(memory), archived_at=None)

        return self._store.update(self._store.resolve(id), unarchive)

    def get(self, id: str) -> Memory:
        """One memory, archived or not, of any project."""
        return self._store.load(self._store.resolve(id))

    def history(self, id: str) -> MemoryHistory:
        """Every text that the memory has had."""
        memory = self.get(id)
        return MemoryHistory(memory.id, memory.revisions)

    def conflicts(self, id: str) -> builtins.list[Notice]:
        """A warning with the paths of the memory's Syncthing conflict copies, if it has any."""
        return self._store.conflicts(self._store.resolve(id))

    def list(
        self,
        *,
        project: str | None = None,
        is_global: bool = False,
        all_projects: bool = False,
        include_archived: bool = False,
    ) -> MemoryList:
        """Global memories, and those of this folder's project, of `project` (a path, key or name), of all or none."""
        memories, warnings = self._store.records()
        known = ((memory.project_key, memory.project_name) for memory in memories)
        try:
            scope = resolve_scope(
                known, self._cwd, self._environment, project=project, is_global=is_global, all_projects=all_projects
            )
        except RecallError as error:
            if error.type != "unknown_project" or memories or not warnings:
                raise
            return MemoryList([], warnings)  # The name is unknown only because nothing could be read.
        covered = [memory for memory in memories if scope.covers(memory.project_key)]
        results = [memory for memory in covered if include_archived or not memory.archived_at]
        results.sort(key=lambda memory: nanoseconds(memory.updated_at), reverse=True)
        return MemoryList(results, warnings)


def _time_of_change(memory: Memory) -> str:
    """Now, unless the machine that last wrote the record had a clock ahead of ours."""
    return format_time(max(time.time_ns(), nanoseconds(memory.updated_at)))


def _storable(text: str, what: str) -> str:
    text = trimmed(text)
    try:
        size = len(text.encode())
    except UnicodeEncodeError as error:
        raise RecallError("invalid_text", f"{what} is not valid UTF-8") from error
    if size > CONTENT_LIMIT:
        raise RecallError("too_large", f"{what} has {size:,} bytes; the limit is 1 MB")
    if "\0" in text:
        raise RecallError("invalid_text", f"{what} holds NUL bytes, like UTF-16 or binary data: convert it to UTF-8")
    return text


def _content(text: str) -> str:
    if content := _storable(text, "the memory"):
        return content
    raise UsageError("the memory is empty: give its text as arguments or on standard input")
