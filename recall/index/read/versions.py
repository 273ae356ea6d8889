"""Read the other versions of a session: copies from other machines or earlier times, and twins of its transcript."""

from collections.abc import Collection

from recall.archive import copies, output
from recall.archive.merging import covers
from recall.archive.scan import ARCHIVE
from recall.harnesses import HARNESSES
from recall.index.sources import Job
from recall.model.session import Transcript


def is_superseded(copy: copies.Copy, latest: Transcript) -> bool:
    """Tool calls are read differently since version 1, so only its conversation is compared."""
    if copy.header.version == copies.COPY_VERSION:
        return False
    return covers(latest.entries, [entry for entry in copy.transcript.entries if entry.kind in ("user", "assistant")])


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
