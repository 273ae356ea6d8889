"""A seeded, made-up home folder of a heavy user. Prose is cut from Python's own documentation, output from its code."""

import random
import re
import sysconfig
from pathlib import Path
from pydoc_data.topics import topics

from tests.transcripts import Event, assistant, command, edit, reasoning, user, write_session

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
                steps = [(0.3, reasoning(prose(6))), (0.5, assistant(prose(2))), (0.1, edit(f"src/{name}.py"))]
                events += [event for odds, event in steps if chance.random() < odds]
                events.append(command(f"pytest -k {name} -x", self.output(size), failed))
            events.append(assistant(prose(10)))
        return events


def write_history(home: Path, sessions: int, seed: int = 1) -> None:
    writer = _Writer(seed)
    for number in range(sessions):
        (harness,) = writer.chance.choices(list(_SHARES), list(_SHARES.values()))
        started = 1_765_000_000 + writer.chance.randrange(31_000_000)
        write_session(home, harness, f"s{number}", writer.events(), cwd=f"/work/project-{number % 40}", started=started)
