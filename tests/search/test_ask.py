import pytest

WHY = "why does the gondola importer skip parcels?"
REASON = "The gondola importer skips parcels because their labels have no postcode."


@pytest.mark.parametrize(
    ("question", "non_answers", "answer"),
    [
        (
            WHY,
            [
                "So why does the gondola importer skip parcels?",
                "Let me find out why the gondola importer skips parcels.",
                "I'll do this:\n1. Find the reason that the gondola importer skips parcels\n2. Tidy up",
                "The gondola importer skips parcels and logs them. Lunch was late because the oven broke.",
            ],
            REASON,
        ),
        (
            "how many workers does the kiln queue have?",
            ["The kiln queue has idle workers.", "1. The kiln queue has busy workers."],
            "The kiln queue has 12 workers.",
        ),
        (
            "where is the ferry timetable?",
            ["The ferry timetable looks stale."],
            "The ferry timetable is data/boats.csv.",
        ),
        (
            "how did we fix the pulley deadlock?",
            [
                "The pulley deadlock is frequent.",
                "We could have the pulley deadlock fixed by sorting locks.",
                "- [x] Get the pulley deadlock fixed",
            ],
            "Replaced the two locks with one, which ends the pulley deadlock.",
        ),
        (
            "why did we drop the walnut cache?",
            ["The walnut cache is warm, so pages load fast. I removed a stray comment."],
            "I removed the walnut cache because it served stale prices.",
        ),
        (
            "why did we delete parseRow?",
            ["I deleted parseRow_legacy because nothing called it.", "parseRow will be deleted because it is slow."],
            "I deleted parseRow because nothing called it.",
        ),
        (
            "which library renders the tide chart?",
            ["A small library renders the tide chart."],
            "The tide chart is rendered by `seaplot`.",
        ),
        (
            "why is the barge lock slow?",
            ["The barge arrives each morning and waits, since a lock on the file makes it slow."],
            "The barge lock is slow because its pump is worn.",
        ),
        (
            "why did we choose Marzipan for the nightly report export?",
            ["We chose Nougat for the nightly report export because it streams."],
            "We went with Marzipan for the nightly report export, since it needs no server.",
        ),
    ],
)
def test_only_a_passage_of_the_sort_asked_for_answers(home, question, non_answers, answer):
    for number, reply in enumerate(non_answers):
        home.session(f"mention{number}", "have a look", reply)
    home.session("unanswered", question)
    assert home.json("ask", question)["answer"] is None
    home.session("answered", "have a look", answer)
    found = home.json("ask", question)
    assert (found["answer"]["text"], found["alternatives"]) == (answer, [])


def test_a_reply_to_the_same_question_need_not_repeat_it(home):
    home.session("one", WHY, "Because their labels have no postcode.")
    assert home.json("ask", WHY)["answer"]["text"] == "Because their labels have no postcode."


def test_a_short_quote_runs_on_into_the_section_that_it_introduces(home):
    reply = "The kiln queue has 2 workers:\n\n## Glaze\nIt fires at night.\n\n## Bisque\nIt fires by day."
    home.session("one", "have a look", reply)
    assert "Glaze" in home.json("ask", "how many workers does the kiln queue have?")["answer"]["text"]


def test_a_negation_in_code_denies_nothing(home):
    reply = "Fixed the pulley warning: added `assert rope is not None`."
    home.session("one", "have a look", reply)
    assert home.json("ask", "how did we fix the pulley warning?")["answer"]["text"] == reply


def test_a_judge_may_accept_a_rewording_that_the_words_alone_do_not(home, ollama):
    home.session("one", "have a look", REASON)
    question = "why does the gondola importer skip parcels so often?"
    home.session("two", "how often is lunch?", "Daily.")
    ollama.reply = '{"choice": 1}'
    assert home.json("ask", question)["answer"]["text"] == REASON
    ollama.reply = "The answer is 42."
    assert home.json("ask", question)["answer"] is None


def test_a_memory_is_quoted_as_such_and_leaves_the_released_fields_alone(home):
    saved = home.json("remember", "--global", REASON)["id"]
    found = home.json("ask", WHY)
    assert (found["answer"], found["alternatives"]) == (None, [])
    assert (found["memory"]["id"], found["memory"]["text"]) == (saved, REASON)
    printed = home.run("ask", WHY).stdout
    assert f"Memory {saved}" in printed
    assert "no answer" not in printed
    assert "memory" not in home.json("ask", "how many parcels does the gondola importer skip?")
    session = home.session("one", "have a look", REASON)
    both = home.json("ask", WHY)
    assert (both["answer"]["session"]["ref"], both["memory"]["id"]) == (session.ref, saved)
    assert "memory" not in home.json("ask", WHY, "--in", session.ref)
    home.run("forget", saved)
    assert "memory" not in home.json("ask", WHY)
