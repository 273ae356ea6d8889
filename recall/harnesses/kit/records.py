"""Streaming JSON records out of plain or compressed files, losing as little as possible to damage.

Every line goes through a typed decoder. Passing over a field that way is as quick as searching its bytes for a
marker, does not depend on the order of keys, and notices a broken record.
"""

import errno
import io
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO, Generic, TypeVar, cast

import msgspec
from msgspec.json import Decoder

from recall.system.files import BOM, open_regular, read_regular

Record = TypeVar("Record")
Json = dict[str, Any]
LINE_LIMIT = 64 << 20
BUFFER = 1 << 17
ABSENT = msgspec.Raw(b"null")
UNDECODABLE = (msgspec.DecodeError, ValueError, RecursionError)
NEWER_FORMAT = "the format may be newer than this version of recall"
_MANY_UNKNOWN = 5
_NAMES_SHOWN = 3
_NAME_LIMIT = 40
_COST_LIMIT = 1e9

# An escaped backslash and a whole pair are matched too, so that neither is mistaken for the start of a lone half.
_SURROGATE_ESCAPE = rb"(?i)(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}"


def repair(data: bytes) -> bytes:
    """Drop a BOM and the zeros that a crash leaves; turn invalid UTF-8 and lone surrogate escapes into U+FFFD."""
    data = data.removeprefix(BOM).lstrip(b"\0").decode(errors="replace").encode()
    return re.sub(_SURROGATE_ESCAPE, lambda match: match[1] or rb"\ufffd", data)


def decode_or_none(decode: Callable[[memoryview], Record], data: bytes | msgspec.Raw) -> Record | None:
    try:
        return decode(memoryview(data))
    except UNDECODABLE:
        with suppress(*UNDECODABLE):
            return decode(memoryview(repair(bytes(data))))
    return None


def decode_any(data: bytes | msgspec.Raw) -> Any:
    """JSON that has no schema, or None if it is broken."""
    import orjson  # It is slow to import, and an idle search has no use for it.

    return decode_or_none(orjson.loads, data)


def read_optional(path: str, schema: type[Record] | None = None) -> Record | None:
    """A side file that a session can do without. None if it is missing or does not fit the schema."""
    try:
        data = read_regular(path)
    except (OSError, ValueError):
        return None
    return decode_or_none(Decoder(schema).decode, data) if schema else decode_any(data)


@contextmanager
def open_transcript(path: str) -> Iterator[BinaryIO]:
    """Open a file that may be compressed. A damaged stream raises OSError while it is read."""
    with open_regular(path, BUFFER) as file:
        if not path.endswith((".zst", ".gz")):
            yield file
            return
        import gzip
        import zlib

        from recall.storage import zstd

        stream: Any = gzip.GzipFile(fileobj=file) if path.endswith(".gz") else zstd.Reader(file)
        try:
            with io.BufferedReader(stream, BUFFER) as reader:
                yield cast(BinaryIO, reader)
                if not stream.tell() and file.tell():  # a zstd frame that was cut within its first block
                    raise EOFError("it holds no data")
        except (zstd.ZstdError, zlib.error, EOFError) as error:
            raise OSError(errno.EIO, f"damaged compressed file: {error}", path) from error


def chunks_of(path: str) -> Iterator[bytes]:
    with open_transcript(path) as file:
        while chunk := file.read(BUFFER):  # With larger ones, the allocator maps and clears fresh pages for each.
            yield chunk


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


class RecordReader:
    """Decodes the records of one source and counts those that it cannot."""

    def __init__(self) -> None:
        self.lost = 0
        self.cause = ""  # of the first loss
        self.offset = 0  # of the line that `lines` yielded last
        self.count = 0  # of the records seen so far
        self._unknown: Counter[str] = Counter()
        self._unknown_speech = False

    def lose(self, cause: str) -> None:
        self.lost += 1
        self.cause = self.cause or cause

    def unknown(self, name: str, *, spoken: bool = False) -> None:
        """A record of a type or role that the adapter neither reads nor leaves out on purpose.

        It is `spoken` if it has the form of a message, so that somebody's words may be lost with it.
        """
        self._unknown[name[:_NAME_LIMIT]] += 1
        self._unknown_speech = self._unknown_speech or spoken

    def tally(self) -> tuple[int, int]:
        """How many records came before the current line, and how many of them were unknown."""
        return self.count - 1, self._unknown.total()

    def resume(self, tally: tuple[int, int]) -> None:
        """For a reading that starts in the middle. Should it lose anything, only a whole one can say what."""
        self.count, self._unknown[""] = tally

    def judge_unknown(self, *, healthy: bool) -> None:
        """Harnesses add harmless types all the time, so a few beside a `healthy` conversation are no loss."""
        total = self._unknown.total()
        are_many = total >= max(_MANY_UNKNOWN, self.count / 5)
        if total and (self._unknown_speech or are_many or not healthy):
            names = ", ".join(f"{name!r} ({count:,})" for name, count in self._unknown.most_common(_NAMES_SHOWN))
            cause = f"unknown type or role {names}: {NEWER_FORMAT}"
            self.cause = f"{self.cause}; {cause}" if self.cause else cause
            self.lost += total
        self._unknown.clear()

    def decode(self, shape: Shape[Record], data: bytes, place: str) -> Record | None:
        self.count += 1
        try:
            return shape.decoder.decode(data)
        except UNDECODABLE:
            return self._salvage(shape, data, place, finished=True)

    def lines(self, path: str, shape: Shape[Record], start: int = 0) -> Generator[Record, None, None]:
        decode = shape.decoder.decode
        with open_transcript(path) as file:
            following = file.seek(start) if start else 0  # A compressed stream cannot seek.
            for number, line in enumerate(iter(partial(file.readline, LINE_LIMIT + 1), b""), 1):
                self.offset = following
                following += len(line)
                self.count += 1
                if len(line) > LINE_LIMIT and not line.endswith(b"\n"):
                    while (line := file.readline(BUFFER)) and not line.endswith(b"\n"):
                        pass
                    self.lose(f"line {number}: longer than {LINE_LIMIT >> 20} MB")
                    continue
                try:
                    yield decode(line)
                except UNDECODABLE:
                    finished = line.endswith(b"\n") or b"}\r{" in line  # lines that end in CR are not half-written
                    if (record := self._salvage(shape, line, f"line {number}", finished)) is not None:
                        yield record
                    if not finished:
                        return  # The rest of that line may arrive now, and would look like a broken one.

    def _salvage(self, shape: Shape[Record], data: bytes, place: str, finished: bool) -> Record | None:
        data = repair(data)
        if not data.strip():
            return None
        try:
            return shape.decoder.decode(data)
        except UNDECODABLE as error:
            cause = f"{place}: {error}"
        loose = decode_or_none(msgspec.json.decode, data)  # orjson would refuse it all for one huge number.
        if not isinstance(loose, dict):
            if finished or loose is not None:
                self.lose(cause)
            return None
        if shape.matters is None or shape.matters(loose):
            self.lose(cause)
        links = {name: loose[name] for name in shape.links if isinstance(loose.get(name), str)}
        return shape.decoder.decode(msgspec.json.encode(links)) if links else None


def field(value: object, *names: str) -> Any:
    """The value at a path through JSON of unknown shape, or None."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def items(value: object, *names: str) -> list[Any]:
    found = field(value, *names)
    return found if isinstance(found, list) else []


def string(value: object, *names: str) -> str:
    for name in names:  # This is `field` again, since a call would double the time.
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def sane_cost(cost: float | None) -> float | None:
    return cost if cost is not None and 0 <= cost < _COST_LIMIT else None
