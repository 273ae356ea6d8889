"""Changes are undone one by one, newest first, so that each is looked for among the neighbours that it had."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from recall.model.changes import FileChange
from recall.text.diffs import Hunk, compare, read_hunks
from recall.work.authors.draft import Draft, Line, key_of
from recall.work.authors.fragments import whole_lines, with_indentation
from recall.work.authors.matching import Match, Pair, Written

_SHORTEST_MOVED = 16  # a shorter line that goes in one place and comes in another may be a new one


class Recorded(NamedTuple):
    change: FileChange
    diff: str


def _without_kept(hunk: Hunk) -> Hunk:
    """Some records remove a line and add it again, where others would show it as context."""
    removed = {line[1:] for line in hunk.lines if line[0] == "-"}
    if not any(line[0] == "+" and line[1:] in removed for line in hunk.lines):
        return hunk
    old, new = ("".join(line.rstrip("\r\n") + "\n" for line in side) for side in (hunk.old, hunk.new))
    return next(iter(compare(old, new, context=len(hunk.lines))), Hunk([]))


class _Undoing:
    def __init__(self, texts: Sequence[str]) -> None:
        self.draft = Draft(texts)
        self.authors: list[int | None] = [None] * len(texts)
        self._earliest_rewrite: int | None = None
        self._rewritten: list[int] = []  # the numbers of its lines
        self._written_here: list[Line] = []
        self._restored: list[Line] = []

    def _credit(self, lines: Sequence[Line], author: int | None) -> None:
        for line in lines:
            for number in line.numbers:
                self.authors[number] = author

    def rewrite(self, author: int, hunks: Sequence[Hunk]) -> None:
        """What the file held before is unknown. So the lines stay, and an older change that shows them wins."""
        written = [Written(text.strip(), key_of(text), True) for hunk in hunks for text in hunk.new]
        lines = [line for pair in Match(self.draft, written).pairs.values() for line in pair.lines]
        self._credit(lines, author)
        self._earliest_rewrite = author
        self._rewritten = [number for line in lines for number in line.numbers]

    def doubt_earliest_rewrite(self, history: Sequence[Recorded]) -> None:
        """Its lines may be older than every change, if it replaced an unrecorded file or kept lines of one."""
        if self._earliest_rewrite is None:
            return
        overwrote = history[self._earliest_rewrite].change.action != "create"
        if overwrote or any(self.authors[number] != self._earliest_rewrite for number in self._rewritten):
            for number in self._rewritten:
                if self.authors[number] == self._earliest_rewrite:
                    self.authors[number] = None

    def edit(self, author: int, hunks: Sequence[Hunk]) -> None:
        self._written_here = []
        self._restored = []
        for hunk in reversed(hunks):
            self._undo(author, hunk)
        # A line that the change only moved hands its question on to the place where it stood before.
        counts = Counter(line.text for line in self._restored)
        origins = {line.text: line for line in self._restored if counts[line.text] == 1}
        for line in self._written_here:
            if len(line.key) >= _SHORTEST_MOVED and (origin := origins.pop(line.text, None)):
                self._credit([line], None)
                origin.numbers = line.numbers

    def _undo(self, author: int, hunk: Hunk) -> None:
        written = [Written(line[1:].strip(), key_of(line[1:]), line[0] == "+") for line in hunk.lines if line[0] != "-"]
        match = Match(self.draft, written)
        for line in match.doubtful:
            self._credit([line], None)
            line.numbers = []
        telling = [index for index, one in enumerate(written) if one.added and one.key]
        survives = not telling or any(index in match.pairs for index in telling)
        self._restore(hunk, match.pairs, survives)
        for pair in [pair for index, pair in match.pairs.items() if index == pair.indexes[0]]:
            if not any(written[index].added for index in pair.indexes):
                self._credit(pair.lines, None)  # It is older than this change, whatever a later rewrite says.
            elif survives:
                self._credit(pair.lines, author)
                self._written_here += pair.lines
                for kept in [written[index] for index in reversed(pair.indexes) if not written[index].added]:
                    self.draft.insert(Line(kept.text, kept.key, []), pair.lines[-1])
                for line in pair.lines:
                    self.draft.remove(line)

    def _restore(self, hunk: Hunk, pairs: dict[int, Pair], survives: bool) -> None:
        """Put the removed lines back. If the change was reverted, they are there already."""
        previous = pairs[min(pairs)].lines[0].before if pairs else None
        if not previous:
            return
        index = 0
        for signed in hunk.lines:
            if signed[0] != "-":
                previous = pairs[index].lines[-1] if index in pairs else previous
                index += 1
            elif (key := key_of(signed[1:])) and not survives and self.draft.having(key):
                continue
            else:
                previous = self.draft.insert(Line(signed[1:], key, []), previous)
                self._restored.append(previous)


class _ShownEarlier:
    """The keys of the lines that the changes before `until` show. Few files need them, so they are read late."""

    def __init__(self, hunks: Sequence[Sequence[Hunk]]) -> None:
        self.until = 0
        self._hunks = hunks
        self._first_shown: dict[str, int] = {}

    def __contains__(self, key: object) -> bool:
        if not self._first_shown:
            for number in reversed(range(self.until)):
                keys = [key_of(text) for hunk in self._hunks[number] for text in hunk.new]
                self._first_shown.update(dict.fromkeys(keys, number))
        return self._first_shown.get(str(key), self.until) < self.until


def find_authors(texts: Sequence[str], history: Sequence[Recorded]) -> list[int | None]:
    """For each line, the position in `history`, which is oldest first, of the change that wrote it."""
    undoing = _Undoing(texts)
    all_hunks = [read_hunks(recorded.diff) for recorded in history]
    earlier = _ShownEarlier(all_hunks)
    for author in reversed(range(len(history))):
        change = history[author].change
        hunks = all_hunks[author]
        earlier.until = author
        if change.action == "delete":
            continue
        if change.form == "whole" or change.action == "create":
            undoing.rewrite(author, hunks)
            continue
        if change.form == "lines":
            hunks = [_without_kept(hunk) for hunk in hunks]
        else:
            hunks = [_without_kept(with_indentation(hunk)) for hunk in hunks]
            everywhere = change.form == "everywhere"
            hunks = [one for hunk in hunks for one in whole_lines(undoing.draft, hunk, earlier, everywhere=everywhere)]
        undoing.edit(author, hunks)
    undoing.doubt_earliest_rewrite(history)
    return undoing.authors
