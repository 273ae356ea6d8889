"""Edit JSON, with or without comments, in place: every byte outside the value that changes stays as it was.

orjson cannot do this: it refuses the lone surrogates that JavaScript programs write, and indents only by two spaces.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from recall.agents.setup.base import Unsuitable

Place = Sequence[str | int]

_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_TOKEN = re.compile(rf"{_STRING}|[{{}}\[\],:]|[^\s{{}}\[\],:\"]+")
_STRING_OR_COMMENT = re.compile(f"{_STRING}|({_COMMENT})")
_STRING_OR_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[}}\]])")
_REST_OF_LINE = re.compile(rf"(?:[ \t]*(?:{_COMMENT}))*[ \t]*(?=\r?\n)")


class _Item(NamedTuple):
    key: str | int
    start: int  # of its key, in an object
    value: int
    end: int
    comma: int | None  # the one after it

    @property
    def after_comma(self) -> int:
        return self.end if self.comma is None else self.comma + 1


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Spaces in place of the pattern's group, so that positions stay true."""
    return pattern.sub(lambda match: re.sub(r"[^\r\n]", " ", match[1]) if match[1] else match[0], text)


def _refuse_constant(name: str) -> None:
    raise Unsuitable(f"it is not valid JSON: {name} is no number")


class Document:
    """An object at the top. `lenient` admits comments and trailing commas. Raises Unsuitable."""

    def __init__(self, text: str, *, lenient: bool = False) -> None:
        self._lenient = lenient
        self._newline = "\r\n" if "\r\n" in text else "\n"
        if not self._without_comments(text).strip():
            if text.strip() and not text.endswith("\n"):
                text += self._newline
            text += "{}" + self._newline
        self._load(text)
        indented = re.search(r'^([ \t]+)"', self._bare, re.MULTILINE)
        self._unit = indented[1] if indented else "  "

    def get(self, place: Place) -> Any:
        """None if nothing is there."""
        value = self._data
        for key in place:
            if isinstance(key, int):
                value = value[key] if isinstance(value, list) and key < len(value) else None
            else:
                value = value.get(key) if isinstance(value, dict) else None
        return value

    def length(self, place: Place) -> int:
        """The number of items in the array there, if there is one."""
        return len(items) if isinstance(items := self.get(place), list) else 0

    def set(self, place: Place, value: object) -> None:
        """Missing parents are created. An index just past the end of an array appends."""
        *parent, key = place
        container = self.get(parent)
        if container is None:
            return self.set(parent, [value] if isinstance(key, int) else {key: value})
        if not isinstance(container, list if isinstance(key, int) else dict):
            raise Unsuitable(f"{'.'.join(map(str, parent))} is not an {'array' if isinstance(key, int) else 'object'}")
        opening, items, closing = self._container(parent)
        item = next((item for item in reversed(items) if item.key == key), None)
        if item is None:
            self._append(opening, items, closing, f"{json.dumps(key)}: " if isinstance(key, str) else "", value)
        elif self.get(place) != value:
            self._splice((item.value, item.end, self._render(value, self._indent_at(item.start))))
        return None

    def delete(self, place: Place) -> None:
        """The parents that it leaves empty go too, unless they hold a comment."""
        *parent, key = place
        opening, items, closing = self._container(parent)
        item = next(item for item in reversed(items) if item.key == key)
        start = item.start
        before = self.text[:start].rstrip(" \t")
        if not before.endswith("\n"):
            start = len(before)
        elif not self._lenient or _REST_OF_LINE.match(self.text, item.after_comma):
            start = len(before.removesuffix("\n").removesuffix("\r"))
        comma = items[-2].comma if item.comma is None and len(items) > 1 else item.comma
        cuts = [(start, item.end, "")]
        if comma is not None:
            cuts.append((comma, comma + 1, ""))
        self._splice(*cuts)
        closing -= sum(last - first for first, last, _ in cuts)
        is_empty = not self.text[opening + 1 : closing].strip()
        if is_empty and parent:
            self.delete(parent)
        elif is_empty:
            self._splice((opening + 1, closing, ""))

    def _without_comments(self, text: str) -> str:
        return _blanked(_STRING_OR_COMMENT, text) if self._lenient else text

    def _load(self, text: str) -> None:
        bare = self._without_comments(text)
        strict = _blanked(_STRING_OR_TRAILING_COMMA, bare) if self._lenient else bare
        try:
            data = json.loads(strict, parse_constant=_refuse_constant)
        except (json.JSONDecodeError, RecursionError) as error:
            raise Unsuitable(f"it is not valid JSON: {error}") from error
        if not isinstance(data, dict):
            raise Unsuitable("it does not hold a JSON object")
        self.text = text
        self._bare = bare
        self._data: Any = data

    def _splice(self, *changes: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in sorted(changes, key=lambda change: change[0])[::-1]:
            text = text[:start] + new + text[end:]
        self._load(text)

    def _container(self, place: Place) -> tuple[int, list[_Item], int]:
        """Where its brackets are, and its items."""
        opening = self._bare.index("{")
        for key in place:
            opening = next(item.value for item in reversed(self._items(opening)[0]) if item.key == key)
        return opening, *self._items(opening)

    def _items(self, opening: int) -> tuple[list[_Item], int]:
        items: list[_Item] = []
        tokens: list[re.Match[str]] = []  # of the current item, without what is nested in it
        depth = 0
        for token in _TOKEN.finditer(self._bare, opening + 1):
            text = token[0]
            if depth == 0 and text in (",", "}", "]"):
                if tokens:
                    in_object = self._bare[opening] == "{"
                    key = json.loads(tokens[0][0]) if in_object else len(items)
                    value = tokens[2] if in_object else tokens[0]  # The key and a colon come first.
                    comma = token.start() if text == "," else None
                    items.append(_Item(key, tokens[0].start(), value.start(), tokens[-1].end(), comma))
                if text != ",":
                    return items, token.start()
                tokens = []
                continue
            if text in ("}", "]"):
                depth -= 1
            if depth == 0:
                tokens.append(token)
            if text in ("{", "["):
                depth += 1
        raise AssertionError("the text was parsed, so its brackets are balanced")

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _render(self, value: object, indent: str) -> str:
        return json.dumps(value, indent=self._unit, ensure_ascii=False).replace("\n", self._newline + indent)

    def _append(self, opening: int, items: list[_Item], closing: int, label: str, value: object) -> None:
        last = items[-1] if items else None
        after = opening + 1 if last is None else last.after_comma
        separator = [(last.end, last.end, ",")] if last and last.comma is None else []
        trailing = "," if last and last.comma is not None else ""
        line_end = _REST_OF_LINE.match(self.text, after)  # A comment there is about the item before it.
        if last and not line_end:
            self._splice(*separator, (after, after, f" {label}{json.dumps(value, ensure_ascii=False)}{trailing}"))
            return
        outer = self._indent_at(opening)
        indent = self._indent_at(last.start) if last else outer + self._unit
        new = f"{self._newline}{indent}{label}{self._render(value, indent)}{trailing}"
        if line_end:
            self._splice(*separator, (line_end.end(), line_end.end(), new))
        else:
            self._splice((after, after, new + self._newline + outer))
