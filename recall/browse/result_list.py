"""The list of results, in its two sections. The query keeps the focus, so the application moves the selection."""

from collections.abc import Sequence

from rich.text import Text
from textual import events
from textual.message import Message

from recall.browse.contents import Item, More, Section, key_of
from recall.browse.lines import LineView
from recall.browse.rows import NAME, heading_line, item_lines
from recall.model.results import Session

_GUTTER = 2


class ResultList(LineView):
    class Moved(Message):
        """Another item is selected, or none."""

    class Chosen(Message):
        """The selected item was double-clicked."""

    def __init__(self) -> None:
        super().__init__()
        self.sections: Sequence[Section] = ()
        self.items: list[Item] = []
        self._position = 0
        self._owners: list[int | None] = []  # Each line has the position of its item, or None if it is a heading.
        self._moved_by_hand = False

    @property
    def selected(self) -> Item | None:
        return self.items[self._position] if self.items else None

    def show(self, sections: Sequence[Section], *, keep_place: bool) -> None:
        before = self.selected
        self.sections = sections
        self.items = [item for section in sections for item in section.items]
        self._moved_by_hand &= keep_place
        keys = [key_of(item) for item in self.items]
        if self._moved_by_hand and isinstance(before, More):
            position = self._position  # This is the first of the rows that took its place.
        elif before is not None and self._moved_by_hand and key_of(before) in keys:
            position = keys.index(key_of(before))
        else:
            position = next((number for number, item in enumerate(self.items) if isinstance(item, Session)), 0)
            self.jump_to(0)
        self._lay_out()
        self._select(position, before)

    def move(self, steps: int) -> None:
        self._moved_by_hand = True
        self._select(self._position + steps, self.selected)

    def line_at(self, number: int) -> Text:
        if self._owners[number] is None:
            return self.lines[number]
        return Text.assemble(("▌ ", NAME) if self._owners[number] == self._position else "  ", self.lines[number])

    def on_resize(self) -> None:
        self._lay_out()
        self._select(self._position, self.selected)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        number = self.scroll_offset.y + offset.y if offset is not None else len(self._owners)
        if number < len(self._owners) and (position := self._owners[number]) is not None:
            self.move(position - self._position)
            if event.chain > 1 or isinstance(self.selected, More):
                self.post_message(self.Chosen())

    def _lay_out(self) -> None:
        lines: list[Text] = []
        position = 0
        self._owners = []
        for section in self.sections:
            lines.append(heading_line(section, self.size.width))
            self._owners.append(None)
            for item in section.items:
                lines += item_lines(item, self.size.width - _GUTTER)
                self._owners += [position] * (len(lines) - len(self._owners))
                position += 1
        self.set_lines(lines)

    def _select(self, position: int, before: Item | None) -> None:
        self._position = max(min(position, len(self.items) - 1), 0)
        if self.items:
            first = self._owners.index(self._position)
            top = first - 1  # The line above may be its heading.
            bottom = first + self._owners.count(self._position)
            self.jump_to(min(max(self.scroll_offset.y, bottom - self.size.height), top if self._position else 0))
        self.refresh()
        if self.selected != before:
            self.post_message(self.Moved())
