"""Whether a session that was read may be indexed and archived. Runs in worker processes."""

from msgspec import Struct

from recall.config import Config
from recall.model.session import Transcript, make_ref
from recall.projects.remembered import KnownProject


class Barred(Struct, frozen=True):
    """Why a session is kept out."""

    folder: str
    purged: bool = False  # itself, or as a subagent with its parent
    exclusions: tuple[int, ...] = ()  # the places in `sessions.exclude` of the items that match it


def matching_exclusions(config: Config, cwd: str, project: KnownProject) -> tuple[int, ...]:
    place = (cwd, project.key, project.name, project.git_directory)
    return tuple(number for number, one in enumerate(config.session_exclude) if one.covers(*place))


def barred(config: Config, purged: frozenset[str], transcript: Transcript, project: KnownProject) -> Barred | None:
    parent = make_ref(transcript.harness, transcript.parent_id) if transcript.relation == "subagent" else ""
    is_purged = transcript.ref in purged or parent in purged
    exclusions = matching_exclusions(config, transcript.cwd, project)
    return Barred(transcript.cwd, is_purged, exclusions) if is_purged or exclusions else None
