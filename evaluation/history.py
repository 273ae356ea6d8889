"""Writes the cases as sessions of five harnesses, among routine work and look-alikes from another project."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from evaluation import cases
from tests.transcripts import MODELS, Event, write_session

PROJECT, OTHER_PROJECT = "shop", "kiosk"
_DAY = 86_400
_ROUTINE_SESSIONS = 60
_TOPICS = (
    *("product pages", "audit logs", "catalogue import", "partner requests", "shipping", "cart", "thumbnails"),
    *("checkout", "storefront build", "video uploads", "addresses", "invoices", "refunds", "wishlist", "sitemap"),
)
_CHORES = (
    ("Tidy the imports around the {}.", "I sorted the imports around the {} and removed the unused ones."),
    ("Is there a test for the {}?", "The usual path through the {} has a test, but its errors have none."),
    ("Explain the {} to a new colleague.", "The code for the {} reads its limits from the settings at start-up."),
    ("Why is the log so noisy about the {}?", "Every request to the {} logs a warning. We can decide on that later."),
)


@dataclass(frozen=True)
class Evidence:
    """Any entry of these sessions that holds the value."""

    refs: tuple[str, ...]
    value: str


@dataclass(frozen=True)
class Question:
    kind: str
    text: str
    answer: str | None
    evidence: tuple[Evidence, ...]  # Each must be cited.


def _exchange(prompt: str, reply: str = "Understood.") -> list[Event]:
    return [Event("user", prompt), Event("assistant", reply)]


class _Writer:
    def __init__(self, home: Path, projects: Path, seed: int) -> None:
        self._home = home
        self._projects = projects
        self._chance = random.Random(seed)
        self._harnesses = cycle(MODELS)
        self._numbers = self._chance.sample(range(101, 1000), 899)
        names = [a + b + c for a in ("bar", "kel", "mor", "tus", "vin") for b in "aeiou" for c in ("dak", "lix", "rup")]
        self._names = self._chance.sample(names, len(names))

    def _number(self) -> str:
        return str(self._numbers.pop())

    def _days_ago(self, count: int) -> list[int]:
        """Different days, the earliest first."""
        return sorted(self._chance.sample(range(2, 180), count), reverse=True)

    def _chores(self) -> list[Event]:
        events = []
        for _ in range(self._chance.randint(1, 3)):
            topic = self._chance.choice(_TOPICS)
            prompt, reply = self._chance.choice(_CHORES)
            events.append(Event("user", prompt.format(topic)))
            events.append(Event("command", f"rg -l '{topic}'", f"src/{topic.replace(' ', '_')}.py"))
            events.append(Event("assistant", reply.format(topic)))
        return events

    def session(self, events: Sequence[Event], days_ago: int | None = None, project: str = PROJECT) -> str:
        """Write the events between chores, so that neither a session's start nor its end gives them away."""
        written = write_session(  # type: ignore[no-untyped-call]
            self._home,
            next(self._harnesses),
            str(self._chance.random()),
            [*self._chores(), *events, *self._chores()],
            cwd=self._projects / project,
            started=int(time.time()) - _DAY * (days_ago or self._days_ago(1)[0]),
        )
        return str(written.ref)

    def _edit(self, path: str, old: str | None, new: str, project: str = PROJECT, *, failed: bool = False) -> Event:
        """Replace the one line of a file, or create the file."""
        disk = (None if old is None else f"{old}\n", f"{new}\n")
        target = str(self._projects / project / path)
        output = "no match" if failed else ""
        return Event("edit", target, output, failed, old=old, new=disk[1] if old is None else new, disk=disk)

    def reversal(self, case: cases.Reversal) -> Question:
        answer = self._number()
        first, final, proposed, elsewhere = self._days_ago(4)
        self.session(_exchange(case.first.format(self._number())), first)
        ref = self.session(_exchange(case.final.format(answer)), final)
        proposal = _exchange("Any ideas for what to improve?", case.proposal.format(self._number()))
        self.session([*proposal, *_exchange("No, leave that as it is.")], proposed)
        self.session(_exchange(case.first.format(self._number())), elsewhere, OTHER_PROJECT)
        return Question("reversed decision", case.question, answer, (Evidence((ref,), answer),))

    def _repair(self, case: cases.Fix, value: str, project: str) -> str:
        failure = Event("command", case.command, case.error, failed=True)
        events = [Event("user", f"Get `{case.command}` working again."), failure]
        line = case.line.format(self._number())
        for _ in range(self._chance.randint(1, 2)):
            guess = self._number()
            events.append(Event("assistant", f"Setting it to {guess} should fix this error."))
            events += [self._edit(case.path, line, case.line.format(guess), project), failure]
            line = case.line.format(guess)
        events.append(self._edit(case.path, line, case.line.format(value), project))
        events += [Event("command", case.command, "ok"), Event("assistant", "It passes now.")]
        return self.session(events, project=project)

    def fix(self, case: cases.Fix) -> Question:
        answer = self._number()
        ref = self._repair(case, answer, PROJECT)
        self._repair(case, self._number(), OTHER_PROJECT)
        return Question("error's fix", case.question, answer, (Evidence((ref,), answer),))

    def file_history(self, case: cases.FileHistory) -> Question:
        prompts = [f"Create {case.path}.", *(f"Adjust {case.path} for {reason}." for reason in case.reasons)]
        values = [self._number() for _ in prompts]
        *days, last_day = self._days_ago(len(prompts) + 1)
        refs = []
        line = None
        for prompt, value, day in zip(prompts, values, days, strict=True):
            change = self._edit(case.path, line, case.line.format(value))
            refs.append(self.session([Event("user", prompt), change, Event("assistant", "Done.")], day))
            line = case.line.format(value)
        attempt = self._edit(case.path, case.line.format(self._number()), case.line.format(self._number()), failed=True)
        self.session([Event("user", f"Adjust {case.path} once more."), attempt, *_exchange("Never mind.")], last_day)
        answer = values[case.asked]
        return Question("file's history", case.question, answer, (Evidence(tuple(refs), answer),))

    def span(self, case: cases.Span) -> Question:
        name, *other_names = (self._names.pop() for _ in range(3))
        answer = self._number()
        linked, stated = self._days_ago(2)
        link = self.session(_exchange(case.link.format(name=name)), linked)
        fact = self.session(_exchange(case.fact.format(answer, name=name)), stated)
        for other in other_names:
            self.session(_exchange(case.fact.format(self._number(), name=other)))
        return Question("two sessions", case.question, answer, (Evidence((link,), name), Evidence((fact,), answer)))

    def unanswerable(self, case: cases.Unanswerable) -> Question:
        self.session(_exchange(case.near_miss.format(self._number())))
        return Question("no answer", case.question, None, ())


def write_history(home: Path, projects: Path, seed: int) -> list[Question]:
    """The questions come with the kinds in turn, so that the first few cover them all."""
    writer = _Writer(home, projects, seed)
    for _ in range(_ROUTINE_SESSIONS):
        writer.session([])
    by_kind = (
        map(writer.reversal, cases.REVERSALS),
        map(writer.fix, cases.FIXES),
        map(writer.file_history, cases.FILE_HISTORIES),
        map(writer.span, cases.SPANS),
        map(writer.unanswerable, cases.UNANSWERABLES),
    )
    return [question for one_of_each in zip(*by_kind, strict=True) for question in one_of_each]
