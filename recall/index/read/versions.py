"""Read the other versions of a session: copies from other machines or earlier times, and twins of its transcript."""

from collections.abc import Collection

from recall.archive import copies, output
from recall.archive.merging import covers
from recall.archive.scan import ARCHIVE
from recall.harnesses import HARNESSES
from recall.index.sources import Job
from recall.model.session import Transcript


def is_superseded(copy: copies.Copy, latest: Transcript) -> bool:
    """Older parsers made other entries of the same records, so such a copy counts only if the transcript was cut."""
    if copy.header.version == copies.COPY_VERSION:
        return False
    old = copy.transcript
    spans_it = latest.started_at <= old.started_at and latest.updated_at >= old.updated_at
    if spans_it and copy.header.source_stamp and latest.updated_at == old.updated_at:
        return True
    compared = ("assistant",) if spans_it else ("user", "assistant")
    return covers(latest.entries, [entry for entry in old.entries if entry.kind in compared])


def read_version(job: Job, deep: Collection[str], latest: Transcript | None = None) -> Transcript | None:
    """Not masked yet. None if it is no session, or one that `latest` supersedes. Raises OSError and RecallError."""
    if job.harness != ARCHIVE:
        return HARNESSES[job.harness].read(job.root, job.source, deep=frozenset(deep)).transcript
    copy = copies.read(job.source.paths[0])
    if latest and is_superseded(copy, latest):
        return None
    if deep and (path := output.beside(job.source.paths[0])).exists():
        copy.transcript.entries = output.merge(copy.transcript.entries, output.read(path).lines)
    return copy.transcript
