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
    assert "6 more sessions with only scraps of the query: add --partial" in text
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
    assert found.suggestions[-1].finding == "3 more sessions and 1 more memory with only scraps of the query"


def test_a_near_match_stays_above_a_session_that_holds_the_words_by_chance(home):
    near = home.session("near", "quartz basalt granite", "I fixed the quartz basalt granite.").ref
    turns = [text for word in ("quartz", "basalt", "granite", "slate") for text in ("look", word, "go on", "Done.")]
    scattered = home.session("scattered", *turns).ref
    home.session("slate", "slate", "Done.")
    found = home.api().search("quartz basalt granite slate", concise=True)
    assert [hit.ref for hit in found.sessions.results] == [near, scattered]


def test_words_that_never_meet_are_not_printed_beside_a_turn_that_has_them_all(home):
    right = home.session("right", "quartz basalt", "I fixed the quartz basalt.").ref
    home.session("scattered", "look", "quartz", "go on", "Done.", "look", "basalt")
    found = home.api().search("quartz basalt", concise=True)
    assert [hit.ref for hit in found.sessions.results] == [right]
    assert found.suggestions[-1].count == 1


def test_the_excerpt_is_the_sentence_with_the_terms_together_and_not_the_title(home):
    filler = "and so on " * 50
    text = f"https://example.com/quartz/basalt {filler} quartz {filler[:150]} basalt {filler} quartz needs basalt"
    home.session("long", text, "Done.", title="Notes")
    home.session(
        "titled", "look", "The granite slate was loose.", "granite slate again", "Done.", title="granite slate"
    )
    recall = home.api()
    assert "quartz needs basalt" in recall.search("quartz basalt").sessions.results[0].excerpt
    assert recall.search("granite slate").sessions.results[0].kind != "title"


def printed(home, query, **options):
    return [hit.ref for hit in home.api().search(query, concise=True, **options).sessions.results]


def test_a_hit_far_behind_needs_the_terms_in_one_sentence_or_side_by_side(home):
    right = home.session("right", "quartz basalt", "I fixed the quartz basalt.").ref
    sentence = home.session("sentence", "look", "The basalt lies under the quartz.").ref
    phrase = home.session("phrase", "look", "See\n```\nquartz basalt\n```").ref
    code = home.session("code", "look", "See\n```\nbasalt = load(x, y, quartz)\n```").ref
    home.session("lookalike", "look", "The basalt lies under the quartzite.")
    found = printed(home, "quartz basalt")
    assert found[0] == right
    assert set(found[1:]) == {sentence, phrase}
    assert code in printed(home, "quartz basalt", partial=True)


def test_every_scattered_session_is_counted_though_few_are_read(home):
    right = home.session("right", "quartz basalt", "I fixed the quartz basalt.").ref
    for number in range(9):
        home.session(f"scattered{number}", "look", "quartz", "go on", "Done.", "look", "basalt")
    found = home.api().search("quartz basalt", concise=True)
    assert [hit.ref for hit in found.sessions.results] == [right]
    assert found.suggestions[-1].count == 9


def test_an_absent_name_gives_only_sessions_that_have_all_its_parts_together(home):
    home.session("stray", "look", "Node was not found.")
    assert printed(home, "ModuleNotFoundError") == []
    spelt_out = home.session("spelt", "look", "The error says that the module was not found.").ref
    assert printed(home, "ModuleNotFoundError") == [spelt_out]


def test_a_reply_that_breaks_off_in_a_list_ends_with_an_ellipsis(home):
    home.session("interrupted", "look", "The stones: quartz, slate,")
    assert home.hits("quartz")[0]["excerpt"] == "The stones: quartz, slate,…"


def test_a_near_match_close_behind_a_full_hit_is_printed(home):
    most = "quartz basalt granite marble flint"
    turns = ["go on", "Done.", "go on", "Done."]
    full = home.session("full", most, "Done.", *turns, "look", "slate").ref
    near = home.session("near", most, "Done.", *turns, "look", "chalk").ref
    for number in range(4):
        home.session(f"slate{number}", "slate", "Done.")
    assert printed(home, f"{most} slate") == [full, near]
    assert near not in printed(home, "quartz slate")


def test_how_many_asks_for_a_number_and_not_for_the_word(home):
    counted = home.session("a", "Count them", "Three workers crashed overnight.")
    home.session("b", "Count them", "There are many workers.")
    (hit,) = home.hits("how many workers crashed", "--limit", "1")
    assert (hit["ref"], hit["missingTerms"]) == (counted.ref, [])
