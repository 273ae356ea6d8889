"""Secrets that span lines. Each line is masked by itself and keeps its margin, so that a diff stays a diff."""

import re
from collections.abc import Iterable, Iterator

from recall.text.masking.rule import Match, Span

# A margin is indentation, a diff's sign, a line number, or a file's name as grep prints it.
MARGIN = r"(?:[\w./-]{1,100}[:-]\d{1,6}[:-]|[ \t]{0,12}\d{1,6}(?:\t|→|[:|]| (?=[ +-])))?[ \t+>-]{0,80}+"
_KEY_LINE = (
    rf"""{MARGIN}(?:[#*"'`]|// )?[ +]{{0,9}}+(?P<secret>[A-Za-z0-9+/=]*+)(?:\\{{1,4}}[rn]|["'`,;+. \r\\]){{0,12}}+"""
).encode()
_KEY_HEADER = rb"(?:Proc-Type|DEK-Info|Version|Comment): |^@@ "
_DATA_LINE = rf"""(?P<margin>{MARGIN})(?P<name>[\w.-]+):(?: +["']?(?P<secret>[^\s"'].*?)["']?)?\r?""".encode()
_LONGEST_LINE = 8000
_FULL_LINE = 16
_MOST_HEADERS = 4
_MOST_SHORT_LINES = 3


def _lines_after(data: bytes, position: int) -> Iterator[Span]:
    end = data.find(b"\n", position, position + _LONGEST_LINE)
    while end >= 0:
        start = end + 1
        end = data.find(b"\n", start, start + _LONGEST_LINE)
        yield start, end if end >= 0 else min(len(data), start + _LONGEST_LINE)


def _lines_before(data: bytes, position: int) -> Iterator[Span]:
    end = data.rfind(b"\n", max(position - 200, 0), position)
    while end > 0:
        start = data.rfind(b"\n", 0, end) + 1
        yield start, end
        end = start - 1


def _key_lines(data: bytes, lines: Iterable[Span]) -> Iterator[Span]:
    """A key's body. Only its last line is short, and short lines alone are no key."""
    short: list[Span] = []
    has_body = False
    headers = 0
    for start, end in lines:
        line = re.compile(_KEY_LINE).fullmatch(data, start, end)
        if not line:
            if b"-----END " in data[start:end] and has_body:
                yield from short
            headers += 1
            if headers > _MOST_HEADERS or b"-----" in data[start:end] or not re.search(_KEY_HEADER, data[start:end]):
                return
        elif len(line["secret"]) >= _FULL_LINE:
            yield from short
            yield line.span("secret")
            short = []
            has_body = True
        elif len(short) == _MOST_SHORT_LINES:
            return
        else:
            short.append(line.span("secret"))


def key_below(match: Match) -> Iterable[Span]:
    return _key_lines(match.string, _lines_after(match.string, match.end()))


def key_above(match: Match) -> Iterable[Span]:
    """A hunk or the tail of a file may show a key's end without its start."""
    return _key_lines(match.string, _lines_before(match.string, match.start()))


def manifest_data(match: Match) -> Iterable[Span]:
    """Every value under `data:` in a Kubernetes Secret."""
    depth = 0
    for start, end in _lines_after(match.string, match.end()):
        line = re.compile(_DATA_LINE).fullmatch(match.string, start, end)
        if not line or not line["margin"] or len(line["margin"]) < depth or line["name"] in (b"kind", b"type"):
            return
        depth = len(line["margin"])
        if line["secret"] and not line["secret"].startswith((b"{{", b"$", b"<", b"|", b">")):
            yield line.span("secret")
