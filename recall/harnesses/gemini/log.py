"""The lines of a session, of which later ones rewrite earlier ones."""

from __future__ import annotations

import msgspec
from msgspec import Raw, Struct

from recall.harnesses.kit.records import ABSENT, RecordReader, Shape

_NOTICES = ("info", "warning", "error")


class _Part(Struct, gc=False):
    text: str = ""
    thought: bool | str = False


class _Tokens(Struct, gc=False):
    input: int = 0  # with the cached ones
    cached: int = 0
    output: int = 0
    thoughts: int = 0


class Call(Struct, rename="camel", gc=False):
    id: str = ""
    name: str = ""
    display_name: str = ""
    args: Raw = ABSENT
    status: str = ""
    result: Raw = ABSENT
    result_display: Raw = ABSENT


class Line(Struct, rename="camel"):
    """A message, the header, or a change to what came before."""

    id: str = ""
    type: str = ""
    timestamp: str = ""
    content: str | _Part | list[str | _Part] | None = None
    display_content: str | _Part | list[str | _Part] | None = None
    thoughts: Raw = ABSENT
    model: str | None = None
    tokens: _Tokens | None = None
    tool_calls: list[Call] | None = None
    session_id: str = ""
    project_hash: str = ""
    start_time: str = ""
    summary: str | None = None
    messages: list[Raw] | None = None
    remove_ids: Raw = ABSENT
    update: Line | None = msgspec.field(name="$set", default=None)
    patch: Line | None = msgspec.field(name="$patch", default=None)
    rewind_to: str = msgspec.field(name="$rewindTo", default="")

    @property
    def text(self) -> str:
        content = self.display_content or self.content or ""
        parts = [_Part(p) if isinstance(p, str) else p for p in (content if isinstance(content, list) else [content])]
        texts = [part.text for part in parts if part.text and not part.thought]
        if self.type == "gemini":
            return "".join(texts)
        return "\n".join(texts).partition("\n--- Content from referenced files ---")[0].strip()

    @property
    def is_summary(self) -> bool:
        text = self.text if self.type == "user" else ""
        return text.startswith(("<state_snapshot>", "<scratchpad>", "```xml")) and "<state_snapshot>" in text


class Log:
    """The last version of each message, in the order in which they first appeared."""

    def __init__(self, records: RecordReader) -> None:
        self.records = records
        self.shape = Shape(Line, lambda record: record.get("type") not in _NOTICES)
        self.header = Line()
        self.title = ""
        self.messages: dict[str, Line] = {}
        self.abandoned: set[str] = set()
        self.copies: dict[str, str] = {}  # the id of each one's original, if that is known, else its own
        self._recent: list[str] = []  # may yet turn out to be copies
        self._compacting = False

    def feed(self, line: Line) -> None:
        if line.rewind_to:
            self._rewind(self.copies.get(line.rewind_to, line.rewind_to))
        elif line.patch:
            self.mark_copies(confirmed=line.patch.remove_ids != ABSENT)
        elif line.update or line.session_id:
            self._update(line.update or line)
        elif line.id or line.content:
            self._message(line)

    def _update(self, header: Line) -> None:
        self.title = header.summary or self.title
        if header.session_id and not self.header.session_id:
            self.header = header
        if not self._compacting:
            self._recent.clear()  # An update follows each message that is really new.
        # The list mirrors the model's context: what it drops is still history, and what it repeats may be cut short.
        for number, data in enumerate(header.messages or (), 1):
            message = self.records.decode(self.shape, bytes(data), f"message {number}")
            if message and (header.session_id or message.id not in self.messages):
                self._message(message)
        if header.messages:
            self.mark_copies(confirmed=not header.session_id)

    def _message(self, message: Line) -> None:
        if message.type not in ("user", "gemini", *_NOTICES):
            self.records.unknown(message.type, spoken=bool(message.content))
        elif message.content is None and not message.tool_calls and message.type not in _NOTICES:
            self.records.lose(f"a {message.type} message has no content")
        key = message.id or f"#{len(self.messages)}"
        if message.model or message.tokens:
            self.mark_copies(confirmed=False)
        elif key not in self.messages:
            self._recent.append(key)
            self._compacting = self._compacting or message.is_summary
        self.messages[key] = message

    def mark_copies(self, *, confirmed: bool) -> None:
        """Compaction writes the turns that it keeps again under new ids. Removing the old ids confirms it."""
        if self._recent and (confirmed or self._compacting):
            recent = set(self._recent)
            known = {(old.type, old.text): key for key, old in self.messages.items() if key not in recent}
            follows_summary = False
            for key in self._recent:
                message = self.messages[key]
                original = known.get((message.type, message.text))
                if original or (confirmed and follows_summary):
                    self.copies[key] = self.copies.get(original, original) if original else key
                follows_summary = follows_summary or message.is_summary
        self._recent.clear()
        self._compacting = False

    def _rewind(self, target: str) -> None:
        if target in self.messages:
            order = list(self.messages)
            self.abandoned.update(order[order.index(target) :])
