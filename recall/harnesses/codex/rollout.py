"""The lines of a rollout file, with the two oldest layouts brought into the form of the newer ones."""

from collections.abc import Iterator
from contextlib import closing

from recall.harnesses.codex.lines import BARE_LINE, DOCUMENT, LINE, BareLine, Line, Payload
from recall.harnesses.kit.records import RecordReader, field
from recall.system.files import read_regular

BARE_ITEM = "bare_item"  # a response item that no event repeats, so that a message is prose
_SPEAKERS = {
    "user_message": "user",
    "UserMessage": "user",
    "thread_goal_updated": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
    "Plan": "assistant",
    "ContextCompaction": "assistant",  # Its summary is written as a message too.
}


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


def _speaker(event: Payload) -> str | None:
    return _SPEAKERS.get(event.item.type if event.item else event.type)


def with_prose(lines: Iterator[Line]) -> Iterator[Line]:
    """Prose comes from events, which hold no injected text. Mark the messages that have to stand in for them.

    They are those of a role that has no events at all, and those of the turns before a file's first event.
    """
    held: list[Line] = []
    messages: list[tuple[Line, Payload]] = []
    silent = {"user", "assistant"}
    eventless = 0  # how many of the messages belong to whole turns without events
    is_subagent = False
    for line in lines:
        held.append(line)
        if (payload := line.payload) is None:
            continue
        if line.type == "session_meta":
            is_subagent = is_subagent or bool(field(payload.source, "subagent"))
        elif line.type == "response_item" and payload.type == "message":
            messages.append((line, payload))
            if payload.role == "assistant" and len(silent) == 2:
                eventless = len(messages)
        elif line.type == "event_msg" and (speaker := _speaker(payload)):
            silent.discard(speaker)
            if is_subagent:  # Its task is mail, and the messages before that are its parent's.
                messages.clear()
            if is_subagent or not silent:
                break
    for number, (line, message) in enumerate(messages):
        if number < eventless or message.role in silent:
            line.type = BARE_ITEM
    yield from held
    yield from lines
