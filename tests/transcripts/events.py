"""What happens in a made-up session, in no harness's format."""

from pathlib import Path
from typing import NamedTuple

from tests.spelling import native

# What each model event spends. Some harnesses record the cost too.
INPUT, OUTPUT, CACHE_READ, COST = 100, 20, 1000, 0.01


class Event(NamedTuple):
    kind: str
    text: str = ""
    output: str = ""
    failed: bool = False
    turns: int = 0
    at: float | None = None
    old: str | None = ""  # None: the whole file is written
    new: str = ""
    everywhere: bool = False
    disk: "tuple[str | None, str | None] | None" = None  # the file before and after an edit: see `on_disk`
    moved_to: str = ""


def user(text, *, at=None):
    return Event("user", text, at=at)


def assistant(text, *, at=None):
    return Event("assistant", text, at=at)


def reasoning(text, *, at=None):
    return Event("reasoning", text, at=at)


def command(text, output="", failed=False, *, at=None):
    return Event("command", text, output, failed, at=at)


def edit(path, old="was", new="is", *, failed=False, at=None):
    """Replace the lines `old` by the lines `new`, each given without its last line feed."""
    return Event("edit", native(path), "no match" if failed else "", failed, at=at, old=old, new=new)


def write(path, content, *, at=None):
    return Event("edit", native(path), at=at, old=None, new=content)


def on_disk(path, before, after, old=None, new=None, *, everywhere=False, moved_to="", failed=False, at=None):
    """An edit with all that the real harness records of it. None is no file; without `old` the whole is written.

    Only Codex can delete and move, and only Claude Code, OpenCode and Grok can replace `everywhere`.
    """
    event = Event("edit", native(path), "no match" if failed else "", failed, at=at, disk=(before, after))
    return event._replace(old=old, new=after if old is None else new, everywhere=everywhere, moved_to=native(moved_to))


def read(path, *, at=None):
    """Codex has no tool for this: there it is the command `cat PATH`."""
    return Event("read", native(path), at=at)


def rewind(n_turns=1, *, at=None):
    """Go back over the last turns. Claude Code and Pi show it only once a prompt follows; OpenCode deletes them."""
    return Event("rewind", turns=n_turns, at=at)


class Written(NamedTuple):
    harness: str
    id: str
    ref: str
    path: Path
    events: tuple[Event, ...]  # each with its time
    cwd: str
    title: str | None
    started: float
    branch: str
    model: str
    parent: "Written | None"
    relation: str | None
