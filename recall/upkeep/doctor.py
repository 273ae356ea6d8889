"""`doctor`: check the installation without changing it. Every finding that is not `ok` has a remedy."""

import os
import platform
import re
import shlex
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

from recall import __version__
from recall.archive import copies, output
from recall.archive.machine import own_folder
from recall.archive.names import load_names
from recall.archive.settings import masker_of
from recall.archive.summaries import load_summary
from recall.config import Config
from recall.embeddings.choice import chosen_provider, is_requested
from recall.errors import Notice, RecallError, describe
from recall.harnesses import HARNESSES
from recall.harnesses.kit.base import Harness
from recall.index.integrity import is_intact
from recall.index.purged.unnamed import unnamed_key
from recall.index.read.health import IndexedSource, indexed_sources, source_problems
from recall.index.read.reader import Reader
from recall.index.read.safety import without_safe_copy
from recall.index.schema import LAYOUT, SessionRow
from recall.index.session_index import SessionIndex
from recall.memories.index import LAYOUT as MEMORY_LAYOUT
from recall.memories.store import open_store
from recall.model.progress import no_progress
from recall.model.results import Result
from recall.model.sources import Source
from recall.projects.remembered import load_projects
from recall.storage.database import Layout, Unusable, open_database, passes_quick_check
from recall.system.files import is_open_to_others
from recall.system.schedulers import scheduler_of
from recall.system.shell import shell_line
from recall.text.terminal import counted
from recall.upkeep.timer import timer_ran_lately

_DAY = 86_400_000
_SYNC_MARKERS = (".stfolder", ".dropbox", ".sync", ".nextcloudsync.log")
_MODEL_SECONDS = 10
_LISTED = 10


class Finding(Result, frozen=True, kw_only=True):
    level: Literal["ok", "warn", "fail"]
    check: str
    message: str
    remedy: str | None


class Diagnosis(Result, frozen=True, kw_only=True):
    ok: bool  # no finding is a `fail`
    findings: list[Finding]
    warnings: list[Notice]


def _ok(check: str, message: str) -> Finding:
    return Finding(level="ok", check=check, message=message, remedy=None)


def _warn(check: str, message: str, remedy: str) -> Finding:
    return Finding(level="warn", check=check, message=message, remedy=remedy)


def _fail(check: str, message: str, remedy: str) -> Finding:
    return Finding(level="fail", check=check, message=message, remedy=remedy)


def _settings(config: Config) -> Iterator[Finding]:
    yield _ok("versions", f"recall {__version__}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}")
    yield _ok("configuration", f"{config.path}" + ("" if config.path.exists() else " does not exist; defaults apply"))
    yield from (_warn("configuration", notice.message, "correct or remove the key") for notice in config.warnings)
    try:
        masker_of(config)
    except RecallError as error:
        yield _fail("masking", error.message, f"correct it in {config.path}")
    if not config.masking_enabled:
        yield _warn("masking", "secrets are stored and printed as they are", "set masking.enabled = true")


def _adapter(config: Config, harness: Harness, indexed: dict[str, IndexedSource]) -> Iterator[Finding]:
    sources: list[Source] = []
    roots = harness.roots(config.environment, config.sources[harness.name])
    if harness.places and not config.sources[harness.name]:  # An installation uses only some of its places.
        roots = list(filter(os.path.lexists, roots)) or roots[:1]
    for root in roots:
        try:
            inventory = harness.scan(root)
        except OSError as error:
            others = {os.fsencode(other) for other in roots if other != root}
            is_unused = all(source.root in others for source in indexed.values() if source.ref)
            if isinstance(error, FileNotFoundError) and not config.sources[harness.name] and is_unused:
                yield _ok(harness.name, f"nothing at {root}")
            else:
                remedy = f"mount it, or correct sources.{harness.name}; if it is gone for good, delete {config.index}"
                yield _warn(harness.name, f"cannot read {root}: {describe(error)}", remedy)
            continue
        sources += inventory.sources
        yield _ok(harness.name, f"{counted(len(inventory.sources), 'transcript')} in {root}")
        programs = [source.program for source in indexed.values() if source.root == os.fsencode(root)]
        for other in harness.other_programs:
            if count := programs.count(other.name):
                yield _ok(other.name, f"{other.label} wrote {count:,} of them")
        for path, cause in inventory.problems[:_LISTED]:
            remedy = "make it readable; for an unknown layout, upgrade recall"
            yield _warn(harness.name, f"skipped {path}: {cause}", remedy)
    versions = {indexed[source.key].version for source in sources if source.key in indexed} - {""}
    if tested := sorted(versions.intersection(harness.tested_versions), key=_numbers_in):
        yield _ok(harness.name, f"tested versions: {', '.join(tested)}")
    if untested := sorted(versions.difference(harness.tested_versions), key=_numbers_in):
        message = f"untested versions: {', '.join(untested[-_LISTED:])} (tested: {', '.join(harness.tested_versions)})"
        yield _warn(harness.name, message, "they usually work; if text is missing from `recall show`, upgrade recall")
    yield from _retention(config, harness, sources, indexed)


