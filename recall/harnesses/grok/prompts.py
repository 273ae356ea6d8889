"""Tells a person's words from what Grok Build writes in their name or around them."""

import re

from recall.harnesses.grok.lines import Content
from recall.harnesses.kit.conversation import INJECTED_TAGS, Answer
from recall.harnesses.kit.injected import without_elements
from recall.harnesses.kit.records import field, items, string

QUESTION_TOOL = "ask_user_question"
MID_TURN = "The user sent a message while you were working:"
# Only the first line counts, since an approved plan is quoted in full and may hold any words.
PLAN_SENT_BACK = re.compile(r"([^\n]*?)\s*The user said:(.*)", re.DOTALL)
_FRAMES = (MID_TURN, "The user interrupted the previous turn:", "<user_query>")
_TAGS = (*INJECTED_TAGS, "monitor-event")
_CONTEXT_BLOCK = re.compile(r"<(fork-context|resume-context)>.*?(?:</\1>\s*|\Z)", re.DOTALL)
_SCHEDULED = "<system-reminder>\nThis is a scheduled task execution"
_GOAL = re.compile(r"<system-reminder>\nA goal has been set: (.*)", re.DOTALL)
_GOAL_RULES = "\n\nYou are working directly on this goal"
# A plan that is decided on after a restart comes as a prompt, not as the result of its call.
_PLAN_APPROVED = "The user approved the plan. Implement the plan in plan.md."
_PLAN_UNEXPLAINED = "The user wants to revise the plan. Ask the user what changes they would like to make."
_PLAN_LEAD_IN = "The user wants to revise the plan. The user said:\n"

_ANSWERS_ENDING = ". You can now continue with the user's answers in mind."
_BY_ID = "User questions responses:"
_OPTIONS_LEAD_IN = "Selected option(s) "
_CHOICE = re.compile(r'(.*?)"(?: selected preview:\n.*?)?(?: user notes: (.*))?', re.DOTALL)


def typed_text(content: Content) -> str:
    text = content.text or ""
    if field(content.meta, "displayAsCron") or text.startswith(_SCHEDULED):
        return ""
    text = string(content.meta, "displayText") or text
    if text in (_PLAN_APPROVED, _PLAN_UNEXPLAINED):
        return ""
    if "-context>" in text:
        text = _CONTEXT_BLOCK.sub("", text)
    text = without_elements(text, _TAGS).removeprefix(_PLAN_LEAD_IN)
    if text.startswith(_FRAMES) and "</user_query>" in text:
        return text.partition("<user_query>")[2].rpartition("</user_query>")[0].strip()
    return text


def goal_in(text: str) -> str:
    """Grok replaces the `/goal` command with a reminder that quotes its objective."""
    found = _GOAL.match(text)
    if found is None:
        return ""
    return found[1].partition(_GOAL_RULES if _GOAL_RULES in text else "\n")[0].strip()


def _sections(text: str, markers: list[str]) -> list[tuple[int, str]]:
    """For each marker that the text holds, its position in the list and what follows it up to the next."""
    starts = sorted((text.find(marker), number) for number, marker in enumerate(markers) if marker in text)
    ends = [start for start, _ in starts[1:]] + [len(text)]
    spans = zip(starts, ends, strict=False)
    return [(number, text[start + len(markers[number]) : end]) for (start, number), end in spans]


def _choice_and_notes(section: str) -> str:
    found = _CHOICE.fullmatch(section) or _CHOICE.fullmatch(section.removesuffix(", "))
    if found is None:
        return section
    choice, notes = found[1], (found[2] or "").removesuffix(", ")
    return notes if notes and choice == "Other" else f"{choice}\n{notes}".strip()


def _labels(section: str, question: object) -> str:
    if not section.startswith(_OPTIONS_LEAD_IN):
        return section
    labels = {string(option, "id"): string(option, "label") for option in items(question, "options")}
    return ", ".join(labels.get(name, name) for name in section.removeprefix(_OPTIONS_LEAD_IN).split(", "))


def answers_in(result: str, arguments: object) -> list[Answer]:
    """The result is prose that escapes nothing, so it is cut where it quotes the call's questions."""
    questions = items(arguments, "questions")
    asked = [string(question, "question") for question in questions]
    if result.startswith(_BY_ID):
        sections = _sections(result, [f"\nQuestion {string(question, 'id')}: " for question in questions])
        return [Answer(asked[number], _labels(text, questions[number])) for number, text in sections]
    if result.startswith("User has answered"):
        body = result.rpartition(_ANSWERS_ENDING)[0] or result
        sections = _sections(body, [f'"{question}"="' for question in asked])
        if not sections:
            return [Answer("", body.partition(": ")[2])]
        return [Answer(asked[number], _choice_and_notes(text)) for number, text in sections]
    # An interview that was cut short lists every question, answered or not.
    sections = _sections(result, [f'\n- "{question}"\n  ' for question in asked])
    return [Answer(asked[number], text.partition("Answer: ")[2]) for number, text in sections]
