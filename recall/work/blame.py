"""For each line of a file, the change that last wrote it."""

from collections import Counter

from msgspec.structs import replace

from recall.errors import Notice
from recall.index.read.reader import Reader
from recall.index.read.steps import public_change
from recall.model.results import Change, Result
from recall.text.terminal import valid_text
from recall.work.authors.undoing import Recorded, find_authors
from recall.work.history import file_history
from recall.work.source import masked_lines, read_file, read_target

_REPEATED_CHARACTERS = 10_000  # for all the lines of one change together
_SHORT_PROMPT = 200


class BlamedLine(Result, frozen=True, kw_only=True):
    """A large change is whole at its first line. At later ones its diff is empty and its prompt is cut short."""

    line: int
    text: str
    change: Change | None


class Blame(Result, frozen=True, kw_only=True):
    path: str
    lines: list[BlamedLine]
    warnings: list[Notice]


def _for_repeating(change: Change, times: int) -> Change:
    prompt = change.prompt
    if times * (len(change.diff) + len(prompt.text if prompt else "")) <= _REPEATED_CHARACTERS:
        return change
    return replace(change, diff="", prompt=prompt and replace(prompt, text=prompt.text[:_SHORT_PROMPT]))


def blame_file(reader: Reader, target: str, contents: str | None, cwd: str) -> Blame:
    """`contents` stands in for the file on disk."""
    asked = read_target(target, reader.config, cwd, confined=reader.confined)
    if contents is None:
        contents = read_file(asked, reader.config, cwd, confined=reader.confined)
    texts = masked_lines(asked, contents, reader.config)
    numbers = asked.numbers(len(texts))
    steps = [step for step in file_history(reader, asked.path, cwd) if step.change.applied]
    authors = find_authors(texts, [Recorded(step.change, step.entry.text) for step in steps])

    counts = Counter(authors[number - 1] for number in numbers)
    repeated: dict[int | None, Change] = {}
    lines = []
    for number in numbers:
        author = authors[number - 1]
        change = repeated.get(author)
        if author is not None and change is None:
            change = public_change(steps[author])
            repeated[author] = _for_repeating(change, counts[author] - 1)
        lines.append(BlamedLine(line=number, text=texts[number - 1], change=change))
    untouched = (
        [] if steps else [Notice("no_changes", f"no session is known to have changed {valid_text(asked.typed)}")]
    )
    return Blame(path=valid_text(asked.path), lines=lines, warnings=[*reader.warnings, *untouched])
