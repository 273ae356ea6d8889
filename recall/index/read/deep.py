"""Read a session again from its source, with what the index leaves out: whole files, output and reasoning."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from recall.archive import compressed, copies, output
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
    with _damage_as_os_error():
        transcript = copies.read(job.source.paths[0]).transcript
        if kinds and has_output(job):
            lines = output.read(output.beside(job.source.paths[0])).lines
            transcript.entries = output.merge(transcript.entries, lines)
    return transcript


def has_output(job: Job) -> bool:
    """A transcript has its tool output and reasoning, and a copy has them once they are archived."""
    return job.harness != ARCHIVE or output.beside(job.source.paths[0]).exists()


def raw_chunks(job: Job) -> Iterator[bytes]:
    """The unparsed text of a source that `has_output`. Raises OSError."""
    if job.harness != ARCHIVE:
        yield from HARNESSES[job.harness].raw_chunks(job.root, job.source)
        return
    for path in (job.source.paths[0], output.beside(job.source.paths[0])):
        with _damage_as_os_error(), compressed.opened(path) as text:
            chunk = text.read()
        yield chunk


@contextmanager
def _damage_as_os_error() -> Iterator[None]:
    try:
        yield
    except RecallError as error:
        raise OSError(error.message) from error
