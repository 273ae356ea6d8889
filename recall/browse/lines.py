"""A scrolling view of lines that were laid out beforehand. Only those in sight are ever rendered."""

from collections.abc import Sequence

from rich.text import Text
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip


class LineView(ScrollView, can_focus=False):
    DEFAULT_CSS = "LineView { overflow: hidden scroll; scrollbar-size: 0 0; }"
    lines: Sequence[Text] = ()

    def set_lines(self, lines: Sequence[Text]) -> None:
        self.lines = lines
        self.virtual_size = Size(self.size.width, len(lines))
        self.refresh()

    def line_at(self, number: int) -> Text:
        return self.lines[number]

    def render_line(self, y: int) -> Strip:
        number = self.scroll_offset.y + y
        line = self.line_at(number) if number < len(self.lines) else Text()
        if line.style:  # `render` applies only the spans.
            line = Text.assemble(line)
        strip = Strip(line.render(self.app.console)).apply_style(self.rich_style)
        return strip.adjust_cell_length(self.size.width, self.rich_style)

    def jump_to(self, number: int) -> None:
        self.scroll_to(y=max(number, 0), animate=False, force=True, immediate=True)
