"""A few ANSI styles for text that was made printable first. Importing rich would cost half a search."""

from collections.abc import Sequence

from recall.cli.output import use_colour
from recall.results import Session
from recall.text.terminal import one_line, printable

_CODES = {"bold": "1", "dim": "2", "match": "1;31", "name": "36", "notice": "35"}


def styled(text: str, style: str) -> str:
    return f"\x1b[{_CODES[style]}m{printable(text)}\x1b[0m" if use_colour() and text else printable(text)


def highlighted(text: str, highlights: Sequence[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in highlights:
        pieces += [printable(text[position:start]), styled(text[start:end], "match")]
        position = end
    return "".join(pieces) + printable(text[position:])


def labels_of(session: Session) -> list[str]:
    flags = {"archived": session.archived, "expired": session.expired, f"on {session.machine}": session.machine}
    return [*filter(None, [session.relation]), *(label for label, applies in flags.items() if applies)]


def place_of(session: Session) -> str:
    """`acme/shop` for a project, else the folder's name."""
    if session.project:
        return one_line(session.project.partition("/")[2] or session.project)
    return one_line((session.cwd or "").rstrip("/").rpartition("/")[2]) or "no folder"


def heading_of(session: Session, extra_labels: Sequence[str] = ()) -> str:
    labels = ", ".join([*labels_of(session), *extra_labels])
    name = styled(one_line(session.name, 100), "bold")
    return f"{styled(f'[{session.harness}]', 'name')} {name}" + (styled(f" ({labels})", "notice") if labels else "")
