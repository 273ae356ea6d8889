"""A tool's JSON schema, and reading its arguments as a model may send them."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from recall.errors import UsageError

_Shape = TypeVar("_Shape", bound=msgspec.Struct)
_SYNONYMS = {
    "query": ("q", "question", "text", "search", "pattern", "keywords"),
    "question": ("query", "q", "text"),
    "ref": ("cite", "id", "session", "sessionid", "range", "target"),
    "statement": ("sql", "query"),
    "content": ("text", "memory"),
    "id": ("ref", "memoryid"),
    "limit": ("maxresults", "count", "topk"),
    "within": ("in",),
    "target": ("ref", "cite", "session", "range"),
    "path": ("file", "filepath"),
    "start": ("from",),
}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def schema_of(shape: type[msgspec.Struct]) -> dict[str, Any]:
    """Without references, which some harnesses cannot follow, and without what only costs tokens."""
    whole = msgspec.json.schema(shape)

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = whole["$defs"][node["$ref"].rpartition("/")[2]] | {"description": ""}
        kept = {key: value for key, value in node.items() if key != "title" and (value or key == "minimum")}
        if "enum" in kept:
            kept["type"] = "string"
        if "properties" in kept:
            kept["properties"] = {name: plain(field) for name, field in kept["properties"].items()}
        if "anyOf" in kept:
            kept["anyOf"] = [plain(option) for option in kept["anyOf"]]
        return kept | {key: plain(kept[key]) for key in ("items", "additionalProperties") if key in kept}

    return plain(whole)


def _folded(name: str) -> str:
    return re.sub("[-_ ]", "", name).lower()


def _as_integer(value: object, field: Mapping[str, Any]) -> int:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError
    return int(max(min(float(value), field["maximum"]), field["minimum"]))


def _as_choice(value: object, choices: list[str]) -> str:
    stem = _folded(str(value)).removesuffix("y")  # This lets "memory" find "memories".
    (choice,) = [choice for choice in choices if len(stem) > 2 and choice.startswith(stem)]
    return choice


def _as_text(value: object, name: str) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ("," if name == "harness" else " ").join(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError
    return str(value)


def _repaired(name: str, value: object, field: Mapping[str, Any]) -> object:
    with suppress(ValueError, KeyError, OverflowError):
        if "enum" in field:
            return _as_choice(value, field["enum"])
        if field["type"] == "boolean":
            return _TRUTH[str(value).strip().lower()]
        if field["type"] == "array":
            items = value if isinstance(value, list) else [value]
            texts = [_as_text(item, name) for item in items]
            return [text for text in texts if text.strip()]
        return _as_integer(value, field) if field["type"] == "integer" else _as_text(value, name)
    wanted = f"one of {', '.join(field['enum'])}" if "enum" in field else f"of type {field['type']}"
    raise UsageError(f"{name} must be {wanted}, not {json.dumps(value)[:80]}")


def _field_named(given: str, fields: Mapping[str, object]) -> str | None:
    folded = _folded(given)
    spelt = (name for name in fields if name.lower() == folded)
    return next(spelt, None) or next((name for name in fields if folded in _SYNONYMS.get(name, ())), None)


def read_arguments(
    shape: type[_Shape], schema: Mapping[str, Any], given: Mapping[str, Any], warnings: list[str], *, strict: bool
) -> _Shape:
    """Repair what has a plain meaning, with a warning. `strict` refuses unknown names, which are otherwise ignored."""
    fields = schema["properties"]
    values: dict[str, object] = {}
    for key, value in given.items():
        name = _field_named(key, fields)
        if name is None or (name != key and name in given):
            if strict:
                raise UsageError(f"{key[:40]} is not an argument: they are {', '.join(fields)}")
            warnings.append(f"ignored the unknown argument {key[:40]}")
        elif value is None or (value in ("", "null") and ("enum" in fields[name] or fields[name]["type"] != "string")):
            warnings.append(f"ignored {key}, which had no value")
        else:
            values[name] = repaired = _repaired(name, value, fields[name])
            if name != key or repaired != value or type(repaired) is not type(value):
                warnings.append(f"read {key} as {name}={json.dumps(repaired, ensure_ascii=False)[:80]}")
    for name in schema.get("required", ()):
        if not str(values.get(name, "")).strip():
            raise UsageError(f"{name} is missing: {fields[name]['description']}")
    return msgspec.convert(values, shape)
