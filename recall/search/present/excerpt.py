"""Cut the part of a text that shows why it matched."""

from math import fsum
from typing import Protocol

from msgspec import Struct

from recall.search.rank.evidence import Span
from recall.text.terminal import printable

WIDTH = 320
_PIECE = 3000  # Of a longer text, only the best piece of this size is searched.
_LEAD = 70  # characters shown before a match


class Finder(Protocol):
    def spans(self, text: str) -> list[Span]: ...

    def best_piece(self, text: str, size: int) -> int: ...


class Excerpt(Struct, frozen=True):
    text: str
    highlights: list[tuple[int, int]]


def _merged(spans: list[Span]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for start, end, _, _ in sorted(spans):
        if ranges and start <= ranges[-1][1]:
            ranges[-1] = (ranges[-1][0], max(end, ranges[-1][1]))
        else:
            ranges.append((start, end))
    return ranges


def densest(spans: list[Span], reach: int) -> int:
    """The start of the match from which `reach` characters show the most of the query, and that closest together."""

    def worth(first: int) -> tuple[float, int]:
        visible = [span for span in spans[first : first + 40] if span.end <= spans[first].start + reach]
        best = {span.group: span for span in sorted(visible, key=lambda span: (span.value, -span.start))}.values()
        spread = max(span.start for span in best) - spans[first].start if best else 0
        return fsum(span.value for span in best), -(spread // _LEAD)

    return spans[max(range(len(spans)), key=worth)].start if spans else 0


def _flat(text: str) -> str:
    """Whitespace collapsed, but kept at the edges, where it parts this piece from its neighbours."""
    return " ".join(f"x{printable(text.replace(chr(13), ' '))}x".split())[1:-1]


def _flatten(piece: str, spans: list[Span]) -> tuple[str, list[Span]]:
    """The piece on one line, and the spans moved to their places in it."""
    flat = ""
    moved: list[Span] = []
    position = 0
    for span in sorted(spans)[:300]:
        flat += _flat(piece[position : span.start])
        start = moved[-1].start if span.start < position else len(flat)  # An overlapping span extends the last.
        flat += _flat(piece[max(position, span.start) : span.end])
        position = max(position, span.end)
        moved.append(Span(start, len(flat), span.group, span.value))
    return (flat + _flat(piece[position:])).rstrip(), moved


def _window(flat: str, anchor: int, width: int, *, starts_midway: bool) -> tuple[int, int]:
    """Start a little before the anchor, cut between words, and leave room for two ellipses."""
    start = max(0, min(anchor - min(_LEAD, width // 4), len(flat) - width + 2))
    if start or starts_midway:
        start = flat.find(" ", start, anchor) + 1 or start
    if flat.startswith(" ", start):
        start += 1
    end = min(start + width - 2, len(flat))
    if end < len(flat):
        end = max(flat.rfind(" ", end - 20, end + 1), 0) or end
    return start, end


def make_excerpt(text: str, finder: Finder | None, width: int = WIDTH) -> Excerpt:
    best = finder.best_piece(text, _PIECE) if finder and len(text) > _PIECE else 0
    offset = max(best - _LEAD, 0)
    piece = text[offset : offset + _PIECE + _LEAD]
    flat, spans = _flatten(piece, finder.spans(piece) if finder else [])
    start, end = _window(flat, densest(spans, width - _LEAD), width, starts_midway=offset > 0)
    head = "…" if offset or flat[:start].strip() else ""
    broken_off = flat.endswith(",")  # An interrupted reply can stop in the middle of a list.
    tail = "…" if best + _PIECE < len(text) or end < len(flat) or broken_off else ""
    shift = len(head) - start
    visible = [(max(low, start), min(high, end)) for low, high in _merged(spans) if low < end and high > start]
    return Excerpt(head + flat[start:end] + tail, [(low + shift, high + shift) for low, high in visible])
