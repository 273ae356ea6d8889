"""A seeded, made-up home folder of a heavy user. Prose is cut from Python's own documentation, output from its code."""

import os
import random
import re
import sysconfig
from pathlib import Path
from pydoc_data.topics import topics

from tests.transcripts import Event, assistant, command, edit, reasoning, user, write, write_session

_SHARES = {"claude": 45, "codex": 25, "opencode": 15, "pi": 10, "grok": 5}


class _Writer:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        pages = [re.findall(r"[A-Z][^.]{30,250}\.", " ".join(text.split())) for text in topics.values()]
        self.pages = [page for page in pages if len(page) > 10]
        self.words = sorted({word for text in topics.values() for word in re.findall(r"\b[a-z]{4,9}\b", text)})
        modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
        self.code = "".join(path.read_text("utf-8", "replace") for path in modules)

    def name(self) -> str:
        words = self.chance.sample(self.words, 3)
        return "_".join(words) if self.chance.random() < 0.5 else words[0] + words[1].title() + words[2].title()

    def output(self, size: int) -> str:
        start = self.chance.randrange(len(self.code))
        return self.code[start : start + size]

    def lines(self, size: int) -> str:
        """Whole lines of code, without the last line feed."""
        return "\n".join(self.output(size).split("\n")[1:-1]) or "pass"

    def change(self, path: str) -> Event:
        if self.chance.random() < 0.15:
            return write(path, self.lines(min(int(self.chance.lognormvariate(7.5, 1)), 30_000)) + "\n")
        kept = self.lines(200)
        new = self.lines(min(int(self.chance.lognormvariate(5.7, 1)), 5000))
        return edit(path, f"{kept}\n{self.lines(150)}", f"{kept}\n{new}", failed=self.chance.random() < 0.05)

    def events(self) -> list[Event]:
        chance, page, names = self.chance, self.chance.choice(self.pages), [self.name() for _ in range(20)]

        def prose(most: int) -> str:
            pages = [
                page if chance.random() < 0.7 else chance.choice(self.pages) for _ in range(chance.randint(1, most))
            ]
            return " ".join([*map(chance.choice, pages), f"See `{chance.choice(names)}`."])

        events = []
        for _ in range(min(int(chance.lognormvariate(1.9, 1.25)) + 1, 600)):
            events.append(user(prose(3)))
            for _ in range(int(chance.expovariate(0.16))):
                failed, name = chance.random() < 0.05, chance.choice(names)
                size = 400 if failed else min(int(chance.lognormvariate(7, 1.3)), 50_000)
                steps = [(0.3, reasoning(prose(6))), (0.5, assistant(prose(2))), (0.33, self.change(f"src/{name}.py"))]
                events += [event for odds, event in steps if chance.random() < odds]
                events.append(command(f"pytest -k {name} -x", self.output(size), failed))
            events.append(assistant(prose(10)))
        return events


def write_history(home: Path, sessions: int, seed: int = 1) -> None:
    writer = _Writer(seed)
    for number in range(sessions):
        (harness,) = writer.chance.choices(list(_SHARES), list(_SHARES.values()))
        started = 1_765_000_000 + writer.chance.randrange(31_000_000)
        cwd = f"/work/project-{number % 40}"
        written = write_session(home, harness, f"s{number}", writer.events(), cwd=cwd, started=started)
        for path in written.path.parent.iterdir() if harness == "grok" else [written.path]:
            os.utime(path, (started, started))  # Tool output is archived only from transcripts that are at rest.


def write_busy_file(home: Path, seed: int = 1) -> Path:
    """A file of 2,000 lines, and the 20 sessions whose 200 changes made it."""
    writer = _Writer(seed)
    path = home / "busy-project/busy.py"
    path.parent.mkdir()
    lines = writer.code.split("\n")[5000:7000]
    changes = [write(path, "\n".join(lines) + "\n")]
    for place in writer.chance.sample(range(3, 1990, 10), 199):
        old = "\n".join(lines[place - 3 : place + 6])
        lines[place : place + 3] = [f"    {writer.name()} = {writer.name()}()" for _ in range(3)]
        changes.append(edit(path, old, "\n".join(lines[place - 3 : place + 6])))
    path.write_text("\n".join(lines) + "\n", "utf-8")
    for number in range(20):
        events = writer.events()
        for change in changes[number * 10 : number * 10 + 10]:
            events += [user(f"Rework {writer.name()}."), change]
        started = 1_765_000_000 + number * 86_400
        write_session(home, "claude", f"busy{number}", events, cwd=str(path.parent), started=started)
    return path
