"""`Recall`: the one way in, for the command line, the MCP server, the terminal UI and other programs.

Each method imports what it needs, since a command pays for every import on every run.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from recall.config import load_config
from recall.embeddings.choice import chosen_provider
from recall.harnesses import REGISTRY
from recall.model.options import ListOptions, SearchOptions, SessionFilter, parse_options
from recall.model.progress import Progress, no_progress
from recall.system.paths import current_folder, full_path

if TYPE_CHECKING:
    from recall.archive.remask import Remask
    from recall.index.purge import Purge, Undone
    from recall.index.read.reader import Reader
    from recall.index.session_index import SessionIndex
    from recall.memories.record import Memory
    from recall.memories.service import Memories
    from recall.model.results import SearchResult, SessionList, SessionPage
    from recall.reports.brief import Brief
    from recall.reports.digest import Digest
    from recall.reports.handoff import Handoff
    from recall.reports.listing import Resume
    from recall.reports.outline import Outline
    from recall.reports.sql import SqlResult
    from recall.reports.stats import Stats
    from recall.search.ask import Answer
    from recall.upkeep.doctor import Diagnosis
    from recall.upkeep.indexing import IndexReport
    from recall.upkeep.naming import SessionName
    from recall.upkeep.settings import Settings
    from recall.upkeep.status import Status
    from recall.upkeep.summarizing import SummaryReport
    from recall.work.blame import Blame
    from recall.work.diff import ChangeList
    from recall.work.recover import Recovered

_Answer = TypeVar("_Answer")


class Recall:
    """Sessions and memories, as seen from one folder. Safe to share between threads; it holds no file open.

    `cwd` decides the current project, and `environment` where the configuration and the sources are; both default to
    this process's. `settings` overrides configuration keys, such as `{"index": path}`. `refresh` brings the index up
    to date before each read: True, False, or a budget in seconds. `confined` hides every session outside the current
    project. Expected failures raise `RecallError`.
    """

    def __init__(
        self,
        *,
        cwd: str | os.PathLike[str] | None = None,
        environment: Mapping[str, str] | None = None,
        settings: Mapping[str, Any] | None = None,
        refresh: bool | float = True,
        confined: bool = False,
        progress: Progress = no_progress,
    ) -> None:
        variables = dict(os.environ if environment is None else environment)
        expiring = [name for name, harness in REGISTRY.items() if harness.expires]
        self._config = load_config(variables, settings or {}, list(REGISTRY), expiring)
        self._cwd = _current_folder() if cwd is None else full_path(cwd)
        self._refresh = refresh
        self._confined = confined
        self._progress = progress

    def search(
        self, query: str, *, refresh: bool | float | None = None, current: Collection[str] | None = None, **options: Any
    ) -> SearchResult:
        """Search sessions and memories. `options` are the flags of `recall search`: see docs/python.md.

        `current` holds ids of the caller's own session, to be left out; by default the environment names it.
        """
        from recall.search.engine import Search

        wanted = parse_options(SearchOptions, options)
        search = Search(self._config, self._cwd, query, wanted)
        if wanted.source == "memories":
            return search.run(None, confined=self._confined)
        return self._read(lambda reader: search.run(reader, self._current(current), confined=self._confined), refresh)

    def ask(
        self, question: str, *, current: Collection[str] | None = None, timeout: float = 20, **filters: Any
    ) -> Answer:
        """The passage that answers, quoted. `timeout` bounds the judge, where `llm.model` names one."""
        from recall.search.ask import answer

        wanted = parse_options(SessionFilter, filters)
        own = self._current(current)
        return self._read(
            lambda reader: answer(reader, question, wanted, self._cwd, own, timeout, confined=self._confined)
        )

    def sessions(self, *, estimate: bool = True, **options: Any) -> SessionList:
        """List sessions. Takes the session filters, `sort`, `limit` and `offset`. `estimate` prices them."""
        from recall.reports.listing import list_sessions

        wanted = parse_options(ListOptions, options)
        return self._read(lambda reader: list_sessions(reader, wanted, self._cwd, estimate=estimate))

    def show(
        self,
        target: str,
        *,
        start: int | None = None,
        limit: int | None = None,
        everything: bool = False,
        context: int | None = None,
        deep: bool = False,
        query: str | None = None,
        budget: int = 60_000,
        estimate: bool = True,
    ) -> SessionPage:
        """A page of `REF`, around `REF:SEQ`, or of `REF:FIRST-LAST`, in about `budget` characters.

        A long entry is cut, around the match of `query` if there is one. `everything` pages and cuts nothing.
        """
        from recall.reports.pages import PageRequest, read_page

        request = PageRequest(target, start, limit, everything, context, deep, query, budget)
        return self._read(lambda reader: read_page(reader, request, estimate=estimate))

    def outline(self, target: str, *, depth: int = 1) -> Outline:
        """A session, or `REF:FIRST-LAST` of it, as ranges of turns."""
        from recall.reports.outline import read_outline

        return self._read(lambda reader: read_outline(reader, target, depth))

    def brief(self, ref: str, *, budget: int = 2000) -> Brief:
        """Goal, outcome, files, commands, errors and subagents, with cites, in at most `budget` characters."""
        from recall.reports.brief import read_brief

        return self._read(lambda reader: read_brief(reader, ref, budget))

    def diff(
        self, target: str, *, file: str | None = None, failed: bool = False, offset: int = 0, limit: int | None = 50
    ) -> ChangeList:
        """The changes of `REF`, of a cite or of `REF:FIRST-LAST`; or those of a path in every session, oldest first.

        `file` keeps those of a path or a glob, and `failed` adds those that were not applied. No `limit` gives all.
        """
        from recall.work.diff import DiffRequest, list_changes

        request = DiffRequest(target, file, failed, offset, limit)
        return self._read(lambda reader: list_changes(reader, request, self._cwd))

    def blame(self, target: str, *, contents: str | None = None) -> Blame:
        """For each line of `PATH` or `PATH:FIRST-LAST`, the change that last wrote it. `contents` is the file."""
        from recall.work.blame import blame_file

        return self._read(lambda reader: blame_file(reader, target, contents, self._cwd))

    def recover(self, path: str, *, at: str | None = None) -> Recovered:
        """A file as its last change, or the one that `at` cites, left it. Nothing is written."""
        return self._recover(path, at, unmasked=False)

    def _recover(self, path: str, at: str | None, *, unmasked: bool) -> Recovered:
        """Only the command line may ask for secrets."""
        from recall.work.recover import recover_file

        return self._read(lambda reader: recover_file(reader, path, at, self._cwd, unmasked=unmasked))

    def resume(self, ref: str | None = None, *, arguments: Sequence[str] = ()) -> Resume:
        """How to reopen a session, by default this project's newest, with more `arguments`. Nothing is started."""
        from recall.reports.listing import plan_resume

        return self._read(lambda reader: plan_resume(reader, ref, self._cwd, arguments))

    def name(self, ref: str, text: str | None = None, *, remove: bool = False) -> SessionName:
        """The user's own name for a session. `text` sets it, and `remove` takes it away."""
        from recall.upkeep.naming import name_session

        named = self._read(lambda reader: name_session(reader, ref, text, remove=remove))
        if remove or text is not None:
            named.warnings.extend(one for one in self._index.change(reread=[named.ref]) if one not in named.warnings)
        return named

    def handoff(self, ref: str | None = None, *, to: str | None = None, budget: int = 6000) -> Handoff:
        """A session's brief as a prompt for another agent, and how to start the harness `to`. Nothing is started."""
        from recall.reports.handoff import plan_handoff

        return self._read(lambda reader: plan_handoff(reader, ref, to, budget, self._cwd))

    def digest(self, **filters: Any) -> Digest:
        """The work of each local day, by project. By default it covers every project since yesterday."""
        from recall.reports.digest import read_digest

        wanted = parse_options(SessionFilter, filters)
        return self._read(lambda reader: read_digest(reader, wanted, self._cwd))

    def stats(self, by: str = "model", **filters: Any) -> Stats:
        """Sessions, tokens and cost by model, project, harness, day, week or month."""
        from recall.reports.stats import count_usage

        wanted = parse_options(SessionFilter, filters)
        return self._read(lambda reader: count_usage(reader, by, wanted, self._cwd))

    def sql(self, statement: str, *, limit: int = 1000) -> SqlResult:
        """Run one read-only statement over the views that `recall sql --schema` lists."""
        from recall.reports.sql import run_sql

        if "memories" not in statement.lower():
            return self._read(lambda reader: run_sql(reader, [], statement, limit, []))
        found = self.memories.list(all_projects=not self._confined, include_archived=True)
        return self._read(lambda reader: run_sql(reader, found.results, statement, limit, found.warnings))

    @cached_property
    def memories(self) -> Memories:
        from recall.memories.service import Memories

        return Memories(self._config, self._cwd, self._embed_memory)

    def index(
        self,
        *,
        harnesses: Sequence[str] = (),
        rebuild: bool = False,
        reembed: bool = False,
        download_models: bool = False,
    ) -> IndexReport:
        """Refresh both indexes, then embed what is pending."""
        from recall.upkeep.indexing import run_index

        if download_models:
            from recall.embeddings.builtin import download

            download(self._config)
        return run_index(self._config, self._progress, harnesses, rebuild=rebuild, reembed=reembed)

    def summarize(self, *, limit: int = 50, budget: float = 600, timeout: float = 60, **filters: Any) -> SummaryReport:
        """Have `llm.model` summarise up to `limit` changed sessions, in `budget` seconds and `timeout` for each."""
        from recall.index.read.selection import select
        from recall.upkeep.summarizing import summarize

        wanted = parse_options(SessionFilter, filters)

        def run(reader: Reader) -> SummaryReport:
            sessions = select(reader, wanted, self._cwd).sessions
            return summarize(reader, sessions, self._progress, limit=limit, budget=budget, timeout=timeout)

        report = self._read(run)
        if report.summarized:
            self._index.change(reread=report.summarized)
        return report

    def purge(self, ref: str, *, dry_run: bool = False) -> Purge:
        """Remove a session and its subagents from all that recall stores, and keep them out. It does not ask."""
        from recall.index.purge import plan_purge, write_tombstones

        plan = self._read(lambda reader: plan_purge(reader, ref))
        if dry_run:
            return plan
        from msgspec.structs import replace

        write_tombstones(self._config, plan)
        return replace(plan, done=True, warnings=list(dict.fromkeys(plan.warnings + self._index.change())))

    def undo_purge(self, ref: str) -> Undone:
        """Lift the tombstones of a purged session and its subagents."""
        from recall.index.purge import Undone, lift_tombstones

        refs = self._read(lambda reader: lift_tombstones(reader.db, self._config, ref))
        return Undone(lifted=refs, warnings=self._index.change())

    def remask(self, *, dry_run: bool = False) -> Remask:
        """Apply the current masking patterns to the archive. That cannot be undone, and it does not ask."""
        from recall.archive.remask import remask

        with self._index.lock(wait=True):
            return remask(self._config, write=not dry_run)

    def status(self) -> Status:
        """Counts, sizes and paths, without refreshing the session index."""
        from recall.upkeep.status import read_status

        return read_status(self._config)

    def settings(self) -> Settings:
        """Each configuration key's value, and where it came from."""
        from recall.upkeep.settings import read_settings

        return read_settings(self._config)

    def doctor(self) -> Diagnosis:
        """Check the installation. Each finding has its remedy."""
        from recall.upkeep.doctor import diagnose

        return diagnose(self._config)

    @cached_property
    def _index(self) -> SessionIndex:
        from recall.index.session_index import SessionIndex

        return SessionIndex(self._config, self._progress)

    def _read(self, use: Callable[[Reader], _Answer], refresh: bool | float | None = None) -> _Answer:
        def scoped(reader: Reader) -> _Answer:
            if self._confined:
                from recall.index.read.selection import confine

                confine(reader, self._cwd)
            return use(reader)

        return self._index.read(scoped, refresh=self._refresh if refresh is None else refresh)

    def _current(self, given: Collection[str] | None) -> Collection[str]:
        named = (self._config.environment.get(harness.session_variable) for harness in REGISTRY.values())
        return list(filter(None, named)) if given is None else given

    def _embed_memory(self, memory: Memory) -> None:
        if chosen_provider(self._config) != "none":
            from recall.upkeep.indexing import embed_memory

            embed_memory(self._config, memory)


def _current_folder() -> str:
    try:
        return current_folder()
    except OSError:  # it was deleted under us
        return full_path(os.sep)
