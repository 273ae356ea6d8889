"""The lines of the list. All text is made printable and put in a `Text`, so none of it is ever read as markup."""

from collections.abc import Sequence

from rich.text import Text

from recall.browse.contents import Item, More, Section
from recall.model.results import MemoryHit, Session, SessionHit
from recall.reports.labels import labels_of, project_label
from recall.text.dates import local_time
from recall.text.markup import PROSE_KINDS, plain, without_marks
from recall.text.terminal import one_line, printable

# Only the terminal's own colours, and none of its whites, blacks or yellows: these read on light and on dark.
MATCH = "bold red"
NAME = "cyan"
NOTICE = "magenta"
QUIET = "dim"
FAILURE = "red"
_LEAD = 24  # A match that would be out of sight is shown after this many characters.


def fitted(text: Text, width: int) -> Text:
    text.truncate(max(width, 1), overflow="ellipsis", pad=True)
    return text


def spread(left: Text, right: Text, width: int) -> Text:
    """One at each end of a line. The left gives way."""
    return Text.assemble(fitted(left, width - right.cell_len - 1), " ", right) if right else fitted(left, width)


def title_of(session: Session) -> Text:
    labels = labels_of(session)
    if isinstance(session, SessionHit) and session.abandoned:
        labels.append("abandoned")
    notice = one_line(f"({', '.join(labels)})") + " " if labels else ""
    return Text.assemble(
        (f"[{session.program or session.harness}] ", NAME),
        (notice, NOTICE),
        (plain(one_line(session.name, 200)), "bold"),
    )


def shown_excerpt(hit: SessionHit | MemoryHit) -> tuple[str, Sequence[tuple[int, int]]]:
    """The excerpt and its highlights. Prose loses its Markdown marks."""
    is_prose = isinstance(hit, MemoryHit) or hit.kind in PROSE_KINDS
    return without_marks(hit.excerpt, hit.highlights) if is_prose else (hit.excerpt, hit.highlights)


def _excerpt(hit: SessionHit | MemoryHit, width: int) -> Text:
    text, highlights = shown_excerpt(hit)
    line = Text()
    position = 0
    if highlights and Text(text[: highlights[0][1]]).cell_len > width * 2 // 3:
        start = max(highlights[0][0] - min(_LEAD, width // 6), 0)
        position = text.find(" ", start, highlights[0][0]) + 1 or start
        line.append("…" if position else "")
    for start, end in highlights:
        line.append(printable(text[position:start])).append(printable(text[start:end]), MATCH)
        position = end
    return line.append(printable(text[position:]))


def heading_line(section: Section, width: int) -> Text:
    weak = "Weak result: no hit holds every term.  " if section.weak else ""
    return fitted(Text.assemble((section.title, "bold"), "  ", (weak, NOTICE), (one_line(section.note), QUIET)), width)


def item_lines(item: Item, width: int) -> list[Text]:
    if isinstance(item, More):
        return [fitted(Text(f"more {item.section.lower()}…", QUIET), width)]
    if isinstance(item, Session):
        facts = Text(f"{one_line(project_label(item), 24)} · {local_time(item.updated_at)}", QUIET)
        if isinstance(item, SessionHit):
            second = _excerpt(item, width - 2)
        else:
            second = Text(plain(one_line(item.digest, 2 * width)))
        return [spread(title_of(item), facts, width), fitted(Text.assemble("  ", second), width)]
    scope = Text(one_line(item.project_name, 24) or item.scope, QUIET)
    if isinstance(item, MemoryHit):
        return [spread(_excerpt(item, width - scope.cell_len), scope, width)]
    return [spread(Text(plain(one_line(item.content, 2 * width))), scope, width)]
