"""A person's words in Pi's records: prompts, and answers to the questions of a tool."""

import re

from recall.harnesses.kit.conversation import INJECTED_TAGS, Answer
from recall.harnesses.kit.injected import without_elements
from recall.harnesses.kit.records import Json, field, items, string

ASKING_TOOLS = ("ask", "question", "questionnaire")  # Oh My Pi's, and those of the extensions that come with Pi
_WRAPPER = re.compile(r'<(skill|file) name="[^\n]*?">.*?</\1>(?:\n+|\Z)', re.DOTALL)


def typed_text(text: str) -> str:
    """Less the skills and files that Pi puts before a prompt, and the elements that are injected anywhere."""
    return _unwrapped(without_elements(_unwrapped(text), INJECTED_TAGS))


def _unwrapped(text: str) -> str:
    start = 0
    while wrapper := _WRAPPER.match(text, start):
        start = wrapper.end()
    return text[start:]


def answers_in(details: object, arguments: Json) -> list[Answer]:
    asked = [*items(arguments, "questions"), *items(details, "questions")]
    questions = {string(one, "id"): string(one, "question") or string(one, "prompt") for one in asked}
    only_question = string(arguments, "question") or (next(iter(questions.values())) if len(questions) == 1 else "")
    answers = []
    for given in items(details, "results") or items(details, "answers") or [details]:
        if field(given, "timedOut"):
            continue  # The tool chose for a user who was away.
        parts = [option for option in items(given, "selectedOptions") if isinstance(option, str)]
        parts += [string(given, name) for name in ("answer", "label", "customInput", "note")]
        question = string(given, "question") or questions.get(string(given, "id")) or only_question
        answers.append(Answer(question, "\n".join(filter(None, parts))))
    return answers
