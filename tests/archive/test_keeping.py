"""The last good copy is never dropped, and text is never replaced by less."""

import os
import shutil

import pytest

from recall.harnesses import HARNESSES
from tests import marks
from tests.archive.test_archive import copies, machines  # noqa: F401
from tests.archive.test_work import come_to_rest, deep_refs
from tests.transcripts import assistant, command, user

START = 1_780_000_000


def texts(home, ref):
    return [entry.text for entry in home.api().show(ref, everything=True).entries]


def forget_index(home):
    for path in home.data.glob("index.sqlite*"):
        path.unlink()


def assert_lasts(home, written, expected, calls=None):
    """Live, after a rebuild, after expiry, and from the files alone."""
    for upset in (list, lambda: home.run("index", "--rebuild"), written.path.unlink, lambda: forget_index(home)):
        upset()
        assert texts(home, written.ref) == expected
        assert calls is None or len(home.api().sql("SELECT * FROM usage").rows) == calls


@pytest.mark.parametrize("upset", [["search", "x"], ["index"], ["index", "--rebuild"]])
@pytest.mark.parametrize("mishap", ["deleted", "damaged", "behind"])
def test_what_only_the_index_has_is_written_back(home, mishap, upset):
    home.session("one", "zeppelin", "Done.")
    home.api().search("x")
    (copy,) = copies(home)
    earlier = copy.read_bytes()
    written = home.session("one", "zeppelin", "Done.", "more")
    home.api().search("x")
    written.path.unlink()
    copy.unlink()
    if mishap != "deleted":
        copy.write_bytes(earlier if mishap == "behind" else earlier[:-5])
    home.run(*upset, code=None)
    forget_index(home)
    assert texts(home, written.ref) == ["zeppelin", "Done.", "more"]


def test_doctor_warns_of_output_that_will_expire_unarchived(home):
    home.session("one", user("zeppelin"), command("ls", "quokka"))
    come_to_rest(home)
    for step, warned in (("sessions", True), ("index", False)):
        home.run(step)
        assert ("the tool output of 1 session will expire" in home.run("doctor").stdout) == warned


def test_a_session_waits_in_the_index_until_the_archive_is_back(home, tmp_path):
    disk = tmp_path / "disk"
    setting = f'archive.directory = "{disk}"\n'
    home.configure(setting)
    home.session("first", "ok", "Done.")
    home.run("index")
    disk.rename(tmp_path / "away")
    written = home.session("one", "zeppelin", "Done.")
    home.run("index")
    written.path.unlink()
    home.configure(setting + 'sessions.kinds = ["user"]')
    assert home.refs("zeppelin") == [written.ref]
    assert home.json("status")["sessions"]["withoutCopy"] == 2
    assert "2 sessions without a safe copy" in home.run("doctor", code=None).stdout
    (tmp_path / "away").rename(disk)
    home.run("search", "zeppelin")
    assert home.json("status")["sessions"]["withoutCopy"] == 0
    home.configure(setting)
    forget_index(home)
    assert texts(home, written.ref) == ["zeppelin", "Done."]


@pytest.mark.parametrize("lose_index", [False, True])
def test_a_new_archive_directory_gets_the_expired_sessions_and_their_output(home, lose_index):
    written = home.session("one", user("zeppelin"), command("ls", "quokka"))
    come_to_rest(home)
    home.run("index")
    written.path.unlink()
    if lose_index:
        forget_index(home)
    home.configure('archive.directory = "~/new"')
    assert home.refs("zeppelin") == [written.ref]
    shutil.rmtree(home.data / "archive")
    forget_index(home)
    assert deep_refs(home.api(), "quokka") == [written.ref]


@pytest.mark.parametrize("error", [MemoryError(), OSError(5, "Input/output error")])
def test_a_failed_read_is_tried_again_by_the_next_search(home, monkeypatch, error):
    def fail(*_, **__):
        raise error

    written = home.session("one", "zeppelin", "Done.")
    with monkeypatch.context() as patch:
        patch.setattr(type(HARNESSES["claude"]), "read", fail)
        assert [warning.type for warning in home.api().search("zeppelin").warnings] == ["unreadable_source"]
    assert home.refs("zeppelin") == [written.ref]


