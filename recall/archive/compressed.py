"""The archive's container: JSON lines under zstd, the first a header. For many lines msgspec is faster than orjson."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec

from recall.errors import RecallError
from recall.storage import zstd
from recall.storage.documents import Versioned
from recall.system.files import open_regular, read_regular, write_atomically

_Header = TypeVar("_Header")
_Line = TypeVar("_Line")


class _Counts(msgspec.Struct):
    entries: int = 0
    calls: int = 0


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


def frame(lines: Sequence[object]) -> bytes:
    return zstd.compress(msgspec.json.Encoder().encode_lines(lines))


def write(path: Path, lines: Sequence[object], *, sync: bool) -> None:
    write_atomically(path, frame(lines), sync=sync)


def after_header(path: Path, header: object) -> bytes:
    """The other frames of a file whose first holds just this header. Empty for any other file."""
    with suppress(OSError, zstd.ZstdError):
        data = read_regular(path)
        for first in islice(zstd.frames(data), 1):
            if zstd.decompress(first) == msgspec.json.encode(header) + b"\n":
                return data[len(first) :]
    return b""


def is_whole(path: Path) -> bool:
    """By zstd's checksums and the number of lines, without parsing them."""
    try:
        text = b"".join(map(zstd.decompress, zstd.frames(read_regular(path))))
        counts = msgspec.json.decode(text[: text.find(b"\n")], type=_Counts)
    except (OSError, zstd.ZstdError, msgspec.DecodeError, UnicodeError):
        return False
    return text.count(b"\n") > counts.entries + counts.calls  # A copy may be cut between two frames.
