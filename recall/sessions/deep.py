"""Read a session from its transcript, with the kinds that are not indexed."""

from collections.abc import Collection

from recall.config import DEFAULT_KINDS, Config
from recall.harnesses import HARNESSES
from recall.sessions.blocks import StoredEntry, Turn
from recall.sessions.cleaning import clean, number_turns
from recall.sessions.settings import masker_of
from recall.sessions.sources import Job


def read_deeply(config: Config, job: Job, kinds: Collection[str]) -> list[Turn]:
    """Masked, uncut, and numbered as in the index. Raises OSError."""
    transcript = HARNESSES[job.harness].read(job.root, job.source, deep=frozenset(kinds)).transcript
    if not transcript:
        return []
    clean(transcript, masker_of(config), cut=False)
    turns = number_turns(transcript.entries, {*DEFAULT_KINDS, *kinds})
    if transcript.title:
        turns[0].append(StoredEntry(0, "title", transcript.title))
    return turns
