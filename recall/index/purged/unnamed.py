"""A transcript's path names its project and its session, so the index knows those of purged sessions by a hash."""

import os
import sqlite3
import stat
from collections.abc import Iterable, Iterator

from recall.model.session import make_ref
from recall.model.sources import Inventory, Source
from recall.text.terminal import valid_text

MARK = "\x01"  # starts the key of such a source
_SHORTEST_ID = 8


def hashed(text: str) -> str:
    from hashlib import sha256

    return sha256(text.encode(errors="replace")).hexdigest()[:24]


def unnamed_key(key: str) -> str:
    return MARK + hashed(key)


def unnamed_source(key: str, stamp: str) -> Source:
    """A stamp may hold a path too."""
    return Source(unnamed_key(key), hashed(stamp), 0, 0, ("",))


def unnamed_stamps(db: sqlite3.Connection, root: int) -> dict[str, str]:
    query = "SELECT key, stamp FROM source WHERE root = ? AND key >= ? AND key < ?"
    return dict(db.execute(query, (root, MARK, MARK + "g")).fetchall())


def _upwards(path: str, root: str) -> Iterator[str]:
    """The path and the folders above it, as far as they are below the root."""
    while path.startswith(root + "/"):
        yield path
        path = path.rpartition("/")[0]


def _with_folders(paths: Iterable[str], root: str) -> set[str]:
    found: set[str] = set()
    for path in paths:
        for step in _upwards(path, root):
            if step in found:
                break
            found.add(step)
    return found


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def unnamed_paths(db: sqlite3.Connection, harness: str, root: str, root_id: int, inventory: Inventory) -> set[str]:
    """The watched paths that would tell of a purged session."""
    refs = {ref for (ref,) in db.execute("SELECT ref FROM tombstone")}
    if not refs:
        return set()
    base = os.path.dirname(root)  # Some harnesses also keep transcripts beside the root.
    stamps = unnamed_stamps(db, root_id)
    purged = {one.key: one for one in inventory.sources if stamps and unnamed_key(one.key) in stamps}
    named = _with_folders((path for one in inventory.sources if one.key not in purged for path in one.paths), base)
    named.add(root)
    theirs = _with_folders((path for one in purged.values() for path in one.paths), base) - named
    ids = {stem for path in theirs if len(stem := _stem(path)) >= _SHORTEST_ID} - set(map(_stem, named))
    others = _with_folders(inventory.watched, base) - named
    theirs |= {path for path in others if _stem(path) in ids or make_ref(harness, valid_text(_stem(path))) in refs}
    hidden = {path for path in others if not theirs.isdisjoint(_upwards(path, base))}
    # A project's folder outlives its transcripts, and then nothing tells whose it was.
    files = [path for path, status in inventory.watched.items() if status and not stat.S_ISDIR(status.st_mode)]
    in_use = named | _with_folders(others.intersection(files) - hidden, root)
    below_root = [path for path in others if path.startswith(root + "/")]
    return hidden | {path for path in below_root if in_use.isdisjoint(_upwards(path, root))}
