"""Streaming JSON records out of plain or compressed files, losing as little as possible to damage.

Every line goes through a typed decoder. Passing over a field that way is as quick as searching its bytes for a
marker, does not depend on the order of keys, and notices a broken record.
"""

import errno
import io
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, Generic, TypeVar, cast

import msgspec
from msgspec.json import Decoder

from recall.system.files import BOM, open_regular

Record = TypeVar("Record")
Json = dict[str, Any]
LINE_LIMIT = 64 << 20
BUFFER = 1 << 17
ABSENT = msgspec.Raw(b"null")
UNDECODABLE = (msgspec.DecodeError, UnicodeError, RecursionError)

# An escaped backslash and a whole pair are matched too, so that neither is mistaken for the start of a lone half.
_SURROGATE_ESCAPE = rb"(?i)(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}"


def repair(data: bytes) -> bytes:
    """Drop a BOM and the zeros that a crash leaves; turn invalid UTF-8 and lone surrogate escapes into U+FFFD."""
    data = data.removeprefix(BOM).lstrip(b"\0").decode(errors="replace").encode()
    return re.sub(_SURROGATE_ESCAPE, lambda match: match[1] or rb"\ufffd", data)


def decode_or_none(decoder: Decoder[Record], data: bytes | msgspec.Raw) -> Record | None:
    try:
        return decoder.decode(data)
    except UNDECODABLE:
        try:
            return decoder.decode(repair(bytes(data)))
        except UNDECODABLE:
            return None


def read_optional(path: str, decoder: Decoder[Record]) -> Record | None:
    """A side file that a session can do without."""
    try:
        with open_regular(path) as file:
            return decode_or_none(decoder, file.read())
    except (OSError, ValueError):
        return None


@contextmanager
def open_transcript(path: str) -> Iterator[BinaryIO]:
    """Open a file that may be compressed. A damaged stream raises OSError while it is read."""
    with open_regular(path, BUFFER) as file:
        if not path.endswith((".zst", ".gz")):
            yield file
            return
        import gzip
        import zlib

        import zstandard

        stream: Any
        if path.endswith(".gz"):
            stream = gzip.GzipFile(fileobj=file)
        else:
            stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        try:
            with io.BufferedReader(stream, BUFFER) as reader:
                yield cast(BinaryIO, reader)
                if not stream.tell() and file.tell():  # zstandard takes a frame that was cut short for an empty one
                    raise EOFError("it holds no data")
        except (zstandard.ZstdError, zlib.error, EOFError) as error:
            raise OSError(errno.EIO, f"damaged compressed file: {error}", path) from error


def chunks_of(path: str) -> Iterator[bytes]:
    with open_transcript(path) as file:
        while chunk := file.read(1 << 18):
            yield chunk + file.readline(LINE_LIMIT)


class Shape(Generic[Record]):
    """How to decode one kind of record, and what to do with one that does not fit.

    `matters` tells a damaged record from one of a type that we do not read, whose fields may mean anything.
    Of either, the `links` fields are still yielded, so that a tree of records stays connected.
    """

    def __init__(
        self, record: type[Record], matters: Callable[[Json], bool] | None = None, links: tuple[str, ...] = ()
    ) -> None:
        self.decoder = Decoder(record)
        self.matters = matters
        self.links = links


class Losses:
    """Decodes the records of one source and counts those that it cannot."""

    def __init__(self) -> None:
        self.count = 0
        self.cause = ""
        self.offset = 0  # of the line that `lines` yielded last

    def add(self, cause: str) -> None:
        self.count += 1
        self.cause = self.cause or cause

    def decode(self, shape: Shape[Record], data: bytes, place: str) -> Record | None:
        try:
            return shape.decoder.decode(data)
        except UNDECODABLE:
            return self._salvage(shape, data, place, finished=True)

    def lines(self, path: str, shape: Shape[Record], start: int = 0) -> Generator[Record, None, None]:
        decode = shape.decoder.decode
        with open_transcript(path) as file:
            readline, number, following = file.readline, 0, start and file.seek(start)
            while line := readline(LINE_LIMIT + 1):
                number += 1
                self.offset = following
                following += len(line)
                if len(line) > LINE_LIMIT and not line.endswith(b"\n"):
                    while (line := readline(BUFFER)) and not line.endswith(b"\n"):
                        pass
                    self.add(f"line {number}: longer than {LINE_LIMIT >> 20} MB")
                    continue
                try:
                    yield decode(line)
                except UNDECODABLE:
                    finished = line.endswith(b"\n") or b"}\r{" in line  # lines that end in CR are not half-written
                    if (record := self._salvage(shape, line, f"line {number}", finished)) is not None:
                        yield record
                    if not finished:
                        return  # the rest of that line may arrive now, and would look like a broken one

    def _salvage(self, shape: Shape[Record], data: bytes, place: str, finished: bool) -> Record | None:
        data = repair(data)
        if not data.strip():
            return None
        try:
            return shape.decoder.decode(data)
        except UNDECODABLE as error:
            cause = f"{place}: {error}"
        try:
            loose = msgspec.json.decode(data)
        except UNDECODABLE:
            if finished:
                self.add(cause)
            return None
        if not isinstance(loose, dict):
            self.add(cause)
            return None
        if shape.matters is None or shape.matters(loose):
            self.add(cause)
        links = {name: loose[name] for name in shape.links if isinstance(loose.get(name), str)}
        return shape.decoder.decode(msgspec.json.encode(links)) if links else None


def field(value: object, *names: str) -> Any:
    """The value at a path through JSON of unknown shape, or None."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def string(value: object, *names: str) -> str:
    found = field(value, *names)
    return found if isinstance(found, str) else ""
