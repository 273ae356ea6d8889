"""Read a session again from its source, with what the index leaves out: whole files, output and reasoning."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from recall.archive import compressed, output
from recall.archive.cleaning import clean
from recall.archive.machine import own_folder
from recall.archive.merging import combine
from recall.archive.scan import ARCHIVE, COPY_SUFFIX
from recall.archive.settings import masker_of
from recall.config import Config
from recall.errors import RecallError
from recall.harnesses import HARNESSES
from recall.index.blocks import number_turns
from recall.index.read.reader import Reader
from recall.index.read.versions import read_version
from recall.index.sources import Job, Sources
from recall.model.kinds import DEFAULT_KINDS
from recall.model.session import TranscriptEntry, Turn


def read_again(reader: Reader, ref: str, kinds: Collection[str] = (), *, masked: bool = True) -> list[Turn] | None:
    """From the transcript, else from the copy that serves the session, with the deep `kinds`. Raises OSError.

    None if there is neither. A copy is always masked, so without `masked` only a transcript counts that has it all.
    """
    job = source_of(reader, ref)
    if job and not masked and (job.harness == ARCHIVE or job.others):
        return None
    return read_deeply(reader.config, job, kinds, masked=masked) if job else None


def source_of(reader: Reader, ref: str) -> Job | None:
    """With the other versions of the session, this machine's copy first, if the index holds more than the source."""
    sources = Sources(reader.db)
    job = reader.transcript_of(ref) or sources.serving(ref)
    if not job or not reader.db.execute("SELECT 1 FROM session WHERE ref = ? AND combined", (ref,)).fetchone():
        return job
    own = f"{own_folder(reader.config).name}/"
    versions = [job, *sources.with_others(job, ref).others]
    versions.sort(key=lambda one: not (one.source.key.startswith(own) and one.source.key.endswith(ref + COPY_SUFFIX)))
    return replace(job, others=tuple(versions))


def read_deeply(config: Config, job: Job, kinds: Collection[str], *, masked: bool = True) -> list[Turn]:
    """Uncut, and numbered as in the index. Raises OSError."""
    masker = masker_of(config)
    versions = {}
    for source in job.others or [job]:
        is_serving = (source.root_id, source.source.key) == (job.root_id, job.source.key)
        version = None
        with _damage_as_os_error() if is_serving else suppress(OSError, RecallError):  # The refresh reported those.
            version = read_version(source, kinds)
        if version:
            if masked:
                clean(version, masker, cut=False)
            versions[source.root_id, source.source.key] = version
    if not (latest := versions.get((job.root_id, job.source.key))):
        return []
    transcript = combine(list(versions.values()), latest)
    turns = number_turns(transcript.entries, {*DEFAULT_KINDS, *kinds})
    if transcript.title:
        turns[0].append(TranscriptEntry(kind="title", text=transcript.title))
    return turns


def has_output(job: Job) -> bool:
    """A transcript has its tool output and reasoning, and a copy has them once they are archived."""
    return job.harness != ARCHIVE or output.beside(job.source.paths[0]).exists()


def raw_chunks(job: Job) -> Iterator[bytes]:
    """The unparsed text of a source that `has_output`. Raises OSError."""
    for other in job.others:
        with suppress(OSError):
            yield from raw_chunks(other)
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
