import pytest


@pytest.fixture
def family(home):
    home.session("bystander", "quartz", "Fine.")
    parent = home.session("parent", "zeppelin plans", "Done.", title="Dirigible")
    child = home.session("child", "gondola work", "Done.", parent=parent, relation="subagent")
    home.run("index")
    home.session("parent", "zeppelin plans", "Done.", "and ballast", title="Dirigible")
    home.run("index")
    return parent, child


def test_purge_removes_every_byte_and_survives_rebuilds(home, family):
    parent, child = family
    words = [b"zeppelin", b"Dirigible", b"irigible", b"gondola", b"ballast"]
    assert all(word in home.stored_bytes() for word in words)
    transcript = parent.path.read_bytes()
    assert str(parent.path) in home.run("purge", parent.id, "--yes").stdout
    assert not any(word in home.stored_bytes() for word in words)
    home.run("index", "--rebuild")
    (home.data / "index.sqlite").unlink()
    assert [session["name"] for session in home.json("sessions")["results"]] == ["quartz"]
    assert not any(word in home.stored_bytes() for word in words)
    assert parent.path.read_bytes() == transcript
    assert home.json("purge", "--undo", parent.id)["lifted"] == sorted([parent.ref, child.ref])
    assert home.refs("gondola") == [child.ref]


def test_purge_wants_a_whole_name_and_asks_first(home, family):
    parent, _ = family
    fork = home.session("fork", "other way", "Sure.", parent=parent, relation="fork", started=1_780_001_000)
    parent.path.unlink()
    assert parent.ref in home.run("purge", parent.ref[:9], "--yes", code=2).stderr
    assert "--yes" in home.run("purge", parent.ref, code=2).stderr
    asked = home.run("purge", parent.ref, stdin="n\n", code=1).stderr
    assert fork.ref in asked
    assert "last copy" in asked
    assert home.refs("zeppelin") == [parent.ref]
    home.run("purge", parent.ref, stdin="y\n")
    assert home.refs("zeppelin") == [fork.ref]


def test_exclude_hides_projects_at_once_and_deletes_no_archive(home):
    secret = home.repository("secret", "git@example.org:acme/secret.git")
    by_key = home.session("a", "zeppelin", "Done.", cwd=secret)
    home.session("b", "zeppelin", "Done.", cwd=home.path / "clients/x")
    kept = home.session("c", "zeppelin", "Done.", cwd=home.path / "clients2")
    home.run("index")
    by_key.path.unlink()
    home.configure('sessions.exclude = ["~/clients", "example.org/acme/secret"]')
    assert home.refs("zeppelin", "--no-refresh") == home.refs("zeppelin") == [kept.ref]
    home.configure("")
    assert len(home.refs("zeppelin")) == 3


@pytest.mark.parametrize("harness", ["codex", "opencode"])
def test_a_title_that_is_kept_outside_the_transcript_is_masked_and_purged_too(home, harness):
    written = home.session("one", "go", "Done.", harness=harness, title="Dirigible SECRET=hunter22")
    home.run("index", "--rebuild")
    assert (b"Dirigible" in home.stored_bytes(), b"hunter22" in home.stored_bytes()) == (True, False)
    home.run("purge", written.ref, "--yes")
    assert b"irigible" not in home.stored_bytes()
    home.run("purge", "--undo", written.ref)
    assert home.hits("dirigible")[0]["name"] == "Dirigible SECRET=[masked:secret]"


@pytest.mark.parametrize("setting", ["harnesses.claude = false", 'sessions.exclude = ["/work"]'])
def test_a_session_that_the_settings_leave_out_can_be_purged(home, family, setting):
    home.configure(setting)
    home.run("purge", family[0].ref, "--yes")
    assert not any(word in home.stored_bytes() for word in (b"zeppelin", b"gondola"))


def test_a_subagent_that_starts_after_the_purge_stays_out_until_it_is_undone(home, family):
    parent, _ = family
    home.run("purge", parent.ref, "--yes")
    late = home.session("late", "mooring", "Done.", parent=parent, relation="subagent")
    assert (home.refs("mooring"), b"mooring" in home.stored_bytes()) == ([], False)
    home.run("purge", "--undo", parent.ref)
    assert home.refs("mooring") == [late.ref]
