"""All the work on one session that needs no database: parse, mask, archive, compress. Runs in worker processes."""

from collections import Counter
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from recall.archive import copies, keeping
from recall.archive.cleaning import clean, respell
from recall.archive.machine import own_folder, prepare_folder
from recall.archive.merging import combine
from recall.archive.names import load_name
from recall.archive.scan import ARCHIVE
from recall.archive.settings import masker_of, masking_id
from recall.archive.summaries import load_summary
from recall.config import Config
from recall.errors import Notice, RecallError, describe
from recall.harnesses import HARNESSES
from recall.index.blocks import number_turns, pack, pack_blocks, passages, talk_length
from recall.index.purged.gate import Barred, barred
from recall.index.read.versions import is_superseded, read_version
from recall.index.refresh.content_hash import content_hash
from recall.index.refresh.problems import problem_in
from recall.index.refresh.served import Served, Unchanged
from recall.index.refresh.touched import files_touched
from recall.index.refresh.writer import Prepared
from recall.index.schema import NOT_ARCHIVED, RECENCY_SHIFT, UNREAD, SessionRow
from recall.index.sources import Findings, Job
from recall.model.choices import name_and_digest
from recall.model.kinds import DEEP_KINDS
from recall.model.results import Tokens
from recall.model.session import GENERATED, OWN_NAME, Transcript, TranscriptEntry, Turn
from recall.model.sources import Reading
from recall.projects.remembered import KnownProject, project_above, project_of_remote, project_on_disk
from recall.system.debug import trace_exception
from recall.text.terminal import one_line, valid_text

_TOP = 3
# A column is filled from the transcript's field of the same name, apart from these, which differ in meaning or form.
_COPIED_FIELDS = set(SessionRow.__struct_fields__).intersection(Transcript.__struct_fields__) - {"id", "models"}


class Outcome(Findings):
    session: Prepared | None = None  # None with a ref: purged or excluded
    barred: Barred | None = None
    warnings: list[Notice] = field(default_factory=list)  # of the archive, or of other versions of the session
    projects: tuple[tuple[str, KnownProject], ...] = ()  # each with its folder, to be remembered


class _Versions(Struct):
    """What else is known of the session that is being read."""

    own: copies.Copy | None = None  # this machine's copy
    indexed: Transcript | None = None  # given only if the index has text that the files lack
    incomplete: bool = False
    unchanged: Unchanged = Unchanged()


