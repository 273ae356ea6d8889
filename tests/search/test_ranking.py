"""The default ranking: each way of remembering something finds it, and the better session comes first."""

import pytest

from tests.transcripts import assistant, command, rewind, user

DAY = 86_400


@pytest.fixture
def history(home):
    """Unrelated sessions, so that being found means something."""
    for number, text in enumerate(["tidy the changelog", "rename the billing module", "why is the build slow today"]):
        home.session(f"noise{number}", text, "Looked at it and made a small change.")
    return home


def found(home, query, **options):
    return [hit.ref for hit in home.api().search(query, **options).sessions.results]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("kuberntes", "the kubernetes cluster is down"),
        ("auth", "authentication fails after login"),
        ("deploiement", "le déploiement a échoué"),
        ("déploiement", "le deploiement a echoue"),
        ("deploiement", "le de\u0301ploiement, as macOS spells it"),
        ("AccessToken", "call refreshAccessToken first"),
        ("refresh token", "call refreshAccessToken first"),
        ("refresh_access_token", "call refreshAccessToken first"),
        ("refreshAccessToken", "call refresh_access_token first"),
        ("refreshAccessToken", "the AccessToken class"),
        ("refreshAccessToken", "we refresh the token"),
        ("refreshtoken", "the refresh_token column"),
        ("refrehsAccessToken", "call refresh_access_token first"),
        ("migrations", "one migration per release"),
        ("wrote parser", "I will write it"),
        ("泄漏", "修复连接池泄漏后重跑buildcache了"),
        ("连接池 泄漏", "修复连接池泄漏后重跑buildcache了"),
        ("buildcache", "修复连接池泄漏后重跑buildcache了"),
        ("合計", "注文の合計を直してください"),
        ("데이터베이스", "데이터베이스를 고쳤습니다"),
        ("УТЕЧКА", "нашли утечку памяти"),
        ("flaky", "🧪flaky test"),
    ],
)
def test_a_half_remembered_form_finds_and_highlights_it(history, query, text):
    target = history.session("target", text, "Done.")
    hit = history.api().search(query).sessions.results[0]
    assert hit.ref == target.ref
    assert hit.highlights
    assert all(hit.excerpt[start:end].strip() for start, end in hit.highlights)


def test_a_correction_is_reported_and_a_known_word_is_left_alone(history):
    history.session("target", "the kubernetes cluster is down", "Error F602.")
    assert history.json("search", "kuberntes")["corrections"] == [{"typed": "kuberntes", "corrected": "kubernetes"}]
    assert 'Corrected "kuberntes" to "kubernetes"' in history.run("kuberntes").stdout
    assert history.json("search", "kubernetes")["corrections"] == []
    assert found(history, "F601") == []


@pytest.mark.parametrize(
    ("literal", "parts"),
    [
        ("ABC-123", "abc and 123, then 123 abc"),
        ("foo::bar", "foo bar, foo bar"),
        ("C++", "plan c in c, or c"),
        ("--no-verify", "no verify step, so verify it"),
        ("src/api/user_service.py", "the user service api in src has a py file"),
    ],
)
def test_the_literal_form_beats_its_parts(history, literal, parts):
    whole = history.session("whole", f"something is odd about {literal} in the release we cut today", "Done.")
    apart = history.session("apart", parts, "Done.", started=1_790_000_000)
    assert found(history, literal)[:2] == [whole.ref, apart.ref]


def test_quoted_words_are_a_phrase(history):
    phrase = history.session("phrase", "the connection pool is empty", "Done.")
    history.session("apart", "pool the money for a connection", "Done.")
    assert found(history, '"connection pool"') == [phrase.ref]


@pytest.mark.parametrize(
    "query", ['"open', "NOT", "*", "a AND", "x:y ^z NEAR(", "'); DROP TABLE session;--", "🧪", '""']
)
def test_operators_are_text(history, query):
    target = history.session("target", f"we typed {query} there", "Done.")
    assert found(history, query)[0] == target.ref


def test_words_spread_over_turns_are_found_and_partial_matches_name_what_is_missing(history):
    spread = history.session(
        "spread", "the ingress is unhappy", "Looking.", "now it gives 502", "The fix is a timeout."
    )
    partial = history.session("partial", "add an ingress rule", "Added.")
    result = history.json("search", "how did we fix the ingress 502")["sessions"]
    assert [(hit["ref"], hit["missingTerms"]) for hit in result["results"]] == [
        (spread.ref, []),
        (partial.ref, ["fix", "502"]),
    ]
    assert not result["weak"]


