"""Whether a session that was read may be indexed and archived. Runs in worker processes."""

from msgspec import Struct

from recall.config import Config
from recall.model.session import Transcript, make_ref
from recall.projects.remembered import KnownProject, is_excluded


class Barred(Struct, frozen=True):
    """Why a session is kept out."""

    folder: str
    purged_as: str  # the ref that has the tombstone, its own or its parent's; empty if it is only excluded
    exclusions: tuple[str, ...]  # the items of `sessions.exclude` that match it


def barred(config: Config, purged: frozenset[str], transcript: Transcript, project: KnownProject) -> Barred | None:
    parent = make_ref(transcript.harness, transcript.parent_id) if transcript.relation == "subagent" else ""
    purged_as = next((ref for ref in (transcript.ref, parent) if ref in purged), "")
    exclusions = tuple(item for item in config.session_exclude if is_excluded(transcript.cwd, project.key, (item,)))
    return Barred(transcript.cwd, purged_as, exclusions) if purged_as or exclusions else None
