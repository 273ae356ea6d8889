"""Read a session again from its source, with what the index leaves out: whole files, output and reasoning."""

from collections.abc import Collection

from recall.archive import copies
from recall.archive.cleaning import clean
from recall.archive.scan import ARCHIVE
from recall.archive.settings import masker_of
from recall.config import Config
from recall.errors import RecallError
from recall.harnesses import HARNESSES
from recall.index.blocks import number_turns
from recall.index.read.reader import Reader
from recall.index.sources import Job, Sources
from recall.model.kinds import DEFAULT_KINDS
from recall.model.session import Transcript, TranscriptEntry, Turn


def read_again(reader: Reader, ref: str, kinds: Collection[str] = (), *, masked: bool = True) -> list[Turn] | None:
    """From the transcript, else from the copy that serves the session, with the deep `kinds`. Raises OSError.

    None if there is neither. A copy is always masked, so without `masked` only a transcript counts.
    """
    job = source_of(reader, ref) if masked else reader.transcript_of(ref)
    return read_deeply(reader.config, job, kinds, masked=masked) if job else None


def source_of(reader: Reader, ref: str) -> Job | None:
    return reader.transcript_of(ref) or Sources(reader.db).serving(ref)


def read_deeply(config: Config, job: Job, kinds: Collection[str], *, masked: bool = True) -> list[Turn]:
    """Uncut, and numbered as in the index. Raises OSError."""
    if not (transcript := _read(job, kinds)):
        return []
    if masked:
        clean(transcript, masker_of(config), cut=False)
    turns = number_turns(transcript.entries, {*DEFAULT_KINDS, *kinds})
    if transcript.title:
        turns[0].append(TranscriptEntry(kind="title", text=transcript.title))
    return turns


def _read(job: Job, kinds: Collection[str]) -> Transcript | None:
    if job.harness != ARCHIVE:
        return HARNESSES[job.harness].read(job.root, job.source, deep=frozenset(kinds)).transcript
    try:
        return copies.read(job.source.paths[0]).transcript
    except RecallError as error:
        raise OSError(error.message) from error
