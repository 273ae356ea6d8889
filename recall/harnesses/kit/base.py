"""What recall needs to know about a harness."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from msgspec import Struct

from recall.harnesses.kit.folders import in_home, located
from recall.harnesses.kit.records import chunks_of
from recall.harnesses.kit.registered import Registered
from recall.model.session import Transcript
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment
from recall.system.paths import real_path
from recall.system.shell import Launch, Variables


class Profile(Struct, frozen=True):
    """A folder of settings and sessions. A harness finds a session only if it is started with that one."""

    variable: str  # It names the folder.
    default: str  # the folder, below the home folder
    layout: str  # a pattern for a transcript's path below the folder
    is_database: bool = False  # Then a file of the same name elsewhere holds other sessions.

    def variables(self, source_path: str, environment: Environment) -> Variables | None:
        """What selects the transcript's profile. None if it lies where no profile keeps one."""
        if not (parts := re.fullmatch(f"(.*)/({self.layout})", source_path, re.DOTALL)):
            return None
        folder, below = parts.groups()
        default = in_home(environment, self.default)
        current = located(environment, self.variable, self.default)
        if folder != current and not self.is_database:
            folder = next((one for one in (current, default) if _is_as_long(f"{one}/{below}", source_path)), folder)
        if folder != default:
            return {self.variable: folder}
        # Naming the default folder is not the same: Claude Code then looks for its login elsewhere.
        return {} if current == default else {self.variable: None}


def _is_as_long(path: str, other: str) -> bool:
    """A link to the usual profile, or a backup of it, is not a profile of its own."""
    with suppress(OSError):
        return os.path.getsize(path) >= os.path.getsize(other)
    return False


class Program(Struct, frozen=True):
    """Another program that writes a harness's format. Its sessions are that harness's, and name it as `program`."""

    name: str
    label: str
    start_command: tuple[str, ...]
    launch: Callable[[str, str, str, Environment], Launch]  # as `Harness.launch`


class Harness(ABC):
    """One that is registered without places is imported by every search, so it imports its parser inside `read`."""

    tested_versions: tuple[str, ...] = ()
    usage_by_call = True  # Otherwise a usage item sums several model calls, and the length of a prompt is unknown.
    total_includes_subagents = False  # The cost that it records for a whole session covers its subagents' calls too.
    location_variables: tuple[str, ...] = ()  # These move its transcripts, besides those of its places.
    profile: Profile | None = None  # It is set if one variable moves both the settings and the transcripts.
    start_command: tuple[str, ...] = ()  # Followed by a prompt, it starts a new interactive session.
    other_programs: tuple[Program, ...] = ()

    def __init__(self, name: str, registered: Registered) -> None:
        self.name = name
        self.label = registered.label
        self.places = registered.places
        self.location_variables += tuple(variable for place in self.places for variable in place.variables)

    def default_roots(self, environment: Environment) -> list[str]:
        """Absolute folders or files where the harness keeps its sessions, whether or not they exist."""
        return [place.path(environment) for place in self.places]

    def roots(self, environment: Environment, configured: Sequence[str]) -> list[str]:
        return list(configured) or self.default_roots(environment)

    @abstractmethod
    def scan(self, root: str) -> Inventory:
        """List the sources without reading transcripts. Raises OSError if the root is missing or unreadable."""

    def scan_among(self, root: str, roots: Sequence[str]) -> Inventory:
        """Like `scan`, less the sessions of which another of the harness's `roots` has a better record."""
        return self.scan(root)

    def fingerprint(self, root: str) -> str | None:
        """Something much cheaper than `scan` that differs whenever its result does, if there is such a thing."""
        return None

    @abstractmethod
    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        """Parse one source, with the deep kinds asked for. Raises OSError if it cannot be read, and nothing else."""

    def read_appended(
        self, root: str, source: Source, deep: frozenset[str], checkpoint: bytes, before: Transcript
    ) -> Reading | None:
        """Go on from an earlier reading's `checkpoint`, if that is sure to give what `read` would."""
        return None

    def concerned(self, changed: Sequence[Source], asking: Sequence[Source]) -> list[Source]:
        """Of the sources that depend on `ASK_HARNESS`, those that may read differently now that others have changed."""
        return list(asking)

    @abstractmethod
    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        """The program and arguments that reopen a session, to be run in its cwd."""

    def why_not_resumable(self, source_path: str) -> str:
        """Of a transcript for which `resume_command` is empty."""
        return f"{self.name} cannot open {source_path} as it is: unpack it into its sessions folder"

    def resume_variables(self, source_path: str, environment: Environment) -> Variables | None:
        """What makes the program look where this transcript is. None if nothing can."""
        return self.profile.variables(source_path, environment) if self.profile else {}

    def launch(self, session_id: str, source_path: str, cwd: str, environment: Environment) -> Launch:
        variables = self.resume_variables(source_path, environment) or {}
        return Launch(cwd, variables, self.resume_command(session_id, source_path))

    def program(self, name: str) -> "Harness | Program":
        """What wrote a session whose `program` is this."""
        return next((other for other in self.other_programs if other.name == name), self)

    def can_find(self, source_path: str, environment: Environment) -> bool:
        """Whether the program, started by `launch`, sees this transcript."""
        roots = (real_path(root) + "/" for root in self.default_roots(environment))
        is_in_usual_place = real_path(source_path).startswith(tuple(roots))
        return is_in_usual_place or self.resume_variables(source_path, environment) is not None

    def raw_chunks(self, root: str, source: Source) -> Iterator[bytes]:
        """All the JSON of a source, so that a deep search can skip it. In order, and cut anywhere."""
        for path in source.paths:
            yield from chunks_of(path)

    def retention_days(self, environment: Environment, version: str) -> int | None:
        """Days after its last change at which a transcript written by `version` is deleted."""
        return None