def _numbers_in(version: str) -> list[float]:
    return [float(number) for number in re.findall(r"\d+", version)]


def _may_need_copy(source: Source, indexed: dict[str, IndexedSource]) -> bool:
    known = indexed.get(source.key)
    gave_no_session = known is not None and not known.ref and known.stamp == source.stamp
    return source.size > 0 and not gave_no_session and unnamed_key(source.key) not in indexed


def _is_archived(config: Config, harness: Harness, source: Source, indexed: dict[str, IndexedSource]) -> bool:
    try:
        header = copies.read(copies.copy_path(own_folder(config), harness.name, indexed[source.key].ref)).header
    except (OSError, KeyError, RecallError):
        return False
    return header.source_stamp == source.stamp


def _retention(
    config: Config, harness: Harness, sources: list[Source], indexed: dict[str, IndexedSource]
) -> Iterator[Finding]:
    versions = {source.key: indexed[source.key].version if source.key in indexed else "" for source in sources}
    days = {version: harness.retention_days(config.environment, version) or 0 for version in set(versions.values())}
    in_a_week = time.time() * 1000 + 7 * _DAY
    expiring = [source for source in sources if days[versions[source.key]] and _may_need_copy(source, indexed)]
    doomed = [source for source in expiring if source.modified + days[versions[source.key]] * _DAY <= in_a_week]
    if not doomed:
        return
    message = f"{harness.label} will delete {counted(len(doomed), 'session')} within a week"
    unread = sum(not _is_archived(config, harness, source, indexed) for source in doomed)
    if harness.name not in config.archive_keep:
        remedy = f'add "{harness.name}" to archive.keep, then run `recall index`'
        yield _warn("retention", f"{message}, and they are not archived", remedy)
    elif unread:
        yield _warn("retention", f"{message}; {unread:,} not archived yet", "run `recall index`")
    else:
        yield _ok("retention", f"{message}; the archive has them")
        folder = own_folder(config)
        kept = [copies.copy_path(folder, harness.name, indexed[source.key].ref) for source in doomed]
        if config.archive_output and (bare := sum(not output.beside(path).exists() for path in kept)):
            message = f"the tool output of {counted(bare, 'session')} will expire within a week, and is not archived"
            yield _warn("retention", message, "run `recall index`")


def _timer(config: Config, findings: list[Finding]) -> Iterator[Finding]:
    """A timer is missed only once a harness is about to delete something."""
    if timer_ran_lately(config.environment):
        yield _ok("timer", "ran in the last day")
    elif config.archive_keep and any(finding.check == "retention" for finding in findings):
        scheduler = scheduler_of(config.environment)
        if scheduler.is_installed():
            message = "transcripts are about to expire, and the installed timer has not run in the last day"
            status = shell_line(scheduler.status_command)
            yield _warn("timer", message, f"if it is new, give it 15 minutes; otherwise see `{status}`")
        else:
            message = "transcripts are about to expire, and no timer has run in the last day"
            yield _warn("timer", message, "run `recall setup timer`")


def _copies(config: Config, rows: list[SessionRow]) -> Iterator[Finding]:
    if unsafe := without_safe_copy(config, rows):
        message = f"{counted(len(unsafe), 'session')} without a safe copy in the archive"
        remedy = f"run `recall index` with the archive in reach; until then, do not delete {config.index}"
        yield _warn("archive", message, remedy)


