"""Reads an agent's reply and marks it, with no partial credit."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import msgspec


class Reply(msgspec.Struct, frozen=True):
    answer: str | int | None
    cites: tuple[str, ...] = ()


@dataclass(frozen=True)
class Mark:
    answer_right: bool
    fault: str | None  # There is none when the answer and the cites are both right.


def last_reply(output: str) -> Reply | None:
    """The last JSON object with an `answer`, whatever prose or code fence is around it."""
    for brace in reversed(list(re.finditer("{", output))):
        with suppress(json.JSONDecodeError):
            found, _ = json.JSONDecoder().raw_decode(output, brace.start())
            if "answer" in found:
                try:
                    return msgspec.convert(found, Reply)
                except msgspec.ValidationError:
                    return None
    return None


def mark(reply: Reply | None, expected: str | None, evidence: Sequence[frozenset[str]], calls: int) -> Mark:
    """`evidence` has, for each fact that the answer rests on, the cites that show it."""
    if reply is None:
        return Mark(False, "no reply in the form asked for")
    if not calls:
        return Mark(False, "called no tool")
    given = None if reply.answer is None else str(reply.answer).strip()
    if given != expected:
        return Mark(False, f"answered {json.dumps(given)}, not {json.dumps(expected)}")
    if stray := set(reply.cites).difference(*evidence):
        return Mark(True, f"cited what does not show it: {', '.join(sorted(stray))}")
    if any(cites.isdisjoint(reply.cites) for cites in evidence):
        return Mark(True, "a cite is missing")
    return Mark(True, None)
