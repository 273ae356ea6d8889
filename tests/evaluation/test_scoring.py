import pytest

from evaluation.scoring import last_reply, mark

LINK, FACT = frozenset({"s_a:3"}), frozenset({"s_b:5", "s_c:2"})


@pytest.mark.parametrize(
    ("output", "answer_right", "all_right"),
    [
        ('{"answer": "431", "cites": ["s_a:3", "s_b:5"]}', True, True),
        ('See {this}:\n```json\n{\n"answer": 431,\n"cites": ["s_c:2", "s_a:3"]}\n```\n{"tokens": 9}', True, True),
        ('{"answer": "431", "cites": ["s_a:3", "s_b:5"]} or {"answer": "720", "cites": ["s_a:3"]}', False, False),
        ('{"answer": "431", "cites": ["s_a:3", "s_b:5"]} or {"answer": ["431", "720"]}', False, False),
        ('{"answer": "431 or 720", "cites": ["s_a:3", "s_b:5"]}', False, False),
        ('{"answer": "not 431", "cites": ["s_a:3", "s_b:5"]}', False, False),
        ('{"answer": "4310", "cites": ["s_a:3", "s_b:5"]}', False, False),
        ('{"answer": null, "cites": []}', False, False),
        ("It is 431, see s_a:3 and s_b:5.", False, False),
        ('{"answer": "431"}', True, False),
        ('{"answer": "431", "cites": ["s_b:5", "s_c:2"]}', True, False),
        ('{"answer": "431", "cites": ["s_a:3", "s_b:5", "s_b:6"]}', True, False),
        ('{"answer": "431", "cites": ["s_a", "s_b:1-9"]}', True, False),
    ],
)
def test_only_the_one_answer_with_its_evidence_is_right(output, answer_right, all_right):
    given = mark(last_reply(output), "431", [LINK, FACT], calls=1)
    assert (given.answer_right, given.fault is None) == (answer_right, all_right)


@pytest.mark.parametrize(
    ("output", "calls", "right"),
    [
        ('{"answer": null, "cites": []}', 1, True),
        ('{"answer": null, "cites": []}', 0, False),
        ('{"answer": null, "cites": ["s_a:3"]}', 1, False),
        ('{"answer": "431", "cites": []}', 1, False),
        ("", 1, False),
    ],
)
def test_the_unanswerable_needs_a_look_and_no_answer(output, calls, right):
    assert (mark(last_reply(output), None, [], calls).fault is None) == right
