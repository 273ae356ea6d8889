"""The user's words inside a tool's result: answers to questions, and the reason for a refusal."""

import re

from recall.harnesses.kit.conversation import Answer, without_reminders
from recall.harnesses.kit.records import field, items, string

_REFUSALS = ("The user doesn't want to ", "Permission for this tool use was denied", "The user rejected ")
_REASON_FOLLOWS = re.compile(r"(?:To tell you how to proceed, t|T)he user (?:said|provided the following reason[^:]*):")
_HINT = "\n\nNote: The user's next message may contain a correction"
_WANTS_TO_TALK = "The user wants to clarify these questions"  # a menu item's wording, with the answers so far
_ANSWER_SO_FAR = re.compile(r"^ *Answer: (.+)$", re.MULTILINE)
_ANSWERED = ("User has answered your questions: ", "The user answered: ")
_ANSWER_END = re.compile(r'"(?:, "|\. [A-Z]|\.?$| (?:user notes|notes|selected preview):)')


def split_refusal(error: str) -> tuple[str, str]:
    """A failed call's text without the reason that the user typed, and that reason."""
    marker = _REASON_FOLLOWS.search(error[:1000]) if error.startswith(_REFUSALS) else None
    if not marker:
        return error, ""
    return error[: marker.start()].rstrip(), without_reminders(error[marker.end() :]).partition(_HINT)[0]


def own_words(reason: str) -> str:
    return "\n".join(_ANSWER_SO_FAR.findall(reason)) if reason.lstrip().startswith(_WANTS_TO_TALK) else reason


def _choice(value: object) -> str:
    return ", ".join(part for part in (value if isinstance(value, list) else [value]) if isinstance(part, str))


def _names(mapping: object) -> list[str]:
    return list(mapping) if isinstance(mapping, dict) else []


def recorded_answers(record: object) -> list[Answer]:
    """From the `toolUseResult` of AskUserQuestion. A free `response` answers all the questions at once."""
    answers = []
    for question in dict.fromkeys(_names(field(record, "answers")) + _names(field(record, "annotations"))):
        answers.append(Answer(question, _choice(field(record, "answers", question))))
        answers.append(Answer(question, string(record, "annotations", question, "notes")))
    return [*answers, Answer("\n".join(questions_in(record)), string(record, "response"))]


def questions_in(arguments: object) -> list[str]:
    return [string(question, "question") for question in items(arguments, "questions")]


def reported_answers(questions: list[str], output: str) -> list[Answer]:
    """From the text that the model got, for a line that has no record of its result."""
    answers = []
    for question in questions if output.startswith(_ANSWERED) else ():
        rest = output.partition(f'"{question}"="')[2]
        answers.append(Answer(question, _ANSWER_END.split(rest, maxsplit=1)[0]))
    return answers
