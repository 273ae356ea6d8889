import pytest

from recall.harnesses import HARNESSES
from recall.harnesses.kit.records import BUFFER
from tests.transcripts import assistant, command, dumps, iso, on_disk, reasoning, user

LONG_WORD = "_".join(map(str, range(100, 150)))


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


def test_deep_takes_only_the_changed_lines_of_a_patch_and_puts_a_failed_one_last(home):
    before = "quokka\nheron\n"
    failed = on_disk("/work/shop/a.py", before, "quokka\nwalrus\n", "heron", "walrus", failed=True)
    written = home.session("one", user("go"), failed, failed._replace(failed=False, output=""))
    recall = home.api()
    assert recall.search("quokka", deep=True).sessions.results == []
    hits = home.hits("walrus", "--deep", "--kind", "patch", "--group", "message")
    assert [hit["cite"] for hit in hits] == [f"{written.ref}:4", f"{written.ref}:2"]


def test_deep_finds_the_plans_of_codex_by_their_kind(home):
    written = home.session("one", "go", "The zeppelin is a reply.", harness="codex")
    plan = {"type": "item_completed", "item": {"type": "Plan", "text": "Moor the zeppelin."}}
    with written.path.open("a") as file:
        file.write(dumps({"timestamp": iso(written.started + 60), "type": "event_msg", "payload": plan}) + "\n")
    for query in (["zeppelin"], ["zepp.lin", "--match", "regex"]):
        assert [hit["cite"] for hit in home.hits(*query, "--deep", "--kind", "plan")] == [f"{written.ref}:3"]


@pytest.mark.parametrize("harness", ["claude", "grok"])
@pytest.mark.parametrize(
    ("word", "cut"), [("QuartZite", 4), (LONG_WORD, 1), (LONG_WORD, 127)], ids=["short", "1", "127"]
)
def test_a_word_is_found_where_a_chunk_of_the_file_ends(home, harness, word, cut):
    def write(padding):
        return home.session("one", user("go"), command("ls", f"{'x' * padding} {word}"), harness=harness)

    written = write(BUFFER - cut - write(0).path.read_bytes().index(word.encode()))
    assert written.path.read_bytes().index(word.encode()) == BUFFER - cut
    assert home.refs(word.lower(), "--deep", "--match", "literal") == [written.ref]


def test_the_words_of_a_query_may_lie_in_different_chunks(home):
    both = home.session("both", user("go"), command("ls", f"quartz {'x ' * BUFFER} zeppelin"))
    home.session("one", user("go"), command("ls", "quartz"))
    assert home.refs("quartz zeppelin", "--deep") == [both.ref]
