"""Cursor: the editor's databases under one root; the CLI's databases and the transcripts of both under another.

A conversation can be in all three, and is read from the richest: the editor's, else the CLI's, else the transcript.
"""

import errno
import os
from collections.abc import Iterator, Sequence

from recall.harnesses.cursor import data_folder, editor_folder
from recall.harnesses.kit.base import Harness
from recall.harnesses.kit.records import chunks_of
from recall.model.sources import Inventory, Reading, Source
from recall.system.folders import Environment
from recall.system.shell import Variables

_PROGRAM = "cursor-agent"


def _is_in_editor(path: str) -> bool:
    return path.endswith(editor_folder.SUFFIX)


class Cursor(Harness):
    start_command = (_PROGRAM,)

    def fingerprint(self, root: str) -> str | None:
        return editor_folder.fingerprint(root) if editor_folder.is_one(root) else None

    def scan(self, root: str) -> Inventory:
        return editor_folder.scan(root) if editor_folder.is_one(root) else data_folder.scan(root)

    def scan_among(self, root: str, roots: Sequence[str]) -> Inventory:
        inventory = self.scan(root)
        if editor_folder.is_one(root) or not inventory.sources:
            return inventory
        taken: set[str] = set()
        for other in roots:
            if other == root or (os.path.exists(other) and not editor_folder.is_one(other)):
                continue
            database = editor_folder.main_database(other)
            data_folder.watch_database(inventory, database)
            try:
                taken |= editor_folder.ids_with_messages(database)
            except OSError as error:
                # Its own root reports it. The transcripts stand in for it, but not for the length of a commit.
                if error.errno == errno.EBUSY:
                    raise
        inventory.sources = [source for source in inventory.sources if source.key not in taken]
        return inventory

    def read(self, root: str, source: Source, *, deep: frozenset[str] = frozenset()) -> Reading:
        from recall.harnesses.cursor import agent, editor

        read = editor.read if _is_in_editor(source.paths[0]) else agent.read
        return read(source, deep)

    def resume_command(self, session_id: str, source_path: str) -> list[str]:
        return [] if _is_in_editor(source_path) else [_PROGRAM, "--resume", session_id]

    def resume_variables(self, source_path: str, environment: Environment) -> Variables | None:
        return None  # No variable is known for sure to point the program at another folder.

    def why_not_resumable(self, source_path: str) -> str:
        return "Cursor's editor cannot open a chat by its id: pick it in the editor's history"

    def raw_chunks(self, root: str, source: Source) -> Iterator[bytes]:
        from recall.harnesses.cursor import chat_store, editor

        for path in source.paths:
            if _is_in_editor(path):
                yield from editor.raw_records(source)
            elif data_folder.is_store(path):
                yield from chat_store.raw_records(path)
            else:
                yield from chunks_of(path)
