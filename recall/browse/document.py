"""A session or a memory laid out as lines, with its matches marked. It runs off the event loop."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from recall.api import Recall
from recall.browse.rows import FAILURE, MATCH, NAME, NOTICE, QUIET, fitted, shown_excerpt, title_of
from recall.memories.record import Memory
from recall.model.results import Change, Entry, MemoryHit, Session, SessionHit
from recall.text.dates import local_time
from recall.text.markup import PROSE_KINDS, plain
from recall.text.terminal import counted, one_line, printable

_ENTRY_CHARACTERS = 4000
_MEMORY_CHARACTERS = 40_000
_SPEAKERS = {"user": "bold green", "assistant": "bold blue", "error": f"bold {FAILURE}", "summary": f"bold {NOTICE}"}
_DIFF_LINES = 400
_DIFF_STYLES = {"+": "green", "-": "red", "@": NAME}
_ACTIONS = ("command", "file")
_CONSOLE = Console()


class Document(NamedTuple):
    header: Text
    lines: list[Text]
    starts: dict[int, int]  # This has the first line of each entry, by its seq.
    match_line: int = 0
    more_before: bool = False
    more_after: bool = False


class _Marker:
    """Finds again in the full text what the search marked in its excerpt, stems and corrections included."""

    def __init__(self, item: object) -> None:
        hit = item if isinstance(item, SessionHit | MemoryHit) else None
        self._excerpt, self._highlights = shown_excerpt(hit) if hit else ("", [])
        self.words = list(dict.fromkeys(self._excerpt[start:end] for start, end in self._highlights))
        patterns = [self._pattern(word) for word in sorted(self.words, key=len, reverse=True) if word.strip()]
        self._any = re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)

    @staticmethod
    def _spaced(text: str) -> str:
        return r"\s+".join(map(re.escape, text.split()))

    def _pattern(self, word: str) -> str:
        is_short = len(word) < 4 and word.isascii() and word.isalnum()  # It would turn up inside many other words.
        return rf"\b{word}\b" if is_short else self._spaced(word)

    def mark(self, text: Text) -> Text:
        for found in self._any.finditer(text.plain):
            text.stylize(MATCH, *found.span())
        return text

    def position(self, text: str) -> int:
        """Where the excerpt's passage is in the text, or else the first marked word."""
        start, end = self._highlights[0] if self._highlights else (0, 0)
        passage = self._spaced(self._excerpt[start : end + 60].strip("…"))
        found = (re.search(passage, text) if passage else None) or self._any.search(text)
        return found.start() if found else 0


def _clean(text: str) -> str:
    return printable(text).expandtabs(4).strip("\n")


def _wrapped(text: Text, width: int) -> Iterator[tuple[int, Text]]:
    """Each line, with where it starts in the text."""
    offset = 0
    for paragraph in text.split(allow_blank=True):
        position = 0
        for line in paragraph.wrap(_CONSOLE, width) if paragraph.cell_len > width else [paragraph]:
            position = max(paragraph.plain.find(line.plain, position), position)
            yield offset + position, line
            position += len(line)
        offset += len(paragraph) + 1


def _body(text: str, style: str, marker: _Marker, width: int) -> tuple[list[Text], int]:
    """The lines, and which of them holds the match."""
    wrapped = list(_wrapped(marker.mark(Text.assemble((text, style))), max(width, 10)))
    return [line for _, line in wrapped], bisect_right([start for start, _ in wrapped], marker.position(text)) - 1


def _entry_lines(entry: Entry, marker: _Marker, width: int) -> tuple[list[Text], int]:
    if entry.kind in _ACTIONS:
        lines, match = _body(_clean(entry.text), QUIET, marker, width - 4)
        sign = "  $ " if entry.kind == "command" else "  · "
        return [Text.assemble(("    " if n else sign, QUIET), line) for n, line in enumerate(lines)], match
    flags = "".join(f" ({name})" for name in ("abandoned", "copied") if getattr(entry, name))
    time = f" · {local_time(entry.at, '%Y-%m-%d %H:%M')}" if entry.at else ""
    speaker = (entry.kind, _SPEAKERS.get(entry.kind, "bold"))
    label = Text.assemble(speaker, (flags, NOTICE), (f" {entry.seq}{time}", QUIET))
    text = _clean(entry.text)
    lines, match = _body(plain(text) if entry.kind in PROSE_KINDS else text, "", marker, width - 2)
    return [label, *(Text.assemble("  ", line) for line in lines)], match + 1


