"""Make one session of two versions of it: what they share appears once, and neither loses anything.

These functions are pure. They alone decide whether one version holds all of another.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from itertools import starmap
from typing import Protocol

from msgspec.structs import astuple, replace

from recall.model.kinds import KINDS
from recall.model.session import Transcript, TranscriptEntry, Usage
from recall.text.masking import MARK

_HOLE = re.compile(r"\[masked:[a-z0-9-]+\]|\n\[…\]\n")  # where text was masked or cut
_REVISED_KINDS = ("todo", "plan")
_LABELS = ("title", "cwd", "workspace", "branch", "version", "parent_id", "relation", "program")

_Item = list[TranscriptEntry]  # an entry and the patches that follow it, which stand or fall with it


class Timed(Protocol):
    kind: str
    at: int
    text: str


def _is_same_text(old: str, new: str) -> bool:
    """A reply may have been streaming, and a text may be masked or cut differently by now."""
    if new.startswith(old) or old.startswith(new):
        return True
    old_parts = _HOLE.split(old)
    new_parts = _HOLE.split(new)
    if len(old_parts) == len(new_parts) == 1:
        return False
    starts_alike = old_parts[0].startswith(new_parts[0]) or new_parts[0].startswith(old_parts[0])
    ends_alike = old_parts[-1].endswith(new_parts[-1]) or new_parts[-1].endswith(old_parts[-1])
    return starts_alike and (ends_alike or len(old_parts) == 1)


def pair_up(old: Sequence[Timed], new: Sequence[Timed]) -> dict[int, int]:
    """For each position in `new` that repeats something, its position in `old`. Equal texts are paired first."""
    equal: dict[tuple[str, int, str], deque[int]] = defaultdict(deque)
    for place, one in enumerate(old):
        equal[one.kind, one.at, one.text].append(place)
    pairs = {}
    for position, one in enumerate(new):
        if places := equal.get((one.kind, one.at, one.text)):
            pairs[position] = places.popleft()
    unpaired = defaultdict(list)
    for place in sorted(set(range(len(old))).difference(pairs.values())):
        unpaired[old[place].kind, old[place].at].append(place)
    for position, one in enumerate(new):
        candidates = [] if position in pairs else unpaired[one.kind, one.at]
        for place in candidates:
            if one.kind in _REVISED_KINDS or _is_same_text(old[place].text, one.text):
                pairs[position] = place
                candidates.remove(place)
                break
    return pairs


def _is_cut_short(old: Timed, new: Timed) -> bool:
    return len(new.text) < len(old.text) and old.text.startswith(new.text) and old.kind not in _REVISED_KINDS


def covers(new: list[TranscriptEntry], old: list[TranscriptEntry]) -> bool:
    """Whether `new` can replace `old` without loss."""
    if new[: len(old)] == old:
        return True
    old = [entry for entry in old if entry.kind != "patch"]
    pairs = pair_up(old, new)
    return len(pairs) == len(old) and not any(_is_cut_short(old[pairs[at]], new[at]) for at in pairs)


def reveals_more(new: list[TranscriptEntry], old: list[TranscriptEntry]) -> bool:
    """Whether `new` shows text that is masked in `old`, as after a mistaken pattern was corrected."""
    same_places = [(one, other) for one, other in zip(new, old, strict=False) if one.kind == other.kind]
    differing = [(one.text, other.text) for one, other in same_places if one.text != other.text and MARK in other.text]
    return any(len(_HOLE.sub("", text)) > len(_HOLE.sub("", masked)) for text, masked in differing)


def _items(entries: list[TranscriptEntry]) -> list[_Item]:
    items: list[_Item] = []
    for entry in entries:
        if entry.kind == "patch" and items:
            items[-1].append(replace(entry))
        else:
            items.append([replace(entry)])
    return items


def _whole_files(item: _Item) -> int:
    return sum([bool(entry.change and entry.change.before is not None) for entry in item])


def _fuller(old: _Item, new: _Item) -> _Item:
    head = old[0] if _is_cut_short(old[0], new[0]) else new[0]
    with_patches = max(new, old, key=lambda item: (len(item), _whole_files(item)))
    return [head, *with_patches[1:]]


def _commands_of_errors(items: list[_Item]) -> list[tuple[TranscriptEntry, TranscriptEntry]]:
    numbered = [item[0] for item in items if KINDS[item[0].kind].numbered]
    errors = [(place, entry) for place, entry in enumerate(numbered) if 0 < entry.command_distance <= place]
    return [(error, numbered[place - error.command_distance]) for place, error in errors]


def _merge_entries(old: list[TranscriptEntry], new: list[TranscriptEntry]) -> list[TranscriptEntry]:
    """`old` keeps its numbers, so what is new goes last, unless it has no number and follows something shared."""
    kept = _items(old)
    added = _items(new)
    failures = _commands_of_errors(kept) + _commands_of_errors(added)
    pairs = pair_up([item[0] for item in kept], [item[0] for item in added])
    twins: dict[int, TranscriptEntry] = {}
    following: dict[int, list[TranscriptEntry]] = defaultdict(list)
    end = len(kept)
    place = end
    for position, item in enumerate(added):
        if position in pairs:
            place = pairs[position]
            fuller = _fuller(kept[place], item)
            twins |= {id(kept[place][0]): fuller[0], id(item[0]): fuller[0]}
            kept[place] = fuller
        else:
            place = end if KINDS[item[0].kind].numbered else place
            following[place] += item
    merged = [entry for place, item in enumerate([*kept, []]) for entry in item + following[place]]
    numbered = [entry for entry in merged if KINDS[entry.kind].numbered]
    numbers = {id(entry): number for number, entry in enumerate(numbered)}
    for error, command in failures:
        if id(error) in numbers:
            error.command_distance = max(numbers[id(error)] - numbers[id(twins.get(id(command), command))], 0)
    return merged


def _merge_usage(old: list[Usage], new: list[Usage]) -> list[Usage]:
    """A call is known by its time and model, since its counts may still have been growing."""
    before = Counter(map(astuple, old))
    after = Counter(map(astuple, new))
    revised = Counter([(call.at, call.model) for call in starmap(Usage, (after - before).elements())])
    only_old = []
    for call in starmap(Usage, (before - after).elements()):
        revised[call.at, call.model] -= 1
        if revised[call.at, call.model] < 0:
            only_old.append(call)
    return sorted(only_old + new, key=lambda call: (call.at, call.model, call.output))


def merge(old: Transcript, new: Transcript) -> Transcript:
    """The cites are those of `old`. What both have takes the form that it has in `new`, unless that is less."""
    return replace(
        new,
        **{name: getattr(new, name) or getattr(old, name) for name in _LABELS},
        models=list(dict.fromkeys(old.models + new.models)),
        started_at=min(filter(None, (old.started_at, new.started_at)), default=0),
        updated_at=max(old.updated_at, new.updated_at),
        entries=_merge_entries(old.entries, new.entries),
        usage=_merge_usage(old.usage, new.usage),
    )


def combine(earlier: Sequence[Transcript], latest: Transcript) -> Transcript:
    """All versions as one, with the cites of the first. It is `latest` itself if that lacks nothing."""
    if all(covers(latest.entries, one.entries) and len(latest.usage) >= len(one.usage) for one in earlier):
        return latest
    combined = earlier[0]
    for version in (*earlier[1:], latest):
        combined = merge(combined, version)
    return combined
