"""The canonical JSON files. Each format has a version, and a damaged or newer file is refused, never rewritten."""

from pathlib import Path
from typing import TypeVar

import msgspec

from recall.errors import RecallError, describe
from recall.system.files import BOM, read_regular, write_atomically

Document = TypeVar("Document")


class Versioned(msgspec.Struct):
    version: int


def read_document(path: Path, shape: type[Document], version: int) -> Document | None:
    """The document at `path`, or None if there is none. `version` is the newest that the caller reads."""
    try:
        data = read_regular(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise RecallError("io", f"cannot read {path}: {describe(error)}") from error
    try:
        content = msgspec.json.decode(data.removeprefix(BOM))  # Importing orjson adds 10 ms to a search that reads one.
        found = msgspec.convert(content, Versioned).version
        if found > version:
            raise RecallError("newer_format", f"{path} has format version {found}: upgrade recall to use it")
        return msgspec.convert(content, shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise RecallError("invalid_file", f"{path} is damaged ({error}): repair it or move it away") from error


def write_document(path: Path, document: msgspec.Struct) -> None:
    """Store a struct that has a `version` field."""
    import orjson

    layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    write_atomically(path, orjson.dumps(msgspec.to_builtins(document), option=layout))