def session_document(recall: Recall, session: Session, context: int, width: int) -> Document:
    """`context` entries on either side of the hit, or of the session's start."""
    marker = _Marker(session)
    cite = session.cite if isinstance(session, SessionHit) else f"{session.ref}:0"
    budget = _ENTRY_CHARACTERS * 2 * context
    page = recall.show(cite, query=" ".join(marker.words), context=context, budget=budget, estimate=False)
    lines: list[Text] = []
    starts: dict[int, int] = {}
    match_line = 0
    for entry in page.entries:
        entry_lines, match = _entry_lines(entry, marker, width)
        if lines and entry.kind == "user":
            lines.append(Text())
        starts.setdefault(entry.seq, len(lines))
        if entry.cite == cite:
            match_line = len(lines) + match
        lines += entry_lines
    facts = [cite.removesuffix(":0"), counted(session.turns, "turn"), session.branch, session.cwd]
    if isinstance(session, SessionHit) and session.missing_terms:
        facts.insert(1, f"missing: {', '.join(session.missing_terms)}")
    about = Text(one_line(" · ".join(filter(None, facts))), QUIET)
    header = Text("\n").join([fitted(marker.mark(title_of(session)), width), fitted(about, width)])
    return Document(header, lines, starts, match_line, page.previous is not None, page.next is not None)


def _change_lines(change: Change, cwd: str | None, marker: _Marker, width: int) -> list[Text]:
    paths = [path.removeprefix(f"{cwd}/") for path in (change.path, change.moved_to) if path]
    facts = f"  {change.action} +{change.added} -{change.removed} · {change.cite}"
    lines = [fitted(Text.assemble((one_line(" → ".join(paths)), "bold"), (facts, QUIET)), width)]
    for line in _clean(change.diff[change.diff.find("@@") :] if "@@" in change.diff else "").split("\n")[:_DIFF_LINES]:
        lines += _body(line, _DIFF_STYLES.get(line[:1], ""), marker, width)[0]
    if change.diff.count("\n") > _DIFF_LINES:
        lines.append(Text(f"… `recall diff {change.cite}` has all of it", QUIET))
    return lines


def changes_document(recall: Recall, session: Session, count: int, width: int) -> Document:
    """The first `count` of a session's changes, each turn's under its prompt, and on to the hit if that comes later."""
    marker = _Marker(session)
    hit = session.cite if isinstance(session, SessionHit) else ""
    changes = recall.diff(session.ref, limit=None).changes
    cites = [change.cite for change in changes]
    shown = changes[: count + (cites.index(hit) if hit in cites else 0)]
    lines: list[Text] = []
    match_line = 0
    for prompt, run in groupby(shown, lambda change: change.prompt):
        lines.append(fitted(Text(one_line(prompt.text if prompt else "", width), _SPEAKERS["user"]), width))
        for change in run:
            if change.cite == hit:
                match_line = len(lines)
            lines += _change_lines(change, session.cwd, marker, width)
    about = Text(f"{session.ref} · {counted(len(changes), 'change')} · ctrl+o goes back to the conversation", QUIET)
    header = Text("\n").join([fitted(title_of(session), width), fitted(about, width)])
    return Document(header, lines, {0: 0}, match_line, more_after=len(shown) < len(changes))


def memory_document(memory: MemoryHit | Memory, width: int) -> Document:
    marker = _Marker(memory)
    text = _clean(memory.content)
    if len(text) > _MEMORY_CHARACTERS:
        start = max(marker.position(text) - _MEMORY_CHARACTERS // 2, 0)
        text = f"[… a part only: `recall show {memory.id}` has all …]\n{text[start : start + _MEMORY_CHARACTERS]}"
    lines, match_line = _body(plain(text), "", marker, width)
    facts = [memory.project_key or memory.scope, f"revision {memory.current_revision}", memory.updated_at[:10]]
    about = Text(one_line(" · ".join(facts)), QUIET)
    header = Text("\n").join([Text.assemble(("[memory] ", NAME), (memory.id, "bold")), fitted(about, width)])
    return Document(header, lines, {0: 0}, match_line)
