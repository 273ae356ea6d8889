"""The preview: it opens at the match, and reads on when it is scrolled to either end."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from recall.api import Recall
from recall.browse.background import JobRunner
from recall.browse.contents import Item, More
from recall.browse.document import Document, changes_document, memory_document, session_document
from recall.browse.lines import LineView
from recall.browse.rows import FAILURE
from recall.errors import RecallError
from recall.model.results import Session, SessionHit
from recall.text.terminal import one_line

_FIRST_CONTEXT = 8
_NOTHING = Document(Text(), [], {})


class Preview(Vertical):
    DEFAULT_CSS = "Preview > Static { height: 2; } Preview > LineView { height: 1fr; }"

    def __init__(self, recall: Recall) -> None:
        super().__init__()
        self._recall = recall
        self.jobs = JobRunner(self)
        self._header = Static(markup=False)
        self._view = LineView()
        self._item: Item | None = None
        self._width = 0
        self._document = _NOTHING
        self._context_entries = _FIRST_CONTEXT
        self._opened = False
        self._shows_changes = False

    def compose(self) -> ComposeResult:
        yield self._header
        yield self._view

    def on_mount(self) -> None:
        self.watch(self._view, "scroll_y", self._read_on, init=False)

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self._width = self.size.width
            self._load()

    def open(self, item: Item | None) -> None:
        self._item = item
        self._shows_changes = isinstance(item, SessionHit) and item.kind == "patch"
        self._start()

    def toggle_changes(self) -> None:
        self._shows_changes = not self._shows_changes
        self._start()

    def _start(self) -> None:
        self._context_entries = _FIRST_CONTEXT
        self._opened = False
        self._load()

    def turn(self, pages: int) -> None:
        self._view.jump_to(self._view.scroll_offset.y + pages * max(self._view.size.height - 1, 1))
        self._read_on()

    def _read_on(self) -> None:
        top = self._view.scroll_offset.y
        document = self._document
        at_edge = (document.more_before and top <= 0) or (document.more_after and top >= self._view.max_scroll_y)
        if at_edge and self._opened and not self.jobs.busy:
            self._context_entries *= 2
            self._load()

    def _load(self) -> None:
        item = self._item
        width = self._width
        if item is None or isinstance(item, More) or not width:
            self.jobs.drop()
            self._show(_NOTHING)
        elif isinstance(item, Session):
            lay_out = changes_document if self._shows_changes else session_document
            self.jobs.submit(partial(lay_out, self._recall, item, self._context_entries, width), self._show)
        else:
            self.jobs.submit(partial(memory_document, item, width), self._show)

    def _show(self, document: Document | RecallError) -> None:
        if isinstance(document, RecallError):
            document = _NOTHING._replace(header=Text(one_line(document.message), FAILURE))
        top = self._same_place(document) if self._opened else document.match_line - self._view.size.height // 3
        self._document = document
        self._opened = False
        self._header.update(document.header)
        # Blank lines let a match near the end stand as high as any other.
        short = document.match_line + self._view.size.height * 2 // 3 + 1 - len(document.lines)
        self._view.set_lines(document.lines + [Text()] * short)
        self._view.jump_to(top)
        self._opened = document is not _NOTHING
        if short > 0 and document.more_after:
            self._read_on()

    def _same_place(self, document: Document) -> int:
        """Where the line now at the top is in a longer or rewrapped document."""
        top = self._view.scroll_offset.y
        above = [(line, seq) for seq, line in self._document.starts.items() if line <= top and seq in document.starts]
        line, seq = max(above, default=(0, None))
        return top if seq is None else document.starts[seq] + top - line
