"""Compressed files, against `zstandard`: it wrote what earlier versions stored."""

import io
import random

import pytest
import zstandard

from recall.storage import zstd

TEXT = b"".join(b"line %d\n" % number for number in random.Random(1).choices(range(10**9), k=60_000))
FRAME = zstandard.ZstdCompressor(level=1, write_checksum=True).compress(TEXT)


def whole(data):
    return io.BufferedReader(zstd.Reader(io.BytesIO(data))).read()


def by_line(data):
    return b"".join(io.BufferedReader(zstd.Reader(io.BytesIO(data))))


def test_each_library_reads_the_other_and_writes_the_same_checksum():
    assert zstd.decompress(FRAME) == zstandard.decompress(zstd.compress(TEXT)) == TEXT
    assert zstd.compress(TEXT, -10_000)[-4:] == FRAME[-4:]


@pytest.mark.parametrize("read", [whole, by_line])
def test_a_file_is_read_across_frames_and_up_to_a_cut(read):
    assert read(FRAME + zstd.compress(b"") + FRAME) == TEXT * 2
    assert read(FRAME[:-2]) == TEXT
    half = read(FRAME[: len(FRAME) // 2])
    assert len(half) > len(TEXT) // 4 and TEXT.startswith(half)


@pytest.mark.parametrize("read", [whole, by_line, zstd.decompress])
def test_a_wrong_checksum_is_told(read):
    with pytest.raises(zstd.ZstdError):
        read(FRAME[:-1] + bytes([FRAME[-1] ^ 1]))


@pytest.mark.parametrize("length", [0, 3, 1000, -1])
def test_a_cut_frame_is_not_whole(length):
    with pytest.raises(zstd.ZstdError):
        zstd.decompress(FRAME[:length])
