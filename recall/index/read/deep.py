"""Read a session from its transcript, with the kinds that are not indexed."""

from collections.abc import Collection

from recall.archive.cleaning import clean, number_turns
from recall.archive.settings import masker_of
from recall.config import DEFAULT_KINDS, Config
from recall.harnesses import HARNESSES
from recall.index.blocks import StoredEntry, Turn
from recall.index.sources import Job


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
