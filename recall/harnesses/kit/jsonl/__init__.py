"""The base of a harness that keeps each session in a JSON-lines file."""

import os
from collections.abc import Iterator
from contextlib import suppress

from recall.harnesses.kit.base import Harness
from recall.harnesses.kit.folders import FoundFile, hold_deletions, modified, optional_stamp, spelt_out, stamp_of, walk
from recall.model.sources import Inventory, Source
from recall.system.files import read_regular


class JsonlHarness(Harness):
    """Finds the files and notices their changes. A subclass adds `read` and `resume_command`."""

    suffixes: tuple[str, ...] = (".jsonl",)
    keys_start_with_folder = True  # Otherwise no session counts as deleted while any folder cannot be listed.

    def find(self, root: str, inventory: Inventory) -> list[FoundFile]:
        """The transcripts under a root. Override it to leave out other files that have the same suffix."""
        return walk(root, self.suffixes, inventory)

    def side_files(self, path: str) -> list[str]:
        """Other files that belong to this transcript. They need not exist."""
        return []

    def key_of(self, file: FoundFile) -> str:
        return file.folder + file.name

    def scan(self, root: str) -> Inventory:
        inventory = Inventory()
        for file in self.find(root, inventory):
            # A program can put a file's size and time back after rewriting it, but not its ctime.
            stamp = f"{stamp_of(file.status)}:{file.status.st_ctime_ns}"
            for path in self.side_files(file.path):
                stamp += " " + optional_stamp(path, inventory)
                if not inventory.watched[path] and os.path.dirname(path) in inventory.watched:
                    del inventory.watched[path]  # Its folder changes when it appears.
            key = spelt_out(self.key_of(file))
            inventory.sources.append(Source(key, stamp, file.status.st_size, modified(file.status), (file.path,)))
        return inventory if self.keys_start_with_folder else hold_deletions(inventory)

    def raw_chunks(self, root: str, source: Source) -> Iterator[bytes]:
        yield from super().raw_chunks(root, source)
        for path in self.side_files(source.paths[0]):
            with suppress(OSError):
                yield read_regular(path)


class LineTree:
    """Lines that each name an earlier one as their parent. The last line's ancestors are the live conversation."""

    def __init__(self) -> None:
        self.nodes: list[tuple[int, int]] = []  # the position of each line's parent, and its first entry
        self._positions: dict[str, int] = {}

    def add(self, name: str, parent_name: str | None, first_entry: int) -> None:
        """The parent of a root is None. A line whose parent is empty follows the one before it."""
        parent = len(self.nodes) - 1
        if parent_name:
            # A parent that was lost to damage stood just before its first child.
            parent = self._positions.setdefault(parent_name, parent)
        elif parent_name is None:
            parent = -1
        self._positions[name] = len(self.nodes)
        self.nodes.append((parent, first_entry))

    def other_branches(self) -> Iterator[tuple[int, int]]:
        """The start and end of the entries of the lines that a climb from the last one jumps over."""
        position = len(self.nodes) - 1
        while position >= 0:
            parent, start = self.nodes[position]
            if parent != position - 1:
                yield self.nodes[parent + 1][1], start
            position = parent
