"""Find a folder again without storing its name: by its place in the sorted listing of the folder above it."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

Position = tuple[str, list[int]]  # a folder that may be named, and the steps down from it


def _lister() -> Callable[[str], list[str]]:
    return cache(lambda folder: sorted(os.listdir(folder)))


def positions_of(paths: Iterable[str], unnamed: Collection[str]) -> list[Position] | None:
    """None if one of them has just gone."""
    listing = _lister()
    positions = []
    for path in paths:
        steps: list[int] = []
        above = path
        while above in unnamed:
            above, name = os.path.split(above)
            try:
                steps.insert(0, listing(above).index(name))
            except (OSError, ValueError):
                return None
        positions.append((above, steps))
    return positions


def paths_at(positions: Iterable[Position]) -> Iterator[str]:
    """Raises OSError or IndexError if a listing has changed."""
    listing = _lister()
    for start, steps in positions:
        path = start
        for step in steps:
            path = os.path.join(path, listing(path)[step])
        yield path