def test_correcting_a_pattern_restores_the_copy_and_a_mistake_spares_it(home):
    home.configure("masking.patterns = ['[a-z]{6}']")
    written = home.session("one", "the quokka decision", "Done.")
    home.run("index")
    for patterns in ("[]", "['[a-z]{4}']"):
        home.configure(f"masking.patterns = {patterns}")
        home.run("index")
    written.path.unlink()
    home.configure("")
    assert texts(home, written.ref) == ["the quokka decision", "Done."]


@pytest.mark.parametrize("lose_copy", [False, True])
def test_a_shortened_or_recreated_transcript_loses_nothing(home, lose_copy):
    for events in (["first", "the repl"], ["first", "the reply grew", "zeppelin"], ["first", "the"]):
        if lose_copy:
            for path in copies(home):
                path.unlink()
        written = home.session("one", *events)
        home.api().search("x")
    assert texts(home, written.ref) == ["first", "the reply grew", "zeppelin"]
    home.session("one", "first", "again", started=START + 100)
    assert_lasts(home, written, ["first", "the reply grew", "zeppelin", "first", "again"], calls=2)


@marks.change_times
def test_a_rewrite_at_the_same_size_and_time_keeps_both_texts(home):
    written = home.session("one", "first", "zeppelin")
    home.run("index")
    before = written.path.stat()
    written.path.write_bytes(written.path.read_bytes().replace(b"zeppelin", b"quartzes"))
    os.utime(written.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_lasts(home, written, ["first", "zeppelin", "quartzes"], calls=1)


def test_a_conflict_twin_is_the_same_session(home):
    written = home.session("one", "shared", "Done.", "theirs")
    twin = written.path.rename(home.path / f"{written.id}.sync-conflict-20260101-101500-ABC1234.jsonl")
    home.session("one", "shared", "Done.", "ours")
    home.run("index")
    twin = twin.rename(written.path.with_name(twin.name))
    assert home.refs("shared") == home.refs("theirs") == [written.ref]
    twin.unlink()
    assert_lasts(home, written, ["shared", "Done.", "ours", "theirs"], calls=1)


def test_two_machines_keep_both_endings_and_their_own_cites(machines, tmp_path):  # noqa: F811
    endings = dict(zip(machines, ("left", "right"), strict=True))
    for machine, ending in endings.items():
        written = machine.session("one", "shared", "Done.", ending)
        machine.run("index")
    for machine in (*machines, *machines):
        machine.run("index")
    stamps = [path.stat().st_ino for path in sorted(tmp_path.glob("shared/*/*/*.zst"))]
    assert [machine.json("index")["indexed"] for machine in machines] == [0, 0]
    assert stamps == [path.stat().st_ino for path in sorted(tmp_path.glob("shared/*/*/*.zst"))]
    assert texts(machines[1], written.ref) == ["shared", "Done.", "right", "left"]
    assert_lasts(machines[0], machines[0].session("one", "shared", "Done."), ["shared", "Done.", "left", "right"], 1)


def test_output_and_errors_keep_their_places_in_a_combined_session(home):
    shared = [user("go"), command("make", "quokka")]
    for ending in ([command("ls", "heron"), assistant("Listed.")], [command("pwd", "walrus", failed=True)]):
        written = home.session("one", *shared, *ending)
        come_to_rest(home)
        home.run("index")
    for upset in (list, written.path.unlink):
        upset()
        entries = home.json("show", written.ref, "--deep")["entries"]
        expected = ["go", "make", "quokka", "ls", "heron", "Listed.", "pwd", "walrus"]
        assert [entry["text"] for entry in entries] == expected
        assert deep_refs(home.api(), "heron") == [written.ref]