def test_an_error_in_output_is_found_and_leads_to_the_fix(history):
    failing = command("make", "ld: undefined symbol zlibInflate", failed=True)
    history.session("error", user("build it"), failing, assistant("Looking."), assistant("Linking with -lz solved it."))
    (hit,) = history.hits("undefined symbol zlibInflate")
    assert (hit["kind"], hit["outcome"]["text"]) == ("error", "Linking with -lz solved it.")
    assert "Linking with -lz" in history.run("zlibInflate").stdout


@pytest.mark.parametrize("reply", [None, "I am not sure, we could look at that later."])
def test_settling_a_question_beats_only_asking_it(history, reply):
    question = "should we use postgres or sqlite for the queue?"
    settled = history.session("settled", question, "We decided on postgres for the queue, since workers write at once.")
    history.session("asked", question, *filter(None, [reply]), started=1_790_000_000)
    assert found(history, "postgres or sqlite queue")[0] == settled.ref


def test_a_short_message_beats_a_long_log(history):
    log = "\n".join(f"line {n} worker started ok" + (" cache eviction" if n % 100 == 0 else "") for n in range(400))
    history.session("log", log, "Seen.", started=1_790_000_000)
    short = history.session("short", "cache eviction drops hot keys", "Seen.")
    assert found(history, "cache eviction")[0] == short.ref


def test_an_old_strong_match_beats_a_new_weak_one_and_among_equals_the_newer_wins(history):
    old = history.session("old", "the webhook retry storm", "Done.", started=1_600_000_000)
    newer = history.session("newer", "the webhook retry storm", "Done.", started=1_600_000_000 + DAY)
    weak = history.session("weak", "add a webhook page", "Done.", started=1_790_000_000)
    assert found(history, "webhook retry storm") == [newer.ref, old.ref, weak.ref]


def test_a_date_in_the_query_favours_sessions_of_that_time(history):
    march = history.session("march", "tune the vacuum settings", "Done.", started=1_773_500_000)
    later = history.session("later", "tune the vacuum settings", "Done.", started=1_790_000_000)
    assert found(history, "vacuum settings in March 2026") == [march.ref, later.ref]


def test_an_id_or_ref_finds_its_session_before_one_that_mentions_it(history):
    target = history.session("target", "plain words", "Done.")
    history.session("mention", f"see {target.id} and {target.ref}", "Seen.")
    for name in (target.id, target.ref):
        first = history.hits(name)[0]
        assert (first["ref"], first["ranks"]["exact"]) == (target.ref, 1)


def test_rewound_text_is_found_marked_and_lower(history):
    rewound = history.session(
        "rewound", user("start"), assistant("ok"), user("try sharding"), assistant("ok"), rewind(), user("no")
    )
    kept = history.session("kept", "start", "ok", "try sharding", "ok", started=1_700_000_000)
    assert [(hit["ref"], hit["abandoned"]) for hit in history.hits("sharding")] == [
        (kept.ref, False),
        (rewound.ref, True),
    ]


@pytest.mark.parametrize("mode", [{}, {"match": "literal"}, {"deep": True}])
def test_copied_text_gives_one_hit_where_it_was_first_said(history, mode):
    history.configure("archive.keep = []")
    parent = history.session("parent", "discuss zeppelins", "Fine.")
    fork = history.session("fork", "another way", "Sure.", parent=parent, relation="fork", started=1_780_001_000)
    assert found(history, "zeppelins", **mode) == [parent.ref]
    parent.path.unlink()
    assert found(history, "zeppelins", **mode) == [fork.ref]


def test_a_short_word_that_the_history_lacks_is_no_strong_match_for_its_neighbour(history):
    history.session("must", "we must set auto mode for authentication in getUserByID", "Done.")
    rust, auth = (history.api().search(query) for query in ("rust", "auth"))
    assert (rust.sessions.weak, rust.sessions.results[0].missing_terms) == (True, ["rust"])
    assert (auth.sessions.weak, auth.corrections) == (False, [])
    assert not history.api().search("user by id").sessions.weak


def test_a_pasted_cite_or_the_start_of_an_id_finds_its_session(history):
    target = history.session("target", "plain words", "Done.")
    assert found(history, f"{target.ref}:2") == found(history, target.id[:8]) == [target.ref]