def _schema(path: Path, layout: Layout) -> Iterator[Finding]:
    try:
        with closing(open_database(path, layout)) as db:
            if not (is_intact(db) if layout is LAYOUT else passes_quick_check(db)):
                raise Unusable("is damaged")
        yield _ok(layout.label, f"schema {layout.version}, intact: {path}")
    except Unusable as reason:
        if reason.missing and layout is MEMORY_LAYOUT:
            yield _ok(layout.label, f"{path} is made when there are memories to search")
        else:
            yield _warn(layout.label, f"{path} {reason}", "run `recall index`")
    except sqlite3.DatabaseError as error:
        yield _warn(layout.label, f"{path} is damaged ({error})", "run `recall index`")
    except RecallError as error:
        yield _fail(layout.label, error.message, "move that file away, or name another in the configuration")
    for folder in Path(os.path.realpath(path)).parents:
        if any(os.path.exists(folder / marker) for marker in _SYNC_MARKERS):
            message = f"{path} is inside the synced folder {folder}, where a sync tool can corrupt it"
            yield _warn(layout.label, message, "set `index` and `memory_index` to paths outside it")
            break


def _permissions(config: Config) -> Iterator[Finding]:
    stores = [config.index, config.memory_index, config.archive_directory, config.memory_directory]
    findings = []
    for path in filter(os.path.exists, [config.data_directory, *stores]):
        quoted = shlex.quote(str(path))
        if not os.access(path, os.R_OK | os.W_OK):
            remedy = f"chmod u+rw {quoted}, or check its disk"
            findings.append(_fail("permissions", f"{path} cannot be read or written", remedy))
        elif is_open_to_others(path):
            findings.append(_warn("permissions", f"other users have access to {path}", f"chmod go-rwx {quoted}"))
    yield from findings or [_ok("permissions", "recall's files are private and writable")]


def _stored_files(config: Config) -> Iterator[Finding]:
    memories, notices = open_store(config).records()
    yield _ok("memories", f"{len(memories):,} valid in {config.memory_directory}")
    remedies = {
        "syncthing_conflict": "merge the copies by hand, and move them out of the folder",
        "newer_format": "upgrade recall",
        "memory_folder_unavailable": "mount the disk, or correct memory_directory",
    }
    notices += filter(None, [load_projects(config)[1]])
    notices += load_names(config)[1].values()
    for path in config.data_directory.glob("summaries/s_*.json"):
        try:
            load_summary(config, path.stem)
        except RecallError as error:
            notices.append(Notice(error.type, error.message))
    for notice in notices:
        remedy = remedies.get(notice.type, "repair the file, or move it away")
        yield _warn(notice.type.replace("_", " "), notice.message, remedy)


def _models(config: Config) -> Iterator[Finding]:
    if chosen_provider(config) == "none":
        yield _ok("embeddings", "off; for search by meaning, run `recall setup meaning`")
    else:
        from recall.embeddings.embedder import open_embedder

        try:
            embedder = open_embedder(config, _MODEL_SECONDS)
            yield _ok("embeddings", f"{embedder.identity}, {len(embedder.embed(['recall'])[0])} dimensions")
        except RecallError as error:
            remedy = 'get the provider working, or set embedding.provider = "none"'
            yield (_fail if is_requested(config) else _warn)("embeddings", error.message, remedy)
    if config.llm_model:
        from recall.embeddings.ollama import Ollama

        try:
            Ollama(config.embedding_url).digest(config.llm_model, _MODEL_SECONDS)
            yield _ok("language model", config.llm_model)
        except RecallError as error:
            yield _fail("language model", error.message, "start Ollama and pull the model, or unset llm.model")


def diagnose(config: Config) -> Diagnosis:
    indexed: dict[str, dict[str, IndexedSource]] = {name: {} for name in HARNESSES}
    problems: list[Notice] = []
    idle_exclusions: list[Notice] = []
    rows: list[SessionRow] = []

    def look(reader: Reader) -> None:
        indexed.update({name: indexed_sources(reader, name) for name in HARNESSES})
        problems.extend(source_problems(reader))
        idle_exclusions.extend(reader.idle_exclusions)
        rows.extend(reader.rows())

    with suppress(RecallError):  # `_schema` says why
        SessionIndex(config, no_progress).read(look, refresh=False)
    findings = list(_settings(config))
    findings += [_warn("configuration", one.message, "correct or remove the item") for one in idle_exclusions]
    for name, harness in HARNESSES.items():
        findings += _adapter(config, harness, indexed[name]) if name in config.harnesses else [_ok(name, "disabled")]
    findings += list(_timer(config, findings))
    for notice in problems[:_LISTED]:
        findings.append(_warn("sources", notice.message, "repair the file; the rest is indexed"))
    findings += [*_schema(config.index, LAYOUT), *_schema(config.memory_index, MEMORY_LAYOUT), *_permissions(config)]
    findings += [*_copies(config, rows), *_stored_files(config), *_models(config)]
    return Diagnosis(ok=all(finding.level != "fail" for finding in findings), findings=findings, warnings=[])
