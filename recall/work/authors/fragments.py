"""A replacement may start and end within a line. The draft supplies the rest of those lines."""

from collections.abc import Container

from recall.text.diffs import Hunk
from recall.work.authors.draft import Draft, Line, key_of

_SHORTEST_PIECE = 12  # a shorter one may stand in a line by chance


def _within_lines(draft: Draft, old: str, new: str, earlier: Container[str], everywhere: bool) -> list[Hunk]:
    """A line is the replacement's if undoing it gives a line that an earlier change shows, or nothing else fits."""
    lines = draft.containing(new)
    confirmed = [line for line in lines if line.key.replace(new, old) in earlier]
    if everywhere and len(new) >= _SHORTEST_PIECE / 2 and new not in old:
        confirmed += [line for line in lines if line not in confirmed and line.key not in earlier]
    elif not everywhere and len(confirmed) != 1:
        alone = len(lines) == 1 and len(new) >= _SHORTEST_PIECE and lines[0].key not in earlier
        confirmed = lines if alone else []
    return [Hunk(["-" + line.key.replace(new, old), "+" + line.key]) for line in confirmed]


def _rest_of_line(draft: Draft, keys: list[str], direction: int) -> str:
    """What stands before the first key, or after the last one, if a single line fits."""
    edge, *others = keys[::direction]
    if not edge or not (inner := next(filter(None, others), "")):
        return ""

    def fits(line: Line) -> bool:
        neighbour = next(line.onwards(direction), None)
        has_edge = line.key[::-direction].startswith(edge[::-direction])
        return bool(has_edge and neighbour and neighbour.key[::direction].startswith(inner[::direction]))

    if any(map(fits, draft.having(edge))):
        return ""
    lines = [line for line in draft.containing(edge) if fits(line)]
    if len(lines) != 1 or len(edge + inner) < _SHORTEST_PIECE:
        return ""
    return lines[0].key.removesuffix(edge) if direction > 0 else lines[0].key.removeprefix(edge)


def with_indentation(hunk: Hunk) -> Hunk:
    """A piece often starts after its line's indentation. That line is kept if the other side has it, indented."""
    lines = list(hunk.lines)
    for sign, other in ("-+", "+-"):
        first = next((n for n, line in enumerate(lines) if line[0] != other), None)
        if first is not None and lines[first][0] == sign:
            twins = (line[1:] for line in lines if line[0] == other and line[1:].lstrip() == lines[first][1:])
            lines[first] = sign + next(twins, lines[first][1:])
    return Hunk(lines)


def whole_lines(draft: Draft, hunk: Hunk, earlier: Container[str], *, everywhere: bool) -> list[Hunk]:
    """The hunk once for each place where it was applied. `earlier` holds the keys that older changes show."""
    keys = [key_of(text) for text in hunk.new]
    if len(keys) == 1 and keys[0] and (everywhere or not draft.having(keys[0])):
        return _within_lines(draft, key_of("".join(hunk.old)), keys[0], earlier, everywhere) or [hunk]
    if len(keys) < 2:
        return [hunk]
    start = _rest_of_line(draft, keys, 1)
    end = _rest_of_line(draft, keys, -1)
    lines = list(hunk.lines)
    sides = [[n for n, line in enumerate(lines) if line[0] != other] for other in "+-"]
    for n in {side[0] for side in sides if side}:
        lines[n] = lines[n][0] + start + lines[n][1:]
    for n in {side[-1] for side in sides if side}:
        lines[n] += end
    return [Hunk(lines)]
