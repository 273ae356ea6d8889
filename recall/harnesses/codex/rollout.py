"""The lines of a rollout file, with the two oldest layouts brought into the form of the newer ones."""

from collections.abc import Iterator
from contextlib import closing

from recall.harnesses.codex.lines import BARE_LINE, DOCUMENT, LINE, BareLine, Line
from recall.harnesses.kit.records import RecordReader
from recall.system.files import read_regular

BARE_ITEM = "bare_item"  # a response item in a file that has no events, so that its messages are the only prose


def _enveloped(bare: BareLine, started: str) -> Line:
    if bare.payload:
        return Line(bare.timestamp, 0, bare.type, bare.payload)
    if bare.type:
        return Line(started, 0, BARE_ITEM, bare)
    return Line(started, 0, "session_meta", bare) if bare.id else Line()


def _bare_lines(path: str, records: RecordReader) -> Iterator[Line]:
    started = ""
    for bare in records.lines(path, BARE_LINE):
        if not started and not bare.type:
            started = bare.timestamp = bare.timestamp.removesuffix("Z")  # it is local time
        yield _enveloped(bare, started)


def _document_lines(path: str, records: RecordReader) -> Iterator[Line]:
    if document := records.decode(DOCUMENT, read_regular(path), "the file"):
        yield Line(document.session.timestamp, 0, "session_meta", document.session)
        for number, raw in enumerate(document.items, 1):
            if item := records.decode(BARE_LINE, bytes(raw), f"item {number}"):
                item.type = item.type or "message"
                yield _enveloped(item, document.session.timestamp)


def lines_of(path: str, records: RecordReader) -> Iterator[Line]:
    if path.endswith(".json"):
        return _document_lines(path, records)
    with closing(RecordReader().lines(path, LINE)) as lines:
        first = next(lines, None)
    # The bare shape reads enveloped lines too, but more slowly.
    return _bare_lines(path, records) if first and first.payload is None else records.lines(path, LINE)
