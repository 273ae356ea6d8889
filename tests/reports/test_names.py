import json
import shutil

import pytest

from recall import RecallError


def names(home):
    return {session["ref"]: session["name"] for session in home.json("sessions")["results"]}


def test_a_name_is_shown_searched_and_resolved_and_outlives_the_index_and_the_transcript(home):
    session = home.session("one", "fix the cart", "Fixed.", title="Basket repair")
    assert home.json("name", session.ref)["name"] is None
    assert home.json("name", session.ref, "Zebra", "10:30") == {
        "ref": session.ref,
        "name": "Zebra 10:30",
        "warnings": [],
    }
    assert home.refs("zebra") == home.refs("basket") == [session.ref]
    assert session.id in home.run("resume", "zeb", "--print").stdout
    assert home.json("show", "zebra  10:30")["session"]["name"] == "Zebra 10:30"

    index = next(home.path.rglob("index.*")).parent
    for path in [*index.glob("index.*"), session.path]:
        path.unlink()
    assert names(home) == {session.ref: "Zebra 10:30"}
    assert home.json("name", "Zebra 10:30", "--remove")["name"] is None
    assert names(home) == {session.ref: "Basket repair"}
    assert home.refs("zebra") == []


def test_a_name_stays_out_of_a_copy_that_is_written_back_from_the_index(home):
    session = home.session("one", "fix the cart", "Fixed.", title="Basket repair")
    home.run("name", session.ref, "zebra")
    session.path.unlink()
    for copy in home.data.glob(f"archive/*/*/{session.ref}*"):
        copy.unlink()
    home.run("index")
    home.run("name", session.ref, "--remove")
    assert names(home) == {session.ref: "Basket repair"}


def test_an_ambiguous_name_lists_its_candidates_and_a_purge_leaves_no_trace_of_one(home):
    first = home.session("first", "x", "y")
    second = home.session("second", "x", "y")
    home.run("name", first.ref, "quokka")
    assert first.ref in home.run("name", second.ref, "Quokka").stderr
    error = home.json("resume", "quokka", code=1)["error"]
    assert error["type"] == "ambiguous" and first.ref in error["message"] and second.ref in error["message"]

    home.run("name", second.ref, "wombat")
    home.run("purge", "quokka", "--yes", code=2)
    home.run("purge", first.ref, "--yes")
    assert b"quokka" not in home.stored_bytes().lower()
    assert names(home) == {second.ref: "wombat"}


@pytest.mark.parametrize("content", ["{broken", '{"version": 99, "name": "later"}'])
def test_a_file_that_cannot_be_used_is_reported_and_kept(home, content):
    session = home.session("one", "fix the cart", "Fixed.")
    home.run("name", session.ref, "zebra")
    path = home.data / f"names/{session.ref}.json"
    path.write_text(content)
    for line in (["name", session.ref, "other"], ["name", session.ref, "--remove"], ["resume", "zebra"]):
        assert str(path) in home.run(*line, code=1).stderr
    assert str(path) in home.run("index", code=None).stderr
    assert str(path) in home.run("doctor", code=None).stdout
    assert path.read_text() == content

    path.write_text(json.dumps({"version": 1, "name": "repaired"}))
    home.run("index")
    assert names(home) == {session.ref: "repaired"}
    shutil.rmtree(path.parent)
    home.run("index")
    assert names(home) == {session.ref: "fix the cart"}


def test_ordinary_words_are_searched_for_and_bad_names_are_refused(home):
    session = home.session("one", "a name collision bug in app.py", "Fixed.")
    home.run("name", session.ref, "collision")
    for words in (["collision", "bug"], [session.id[:2], "bug"], ["app.py", "bug"], []):
        assert "sessions" in home.json("name", *words)
    assert home.json("name", "s_000000", "x", code=1)["error"]["type"] == "not_found"
    for text in (" ", "x" * 101, session.ref, "-x"):
        with pytest.raises(RecallError, match="name"):
            home.api().name(session.ref, text)
    assert home.api().name(session.ref).name == "collision"
    home.api().name(session.ref, "/login page")
    assert names(home) == {session.ref: "/login page"}