class Preparer:
    def __init__(
        self, config: Config, projects: dict[str, KnownProject], purged: frozenset[str], *, bulk: bool
    ) -> None:
        self._config = config
        self._projects = projects
        self._purged = purged
        self._bulk = bulk
        self._folder = own_folder(config)
        self._folder_ready = False
        self._masker = masker_of(config)
        self._on_disk: dict[str, KnownProject | None] = {}
        self._above: dict[str, KnownProject] = {}

    def __call__(
        self,
        job: Job,
        last: Findings | None = None,
        indexed: Transcript | None = None,
        served: Served | None = None,
    ) -> Outcome:
        path = valid_text(job.source.paths[0])
        try:
            if job.harness == ARCHIVE:
                return self._from_archive(job, _Versions(indexed=indexed))
            return self._from_harness(job, last, served, _Versions(indexed=indexed))
        except MemoryError:
            problem = Notice("unreadable_source", f"cannot read {path}: out of memory", path)
            return Outcome(job, problem=problem, unreadable=True)
        except OSError as error:
            kind = "no_permission" if isinstance(error, PermissionError) else "unreadable_source"
            problem = Notice(kind, f"cannot read {path}: {describe(error)}", path)
            return Outcome(job, problem=problem, unreadable=True)
        except RecallError as error:
            if error.type == "invalid_config":
                raise
            return Outcome(job, problem=Notice(error.type, error.message, path))
        except Exception as error:  # A parser's bug must cost one session, not the whole index.
            trace_exception()
            return Outcome(job, problem=Notice("parser_failure", f"cannot parse {path}: {type(error).__name__}", path))

    def _archived(self, job: Job, last: Findings) -> copies.Copy | None:
        """The archive's copy, if it is just what was read last time: it stands in for the part not read again."""
        with suppress(OSError, RecallError):
            copy = copies.read(copies.copy_path(self._folder, job.harness, last.ref or ""))
            made_from = (copy.header.source_stamp, copy.header.entries, copy.header.masking)
            is_current = copy.header.version == copies.COPY_VERSION
            if is_current and made_from == (last.job.source.stamp, last.entries, masking_id(self._config)):
                return copy
        return None

    def _read(self, job: Job, last: Findings | None, copy: copies.Copy | None, served: Served | None) -> Reading:
        harness = HARNESSES[job.harness]
        deep = frozenset(self._config.session_kinds).intersection(DEEP_KINDS)
        if last and last.checkpoint:
            before = copy.transcript if copy else served and served.transcript()
            if before and (reading := harness.read_appended(job.root, job.source, deep, last.checkpoint, before)):
                return reading
        reading = harness.read(job.root, job.source, deep=deep)
        if served and reading.transcript:
            respell(reading.transcript)
            reading.reused = served.common_start(reading.transcript)
        return reading

    def _from_harness(self, job: Job, last: Findings | None, served: Served | None, versions: _Versions) -> Outcome:
        is_kept = job.harness in self._config.archive_keep
        if is_kept and last and last.checkpoint:
            versions.own = self._archived(job, last)  # Unlike the index, it has the whole files that a copy needs.
        reading = self._read(job, last, versions.own, None if is_kept else served)
        outcome = Outcome(job, depends_on=reading.depends_on, skipped=reading.skipped)
        outcome.problem = problem_in(reading, valid_text(job.source.paths[0]))
        if not (transcript := reading.transcript):
            return outcome
        respell(transcript)
        outcome.ref = transcript.ref
        outcome.entries = len(transcript.entries)
        outcome.checkpoint = reading.checkpoint
        project = self._project(transcript, project_of_remote(transcript.remote))
        if project.git_directory:
            outcome.projects = ((transcript.cwd, project),)
        outcome.barred = barred(self._config, self._purged, transcript, project)
        if not outcome.barred:
            clean(transcript, self._masker, start=reading.reused)
            transcript.remote = ""  # It may hold a password, and the project's key says all that is needed.
            problem = self._take_up(transcript, versions) if is_kept else None
            whole = self._combine(outcome, transcript, versions)
            if whole is transcript and served:
                versions.unchanged = Unchanged(reading.reused, served.blocks)
            if is_kept and not problem:
                problem = self._keep(whole, project, job.source.stamp, versions)
            outcome.session = self._prepare_whole(outcome, whole, transcript, project, versions)
            if problem:
                outcome.warnings.append(problem)
                outcome.session.row.stamp = NOT_ARCHIVED
        return outcome

    def _from_archive(self, job: Job, versions: _Versions) -> Outcome:
        header, transcript = copies.read(job.source.paths[0])
        machine = job.source.key.partition("/")[0]
        project = KnownProject(header.project.key, header.project.name)
        is_own = machine == self._folder.name
        if is_own or not project.key:
            project = self._project(transcript, project)
        outcome = Outcome(job, transcript.ref, len(transcript.entries))
        outcome.barred = barred(self._config, self._purged, transcript, project)
        if not outcome.barred:
            clean(transcript, self._masker, cut=False)
            if (path := self._own_path(transcript)) != Path(job.source.paths[0]):
                with suppress(OSError, RecallError):  # The keeper sees to a copy that is damaged.
                    versions.own = copies.read(path)
            whole = self._combine(outcome, transcript, versions)
            outcome.session = self._prepare_whole(outcome, whole, transcript, project, versions)
            if versions.indexed:
                outcome.session.row.stamp = NOT_ARCHIVED
            outcome.session.row.expired = is_own
            outcome.session.row.machine = "" if is_own else machine
        return outcome

    def _project(self, transcript: Transcript, recorded: KnownProject) -> KnownProject:
        for folder in (transcript.cwd, transcript.workspace):
            if folder not in self._on_disk:
                self._on_disk[folder] = project_on_disk(folder, self._config.environment)
            if project := self._on_disk[folder] or self._projects.get(folder):
                return project
        if recorded.key:
            return recorded
        if transcript.cwd not in self._above:
            self._above[transcript.cwd] = project_above(transcript.cwd, self._projects, self._config.environment)
        return self._above[transcript.cwd]

    def _own_path(self, transcript: Transcript) -> Path:
        return copies.copy_path(self._folder, transcript.harness, transcript.ref)

    def _take_up(self, transcript: Transcript, versions: _Versions) -> Notice | None:
        try:
            self._folder_ready = self._folder_ready or bool(prepare_folder(self._config))
            versions.own = versions.own or keeping.take_up(self._own_path(transcript))
        except (OSError, RecallError) as error:
            return keeping.failure(self._config, error)
        return None

    def _keep(self, whole: Transcript, project: KnownProject, stamp: str, versions: _Versions) -> Notice | None:
        names = copies.ProjectNames(project.key, project.name)
        unchanged = versions.unchanged.entries
        try:
            keeping.save(self._config, self._own_path(whole), versions.own, whole, names, stamp, unchanged)
        except OSError as error:
            return keeping.failure(self._config, error)
        return None

    def _combine(self, outcome: Outcome, latest: Transcript, versions: _Versions) -> Transcript:
        """The cites that this machine has given out lead: those of its copy, else the index's, else the source's."""
        job = outcome.job
        own = versions.own.transcript if versions.own and not is_superseded(versions.own, latest) else None
        earlier = list(filter(None, [own, versions.indexed])) or [latest]
        already_kept = own and job.others_are_kept and job.harness != ARCHIVE
        for other in () if already_kept else job.others:
            path = valid_text(other.source.paths[0])
            try:
                version = read_version(other, (), latest)
            except OSError as error:
                outcome.warnings.append(Notice("unreadable_source", f"cannot read {path}: {describe(error)}", path))
                versions.incomplete = True
            except RecallError as error:
                outcome.warnings.append(Notice(error.type, error.message, path))
            else:
                if version and version.ref == latest.ref:
                    clean(version, self._masker, cut=other.harness != ARCHIVE)
                    earlier.append(version)
        return combine(earlier, latest)

    def _prepare_whole(
        self, outcome: Outcome, whole: Transcript, latest: Transcript, project: KnownProject, versions: _Versions
    ) -> Prepared:
        if whole is not latest:
            clean(whole, self._masker, cut=False)  # The copy may predate the masking settings.
            outcome.checkpoint = b""  # Reading on needs a copy that is just the transcript.
        prepared = self._prepare(outcome.job, whole, project, self._own_name(outcome, whole.ref), versions.unchanged)
        prepared.row.others = UNREAD if versions.incomplete else outcome.job.others_id
        prepared.row.combined = whole is not latest
        return prepared

    def _own_name(self, outcome: Outcome, ref: str) -> str:
        try:
            return self._masker.mask(load_name(self._config, ref))
        except RecallError as error:
            outcome.warnings.append(Notice(error.type, error.message))
            return ""

    def _prepare(
        self, job: Job, transcript: Transcript, project: KnownProject, own_name: str, unchanged: Unchanged
    ) -> Prepared:
        turns = number_turns(transcript.entries, self._config.session_kinds)
        for entry in transcript.entries:
            if entry.change:
                entry.change.before = None  # Only `recover` needs whole files, and it reads the source again.
        summary = ""
        with suppress(RecallError):  # `doctor` reports a damaged summary; the session does without
            if stored := load_summary(self._config, transcript.ref):
                summary = self._masker.mask(stored.text)
        if transcript.title:
            turns[0].append(TranscriptEntry(kind="title", text=transcript.title))
        if own_name:
            turns[0].insert(0, TranscriptEntry(kind="title", text=own_name, tool=OWN_NAME))
            transcript = replace(transcript, title=own_name)
        if summary:
            turns[0].append(TranscriptEntry(kind="summary", text=summary, tool=GENERATED))
        touched = files_touched(turns)
        row = _row(job, transcript, project, turns, touched)
        blocks = pack_blocks(turns, unchanged.blocks(transcript.entries, turns))
        row.name = own_name or row.name  # even one that reads like a built-in command
        row.generated_summary = summary
        row.content_hash = content_hash(turns)
        ready = list(passages(turns)) if self._bulk else None
        return Prepared(row, blocks, ready, pack(transcript.usage), touched)


