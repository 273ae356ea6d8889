"""Pins: past sessions whose briefs the start hook puts into a project's new sessions."""

from collections.abc import Iterator
from datetime import UTC, datetime

from recall.api import Recall
from recall.archive.tombstones import has_tombstone
from recall.config import Config
from recall.errors import Notice, RecallError
from recall.harnesses.kit.folders import spelt_out
from recall.model.results import Result
from recall.projects.repository import find_project
from recall.reports.brief import Brief
from recall.storage.pins import Pin, changing_pins, load_pins
from recall.system.paths import real_path

_MOST_PINS = 4  # Their briefs must fit in the 10,000 characters that harnesses take from a hook.


class PinnedSession(Result, frozen=True, kw_only=True):
    ref: str
    name: str | None  # None: the session is missing or hidden
    pinned_at: datetime


class PinList(Result, frozen=True, kw_only=True):
    project: str
    results: list[PinnedSession]
    warnings: list[Notice]


class Pins:
    """The pins of the project at `cwd`, or outside Git of that folder."""

    def __init__(self, recall: Recall, config: Config, cwd: str) -> None:
        self._recall = recall
        self._config = config
        project = find_project(cwd, config.environment)
        self._project = project.identity if project else f"folder:{spelt_out(real_path(cwd))}"

    def add(self, name: str) -> str:
        ref = self._recall.brief(name).session.ref
        with changing_pins(self._config) as pins:
            refs = [pin.ref for pin in self._own(pins)]
            if ref not in refs:
                if len(refs) >= _MOST_PINS:
                    message = f"a project holds at most {_MOST_PINS} pins: remove one of {', '.join(refs)}"
                    raise RecallError("too_many_pins", message)
                pins.append(Pin(self._project, ref, datetime.now(UTC).replace(microsecond=0)))
        return ref

    def remove(self, name: str | None) -> list[str]:
        """Unpin one session, or all. Returns their refs."""
        if name and has_tombstone(self._config, "", name):  # The purge has unpinned it.
            return []
        wanted = None if name is None else self.pinned_ref(name)
        with changing_pins(self._config) as pins:
            removed = [pin for pin in self._own(pins) if wanted in (None, pin.ref)]
            pins[:] = [pin for pin in pins if pin not in removed]
        return [pin.ref for pin in removed]

    def refs(self) -> list[str]:
        return [pin.ref for pin in self._own(load_pins(self._config))]

    def pinned_ref(self, name: str) -> str:
        """A pin outlives its session, so the stored refs are tried before the index."""
        refs = self.refs()
        matches = [ref for ref in refs if name and ref.startswith(name)]
        ref = matches[0] if len(matches) == 1 else self._recall.brief(name).session.ref
        if ref not in refs:
            raise RecallError("not_found", f"{ref} is not pinned in this project")
        return ref

    def describe(self) -> PinList:
        results = [
            PinnedSession(ref=pin.ref, name=brief.session.name if brief else None, pinned_at=pin.pinned_at)
            for pin, brief in self._with_briefs()
        ]
        return PinList(project=self._project, results=results, warnings=[])

    def briefs(self) -> list[Brief]:
        return [brief for _, brief in self._with_briefs() if brief]

    def _with_briefs(self) -> Iterator[tuple[Pin, Brief | None]]:
        for pin in self._own(load_pins(self._config)):
            try:
                yield pin, self._recall.brief(pin.ref)
            except RecallError as error:
                if error.type != "not_found":
                    raise
                yield pin, None

    def _own(self, pins: list[Pin]) -> list[Pin]:
        return [pin for pin in pins if pin.project == self._project]
