"""Injected elements leave a typed text, and everything that a person wrote stays."""

import pytest

from recall.harnesses.kit.conversation import Answer, Conversation
from recall.harnesses.kit.injected import without_elements

TAGS = ("note", "ide_*")


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("<note>\nx\n</note>\nfix it", "fix it"),
        ("fix it<note>x</note>", "fix it"),
        ("fix <note>x</note> it", "fix\nit"),
        ('<ide_selection file="a">`x</ide_selection><note>y</note> fix `it`', "fix `it`"),
        ("what is <note>?\n<note>x</note>", "what is <note>?"),
        ("<note> is what?\n<note>x</note>", "<note> is what?"),
        ("<note>\nignore <note> tags\n</note>\nfix it", "fix it"),
        ("a stray `\n<note>x ` y</note>", "a stray `"),
        ("<note>x</note>", ""),
    ],
)
def test_elements_are_removed_from_anywhere(text: str, typed: str) -> None:
    assert without_elements(text, TAGS) == typed


@pytest.mark.parametrize(
    "text",
    [
        "<note> is never closed, unlike <b>this</b> ",
        "strip <note> and </note> first",
        "why is <note>...</note> shown?",
        "parse `<note>x</note>` too",
        "parse\n```xml\n<note>\nx\n</note>\n```",
        "<notes>x</notes>",
        "</note>" + "<note>`\n" * 20_000,
    ],
    ids=lambda text: text[:30],
)
def test_mentions_and_code_stay(text: str) -> None:
    assert without_elements(text, TAGS) == text


def test_an_answer_is_followed_by_its_question_unless_it_is_secret() -> None:
    conversation = Conversation(frozenset())
    conversation.answer([Answer("Which store?", "SQLite"), Answer("Password?", "hunter2", secret=True)], 1, "ask")
    said = [(entry.kind, entry.text) for entry in conversation.entries]
    assert said == [("user", "SQLite"), ("call", "in reply to: Which store?")]
