"""How often `blame` is wrong or silent, on standard-library modules edited at random by known authors."""

import argparse
import ast
import random
import re
import subprocess
import sysconfig
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ruff import find_ruff_bin

from recall.model.changes import Action, FileChange
from recall.text.diffs import compare, fragment_hunk, write_hunks
from recall.work.authors.undoing import Recorded, find_authors

RUFF = find_ruff_bin()


class Line(NamedTuple):
    text: str
    author: int | None


@cache
def _modules() -> list[str]:
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py"))
    return [path.read_text("utf-8") for path in paths if 10_000 < path.stat().st_size < 40_000]


def _text(lines: list[Line]) -> str:
    return "".join(line.text + "\n" for line in lines)


@cache
def _statements(text: str) -> list[range]:
    """The short statements that have their lines to themselves."""
    lines = text.split("\n")
    return [
        range(node.lineno - 1, node.end_lineno)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.stmt) and node.end_lineno and node.end_lineno - node.lineno < 15
        if not lines[node.lineno - 1][: node.col_offset].strip()
    ]


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


class Simulation:
    """One file's life. New code comes from another module, or is copied from the file itself."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.original, self.donor = self.chance.sample(_modules(), 2)
        self.history: list[Recorded] = []
        created = self.chance.random() < 0.5
        self.lines = [Line(text, 0 if created else None) for text in self.original.removesuffix("\n").split("\n")]
        if created:
            self._record_whole("create")

    def _record_whole(self, action: Action) -> None:
        change = FileChange(path="f", action=action, form="whole")
        self.history.append(Recorded(change, write_hunks(compare("", _text(self.lines)))))

    def _proposal(self, author: int | None) -> tuple[range, list[Line]]:
        place = self.chance.choice(_statements(_text(self.lines)))
        old = self.lines[place.start : place.stop]
        (kind,) = self.chance.choices(["insert", "replace", "alter", "delete"], [4, 2, 3, 1])
        if kind == "delete":
            return place, []
        if kind == "alter":
            name = f"item_{self.chance.randrange(10_000)}"
            altered = re.sub(r"[a-z_]{3,}(?=\W*$)", name, old[0].text, count=1)
            return place, old if altered == old[0].text else [Line(altered, author), *old[1:]]
        source = self.original if self.chance.random() < 0.1 else self.donor
        taken = self.chance.choice(_statements(source))
        texts = source.split("\n")[taken.start : taken.stop]
        margin = " " * _indent(old[0].text)
        new = [Line((margin + text[_indent(texts[0]) :]).rstrip(), author) for text in texts]
        return place, new + old if kind == "insert" else new

    def edit(self, *, by_hand: bool) -> None:
        place, new = self._proposal(None if by_hand else len(self.history))
        before = self.lines
        after = before[: place.start] + new + before[place.stop :]
        try:
            _statements(_text(after))
        except SyntaxError:
            return
        self.lines = after
        if by_hand:
            return
        (form,) = self.chance.choices(["lines", "fragment", "whole"], [6, 3, 0.3])
        if form == "whole":
            # Some harnesses record an overwrite as a creation.
            self._record_whole("create" if len(self.history) % 2 == 0 else "modify")
        elif form == "lines":
            self.history.append(Recorded(FileChange(path="f"), write_hunks(compare(_text(before), _text(after)))))
        else:
            # A harness insists that the old text stands in one place only.
            start = place.start
            while start and _text(before).count(_text(before[start : place.stop]).strip()) > 1:
                start -= 1
            sides = (before[start : place.stop], before[start : place.start] + new)
            hunk = fragment_hunk(*(_text(side).strip() for side in sides))
            self.history.append(Recorded(FileChange(path="f", form="fragment"), write_hunks([hunk])))

    def reformat(self) -> None:
        """Authors follow their letters and digits. A joined line is its latest author's."""
        width = self.chance.choice(["60", "88", "120"])
        command = [RUFF, "format", "--isolated", "--no-cache", "--line-length", width, "-"]
        done = subprocess.run(command, input=_text(self.lines), capture_output=True, encoding="utf-8")
        letters = [line.author for line in self.lines for letter in line.text if letter.isalnum()]
        if done.returncode or sum(map(str.isalnum, done.stdout)) != len(letters):
            return
        self.lines = []
        position = 0
        for text in done.stdout.removesuffix("\n").split("\n"):
            end = position + sum(map(str.isalnum, text))
            authors = [author for author in letters[position:end] if author is not None]
            self.lines.append(Line(text, max(authors, default=None)))
            position = end


def score(seed: int, *, edits: int = 30, by_hand: float = 0, formatted: bool = False) -> Counter[str]:
    """Only lines with a letter or digit count: nobody can say who wrote a blank line that a formatter moved."""
    simulation = Simulation(seed)
    for number in range(edits):
        simulation.edit(by_hand=simulation.chance.random() < by_hand)
        if formatted and number in (edits // 2, edits - 1):
            simulation.reformat()
    found = find_authors([line.text for line in simulation.lines], simulation.history)
    rewrites = [number for number, (change, _) in enumerate(simulation.history) if change.form == "whole"]
    tally = Counter[str]()
    for line, author in zip(simulation.lines, found, strict=True):
        if not any(map(str.isalnum, line.text)):
            continue
        tally["lines"] += 1
        tally["written"] += line.author is not None
        tally["edited"] += bool(line.author)
        if author is None:
            tally["missed"] += line.author is not None
            tally["missed of edited"] += bool(line.author)
        else:
            tally["answers"] += 1
            tally["wrong"] += author != line.author
            # No record tells these from the lines that the rewrite wrote.
            tally["first seen in a rewrite"] += line.author is None and author in rewrites
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cases = {"agents only": (0, False), "and by hand": (0.3, False), "and a formatter": (0.3, True)}
    for label, (by_hand, formatted) in cases.items():
        seeds = range(options.seed, options.seed + options.files)
        tally = sum((score(seed, by_hand=by_hand, formatted=formatted) for seed in seeds), Counter[str]())
        print(
            f"{label}: wrong {tally['wrong'] / tally['answers']:.2%} of {tally['answers']:,} answers;",
            f"missed {tally['missed'] / tally['written']:.2%} of {tally['written']:,} lines that changes wrote,",
            f"{tally['missed of edited'] / tally['edited']:.2%} of {tally['edited']:,} after a file's first change;",
            f"{tally['first seen in a rewrite']:,} of {tally['wrong']:,} wrong lines were first recorded by a rewrite",
        )


if __name__ == "__main__":
    main()
