"""Removes the elements that a harness or an editor puts into the same string as a person's words."""

import re
from collections.abc import Iterator
from functools import cache

_MENTIONED_BODIES = ("", "...", "…")


@cache
def _mark_pattern(tags: tuple[str, ...]) -> re.Pattern[str]:
    names = "|".join(re.escape(tag).replace(r"\*", r"[\w-]{0,60}") for tag in tags)
    return re.compile(rf"<(?P<closing>/)?(?P<tag>{names})(?:\s[^<>]{{0,2000}})?>|`+|~{{3,}}")


def _starts_line(mark: re.Match[str]) -> bool:
    before = mark.string[max(mark.start() - 40, 0) : mark.start()]
    return not before.rpartition("\n")[2].strip()


def _ends_line(mark: re.Match[str]) -> bool:
    after = mark.string[mark.end() : mark.end() + 40]
    return not after.partition("\n")[0].strip()


def _is_mention(opening: re.Match[str], closing: re.Match[str]) -> bool:
    """Whether a sentence names the two tags, as in "strip <a> and </a> first"."""
    if _starts_line(opening) and _ends_line(closing):
        return False
    if closing.start() - opening.end() > 200:
        return False
    body = opening.string[opening.end() : closing.start()]
    return body in _MENTIONED_BODIES or (body[0] in " ,'\"" and "\n" not in body)


def _partners(marks: list[re.Match[str]]) -> dict[int, int]:
    """For each mark that opens an element or a piece of code, the position of the one that closes it."""
    partners = {}
    next_quote: dict[str, int] = {}
    next_closing: dict[str, int] = {}  # by tag, as long as no line opens that element in between
    next_tag: dict[str, int] = {}
    for position in reversed(range(len(marks))):
        mark = marks[position]
        tag = mark["tag"]
        if not tag:
            if mark[0] in next_quote:
                partners[position] = next_quote[mark[0]]
            next_quote[mark[0]] = position
            continue
        if mark["closing"]:
            next_closing[tag] = position
        elif tag in next_closing and _starts_line(mark):
            partners[position] = next_closing.pop(tag)
        elif tag in next_closing and next_closing[tag] == next_tag[tag]:
            partners[position] = next_closing[tag]
        next_tag[tag] = position
    return partners


def _is_code(opening: re.Match[str], closing: re.Match[str]) -> bool:
    """Only a fence spans lines, so that a stray backtick shields nothing."""
    return len(opening[0]) >= 3 or opening.string.find("\n", opening.end(), closing.start()) < 0


def _elements(text: str, tags: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    marks = list(_mark_pattern(tags).finditer(text))
    partners = _partners(marks)
    passed = -1
    for position, mark in enumerate(marks):
        if position <= passed or position not in partners:
            continue
        closing = marks[partners[position]]
        if mark["tag"] and not _is_mention(mark, closing):
            yield mark.start(), closing.end()
            passed = partners[position]
        elif not mark["tag"] and _is_code(mark, closing):
            passed = partners[position]


def without_elements(text: str, tags: tuple[str, ...]) -> str:
    """The text less each whole element with one of these names, in which `*` stands for any ending.

    A tag that is never closed, only mentioned, or quoted in code stays. A text without such elements is unchanged.
    """
    if not tags or "</" not in text:
        return text
    pieces = []
    kept_from = 0
    for start, end in _elements(text, tags):
        pieces.append(text[kept_from:start])
        kept_from = end
    if not pieces:
        return text
    pieces.append(text[kept_from:])
    return "\n".join(filter(None, map(str.strip, pieces)))
