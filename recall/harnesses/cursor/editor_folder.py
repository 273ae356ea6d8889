"""Lists the editor's conversations. Its main database may hold gigabytes, so this reads keys and headers only."""

import os
import sqlite3
from functools import cache, partial
from typing import Any

import msgspec

from recall.harnesses.kit.folders import hold_deletions, modified, names_in, report, spelt_out
from recall.harnesses.kit.records import Json, decode_or_none, field, items, read_optional, string
from recall.harnesses.kit.times import from_milliseconds
from recall.model.sources import Inventory, Source
from recall.storage.foreign import database_stamp, json_in, read_foreign, tables_of, text_in, unknown_layout
from recall.system.paths import path_in_url

SUFFIX = ".vscdb"
COMPOSER = "composerData:"
# `ItemTable` also holds the user's tokens, so it is only ever asked for one of these keys.
_MAIN_LIST = "composer.composerHeaders"
_WORKSPACE_LIST = "composer.composerData"
OLD_CHATS = "workbench.panel.aichat.view.aichat.chatdata"
_BYTES_PER_MESSAGE = 5000  # a guess, used only to read the largest sessions first


class Header(msgspec.Struct):
    """What the lists of conversations say of one."""

    title: str = ""
    cwd: str = ""
    parent: str = ""
    archived: bool = False
    updated: int = 0
    key: str = ""  # its id as the database spells it
    is_old_chat: bool = False


class _Workspace(msgspec.Struct):
    folder: str = ""


def is_one(root: str) -> bool:
    return root.endswith(SUFFIX) or os.path.isdir(f"{root}/globalStorage") or os.path.isdir(f"{root}/workspaceStorage")


def main_database(root: str) -> str:
    return root if root.endswith(SUFFIX) else f"{root}/globalStorage/state{SUFFIX}"


def _databases(root: str) -> list[str]:
    """The main one comes last, because its lists are the newest."""
    folder = f"{root}/workspaceStorage"
    paths = [f"{folder}/{name}/state{SUFFIX}" for name in names_in(folder)]
    return list(filter(os.path.lexists, [*paths, main_database(root)]))


def fingerprint(root: str) -> str | None:
    from hashlib import sha256

    try:
        stamps = {path: database_stamp(path) for path in _databases(root)}
    except OSError:
        return None
    return sha256(ascii(stamps).encode()).hexdigest() if stamps and all(stamps.values()) else None


def decoded(data: object) -> Any:
    return decode_or_none(msgspec.json.decode, json_in(data))


def item(connection: sqlite3.Connection, key: str) -> bytes:
    row = connection.execute("select value from ItemTable where key = ?", (key,)).fetchone()
    return json_in(row and row[0])


def _folder_of(workspace: str) -> str:
    settings = read_optional(f"{workspace}/workspace.json", _Workspace)
    return path_in_url(settings.folder) if settings else ""


def _composers(connection: sqlite3.Connection) -> list[tuple[str, int]]:
    query = "select key, rowid from cursorDiskKV where key > 'composerData:' and key < 'composerData;'"
    return [(text_in(key).removeprefix(COMPOSER), row) for key, row in connection.execute(query)]


def bubble_range(composer: str) -> tuple[str, str]:
    return f"bubbleId:{composer}:", f"bubbleId:{composer};"


def _size(connection: sqlite3.Connection, row: int | None) -> int:
    """Of a value, without reading it, as `length` would."""
    query = "select 1 from cursorDiskKV where rowid = ? and typeof(value) in ('text', 'blob')"
    if row is None or not connection.execute(query, (row,)).fetchone():
        return 0
    with connection.blobopen("cursorDiskKV", "value", row, readonly=True) as value:
        return len(value)


def ids_with_messages(database: str) -> set[str]:
    def find(connection: sqlite3.Connection) -> set[str]:
        query = "select 1 from cursorDiskKV where key > ? and key < ? limit 1"
        kept = [name for name, row in _composers(connection) if _size(connection, row)]
        return {name.lower() for name in kept if connection.execute(query, bubble_range(name)).fetchone()}

    return read_foreign(database, find)


class _Contents(msgspec.Struct):
    """Of one database."""

    listed: list[Json] = []  # headers, the newest last
    marks: dict[str, tuple[int, ...]] = {}  # by id: the size, then whatever else changes with the conversation
    old_chats: list[Json] = []


