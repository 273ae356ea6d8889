"""What is printed beside the hits that hold the whole query."""

from recall.browse.contents import FIRST_LIMITS, SESSIONS, More, fetch_contents


def scraps(home):
    return [home.session(f"scrap{number}", "an error: the pool is not ready", "Done.").ref for number in range(6)]


def test_scraps_are_counted_and_not_printed_but_stay_in_the_json(home):
    others = scraps(home)
    right = home.session("right", "we get ERR_POOL_NOT_READY", "Start it first.").ref
    text = home.run("search", "ERR_POOL_NOT_READY").stdout
    assert right in text
    assert not any(ref in text for ref in others)
    assert "6 more sessions with only part of the query: add --partial" in text
    assert "More: --offset" not in text
    assert "missing: ERR_POOL_NOT_READY" in home.run("search", "ERR_POOL_NOT_READY", "--partial").stdout
    recall = home.api()
    assert [hit.match for hit in recall.search("ERR_POOL_NOT_READY").sessions.results] == ["full", *["partial"] * 4]
    either = recall.search("ERR_POOL_NOT_READY", alternatives=["ready pool"], concise=True, limit=10)
    assert [hit.match for hit in either.sessions.results] == ["full"] * 7

    first = fetch_contents(recall, "ERR_POOL_NOT_READY", {}, FIRST_LIMITS).sections[1].items
    assert [first[0].ref, *first[1:]] == [right, More(SESSIONS)]
    longer = fetch_contents(recall, "ERR_POOL_NOT_READY", {}, FIRST_LIMITS | {SESSIONS: 100}).sections[1].items
    assert {hit.ref for hit in longer} == {right, *others}


def test_a_weak_result_is_short_and_memories_are_not_padded_either(home):
    scraps(home)
    home.run("remember", "--global", "the pool leaks on restart")
    home.run("remember", "--global", "the pool has ten connections")
    found = home.api().search("pool leaks", concise=True)
    assert [hit.match for hit in found.sessions.results] == ["partial"] * 3
    assert [hit.match for hit in found.memories.results] == ["full"]
    assert found.suggestions[-1].finding == "3 more sessions and 1 more memory with only part of the query"


def test_a_near_match_stays_above_a_session_that_holds_the_words_by_chance(home):
    near = home.session("near", "quartz basalt granite", "I fixed the quartz basalt granite.").ref
    turns = [text for word in ("quartz", "basalt", "granite", "slate") for text in ("look", word, "go on", "Done.")]
    scattered = home.session("scattered", *turns).ref
    home.session("slate", "slate", "Done.")
    found = home.api().search("quartz basalt granite slate", concise=True)
    assert [hit.ref for hit in found.sessions.results] == [near, scattered]
