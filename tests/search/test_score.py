"""Each part of a session's score decides between two sessions that nothing else would put in that order."""

import pytest

from tests.transcripts import assistant, command, rewind, user

THEN = 1_773_500_000  # March 2026
DAY = 86_400
GAP = "one two three four five six seven"  # Words this far apart are not near.
OTHER_TURN = ["go on", "Done."]


def order(home, query, better, worse, *, worse_is_newer_by=DAY, **options):
    """The worse session is the newer, so it wins a tie."""
    names = {
        home.session("better", *better, title="Notes", started=THEN).ref: "better",
        home.session("worse", *worse, title="Notes", started=THEN + worse_is_newer_by).ref: "worse",
    }
    recall = home.api()
    recall.index()
    return [names.get(hit.ref) for hit in recall.search(query, **options).sessions.results[:2]]


# By part: a query, the better session and the worse. `marble` is as long as `quartz`, and matches nothing.
CASES = {
    "entry": (
        "quartz basalt",
        ["look", assistant(f"quartz {GAP} basalt"), assistant(f"marble {GAP} marble")],
        ["look", assistant(f"quartz {GAP} marble"), assistant(f"marble {GAP} basalt")],
    ),
    "turn": (
        "quartz basalt",
        ["basalt", "quartz", *OTHER_TURN, "marble", "marble"],
        ["basalt", "marble", *OTHER_TURN, "marble", "quartz"],
    ),
    "session": ("quartz", ["look", "quartz", "look", "quartz"], ["look", "quartz", "look", "marble"]),
    "literal": ("foo::bar", ["look", command("foo::bar")], ["foo bar", "Done."]),
    "literal in the best entry": (
        "foo::bar",
        ["foo::bar", "Done.", "look", command("foo, bar")],
        ["foo, bar", "Done.", "look", command("foo::bar")],
    ),
    "unanswered": ("quartz", ["quartz", assistant("ls")], ["quartz", command("ls")]),
    "only asked": ("quartz", ["quartz.", "Done."], ["quartz?", "Done."]),
    "settled": ("quartz", ["quartz", "I fixed it."], ["quartz", "I moved it."]),
    "neighbour": (
        "quartz basalt",
        ["look", "quartz", "look", "basalt", "look", "marble"],
        ["look", "quartz", "look", "marble", "look", "basalt"],
    ),
    "opening": ("quartz", ["quartz", "Done.", "marble", "Done."], ["marble", "Done.", "quartz", "Done."]),
    "nearness": ("quartz basalt", [f"quartz marble basalt {GAP}", "Done."], [f"quartz marble {GAP} basalt", "Done."]),
    "side by side": ("quartz basalt", ["quartz basalt", "Done."], ["basalt quartz", "Done."]),
    "prompt over reply": ("quartz", [*OTHER_TURN, "quartz", "marble"], [*OTHER_TURN, "marble", "quartz"]),
    "reply over command": ("quartz", ["look", "quartz", command("marble")], ["look", "marble", command("quartz")]),
    "sentence over address": ("quartz", ["see a b quartz c", "Done."], ["see a/b/quartz/c", "Done."]),
    "sentence over log": ("quartz", ["look\nnote quartz", "Done."], ["look\nINFO quartz", "Done."]),
    "sentence over code": ("quartz", ["look\nquartz", "Done."], ["look\n```\nquartz\n```", "Done."]),
    "sentence over diff": ("quartz", ["look\n1 1\nquartz", "Done."], ["look\n@@ -1 +1 @@\n+quartz", "Done."]),
    "statement over announcement": ("quartz", ["look", "It is quartz."], ["look", "Now the quartz:"]),
    "abandoned": (
        "quartz",
        [*OTHER_TURN, "marble", "Done.", rewind(), user("quartz"), assistant("Done.")],
        [*OTHER_TURN, "quartz", "Done.", rewind(), user("marble"), assistant("Done.")],
    ),
}


@pytest.mark.parametrize("part", CASES)
def test_a_part_decides_between_sessions_that_are_otherwise_alike(home, part):
    assert order(home, *CASES[part]) == ["better", "worse"]


def test_complete_holding_even_a_common_word_outweighs_a_settling_reply(home):
    for number in range(20):
        home.session(f"noise{number}", "look", "basalt")
    better = ["quartz", "I moved it.", *OTHER_TURN, "look", "basalt"]
    worse = ["quartz", "I fixed it.", *OTHER_TURN, "look", "marble"]
    assert order(home, "quartz basalt", better, worse) == ["better", "worse"]


def test_date_favours_the_time_that_the_query_mentions(home):
    same = ["quartz", "Done."]
    assert order(home, "quartz in March 2026", same, same, worse_is_newer_by=90 * DAY) == ["better", "worse"]


def test_recency_outweighs_a_slightly_shorter_text(home):
    better = [f"quartz {GAP} {GAP} x", "Done."]
    worse = [f"quartz {GAP} {GAP}", "Done."]
    assert order(home, "quartz", better, worse, worse_is_newer_by=-700 * DAY) == ["better", "worse"]


def test_semantic_decides_between_equal_matches_of_the_words(home, ollama):
    better = ["we saw a quartz dirigible today", "Done."]
    worse = ["we saw a quartz limousine today", "Done."]
    assert order(home, "quartz airship", better, worse, semantic=True) == ["better", "worse"]
