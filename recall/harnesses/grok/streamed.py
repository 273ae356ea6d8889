"""The replies and thoughts of a session, run together. Grok Build may flush them in the middle of a word."""

from collections.abc import Iterator

from stringzilla import find  # It is several times as fast as a regex.

from recall.harnesses.grok.lines import LINE, Content
from recall.harnesses.kit.records import BUFFER, LINE_LIMIT, decode_or_none, open_transcript


def _streamed_among(lines: bytes) -> Iterator[bytes]:
    end = 0
    while (found := find(lines, b'_chunk"', end)) >= 0:
        end = found + 1
        if lines.endswith((b"agent_message", b"agent_thought"), 0, found):
            start = lines.rfind(b"\n", 0, found) + 1
            end = lines.find(b"\n", found) + 1 or len(lines)
            yield lines[start:end]


def streamed_text(path: str) -> bytes:
    texts = []
    with open_transcript(path) as file:
        while lines := file.read(BUFFER) + file.readline(LINE_LIMIT):
            for data in _streamed_among(lines):
                line = decode_or_none(LINE.decoder.decode, data)
                update = (line.params or line).update if line else None
                if update and isinstance(update.content, Content):
                    texts.append(update.content.text or "")
    return "".join(texts).encode()
