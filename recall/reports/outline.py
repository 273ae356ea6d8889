"""`show --outline`: a session as nested ranges of turns."""

from collections import Counter
from typing import NamedTuple

from recall.errors import Notice, RecallError, UsageError
from recall.index.read.reader import Reader
from recall.model.results import Result, Session
from recall.model.session import TranscriptEntry
from recall.reports.costs import Estimator
from recall.text.terminal import one_line
from recall.text.terms import STOP_WORDS, tokens

_FAN_OUT = 12
_MOST_DEPTH = 4
_TELLING = 25  # characters; "go on" and "yes" tell nothing
_KEYWORDS = 5


class OutlineNode(Result, frozen=True, kw_only=True):
    range: str  # REF:FIRST-LAST in entry numbers, for `show`
    first_turn: int
    last_turn: int
    cite: str
    line: str
    keywords: list[str]
    children: list["OutlineNode"]


class Outline(Result, frozen=True, kw_only=True):
    session: Session
    nodes: list[OutlineNode]
    warnings: list[Notice]


class _Turn(NamedTuple):
    number: int
    entries: list[TranscriptEntry]


def _turns(entries: list[TranscriptEntry]) -> list[_Turn]:
    turns: list[_Turn] = []
    prompted = False
    for entry in entries:
        if not turns or (entry.kind == "user" and prompted):
            turns.append(_Turn(len(turns) + 1, []))
        prompted = prompted or entry.kind == "user"
        turns[-1].entries.append(entry)
    return turns


def _telling(turns: list[_Turn]) -> TranscriptEntry:
    prose = [entry for turn in turns for entry in turn.entries if entry.kind in ("user", "assistant")]

    def dullness(entry: TranscriptEntry) -> tuple[bool, bool, bool]:
        return len(entry.text) < _TELLING // 2, entry.kind != "user" or len(entry.text) < _TELLING, entry.abandoned

    return min(prose, key=dullness) if prose else turns[0].entries[0]


def _prompt_words(turns: list[_Turn]) -> Counter[str]:
    prompts = " ".join(entry.text[:1000] for turn in turns for entry in turn.entries if entry.kind == "user")
    words = [word for word in tokens(prompts) if word not in STOP_WORDS]
    return Counter(word for word in words if 3 < len(word) < 30 and word[0].isalpha())


def _nodes(ref: str, turns: list[_Turn], depth: int) -> list[OutlineNode]:
    size = -(-len(turns) // _FAN_OUT)
    groups = [turns[start : start + size] for start in range(0, len(turns), size)]
    words = [_prompt_words(group) for group in groups]
    spread = Counter(word for counts in words for word in counts)
    nodes = []
    for group, counts in zip(groups, words, strict=True):
        entry = _telling(group)
        distinctive = sorted(counts, key=lambda word: -counts[word] / spread[word] ** 2)
        node = OutlineNode(
            range=f"{ref}:{group[0].entries[0].seq}-{group[-1].entries[-1].seq}",
            first_turn=group[0].number,
            last_turn=group[-1].number,
            cite=f"{ref}:{entry.seq}",
            line=one_line(entry.text, 100),
            keywords=distinctive[:_KEYWORDS] if len(group) > 1 else [],
            children=_nodes(ref, group, depth - 1) if depth > 1 and len(group) > 1 else [],
        )
        nodes.append(node)
    return nodes


def read_outline(reader: Reader, target: str, depth: int) -> Outline:
    if not 1 <= depth <= _MOST_DEPTH:
        raise UsageError(f"--depth must be between 1 and {_MOST_DEPTH}")
    row, first, last = reader.resolve_cite(target)
    turns = _turns(reader.entries(row.id))
    if first is not None:
        last = last or first or 1
        turns = [turn for turn in turns if turn.entries[-1].seq >= first and turn.entries[0].seq <= last]
        if not turns:
            raise RecallError("not_found", f"{row.ref} has no entry in that range: its last is {row.last_seq}")
    nodes = _nodes(row.ref, turns, depth) if turns else []
    return Outline(session=Estimator(reader).session(row), nodes=nodes, warnings=reader.warnings)
