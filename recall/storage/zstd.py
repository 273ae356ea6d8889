"""Zstandard, from the standard library or its backport. Every frame that recall writes ends in a checksum."""

import io
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO

if sys.version_info >= (3, 14):
    from compression.zstd import CompressionParameter, ZstdCompressor, ZstdDecompressor, ZstdError, get_frame_size
else:
    from backports.zstd import CompressionParameter, ZstdCompressor, ZstdDecompressor, ZstdError, get_frame_size

__all__ = ["Reader", "ZstdError", "compress", "decompress", "frames"]

_READ_BYTES = 1 << 17


@cache
def _compressor(level: int) -> ZstdCompressor:
    """A new one costs a fifth of compressing a block. Threads can share it, since each call makes a whole frame."""
    options: dict[int, int] = {CompressionParameter.compression_level: level, CompressionParameter.checksum_flag: 1}
    return ZstdCompressor(options=options)


def compress(data: bytes, level: int = 1) -> bytes:
    return _compressor(level).compress(data, ZstdCompressor.FLUSH_FRAME)


def decompress(data: bytes | memoryview) -> bytes:
    """One frame, which must be whole."""
    frame = ZstdDecompressor()
    text = frame.decompress(data)
    if not frame.eof:
        raise ZstdError("the frame is cut short")
    return text


def frames(data: bytes) -> Iterator[memoryview]:
    """Still compressed. Raises ZstdError at one that is cut short."""
    rest = memoryview(data)
    while rest:
        size = get_frame_size(rest)
        yield rest[:size]
        rest = rest[size:]


class Reader(io.RawIOBase):
    """The text of a file's frames. Unlike `ZstdFile`, it gives all that a file holds up to where it was cut."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._frame = ZstdDecompressor()
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        text = self._next(len(buffer))
        buffer[: len(text)] = text
        return len(text)

    def readall(self) -> bytes:
        return b"".join(iter(self._next, b""))

    def _next(self, most: int = -1) -> bytes:
        while True:
            data = b""
            if self._frame.eof:
                data = self._frame.unused_data
                self._frame = ZstdDecompressor()
            if self._frame.needs_input:
                data = data or self._file.read(_READ_BYTES)
                if not data:
                    return b""
            if text := self._frame.decompress(data, most):
                self._position += len(text)
                return text
