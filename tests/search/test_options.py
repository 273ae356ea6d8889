"""Filters, modes, grouping and paging."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall import UsageError
from recall.search.scan.patterns import Pattern
from tests import marks
from tests.transcripts import assistant, command, edit, user

NOON = 1_785_758_400  # 2026-08-03 12:00 UTC
DAY = 86_400


def test_the_envelope_has_both_sections_and_the_documented_fields(home):
    written = home.session("one", "deploy the shop", "Deployed.", title="Shop deploy", cwd="/work/my shop")
    home.run("remember", "--global", "deploy on Tuesdays")
    result = home.json("search", "deploy")
    assert {"query", "memories", "sessions", "corrections", "suggestions", "warnings"} == result.keys()
    assert result["sessions"]["coverage"] == {
        "searched": 1,
        "leftOut": {},
        "complete": True,
        "stale": False,
        "pending": 0,
    }
    (hit,), (memory,) = result["sessions"]["results"], result["memories"]["results"]
    assert hit.keys() >= {
        *("harness", "sessionId", "ref", "name", "cwd", "project", "branch", "models", "parentId", "relation"),
        *("archived", "expired", "machine", "startedAt", "updatedAt", "sourcePath", "resume", "tokens", "cost"),
        *("rank", "ranks", "score", "matchCount", "cite", "kind", "excerpt", "abandoned", "missingTerms", "entryId"),
    }
    assert (hit["rank"], hit["score"], hit["startedAt"]) == (1, 1, "2026-05-28T20:26:40Z")
    entering = "cd -LiteralPath '/work/my shop' -ErrorAction Stop;" if marks.WINDOWS else "cd '/work/my shop' &&"
    assert hit["resume"] == f"{entering} claude --resume {written.id}"
    assert memory.keys() >= {"id", "scope", "currentRevision", "content", "createdAt", "updatedAt", "ranks", "rank"}
    assert (
        home.json("session", "deploy")["memories"]["results"]
        == home.json("memory", "deploy")["sessions"]["results"]
        == []
    )


def test_scope_follows_the_repository(home):
    shop, clone = (
        home.repository("shop", "git@github.com:acme/shop.git"),
        home.repository("copy", "https://github.com/acme/shop"),
    )
    first, second = home.repository("a/api"), home.repository("b/api")
    folders = {"shop": shop, "clone": clone, "gone": shop / "deleted", "first": first, "second": second}
    refs = {name: home.session(name, "deploy it", "Done.", cwd=folder).ref for name, folder in folders.items()}
    assert set(home.refs("deploy", cwd=shop)) == {refs["shop"], refs["clone"], refs["gone"]}
    assert home.refs("deploy", cwd=first) == [refs["first"]]
    assert len(home.refs("deploy")) == len(home.refs("deploy", "--all-projects", cwd=first)) == 5
    for name in ("github.com/acme/shop", "acme/shop", "shop"):
        assert refs["clone"] in home.refs("deploy", "--project", name, cwd=first)
    assert (
        home.refs("deploy", "--project", second, cwd=shop)
        == home.refs("deploy", "--path", home.path / "b")
        == [refs["second"]]
    )


def test_each_filter_keeps_only_its_session(home):
    home.session("plain", "deploy", "Done.", started=NOON - 9 * DAY)
    special = home.session(
        "special",
        user("hello"),
        assistant("deploy"),
        edit("/work/shop/src/app.py"),
        harness="pi",
        model="tiny-7b",
        started=NOON,
    )
    filters = [{"harness": "PI,codex"}, {"model": "TINY"}, {"file": "src/app.py"}, {"file": "/work/shop/src"}]
    filters += [{"role": "assistant"}, {"kind": "assistant"}, {"since": "2026-08-03"}, {"within": special.ref[:8]}]
    for options in filters:
        assert [hit.ref for hit in home.api().search("deploy", **options).sessions.results] == [special.ref], options
    for options in ({"exclude": special.id}, {"branch": "main"}, {"before": "2026-08-02"}, {"role": "user"}):
        assert [hit.name for hit in home.api().search("deploy", **options).sessions.results] == ["deploy"], options


def test_a_resumed_session_is_found_on_its_active_days_only(home):
    events = user("deploy", at=NOON), user("again", at=NOON + 10 * DAY), user("more", at=NOON + 20 * DAY)
    home.session("resumed", *events, started=NOON)
    counts = [
        len(home.hits("deploy", "--since", day, "--before", day)) for day in ("2026-08-03", "2026-08-08", "2026-08-13")
    ]
    assert counts == [1, 0, 1]
    if not marks.WINDOWS:  # Its zone is not set by TZ.
        assert home.hits("deploy", "--before", "2026-08-03", env={"TZ": "Pacific/Kiritimati"}) == []


def test_the_calling_session_and_its_subagents_are_left_out_before_the_limit(home):
    other = home.session("other", "a long ramble that mentions deploy once among other things", "Done.")
    current = home.session("current", "deploy deploy", "Done.")
    child = home.session("child", "deploy", "Done.", parent=current, relation="subagent")
    calling = {"CLAUDE_CODE_SESSION_ID": current.id}
    assert home.refs("deploy", "--limit", "1", env=calling) == [other.ref]
    assert child.ref in home.refs("deploy", "--include-current", env=calling)
    assert child.ref not in home.refs("deploy", "--no-subagents")


def test_match_modes(home):
    both = home.session("both", "The Cache eviction bug, id=4711-x", "Done.")
    home.session("one", "caches are fine", "Done.")
    assert len(home.refs("cache eviction")) == 2
    for mode, query in (("words", "cache eviction"), ("literal", "HE EVICTION B"), ("regex", r"id=\d{4}-\w$")):
        assert home.refs(query, "--match", mode) == [both.ref]
    assert home.refs("cahce", "--match", "words") == home.refs("cache  eviction", "--match", "literal") == []
    assert "not a valid regex" in home.run("(", "--match", "regex", code=2).stderr


def test_patterns_find_what_reading_everything_would(home):
    texts = [
        "fooBar_baz 12",
        "café naïve C++17",
        "x--y ab.cd",
        "修复pool泄漏",
        "line one\nline two",
        "İstanbul straße",
        "ab",
    ]
    refs = {text: home.session(text, text, "…").ref for text in texts}
    recall = home.api()
    pieces = st.sampled_from(texts).flatmap(
        lambda text: st.tuples(st.integers(0, len(text) - 1), st.integers(1, 12)).map(
            lambda cut: text[cut[0] :][: cut[1]]
        )
    )
    atoms = [
        "foo",
        "bar",
        "baz",
        "ab",
        "line",
        "pool",
        "caf",
        "|",
        ".",
        "*",
        "?",
        "+",
        "(ab|one)",
        "(?:xyz)?",
        "(?!foo)",
        r"\d",
    ]
    atoms += ["[a-c]", "[^]|]", r"\.", r"\s", "{0,1}", " ", "(?i)", r"\bcd", "(?<=foo)"]

    @given(
        st.tuples(pieces, st.just(False))
        | st.tuples(st.lists(st.sampled_from(atoms), min_size=1, max_size=4).map("".join), st.just(True))
    )
    def check(case):
        query, is_regex = case
        try:
            pattern, hits = (
                Pattern(query, is_regex=is_regex),
                recall.search(query, match="regex" if is_regex else "literal", limit=100),
            )
        except UsageError:
            return
        assert {hit.ref for hit in hits.sessions.results} == {
            refs[text] for text in texts if pattern.is_in(text) or pattern.is_in("…")
        }

    check()


def test_or_finds_either(home):
    refs = {home.session(word, f"about {word}", "Done.").ref for word in ("zebra", "quartz")}
    for mode in ("smart", "words", "literal"):
        result = home.json("search", "zebra", "--or", "quartz", "--match", mode)["sessions"]
        assert ({hit["ref"] for hit in result["results"]}, result["weak"]) == (refs, False)


@pytest.mark.parametrize("options", [{}, {"group": "message"}, {"match": "literal"}, {"sort": "newest"}])
def test_pages_fit_together(home, options):
    for number in range(95):
        home.session(f"s{number}", "deploy " + "filler " * (number % 17), "Done.", started=NOON + number * 60)
    recall, paged, offset = home.api(), [], 0
    while offset is not None:
        page = recall.search("deploy", limit=30, offset=offset, **options).sessions
        paged, offset = paged + page.results, page.next_offset
    assert [hit.cite for hit in paged] == [
        hit.cite for hit in recall.search("deploy", limit=100, **options).sessions.results
    ]
    assert [hit.rank for hit in paged] == list(range(1, 96))
    if "sort" in options:
        assert [hit.updated_at for hit in paged] == sorted((hit.updated_at for hit in paged), reverse=True)


def test_one_session_cannot_flood_a_list_of_messages(home):
    flood = home.session("flood", *["deploy"] * 12)
    other = home.session("other", "we might deploy some day", "Maybe.")
    assert other.ref in home.refs("deploy", "--group", "message", "--limit", "3")
    assert (
        len({hit["cite"] for hit in home.hits("deploy", "--group", "message", "--in", flood.ref, "--limit", "50")})
        == 12
    )


def test_context_and_explain(home):
    home.session(
        "one", user("first"), assistant("second"), command("run kubernetes"), assistant("fourth"), user("fifth")
    )
    (hit,) = home.hits("kuberntes", "--context", "1", "--explain")
    assert [entry["seq"] for entry in hit["context"]] == [2, 3, 4]
    assert (hit["explain"]["fuzzy"], hit["ranks"]) == (1, {"fuzzy": 1})
    assert sum(share for name, share in hit["explain"].items() if name != "fuzzy") == pytest.approx(1, abs=0.001)


def test_the_excerpt_is_cut_around_the_match(home):
    home.session("long", "filler words here " * 2000 + "the zeppelin\n\tlanded " + "more filler " * 2000, "Done.")
    (hit,) = home.hits("zeppelin landed")
    assert len(hit["excerpt"]) <= 320
    assert [hit["excerpt"][start:end] for start, end in hit["highlights"]] == ["zeppelin landed"]
