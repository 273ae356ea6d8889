"""The text of a `todo` entry: a line for each item, after a box that shows its state."""

from collections.abc import Iterable

_BOXES = {"completed": "[x]", "done": "[x]", "in_progress": "[>]", "cancelled": "[-]", "abandoned": "[-]"}
_PENDING = "[ ]"


def write_todos(items: Iterable[tuple[str, str]]) -> str:
    """From the text and the status of each item."""
    return "\n".join(f"{_BOXES.get(status, _PENDING)} {' '.join(text.split())}" for text, status in items if text)


def unfinished(todos: str) -> list[str]:
    """The text of each item that is pending or in progress."""
    boxes = (_PENDING, _BOXES["in_progress"])
    return [line[len(_PENDING) :].strip() for line in todos.splitlines() if line.startswith(boxes)]
