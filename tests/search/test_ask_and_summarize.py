import pytest

from tests.search.corpus import SESSIONS

QUESTION = "why did we decide against triggers in the database migration?"


@pytest.fixture
def sessions(home):
    return {name: home.session(name, *turns) for name, turns in SESSIONS.items()}


def test_ask_quotes_the_reply_with_its_path(home, sessions):
    answer, ref = home.json("ask", QUESTION)["answer"], sessions["migration"].ref
    assert answer["text"] == SESSIONS["migration"][1]
    assert (answer["cite"], answer["path"]) == (f"{ref}:2", {"session": ref, "turn": 1, "entry": 2})
    assert answer["confidence"] > 0.9


def test_ask_says_when_it_has_no_answer(home, sessions):
    home.session("unanswered", "which bluetooth firmware do we ship?")
    for question in ("why does the database use a shader for payroll?", "which bluetooth firmware do we ship?"):
        assert home.json("ask", question)["answer"] is None
    assert "Found no answer" in home.run("ask", "what about quartz?").stdout


def test_a_judge_chooses_among_quotes_and_its_failure_is_reported(home, ollama, sessions):
    home.session("second", QUESTION, "Nobody remembers why we decided against triggers in that database migration.")
    ollama.reply = '{"choice": 2}'
    judged = home.json("ask", QUESTION)
    assert judged["judge"] == "chat"
    assert f"[2] {judged['answer']['text']}" in ollama.prompts[0]
    ollama.reply = '{"choice": 0}'
    assert home.json("ask", QUESTION)["answer"] is None
    for ollama.reply, ollama.trouble in (("The answer is 42.", None), ("", "hang")):
        failed = home.json("ask", QUESTION, "--timeout", "0.5")
        assert (failed["judge"], failed["warnings"][0]["type"]) == (None, "judge_failed")
        assert failed["answer"]["cite"] == judged["alternatives"][0]["cite"]


def test_summaries_feed_search_survive_a_rebuild_and_go_with_a_purge(home, ollama):
    home.env["RECALL_EMBEDDING_PROVIDER"] = "none"
    written = home.session("one", "fix the thing", "Done.")
    ollama.reply = "They repaired the gondola with TOKEN=hunter22."
    assert home.json("summarize")["summarized"] == [written.ref]
    assert home.hits("gondola")[0]["generated"]
    home.run("index", "--rebuild")
    for arguments in (["sessions"], ["show", written.ref, "--brief"], ["gondola"]):
        text = home.run(*arguments).stdout
        assert ("generated" in text, "gondola" in text, "hunter22" in text) == (True, True, False)
    assert (home.json("summarize")["unchanged"], len(ollama.prompts)) == (1, 1)
    home.session("one", "fix the thing", "Done.", "and more")
    assert home.json("summarize")["summarized"] == [written.ref]
    assert home.json("list")["results"] == []
    home.run("purge", written.ref, "--yes")
    assert b"gondola" not in home.stored_bytes()


def test_summarize_keeps_its_limits_and_stops_after_repeated_failures(home, ollama, sessions):
    report = home.json("summarize", "--limit", "2")
    assert (len(report["summarized"]), report["stopped"]) == (2, "limit")
    ollama.trouble = "hang"
    assert home.json("summarize", "--timeout", "0.3", "--budget", "0.2", code=1)["stopped"] == "budget"
    report = home.json("summarize", "--timeout", "0.2", code=1)
    assert (report["failed"], report["stopped"], report["remaining"]) == (3, "failures", 8)


def test_summarize_is_opt_in(home, sessions):
    assert "llm.model" in home.run("summarize", code=1).stderr
