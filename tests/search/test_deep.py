import pytest

from recall.harnesses import HARNESSES
from tests.transcripts import assistant, command, reasoning, user


@pytest.mark.parametrize("harness", HARNESSES)
def test_output_and_reasoning_are_found_only_with_deep(home, harness):
    events = user("look"), reasoning("ponder the zeppelin"), command("ls", 'a "quartz/vein"\nb'), assistant("Done.")
    written = home.session("one", *events, harness=harness)
    recall = home.api()
    assert not recall.search("zeppelin quartz").sessions.results
    for query, match, kind, seq in (
        ("zeppelin", "smart", "reasoning", 1),
        ('"QUARTZ/v', "literal", "output", 2),
        (r"quar\w+/", "regex", "output", 2),
    ):
        (hit,) = recall.search(query, match=match, deep=True).sessions.results
        assert (hit.kind, hit.cite) == (kind, f"{written.ref}:{seq}")
    assert [entry.kind for entry in recall.show(written.ref, deep=True).entries] == [
        "user",
        "reasoning",
        "command",
        "output",
        "assistant",
    ]


@pytest.mark.parametrize(
    ("options", "each"), [({"limit": 4}, 1), ({"deep_seconds": 1e-9}, 1), ({"limit": 3, "group": "message"}, 2)]
)
def test_a_cursor_skips_and_repeats_nothing(home, options, each):
    def write(number, *more):
        outputs = [command(f"step {step}", "quartz" if number % 3 else "nothing") for step in range(2)]
        return home.session(f"s{number}", user("go"), *outputs, *more, started=1_780_000_000 + number // 2 * 100)

    expected = [write(number).ref for number in range(14) if write(number) and number % 3]
    recall, hits, cursor, pages = home.api(), [], None, 0
    while cursor or not pages:
        page = recall.search("quartz", deep=True, cursor=cursor, **options).sessions
        assert page.coverage.complete == (page.next_cursor is None)
        hits, cursor, pages = hits + page.results, page.next_cursor, pages + 1
        write(1, user("resumed meanwhile", at=1_790_000_000))
    assert pages > 2
    assert sorted(hit.ref for hit in hits) == sorted(expected * each)
    assert [hit.started_at for hit in hits] == sorted((hit.started_at for hit in hits), reverse=True)


def test_an_expired_session_is_searched_as_far_as_it_can_be(home):
    written = home.session("one", "the zeppelin", "Done.")
    home.run("index")
    written.path.unlink()
    result = home.json("search", "zeppelin", "--deep")["sessions"]
    assert (len(result["results"]), result["coverage"]["leftOut"]) == (1, {"noTranscript": 1})
