"""Prose without its Markdown marks. An excerpt is cut and put on one line, so no Markdown parser can read it."""

import re
from collections.abc import Iterator, Sequence

Spans = Sequence[tuple[int, int]]
_Edit = tuple[int, int, str]  # a range, and what takes its place

PROSE_KINDS = ("user", "assistant", "summary", "plan", "title")  # Entries of other kinds are shown as written.
_COVER = "\0"  # It stands in for code while the marks around the code are looked for.
_FENCE = r"(?<![^\s…])`{3,}([\w+#-]*)(?![^\s…])"
_CODE = r"(?<![\w`])(`{1,2})(?=[^\s`])((?:(?!\1).)+?)(?<=\S)\1(?!`)"
_CUT_CODE = r"\A…[^`]{0,80}[^\s`](`)(?![\w`])|(?<![^\s(*])(`)[^\s`][^`]{0,80}…\Z"
_LINK = r"(?<![\w\])])(!?\[)[^\[\]\n]+(\]\()([^\s()]*[./#](?:[^\s()]|\([^\s()]*\))*)(\)|(?<=…)\Z)"
_OPENS = r"(?<![^\s(\[\"“…—])"
_CLOSES = r"(?![^\s.,:;!?)\]\"”…—'-]|\.\w)"
# In each pattern the groups are the marks to remove.
_EMPHASIS = (
    # **bold**, *italic*, ~~struck~~ and _several words_
    rf"{_OPENS}(\*{{2,3}})(?![\s*/,)])(?:(?!\*\*).){{1,300}}?(?<![\s/(])(\1)(?![\w/*])",
    rf"{_OPENS}(\*)(?=[\w\0\"])[^*\n]{{1,200}}(?<![\s/(_])(\*){_CLOSES}",
    rf"{_OPENS}(~~)(?=\S)[^~\n]+(?<=\S)(~~)",
    rf"{_OPENS}(_)[^\W_][^_\n=(]{{0,80}} [^_\n=(]{{0,80}}[^\s_](_){_CLOSES}",  # One word between underscores is a name.
    # Bold whose opening mark was cut off, then bold whose closing mark was.
    rf"\A…[^*]{{0,80}}[\w:\0](\*\*){_CLOSES}",
    rf"{_OPENS}(\*\*)(?:[A-Z][a-z]* |[A-Z]\w*\.|[A-Z]\w*…|\0)[^*\n]{{0,80}}\Z",
    rf"{_OPENS}(\*\*)[A-Z]\w* [^*\n]{{1,200}}/(\*\*)(?!\S)",  # A sentence that ends with a folder is no glob.
)
# A single # also starts a comment, so it counts only where a heading is likely.
_FLAT_HEADING = r"(?<![^\s…])(#{2,6} )(?=[^\s#])|(?:\A|(?<=[a-z][.!?:] )(?<!else: )(?<!try: ))(# )(?![a-z])"
_HEADING = r"(?m)^(#{2,6} )|^(# )(?=.*\n\n)"
_TABLE_RULE = r"\|(?: ?:?-{2,}:? ?\|)+"
_TABLE_BARS = rf"(?:(?<![^\s…])(?:{_TABLE_RULE}|\|)(?: |(?=…)|\Z))+"


def _fenced(text: str) -> Iterator[tuple[int, int]]:
    """The blocks of code. An excerpt may begin or end inside one."""
    fences = list(re.finditer(_FENCE, text))
    bare = next((count for count, fence in enumerate(fences) if fence[1]), len(fences))
    if text.startswith("…") and bare % 2:
        yield 0, fences.pop(0).end()
    for at in range(0, len(fences), 2):
        yield fences[at].start(), fences[at + 1].end() if at + 1 < len(fences) else len(text)


def _covered(text: str, start: int, end: int) -> str:
    return text[:start] + _COVER * (end - start) + text[end:]


def _removing_groups(found: re.Match[str]) -> list[_Edit]:
    return [(*found.span(group), "") for group, mark in enumerate(found.groups(), 1) if mark]


def _link_edits(text: str, highlights: Spans) -> Iterator[_Edit]:
    for link in re.finditer(_LINK, text):
        yield *link.span(1), ""
        if any(start < link.end(3) and end > link.start(3) for start, end in highlights):
            yield *link.span(2), " ("  # The address stays where it is what matched.
        else:
            yield link.start(2), link.end(), ""


def _table_edits(text: str) -> Iterator[_Edit]:
    """Cells are parted by a dot, and rows by a semicolon. Without a sign of rows, a bar is a pipe or a union."""
    if not re.search(rf"{_TABLE_RULE}| \| \| ", text):
        return
    runs = list(re.finditer(_TABLE_BARS, text))
    for run in runs:
        if run[0].count("|") > 1:
            yield max(run.start() - 1, 0), run.end(), "; "
        elif (run is runs[0] and not text.startswith("…")) or (run is runs[-1] and not text.endswith("…")):
            yield *run.span(), ""
        else:
            yield *run.span(), "· "


def _edits(text: str, highlights: Spans) -> list[_Edit]:
    """Text of several lines keeps its fences and tables, which show their shape there."""
    is_flat = "\n" not in text
    edits: list[_Edit] = []
    if is_flat:
        edits += [(*fence.span(), "") for fence in re.finditer(f"{_FENCE} ?", text)]
    indented = [line.span() for line in re.finditer(r"(?m)^(?: {4}|\t)(?!\s*(?:[-*]|\d+\.) ).*", text)]
    for start, end in [*_fenced(text), *indented]:
        text = _covered(text, start, end)
    for code in re.finditer(_CODE, text):
        before = text[max(code.start() - 2, 0) : code.start()]
        if not re.search(r"= ?$|\w\($", before):  # There the backticks are part of a program.
            edits += [(*code.span(1), ""), (code.end(2), code.end(), "")]
        text = _covered(text, *code.span())
    edits += _link_edits(text, highlights)
    for pattern in (_CUT_CODE, *_EMPHASIS, _FLAT_HEADING if is_flat else _HEADING):
        edits += [edit for found in re.finditer(pattern, text) for edit in _removing_groups(found)]
    return [*edits, *_table_edits(text)] if is_flat else edits


def without_marks(text: str, highlights: Spans = ()) -> tuple[str, list[tuple[int, int]]]:
    """The text, and the highlights at their new places. Code stays as it was written."""
    pieces = list(text)
    for start, end, replacement in _edits(text, highlights):
        pieces[start:end] = [replacement, *[""] * (end - start - 1)]
    moved = [(len("".join(pieces[:start])), len("".join(pieces[:end]))) for start, end in highlights]
    return "".join(pieces).rstrip(" "), [(start, end) for start, end in moved if start < end]


def plain(text: str) -> str:
    """`without_marks` for a text that has no highlights."""
    return without_marks(text)[0]
