"""A fork whose parent is absent holds the only record of what it copied, so that counts there, once.

It is decided while reading, since a parent can come or go without the fork's being read again.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from recall.index.schema import SessionRow
from recall.model.results import Tokens
from recall.model.session import TranscriptEntry, Usage

_Item = TypeVar("_Item", TranscriptEntry, Usage)
_CALL_FIELDS = ("model", *Tokens.__struct_fields__)
_ENTRY_FIELDS = ("kind", "text")


class Orphans:
    def __init__(
        self,
        rows: Callable[[str, Iterable[object]], list[SessionRow]],
        entries: Callable[[int], list[TranscriptEntry]],
        usage: Callable[[int], list[Usage]],
    ) -> None:
        self._rows = rows
        self._entries = entries
        self._usage = usage

    def includes(self, row: SessionRow) -> bool:
        parent = "native_id = ? AND harness = ? AND id != ?"
        return bool(row.has_copies) and not self._rows(parent, [row.parent_id, row.harness, row.id])

    def all(self) -> list[SessionRow]:
        return list(filter(self.includes, self._rows("has_copies", [])))

    def adopted_entries(self, row: SessionRow) -> list[TranscriptEntry]:
        """The copied entries that count under this session."""
        return self._adopted(row, self._entries, _ENTRY_FIELDS)

    def calls(self, row: SessionRow) -> list[Usage]:
        """All model calls that count under this session."""
        own = [call for call in self._usage(row.id) if not call.copied]
        return self._adopted(row, self._usage, _CALL_FIELDS) + own

    def completed(self, row: SessionRow) -> SessionRow:
        """The row, whose models, tokens and cost are those of its own calls, with those that it adopts."""
        adopted = self._adopted(row, self._usage, _CALL_FIELDS)
        if not adopted:
            return row
        tokens = {name: sum(map(attrgetter(name), [row, *adopted])) for name in Tokens.__struct_fields__}
        costs = [cost for cost in (row.cost, *(call.cost for call in adopted)) if cost is not None]
        models = dict.fromkeys([*(call.model for call in adopted), *row.models.split("\n")])
        return replace(row, **tokens, cost=sum(costs) if costs else None, models="\n".join(filter(None, models)))

    def _adopted(self, row: SessionRow, load: Callable[[int], list[_Item]], fields: tuple[str, ...]) -> list[_Item]:
        copies = [item for item in load(row.id) if item.copied] if self.includes(row) else []
        claimed: set[int] = set()
        for other, holds_copies in self._rivals(row, [item.at for item in copies]) if copies else ():
            # Some harnesses give a copy the time of the fork, so siblings are compared without it.
            is_sibling = holds_copies and row.parent_id and other.parent_id == row.parent_id
            likeness = attrgetter(*fields) if is_sibling else attrgetter("at", *fields)
            unmatched = Counter[Hashable](likeness(item) for item in load(other.id) if item.copied == holds_copies)
            for place, copy in enumerate(copies):
                if unmatched[key := likeness(copy)]:
                    unmatched[key] -= 1
                    claimed.add(place)
            if len(claimed) == len(copies):
                break
        return [copy for place, copy in enumerate(copies) if place not in claimed]

    def _rivals(self, row: SessionRow, times: list[int]) -> Iterator[tuple[SessionRow, bool]]:
        """The sessions that may have a better claim, each with whether that rests on copies too."""
        # With the parent gone, nothing names the grandparent.
        active = "harness = ? AND first_at <= ? AND last_at >= ? AND id != ?"
        for other in self._rows(active, [row.harness, max(times), min(times), row.id]):
            yield other, False
        older = "has_copies AND harness = ? AND (started_at, ref) < (?, ?) AND (started_at >= ? OR parent_id = ?)"
        for other in self._rows(older, [row.harness, row.started_at, row.ref, min(times), row.parent_id or None]):
            if self.includes(other):
                yield other, True
