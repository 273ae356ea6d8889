"""What recall needs to know about a harness."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from recall.harnesses.kit.records import chunks_of
from recall.model.session import Transcript
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment


class Harness(ABC):
    """Every search imports each subclass and calls `scan`, so parsers are imported inside `read`."""

    name: str
    label: str
    tested_versions: tuple[str, ...] = ()
    expires = False  # A harness that deletes old transcripts by itself is archived by default.
    location_variables: tuple[str, ...] = ()  # These environment variables move its transcripts.
    session_variable = ""  # This one names the current session in the commands that it runs.

    @abstractmethod
    def default_roots(self, environment: Environment) -> list[str]:
        """Absolute folders or files where the harness keeps its sessions, whether or not they exist."""

    def roots(self, environment: Environment, configured: Sequence[str]) -> list[str]:
        return list(configured) or self.default_roots(environment)

    @abstractmethod
    def scan(self, root: str) -> Inventory:
        """List the sources without reading transcripts. Raises OSError if the root is missing or unreadable."""

    def fingerprint(self, root: str) -> str | None:
        """Something much cheaper than `scan` that differs whenever its result does, if there is such a thing."""
        return None

    @abstractmethod
    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        """Parse one source, with the deep kinds asked for. Raises OSError if it cannot be read, and nothing else."""

    def read_appended(
        self, source: Source, deep: frozenset[str], checkpoint: bytes, before: Transcript
    ) -> Reading | None:
        """Go on from an earlier reading's `checkpoint`, if that is sure to give what `read` would."""
        return None

    @abstractmethod
    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        """The program and arguments that reopen a session, to be run in its cwd."""

    def raw_chunks(self, root: str, source: Source) -> Iterator[bytes]:
        """All the JSON of a source, in pieces that split no record, so that a deep search can skip it."""
        for path in source.paths:
            yield from chunks_of(path)

    def retention_days(self, environment: Environment, version: str) -> int | None:
        """Days after its last change at which a transcript written by `version` is deleted."""
        return None
