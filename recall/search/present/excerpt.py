"""Cut the part of a text that shows why it matched."""

from typing import NamedTuple, Protocol

from recall.search.rank.evidence import Span
from recall.text.terminal import printable

WIDTH = 320
_PIECE = 3000
_LEAD = 70


class Finder(Protocol):
    def spans(self, text: str) -> list[Span]: ...

    def best_piece(self, text: str, size: int) -> int: ...


class Excerpt(NamedTuple):
    text: str
    highlights: list[tuple[int, int]]


def merged(spans: list[Span]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for start, end, _, _ in sorted(spans):
        if ranges and start <= ranges[-1][1]:
            ranges[-1] = (ranges[-1][0], max(end, ranges[-1][1]))
        else:
            ranges.append((start, end))
    return ranges


def densest(spans: list[Span], reach: int) -> int:
    """The start of the match from which `reach` characters show the most of the query."""

    def worth(first: int) -> float:
        visible = [span for span in spans[first : first + 40] if span.end <= spans[first].start + reach]
        return sum({span.group: span.value for span in sorted(visible, key=lambda span: span.value)}.values())

    return spans[max(range(len(spans)), key=worth)].start if spans else 0


def _flat(text: str) -> str:
    """Whitespace collapsed, but kept at the edges, where it parts this piece from its neighbours."""
    return " ".join(f"x{printable(text.replace(chr(13), ' '))}x".split())[1:-1]


def make_excerpt(text: str, finder: Finder | None, width: int = WIDTH) -> Excerpt:
    offset = finder.best_piece(text, _PIECE) if finder and len(text) > _PIECE else 0
    offset, more = max(offset - _LEAD, 0), offset + _PIECE < len(text)
    piece = text[offset : offset + _PIECE + _LEAD]
    flat, spans, position = "", [], 0
    for span in sorted(finder.spans(piece))[:300] if finder else ():
        if span.start >= position:
            flat += _flat(piece[position : span.start])
            start, flat, position = len(flat), flat + _flat(piece[span.start : span.end]), span.end
            spans.append(Span(start, len(flat), span.group, span.value))
        else:  # overlaps the one before
            flat, position = flat + _flat(piece[position : span.end]), max(position, span.end)
            spans.append(Span(spans[-1].start, len(flat), span.group, span.value))
    flat = (flat + _flat(piece[position:])).rstrip()
    anchor = densest(spans, width - _LEAD)
    start = max(0, min(anchor - min(_LEAD, width // 4), len(flat) - width + 2))
    if start or offset:
        start = flat.find(" ", start, anchor) + 1 or start
    start += flat[start : start + 1] == " "
    end = min(start + width - 2, len(flat))
    if end < len(flat):
        end = max(flat.rfind(" ", end - 20, end + 1), 0) or end
    head = "…" if offset or flat[:start].strip() else ""
    shift = len(head) - start
    shown = [
        (max(low, start) + shift, min(high, end) + shift) for low, high in merged(spans) if low < end and high > start
    ]
    return Excerpt(head + flat[start:end] + ("…" if more or end < len(flat) else ""), shown)
