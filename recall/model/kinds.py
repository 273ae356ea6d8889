"""The kinds of entry. A new kind is a line in this table, and an adapter that yields it."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from recall.model.session import TranscriptEntry


class Kind(Struct, frozen=True):
    name: str
    weight: float  # of a match in such text, against 1 for a prompt
    indexed: Literal["always", "by default", "on request", "never"]  # `sessions.kinds` chooses among the middle two
    numbered: bool = True  # a kind that is not takes the `seq` before it, so adding one moves no cite
    shown: bool = True  # by `show` without `--deep`


# The order gives each indexed kind its number in a row id: changing it calls for a new index version.
KINDS = {
    kind.name: kind
    for kind in (
        Kind("title", 1.0, "always"),
        Kind("user", 1.0, "by default"),
        Kind("assistant", 0.9, "by default"),
        Kind("summary", 0.8, "by default"),
        Kind("command", 0.55, "by default"),
        Kind("file", 0.55, "by default"),
        Kind("error", 0.65, "by default"),
        Kind("reasoning", 0.6, "on request", numbered=False),
        Kind("plan", 0.75, "by default", numbered=False),
        Kind("todo", 0.55, "by default", numbered=False),
        Kind("call", 0.5, "by default", numbered=False),
        Kind("patch", 0.45, "by default", numbered=False, shown=False),
        Kind("commit", 0.7, "by default", numbered=False, shown=False),
        Kind("output", 0.5, "never", numbered=False),
    )
}
INDEXABLE_KINDS = tuple(name for name, kind in KINDS.items() if kind.indexed != "never")
DEFAULT_KINDS = tuple(name for name, kind in KINDS.items() if kind.indexed == "by default")
# Adapters yield these only when asked to, as `--deep` does.
DEEP_KINDS = tuple(name for name, kind in KINDS.items() if kind.indexed in ("on request", "never"))

# However long these are, they take nothing from the score of what was said around them.
WORK_KINDS = frozenset(name for name in DEFAULT_KINDS if not KINDS[name].numbered)


class Variety(Struct, frozen=True):
    """What a search tells apart: each kind, and two parts of a kind that are selected or weighed differently."""

    selected_by: tuple[str, ...]  # values of `--kind`
    weight: float


# Like the kinds, the last two have numbers in a row id.
VARIETIES = {name: Variety((name,), kind.weight) for name, kind in KINDS.items()} | {
    "plan in a reply": Variety(("assistant", "plan"), KINDS["assistant"].weight),
    "failed patch": Variety(("patch",), 0.25),
}


def variety_of(entry: TranscriptEntry) -> str:
    if entry.change and not entry.change.applied:
        return "failed patch"
    return "plan in a reply" if entry.tool == "plan" and entry.kind == "assistant" else entry.kind


def varieties_of(kinds: Collection[str]) -> set[str]:
    return {name for name, variety in VARIETIES.items() if any(kind in kinds for kind in variety.selected_by)}


if TYPE_CHECKING:
    KindName = str
    ChoosableKind = str
else:  # msgspec checks what users type against these
    KindName = Literal[tuple(KINDS)]
    ChoosableKind = Literal[tuple(name for name in INDEXABLE_KINDS if KINDS[name].indexed != "always")]
