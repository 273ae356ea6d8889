"""Arithmetic on vectors as they are stored: rows of int8, each followed by its length as a float16."""

from array import array
from collections.abc import Sequence
from math import hypot, isfinite
from struct import iter_unpack, pack
from typing import Any

CHANGED_SIZE = "the model's vectors have changed size: run `recall index --reembed`"
_LENGTH_BYTES = 2


def as_row(vector: Sequence[float]) -> bytes:
    """Scaled to use the whole range of a byte."""
    finite = [value if isfinite(value) else 0.0 for value in vector]
    largest = max(map(abs, finite)) or 1.0
    rounded = array("b", [round(value / largest * 127) for value in finite])
    return rounded.tobytes() + pack("<e", hypot(*rounded))


def _inverse_lengths(matrix: bytes, width: int) -> list[float]:
    return [1 / (length or 1) for (length,) in iter_unpack(f"<{width - _LENGTH_BYTES}xe", matrix)]


def cosines(matrix: bytes, row: bytes) -> list[float]:
    """Of `row` with each row of `matrix`."""
    import simsimd  # a search by words does without it

    width = len(row)
    [scale] = _inverse_lengths(row, width)
    blanked = row[:-_LENGTH_BYTES] + bytes(_LENGTH_BYTES)  # so that the lengths add nothing to a product
    rows = memoryview(matrix).cast("b", (len(matrix) // width, width))
    tensor: Any = simsimd.cdist(memoryview(blanked).cast("b"), rows, metric="dot")
    products = array("d", bytes(tensor))
    inverses = _inverse_lengths(matrix, width)
    return [product * inverse * scale for product, inverse in zip(products, inverses, strict=True)]
