"""A few ANSI styles for text that was made printable first. Importing rich would cost half a search."""

from collections.abc import Sequence

from recall.cli.render.output import use_colour
from recall.model.results import Session
from recall.reports.labels import labels_of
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


def heading_of(session: Session, extra_labels: Sequence[str] = ()) -> str:
    labels = ", ".join([*labels_of(session), *extra_labels])
    name = styled(one_line(session.name, 100), "bold")
    return f"{styled(f'[{session.harness}]', 'name')} {name}" + (styled(f" ({labels})", "notice") if labels else "")
