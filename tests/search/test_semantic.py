import socket

import pytest

from recall import RecallError
from tests.fake_ollama import FakeOllama


@pytest.fixture
def embedded(home, ollama):
    home.session("other", "tidy the changelog today", "Done.")
    written = home.session("one", "zeppelin zeppelin zeppelin", "Done.")
    home.run("index")
    return written


def test_meaning_finds_sessions_and_memories_that_share_no_word(home, ollama, embedded):
    memory = home.json("remember", "--global", "dirigible")["id"]
    result = home.json("search", "airship", "--explain")
    (hit,) = result["sessions"]["results"]
    assert (hit["cite"], hit["ranks"], hit["explain"]) == (f"{embedded.ref}:1", {"semantic": 1}, {"semantic": 1})
    assert hit["semanticSimilarity"] == pytest.approx(1, abs=0.01)
    assert [hit["id"] for hit in result["memories"]["results"]] == [memory]
    assert home.hits("airship", "--lexical-only") == home.hits("airship cargo", "--semantic-threshold", "0.9") == []


def test_a_strong_lexical_hit_asks_no_model_unless_told_to(home, ollama, embedded):
    ollama.paths.clear()
    home.hits("zeppelin")
    assert ollama.paths == []
    assert home.hits("zeppelin", "--semantic")[0]["ranks"] == {"lexical": 1, "semantic": 1}


def test_only_index_embeds_and_only_what_is_new(home, ollama, embedded):
    home.session("one", "zeppelin zeppelin zeppelin", "Done.", "a brand new question")
    ollama.embedded.clear()
    home.hits("airship")
    assert (ollama.embedded, home.json("status")["embeddings"]["pending"]) == (["airship"], 1)
    home.run("index", "--rebuild")
    assert ollama.embedded == ["airship", "a brand new question"]
    everything = home.json("status")["embeddings"]["stored"]
    assert home.json("index", "--reembed")["embeddings"]["added"] == everything
    ollama.tag["digest"] = "two"
    report = home.json("index")
    assert (report["embeddings"]["added"], "model has changed" in report["warnings"][0]["message"]) == (
        everything,
        True,
    )


def test_failures_stay_pending_and_one_long_text_does_not_fail_its_batch(home, ollama):
    home.session("one", "a rather short prompt", "Done.", "zeppelin " * 80)
    ollama.trouble = "fail"
    assert home.json("index")["embeddings"]["pending"] == 1
    ollama.trouble = None
    assert home.json("index")["embeddings"]["pending"] == 0
    assert home.hits("airship")[0]["cite"].endswith(":3")


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [("hang", "within 2 s"), ("redirect", "redirect"), ("fail", "500"), ("down", "cannot be reached")],
)
def test_the_lexical_answer_comes_whatever_the_provider_does(home, ollama, embedded, trouble, cause):
    ollama.trouble = trouble
    if trouble == "down":
        ollama.stop()
    result = home.json("search", "zeppelin airship")
    assert [hit["ref"] for hit in result["sessions"]["results"]] == [embedded.ref]
    assert cause in result["sessions"]["semanticError"]
    assert (result["warnings"][0]["type"], "/redirected" in ollama.paths) == ("semantic_search", False)


def test_proxy_variables_are_ignored(home, ollama, embedded):
    proxy = FakeOllama()
    assert home.hits("airship", env=dict.fromkeys(["http_proxy", "HTTP_PROXY", "ALL_PROXY"], proxy.url))
    proxy.stop()
    assert proxy.paths == []


@pytest.mark.parametrize(
    "url",
    [
        "http://ollama.invalid",
        "http://localhost.invalid",
        "http://127.0.0.1@ollama.invalid",
        "http://192.0.2.1",
        "ftp://localhost",
    ],
)
def test_a_host_that_is_not_loopback_is_refused_before_any_connection(home, monkeypatch, url):
    for name in ("socket", "getaddrinfo"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("the network was touched"))
    home.session("one", "zeppelin", "Done.")
    recall = home.api(settings={"embedding.url": url, "embedding.provider": "ollama"})
    with pytest.raises(RecallError, match="loopback"):
        recall.index()
    assert "loopback" in recall.search("zeppelin", semantic=True).sessions.semantic_error


def test_a_cloud_model_gets_no_text(home, ollama):
    ollama.tag["remote_host"] = "https://cloud.invalid"
    home.session("one", "zeppelin", "Done.")
    assert "cloud" in home.json("index")["warnings"][0]["message"]
    assert ollama.embedded == []


def test_secrets_are_not_embedded_and_a_purge_takes_the_vectors(home, ollama):
    written = home.session("one", "log in with SECRET=hunter22 please", "Done.")
    home.run("index")
    assert ollama.embedded[0] == "log in with SECRET = [masked:secret] please"
    home.run("purge", written.ref, "--yes")
    assert home.json("status")["embeddings"]["stored"] == 0


def test_without_a_model_nothing_is_said_or_downloaded(home):
    home.session("one", "zeppelin", "Done.")
    automatic = {"RECALL_EMBEDDING_PROVIDER": "auto", "PATH": str(home.path)}
    assert (
        home.json("index", env=automatic)["warnings"] == home.json("search", "airship", env=automatic)["warnings"] == []
    )
    warnings = home.json("index", env={"RECALL_EMBEDDING_PROVIDER": "builtin"})["warnings"]
    assert "recall setup meaning" in warnings[0]["message"]


def test_a_session_about_the_matter_outranks_one_that_touches_it(home, ollama):
    about = home.session("about", "zeppelin zeppelin zeppelin hangar", "zeppelin zeppelin zeppelin mast", title="Notes")
    asides = ["tidy the changelog today", "rename every helper function", "bump all pinned versions"]
    touches = home.session("touches", "zeppelin zeppelin zeppelin", *asides, title="Notes")
    home.run("index")
    assert home.refs("airship") == [about.ref, touches.ref]


def test_ollama_needs_no_numpy(home, ollama, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('not installed')")
    base_install = {"PYTHONPATH": str(tmp_path)}
    written = home.session("one", "zeppelin zeppelin zeppelin", "Done.")
    home.run("index", env=base_install)
    assert home.refs("airship", env=base_install) == [written.ref]


def test_a_scrap_that_the_model_does_not_find_close_is_not_printed(home, ollama):
    full = home.session("full", "boiler valve", "Done.", "rusty", "Done.")
    scrap = home.session("scrap", "paint the rusty gate green before winter comes again", "Done.")
    home.run("index")
    printed = home.run("search", "rusty boiler valve").stdout
    assert full.ref in printed
    assert scrap.ref not in printed
