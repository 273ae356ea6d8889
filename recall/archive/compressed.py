"""The archive's container: JSON lines under zstd, the first a header. For many lines msgspec is faster than orjson."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from recall.errors import RecallError
from recall.storage import zstd
from recall.storage.documents import Versioned
from recall.system.files import open_regular, read_regular, write_atomically

_Header = TypeVar("_Header")
_Line = TypeVar("_Line")


def damaged(path: str | Path, cause: object) -> RecallError:
    return RecallError("damaged_archive", f"the archive file {path} is damaged ({cause}) and was skipped")


@contextmanager
def opened(path: str | Path) -> Iterator[io.BufferedReader]:
    """The file's text. Whatever fails to decode while it is open is reported as damage."""
    try:
        with open_regular(path) as file:
            yield io.BufferedReader(zstd.Reader(file))
    except (zstd.ZstdError, msgspec.MsgspecError, UnicodeError) as error:
        raise damaged(path, error) from error


def _header(path: str | Path, line: bytes, shape: type[_Header], newest: int) -> _Header:
    if (version := msgspec.json.decode(line, type=Versioned).version) > newest:
        raise RecallError("newer_format", f"the archive file {path} has format version {version}: upgrade recall")
    return msgspec.json.decode(line, type=shape)


def read_header(path: str | Path, shape: type[_Header], newest: int) -> _Header:
    with opened(path) as text:
        return _header(path, text.readline(), shape, newest)


def read(
    path: str | Path, shape: type[_Header], newest: int, decoder: "msgspec.json.Decoder[_Line]"
) -> tuple[_Header, list[_Line]]:
    with opened(path) as text:
        return _header(path, text.readline(), shape, newest), decoder.decode_lines(text.read())


def write(path: Path, lines: Sequence[object], *, sync: bool) -> None:
    text = msgspec.json.Encoder().encode_lines(lines)
    write_atomically(path, zstd.compress(text), sync=sync)


def is_whole(path: Path) -> bool:
    """By zstd's checksum, without parsing it."""
    try:
        zstd.decompress(read_regular(path))
    except (OSError, zstd.ZstdError):
        return False
    return True
