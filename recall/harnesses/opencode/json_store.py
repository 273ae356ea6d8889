"""The store of OpenCode 1.1 and older: a JSON file for every session, message and part."""

import os
import time
from collections.abc import Iterator, Set
from contextlib import suppress
from hashlib import sha256

from msgspec import Struct, field

from recall.harnesses.kit.folders import (
    FoundFile,
    modified,
    names_in,
    optional_stamp,
    report,
    spelt_out,
    stamp_of,
    walk,
)
from recall.harnesses.kit.records import Json, Record, RecordReader, Shape, read_optional, string
from recall.harnesses.kit.times import from_milliseconds
from recall.harnesses.opencode.rows import MESSAGE, PART, Message, Row, Session, Times
from recall.model.sources import Inventory, Source
from recall.system.files import read_regular

_IDLE_SECONDS = 7 * 86_400


class _SessionFile(Struct):
    directory: str = ""
    title: str = ""
    version: str = ""
    parent_id: str | None = field(default=None, name="parentID")
    revert: Json | None = None
    time: Times = field(default_factory=Times)


_SESSION = Shape(_SessionFile)


def _stems(folder: str) -> list[str]:
    return [name.removesuffix(".json") for name in names_in(folder) if name.endswith(".json")]


def _load(path: str, shape: Shape[Record], records: RecordReader) -> Record | None:
    name = spelt_out(os.path.basename(path))
    try:
        return records.decode(shape, read_regular(path), name)
    except FileNotFoundError:
        return None
    except OSError as error:
        records.lose(f"{name}: {error.strerror}")
        return None


class JsonStore:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.sessions = f"{folder}/session"

    def _part_folder(self, session_id: str, message_id: str) -> str:
        return f"{self.folder}/part/{message_id}"

    def _part_paths(self, session_id: str, message_id: str) -> list[str]:
        folder = self._part_folder(session_id, message_id)
        return [f"{folder}/{stem}.json" for stem in _stems(folder)]

    def _content_paths(self, session_id: str) -> Iterator[str]:
        for message_id in _stems(f"{self.folder}/message/{session_id}"):
            yield f"{self.folder}/message/{session_id}/{message_id}.json"
            yield from self._part_paths(session_id, message_id)

    def add_sources(self, inventory: Inventory, imported: Set[str]) -> None:
        """List the sessions that no newer store has taken over."""
        seen = set(imported)
        try:
            files = sorted(walk(self.sessions, (".json",), inventory))
        except OSError as error:
            files = []
            report(inventory, self.sessions, error, "")
        for file in files:
            session_id = file.name.removesuffix(".json")
            if session_id not in seen:
                seen.add(session_id)
                inventory.sources.append(self._source(session_id, file))

    def _source(self, session_id: str, file: FoundFile) -> Source:
        stamps = [spelt_out(file.path), stamp_of(file.status), optional_stamp(f"{self.folder}/message/{session_id}")]
        # Each prompt rewrites the session's file, so the many parts of an idle one need no look at every search.
        if time.time() - file.status.st_mtime < _IDLE_SECONDS:
            stamps += map(optional_stamp, self._content_paths(session_id))
        stamp = sha256(" ".join(stamps).encode()).hexdigest()[:32]
        return Source(spelt_out(session_id), stamp, 50_000, modified(file.status), (file.path,), "json")

    def session(self, source: Source, records: RecordReader) -> Session | None:
        stored = records.decode(_SESSION, read_regular(source.paths[0]), "the session's file") or _SessionFile()
        return Session(
            directory=stored.directory,
            title=stored.title,
            version=stored.version,
            parent_id=stored.parent_id or "",
            reverted_from=string(stored.revert, "messageID"),
            created=from_milliseconds(stored.time.created),
            archived=stored.time.archived is not None,
        )

    def rows(self, session_id: str, records: RecordReader) -> Iterator[Row]:
        folder = f"{self.folder}/message/{session_id}"
        stored = []
        for message_id in _stems(folder):
            message = _load(f"{folder}/{message_id}.json", MESSAGE, records) or Message()
            stored.append((from_milliseconds(message.time and message.time.created), message_id, message))
        stored.sort(key=lambda item: item[:2], reverse=True)
        while stored:
            at, message_id, message = stored.pop()
            paths = self._part_paths(session_id, message_id)
            message.content = [part for path in paths if (part := _load(path, PART, records))]
            if message.role or message.time:
                yield Row(spelt_out(message_id), at, message)

    def sessions_active_at(self, moment: int) -> list[str]:
        found = []
        with suppress(OSError):
            for file in walk(self.sessions, (".json",), Inventory()):
                stored = read_optional(file.path, _SessionFile)
                if stored and stored.time.created <= moment <= stored.time.updated + _IDLE_SECONDS * 1000:
                    found.append(spelt_out(file.name.removesuffix(".json")))
        return sorted(found)

    def raw_records(self, source: Source) -> Iterator[bytes]:
        yield read_regular(source.paths[0])
        for path in self._content_paths(source.key):
            with suppress(OSError):
                yield read_regular(path)


class _ProjectStore(JsonStore):
    """Before 0.6 each project had a store of its own, with the same records in other folders."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self.sessions = f"{folder}/info"

    def _part_folder(self, session_id: str, message_id: str) -> str:
        return f"{self.folder}/part/{session_id}/{message_id}"


def stores_in(root: str) -> list[JsonStore]:
    """The newest layout comes first."""
    older = [_ProjectStore(f"{root}/project/{name}/storage/session") for name in names_in(f"{root}/project")]
    return [store for store in (JsonStore(f"{root}/storage"), *older) if os.path.isdir(store.sessions)]


def store_of(root: str, source: Source) -> JsonStore:
    path = source.paths[0]
    if path.startswith(f"{root}/project/"):
        return _ProjectStore(os.path.dirname(os.path.dirname(path)))
    return JsonStore(f"{root}/storage")
