"""The brief of a session that is still running, whose latest turns the index seldom has."""

from collections.abc import Iterator
from contextlib import suppress

from recall.agents.access import Access
from recall.archive.cleaning import clean
from recall.archive.settings import masker_of
from recall.archive.tombstones import has_tombstone
from recall.config import Config
from recall.errors import RecallError, UsageError
from recall.harnesses import HARNESSES
from recall.index.blocks import number_turns
from recall.index.purged.gate import matching_exclusions
from recall.model.choices import name_and_digest
from recall.model.session import Transcript
from recall.projects.remembered import project_of_remote, project_on_disk
from recall.reports.brief import Subject, compose_brief

_BUDGET = 3000


def _read_transcript(config: Config, name: str, session_id: str, path: str | None) -> Transcript | None:
    harness = HARNESSES[name]
    for root in harness.roots(config.environment, config.sources[name]):
        with suppress(OSError):
            sources = [one for one in harness.scan(root).sources if path in one.paths or session_id in one.key]
            # A subagent's key may hold its parent's id too, and is then the longer.
            for source in sorted(sources, key=lambda source: (path not in source.paths, len(source.key))):
                transcript = harness.read(root, source).transcript
                if transcript and transcript.id == session_id:
                    return transcript
    return None


def _kept_out(config: Config, transcript: Transcript) -> bool:
    project = project_on_disk(transcript.cwd, config.environment) or project_of_remote(transcript.remote)
    is_excluded = bool(matching_exclusions(config, transcript.cwd, project))
    return is_excluded or has_tombstone(config, transcript.harness, transcript.ref)


def own_briefs(access: Access, harness: str, session_id: str, path: str | None) -> Iterator[str]:
    """First the indexed brief, in case the transcript is too long to read in time; then the current one."""
    if harness not in HARNESSES:
        raise UsageError(f"{harness!r} is not one of {', '.join(HARNESSES)}")
    if harness not in access.config.harnesses:
        return
    indexed = None
    with suppress(RecallError):
        indexed = access.recall.brief(session_id, budget=_BUDGET)
        yield f"(As last indexed: later turns may be missing.)\n{indexed.text}"
    transcript = _read_transcript(access.config, harness, session_id, path)
    if transcript and not _kept_out(access.config, transcript):
        clean(transcript, masker_of(access.config))
        entries = [entry for turn in number_turns(transcript.entries, access.config.session_kinds) for entry in turn]
        title, _ = name_and_digest(transcript.title, entries)
        subject = Subject(transcript.ref, title, transcript.program or harness, transcript.cwd, transcript.updated_at)
        yield compose_brief(subject, entries, indexed.subagents if indexed else [], _BUDGET).text