def _row(
    job: Job, transcript: Transcript, project: KnownProject, turns: list[Turn], touched: list[tuple[str, int, int]]
) -> SessionRow:
    entries = transcript.entries
    usage = [call for call in transcript.usage if not call.copied]
    own = [entry for entry in entries if not entry.copied] or entries
    name, digest = name_and_digest(transcript.title, entries)
    times = [entry.at for entry in own if entry.at] or [transcript.started_at, transcript.updated_at]
    tools = Counter([entry.tool for entry in own if entry.tool and entry.kind in ("command", "file")])
    costs = [call.cost for call in usage if call.cost is not None]
    columns = {column: getattr(transcript, column) for column in _COPIED_FIELDS}
    columns |= {count: min(sum(map(attrgetter(count), usage)), 1 << 62) for count in Tokens.__struct_fields__}
    return SessionRow(
        **columns,
        id=0,
        ref=transcript.ref,
        native_id=transcript.id,
        name=name,
        project=project.key,
        project_name=project.name,
        git_directory=project.git_directory,
        models="\n".join(transcript.models),
        has_copies=any(entry.copied for entry in entries[:1]) or len(own) < len(entries),
        expired=False,
        machine="",
        recency=transcript.updated_at << RECENCY_SHIFT | int(transcript.ref[-RECENCY_SHIFT // 4 :], 16),
        first_at=min(times),
        last_at=max(times),
        length=talk_length(entries),
        turns=sum([entry.kind == "user" for entry in entries]),
        last_seq=max((turn[-1].seq for turn in turns if turn), default=0),
        cost=sum(costs) if costs else None,
        content_hash="",
        root=job.root_id,
        key=job.source.key,
        stamp=job.source.stamp,
        digest=digest,
        top_files="\n".join(one_line(path, 300) for path, _, _ in touched[:_TOP]),
        top_tools="\n".join(one_line(tool, 60) for tool, _ in tools.most_common(_TOP)),
        generated_summary="",
        commits="\n".join(
            f"{entry.seq} {entry.text}" for entry in entries if entry.kind == "commit" and not entry.copied
        ),
    )
