"""Tell that a scan would find nothing new, at half its cost: stat what it consulted, and list no folder."""

import marshal
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from operator import attrgetter, eq

from recall.index.purged.positions import paths_at, positions_of
from recall.model.sources import Inventory
from recall.system.files import stat_each

_MARK = attrgetter("st_size", "st_mtime_ns", "st_ino", "st_ctime_ns")
_FINE_TICK = 20_000_000  # of a file system's clock, in nanoseconds
_COARSE_TICK = 2_000_000_000


def _marks(statuses: Iterable[os.stat_result]) -> Iterator[int]:
    return map(hash, map(_MARK, statuses))  # of integers only, so they are the same in every process


def _may_change_unseen(status: os.stat_result, started: int) -> bool:
    """A second change to a folder within one tick leaves its time as it was."""
    tick = _FINE_TICK if status.st_mtime_ns % 1_000_000_000 else _COARSE_TICK
    return abs(started - status.st_mtime_ns) < tick or (status.st_mtime_ns > started and status.st_ctime_ns > started)


def make_watchlist(inventory: Inventory, started: int, unnamed: Collection[str] = ()) -> bytes | None:
    """`started` is when the scan began, and `unnamed` may not be stored. None where only a scan can be trusted."""
    present = {path: status for path, status in inventory.watched.items() if status}
    if not present or inventory.problems or inventory.unlisted:
        return None
    if any(_may_change_unseen(status, started) for status in present.values() if stat.S_ISDIR(status.st_mode)):
        return None
    missing = [path for path, status in inventory.watched.items() if not status and path not in unnamed]
    folders = {path: one for path, one in present.items() if path in unnamed and stat.S_ISDIR(one.st_mode)}
    present = {path: status for path, status in present.items() if path not in unnamed}
    positions = positions_of(folders, unnamed)
    if not present or positions is None:
        return None
    base = os.path.commonpath([os.path.dirname(min(present)), os.path.dirname(max(present))])
    # The newest is the likeliest to change again, and the check ends at the first change.
    paths = sorted(present, key=lambda path: -present[path].st_mtime)
    below = os.fsencode("\0".join([path[len(base) :].lstrip("/") for path in paths]))
    marks = list(_marks(map(present.__getitem__, paths)))
    return marshal.dumps((base, below, marks, missing, positions, list(_marks(folders.values()))))


def is_unchanged(watchlist: bytes) -> bool:
    try:
        base, below, marks, missing, positions, unnamed_marks = marshal.loads(watchlist)
        if list(_marks(map(os.stat, paths_at(positions)))) != unnamed_marks:
            return False
        statuses = stat_each(base, below.split(b"\0"))
        return all(map(eq, _marks(statuses), marks)) and not any(map(os.path.exists, missing))
    except (OSError, ValueError, EOFError, TypeError, IndexError):
        return False
