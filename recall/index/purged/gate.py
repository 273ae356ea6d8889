"""Whether a session that was read may be indexed and archived. Runs in worker processes."""

import re

from msgspec import Struct

from recall.config import Config
from recall.model.session import Transcript, make_ref
from recall.projects.remembered import KnownProject


class Barred(Struct, frozen=True):
    """Why a session is kept out."""

    folder: str
    purged: bool = False  # itself, or with another
    exclusions: tuple[int, ...] = ()  # the places in `sessions.exclude` of the items that match it


def matching_exclusions(config: Config, cwd: str, project: KnownProject) -> tuple[int, ...]:
    place = (cwd, project.key, project.name, project.git_directory)
    return tuple(number for number, one in enumerate(config.session_exclude) if one.covers(*place))


def original_id(session_id: str) -> str:
    """Where a file's name gives the id, that of a conflict copy is the original's with something appended."""
    uuid = re.match(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?=[-_. (])", session_id)
    return uuid[0] if uuid else re.split(r"(?i)\.sync-conflict|[-_.]conflict| \(", session_id)[0]


def purged_with(harness: str, session_id: str, relation: str, parent_id: str) -> set[str]:
    """The refs whose purge takes this session too: a subagent's parent, and a conflict copy's original."""
    ids = {parent_id} if relation == "subagent" else {original_id(session_id)} - {session_id}
    return {make_ref(harness, one) for one in ids}


def barred(config: Config, purged: frozenset[str], transcript: Transcript, project: KnownProject) -> Barred | None:
    leaders = purged_with(transcript.harness, transcript.id, transcript.relation, transcript.parent_id)
    is_purged = transcript.ref in purged or not purged.isdisjoint(leaders)
    exclusions = matching_exclusions(config, transcript.cwd, project)
    return Barred(transcript.cwd, is_purged, exclusions) if is_purged or exclusions else None
