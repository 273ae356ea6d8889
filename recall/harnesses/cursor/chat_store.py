"""The CLI's `store.db`: messages as blobs of JSON, and a root blob in protobuf that puts them in order."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from recall.harnesses.cursor.editor_folder import decoded
from recall.harnesses.kit.records import Json, string
from recall.storage.foreign import json_in, read_foreign, tables_of, text_in, unknown_layout
from recall.system.paths import path_in_url

_MESSAGE_FIELD = 1
_WORKSPACE_FIELD = 9
_VARINT = 0
_BYTES = 2
_FIXED_SIZES = {1: 8, 5: 4}  # by wire type


class Chat(NamedTuple):
    meta: Json
    folders: list[str]
    messages: list[bytes | None]  # None: its blob is missing


def _varint(data: bytes, position: int) -> tuple[int, int]:
    """The number, and the position after it."""
    number = 0
    for count, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, position + count + 1
    raise ValueError("a number has no end")


def _fields(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and content of each field that holds bytes. Raises ValueError if this is no protobuf."""
    position = 0
    while position < len(data):
        tag, position = _varint(data, position)
        number, wire_type = divmod(tag, 8)
        if wire_type == _VARINT:
            _, position = _varint(data, position)
        elif wire_type == _BYTES:
            size, start = _varint(data, position)
            position = start + size
            yield number, data[start:position]
        elif wire_type in _FIXED_SIZES:
            position += _FIXED_SIZES[wire_type]
        else:
            raise ValueError("unknown wire type")


def _chat(path: str, connection: sqlite3.Connection) -> Chat:
    def blob(name: str) -> bytes | None:
        row = connection.execute("select data from blobs where id = ?", (name,)).fetchone()
        return json_in(row[0]) if row else None

    tables = tables_of(connection)
    if tables and not {"meta", "blobs"} <= tables:
        raise unknown_layout(path)
    row = connection.execute("select value from meta where key = '0'").fetchone() if tables else None
    if not row:
        return Chat({}, [], [])  # The CLI was only started.
    try:
        meta = decoded(bytes.fromhex(text_in(row[0])))
        root_id = string(meta, "latestRootBlobId")
        root = blob(root_id) if root_id else b""
        fields = list(_fields(root or b""))
    except ValueError as error:
        raise unknown_layout(path) from error
    if root is None or not isinstance(meta, dict):
        raise unknown_layout(path)
    folders = [path_in_url(text_in(value)) for number, value in fields if number == _WORKSPACE_FIELD]
    return Chat(meta, folders, [blob(value.hex()) for number, value in fields if number == _MESSAGE_FIELD])


def read_chat(path: str) -> Chat:
    return read_foreign(path, partial(_chat, path))


def raw_records(path: str) -> list[bytes]:
    chat = read_chat(path)
    return [b"\n".join([string(chat.meta, "name").encode(), *filter(None, chat.messages)])]
