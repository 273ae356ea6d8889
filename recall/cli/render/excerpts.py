"""An excerpt as a few lines that fit a terminal."""

from collections.abc import Sequence

from recall.cli.render.fitting import cells
from recall.cli.render.style import highlighted
from recall.text.markup import without_marks

_MOST_LINES = 3


def _rows(text: str, width: int) -> list[list[int]]:
    """The places in the text, broken into rows at spaces, or within a word that is too long."""
    rows: list[list[int]] = [[]]
    used = 0
    for place in range(len(text)):
        rows[-1].append(place)
        used += cells(text[place])
        if used > width:
            row = rows.pop()
            cut = max((at for at, one in enumerate(row) if at and text[one] == " "), default=len(row) - 1)
            rest = row[cut + 1 :] if text[row[cut]] == " " else row[cut:]
            rows += [row[:cut], rest]
            used = sum(cells(text[one]) for one in rest)
    return [row for row in rows if row]


def wrapped(text: str, highlights: Sequence[tuple[int, int]], width: int, *, is_prose: bool) -> list[str]:
    """The lines that show the most highlighted terms. Prose loses its Markdown marks."""
    is_cut = text.endswith("…")
    if is_prose:
        text, highlights = without_marks(text, highlights)
    rows = _rows(text, width - 2)  # Two columns are kept for the ellipses.

    def terms_from(first: int) -> int:
        shown = {place for row in rows[first : first + _MOST_LINES] for place in row}
        return len({text[start:end].lower() for start, end in highlights if start in shown})

    first = max(range(max(1, len(rows) - _MOST_LINES + 1)), key=terms_from)
    lines = []
    for row in rows[first : first + _MOST_LINES]:
        inside = ([at for at, place in enumerate(row) if start <= place < end] for start, end in highlights)
        spans = [(found[0], found[-1] + 1) for found in inside if found]
        lines.append(highlighted("".join(text[place] for place in row), spans))
    if first:
        lines[0] = "…" + lines[0]
    lost_its_mark = is_cut and not text.endswith("…")  # It went with the address of a link that was cut.
    if lines and (first + _MOST_LINES < len(rows) or lost_its_mark):
        lines[-1] += "…"
    return lines
