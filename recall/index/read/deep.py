"""Read a session from its transcript, with the kinds that are not indexed."""

from collections.abc import Collection

from recall.archive.cleaning import clean
from recall.archive.settings import masker_of
from recall.config import Config
from recall.harnesses import HARNESSES
from recall.index.blocks import number_turns
from recall.index.sources import Job
from recall.model.kinds import DEFAULT_KINDS
from recall.model.session import TranscriptEntry, Turn


def read_deeply(config: Config, job: Job, kinds: Collection[str]) -> list[Turn]:
    """Masked, uncut, and numbered as in the index. Raises OSError."""
    transcript = HARNESSES[job.harness].read(job.root, job.source, deep=frozenset(kinds)).transcript
    if not transcript:
        return []
    clean(transcript, masker_of(config), cut=False)
    turns = number_turns(transcript.entries, {*DEFAULT_KINDS, *kinds})
    if transcript.title:
        turns[0].append(TranscriptEntry(kind="title", text=transcript.title))
    return turns