def _rows_of_headers(connection: sqlite3.Connection) -> list[Json]:
    cursor = connection.execute("select * from composerHeaders")
    names = [column[0] for column in cursor.description]
    headers = []
    for values in cursor:
        row = dict(zip(names, values, strict=True))
        header = decoded(row.pop("value", None))
        columns = {name: text_in(value) or value for name, value in row.items() if value is not None}
        headers.append((header if isinstance(header, dict) else {}) | columns)
    return headers


def _contents(path: str, connection: sqlite3.Connection) -> _Contents:
    tables = tables_of(connection)
    if tables and not tables & {"ItemTable", "cursorDiskKV"}:
        raise unknown_layout(path)
    contents = _Contents()
    if "ItemTable" in tables:
        for key in (_WORKSPACE_LIST, _MAIN_LIST):
            contents.listed += items(decoded(item(connection, key)), "allComposers")
        contents.old_chats = items(decoded(item(connection, OLD_CHATS)), "tabs")
    if "composerHeaders" in tables:
        contents.listed += _rows_of_headers(connection)
    composers = _composers(connection) if "cursorDiskKV" in tables else []
    if not composers and "composerHeaders" in tables and any(string(header, "name") for header in contents.listed):
        raise unknown_layout(path)  # It lists conversations, and they are not where we know them to be.
    for name, row in composers:
        if size := _size(connection, row):
            # A row that is written again gets a new rowid, so the index of keys tells of any change.
            query = "select count(*), max(rowid) from cursorDiskKV where key > ? and key < ?"
            count, newest = connection.execute(query, bubble_range(name)).fetchone()
            contents.marks[name] = size + count * _BYTES_PER_MESSAGE, row, newest or 0, _size(connection, newest)
    return contents


def _update(header: Header, listed: Json, folder: str) -> None:
    header.title = string(listed, "name") or header.title
    header.cwd = string(listed, "workspaceIdentifier", "uri", "fsPath") or folder or header.cwd
    header.parent = string(listed, "subagentInfo", "parentComposerId") or header.parent
    header.archived = bool(listed.get("isArchived", header.archived))
    header.updated = max(header.updated, from_milliseconds(listed.get("lastUpdatedAt")))


def _source(path: str, header: Header, size: int, marks: object) -> Source:
    from hashlib import sha256

    learnt = msgspec.json.encode(header)
    status = os.stat(path)
    stamp = sha256(learnt + ascii((marks, status.st_ino)).encode()).hexdigest()[:32]
    return Source(
        spelt_out(header.key.lower()), stamp, size, header.updated or modified(status), (path,), learnt.decode()
    )


def scan(root: str) -> Inventory:
    os.stat(root)
    inventory = Inventory()
    headers: dict[str, Header] = {}
    sources: dict[str, Source] = {}
    folder_of = cache(_folder_of)
    for path in _databases(root):
        try:
            contents = read_foreign(path, partial(_contents, path))
        except OSError as error:
            report(inventory, path, error, "")
            continue
        own_folder = os.path.dirname(path)
        for listed in contents.listed:
            if name := string(listed, "composerId"):
                workspace = string(listed, "workspaceId") or string(listed, "workspaceIdentifier", "id")
                folder = folder_of(f"{root}/workspaceStorage/{workspace}" if workspace else own_folder)
                _update(headers.setdefault(name.lower(), Header()), listed, folder)
        for tab in contents.old_chats:
            if (name := string(tab, "tabId")) and (bubbles := items(tab, "bubbles")):
                updated = from_milliseconds(field(tab, "lastSendTime"))
                title = string(tab, "chatTitle")
                header = Header(title, folder_of(own_folder), updated=updated, key=name, is_old_chat=True)
                marks = len(bubbles), len(msgspec.json.encode(bubbles[-1]))
                sources[name.lower()] = _source(path, header, len(bubbles) * _BYTES_PER_MESSAGE, marks)
        for name, (size, *others) in contents.marks.items():
            header = msgspec.structs.replace(headers.get(name.lower(), Header()), key=name)
            sources[name.lower()] = _source(path, header, size, (size, others))
    inventory.sources = list(sources.values())
    return hold_deletions(inventory)
