"""A few ANSI styles for text that was made printable first. Importing rich would cost half a search."""

from collections.abc import Sequence

from recall.cli.render.fitting import clipped, room
from recall.cli.render.output import use_colour
from recall.model.results import Session
from recall.reports.labels import labels_of
from recall.text.markup import plain
from recall.text.terminal import one_line, printable

_CODES = {"bold": "1", "dim": "2", "match": "1;31", "name": "36", "notice": "35"}


def styled(text: str, style: str) -> str:
    return f"\x1b[{_CODES[style]}m{printable(text)}\x1b[0m" if use_colour() and text else printable(text)


def highlighted(text: str, highlights: Sequence[tuple[int, int]]) -> str:
    pieces = []
    position = 0
    for start, end in highlights:
        pieces += [printable(text[position:start]), styled(text[start:end], "match")]
        position = end
    return "".join(pieces) + printable(text[position:])


def shown_prose(text: str, most: int) -> str:
    """One line of at most so many characters. A terminal gets it without Markdown marks."""
    line = one_line(text, most)
    return plain(line) if room() else line


def dimmed(lines: Sequence[str]) -> list[str]:
    return [styled(line, "dim") for line in lines]


def heading_of(session: Session, extra_labels: Sequence[str] = (), width: int | None = None) -> str:
    """Where it must fit a width, the name gives way to the labels."""
    labels = ", ".join([*labels_of(session), *extra_labels])
    harness = f"[{session.program or session.harness}]"
    notice = f" ({labels})" if labels else ""
    name = clipped(shown_prose(session.name, 100), width, beside=f"{harness} {notice}")
    return f"{styled(harness, 'name')} {styled(name, 'bold')}{styled(notice, 'notice')}"
