import json
import os
import shutil
from hashlib import sha256

import pytest
import zstandard

from tests.home import Home
from tests.index.test_index_file import execute
from tests.transcripts import assistant, command, delete_session, user


def copies(home, ref="s_"):
    return sorted(home.data.glob(f"archive/*/*/{ref}*.zst"))


def lines_of(path):
    return [json.loads(line) for line in zstandard.decompress(path.read_bytes()).splitlines()]


@pytest.mark.parametrize("harness", ["claude", "grok"])
def test_an_expired_session_outlives_a_rebuild_a_deleted_index_and_a_schema_change(home, harness):
    events = user("zeppelin"), command("make", "boom", failed=True), assistant("Done.")
    written = home.session("one", *events, harness=harness, title="Airships")
    before = home.json("show", written.ref)
    delete_session(written)
    assert "1 expired" in home.run("index").stdout
    index = home.data / "index.sqlite"
    for upset in (
        lambda: home.run("index", "--rebuild"),
        index.unlink,
        lambda: execute(index, "PRAGMA user_version=1"),
    ):
        upset()
        after = home.json("show", written.ref)
        assert after["entries"] == before["entries"]
        assert after["session"] == before["session"] | {"expired": True, "resume": ""}
    assert home.refs("zeppelin") == [written.ref]
    home.session("one", *events, harness=harness)
    assert [session["expired"] for session in home.json("sessions")["results"]] == [False]


def test_in_other_harnesses_a_deletion_is_followed_unless_they_are_kept(home):
    home.configure('archive.keep = ["pi"]')
    sessions = [home.session(harness, "zeppelin", "Done.", harness=harness) for harness in ("pi", "codex", "claude")]
    home.run("index")
    for written in sessions:
        delete_session(written)
    assert home.refs("zeppelin") == [sessions[0].ref]


@pytest.mark.parametrize("cut", [0, 10, -30])
def test_a_damaged_archive_file_costs_that_file_alone(home, cut):
    sessions = [home.session(name, "zeppelin", "Done.") for name in "ab"]
    home.run("index")
    for written in sessions:
        written.path.unlink()
    (damaged,) = copies(home, sessions[0].ref)
    damaged.write_bytes(damaged.read_bytes()[:cut])
    (home.data / "index.sqlite").unlink()
    assert [warning["path"] for warning in home.json("index")["warnings"]] == [damaged.as_posix()]
    assert home.refs("zeppelin") == [sessions[1].ref]


def test_a_newer_file_is_reported_and_never_rewritten(home):
    home.session("one", "zeppelin", "Done.")
    home.run("index")
    (path,) = copies(home)
    path.write_bytes(newer := zstandard.compress(b'{"version": 3}\n'))
    home.session("one", "zeppelin", "Done.", "more")
    assert [warning["type"] for warning in home.json("index")["warnings"]] == ["newer_format"]
    assert path.read_bytes() == newer


@pytest.mark.parametrize("lose", [lambda path: shutil.rmtree(path.parents[2]), lambda path: os.truncate(path, 99)])
def test_index_replaces_a_lost_or_damaged_copy_while_it_can(home, lose):
    written = home.session("one", "zeppelin", "Done.")
    os.utime(written.path, (1_000_000_000, 1_000_000_000))
    home.run("index")
    lose(copies(home)[0])
    assert "not archived yet" in home.run("doctor").stdout
    home.run("index")
    assert "the archive has them" in home.run("doctor").stdout
    written.path.unlink()
    assert home.refs("zeppelin") == [written.ref]


def test_doctor_asks_for_no_copy_of_what_is_empty_purged_or_excluded(home):
    home.configure('sessions.exclude = ["/work/private"]')
    kept, purged, empty = (home.session(name, "zeppelin", "Done.") for name in ("kept", "purged", "empty"))
    excluded = home.session("excluded", "zeppelin", "Done.", cwd="/work/private")
    empty.path.write_text('{"type": "file-history-snapshot"}\n')
    for written in (kept, purged, empty, excluded):
        os.utime(written.path, (1_000_000_000, 1_000_000_000))
    home.run("purge", purged.ref, "--yes")
    home.run("index")
    assert "will delete 1 session within a week; the archive has them" in home.run("doctor").stdout


def test_the_first_format_version_stays_readable(home):
    header = {"version": 1, "entries": 1, "calls": 1, "sourceStamp": "", "masking": ""}
    header |= {"project": {"key": "example.org/a/b", "name": "b"}, "harness": "claude", "id": "abc", "qualifier": ""}
    header |= {
        "title": "T",
        "cwd": "/w",
        "workspace": "",
        "branch": "main",
        "models": ["m"],
        "parentId": "",
        "relation": "",
    }
    header |= {"archived": False, "harnessVersion": "2", "startedAt": 1000, "updatedAt": 2000, "sourcePath": "/x"}
    header["ref"] = "s_" + sha256(b"claude:abc").hexdigest()[:12]
    lines = [header, {"type": "entry", "kind": "user", "text": "zeppelin", "at": 1000}]
    lines.append({"type": "usage", "at": 1000, "model": "m", "input": 1, "cacheRead": 2, "cost": 0.5})
    path = home.data / f"archive/laptop/claude/{header['ref']}.jsonl.zst"
    path.parent.mkdir(parents=True)
    path.write_bytes(zstandard.compress("".join(json.dumps(line) + "\n" for line in lines).encode()))
    (hit,) = home.hits("zeppelin")
    assert (hit["machine"], hit["project"], hit["cost"], hit["tokens"]["cacheRead"]) == (
        "laptop",
        "example.org/a/b",
        0.5,
        2,
    )
    home.session("own", "quartz", "Done.")
    home.run("index")
    assert lines_of(next(path for path in copies(home) if "laptop" not in str(path)))[0].keys() == {
        *header,
        "lastSeq",
        "program",
    }


@pytest.fixture
def machines(home, tmp_path):
    pair = home, Home(tmp_path / "second")
    for machine in pair:
        machine.configure(f'archive.directory = "{tmp_path}/shared"')
    return pair


def test_a_shared_archive_shows_the_other_machines_sessions_once(machines, tmp_path):
    first, second = machines
    written = first.session("one", "zeppelin", "Done.")
    first.run("index")
    (folder,) = (tmp_path / "shared").iterdir()
    (folder / "claude" / f".syncthing.{written.ref}.jsonl.zst.tmp").write_text("partial")
    result = second.json("search", "zeppelin")
    assert [(hit["machine"], hit["resume"]) for hit in result["sessions"]["results"]] == [(folder.name, "")]
    assert result["warnings"] == []
    second.session("one", "zeppelin", "Done.")
    assert [hit["machine"] for hit in second.hits("zeppelin")] == [None]


def test_a_tombstone_counts_on_every_machine_and_each_removes_its_own_copy(machines, tmp_path):
    for machine in machines:
        written = machine.session("one", "zeppelin", "Done.")
        machine.run("index")
    first, second = machines
    first.run("purge", written.ref, "--yes")
    assert len(list(tmp_path.glob("shared/*/*/*.zst"))) == 1
    assert second.hits("zeppelin") == []
    assert (list(tmp_path.glob("shared/*/*/*.zst")), b"zeppelin" in second.stored_bytes()) == ([], False)
    assert second.json("purge", "--undo", written.ref, code=1)["error"]["type"] == "foreign_tombstone"


@pytest.mark.parametrize("flags", [[], ["--rebuild"]])
def test_a_tombstone_that_arrives_with_an_append_still_removes_the_copy(machines, tmp_path, flags):
    first, second = machines
    written = second.session("one", "zeppelin", "Done.")
    second.run("index")
    assert "may be the last copy" in first.run("purge", written.ref, "--yes").stdout
    second.session("one", "zeppelin", "Done.", "more")
    second.run("index", *flags)
    assert list(tmp_path.glob("shared/*/*/*.zst")) == []


def test_an_unmounted_archive_is_not_started_afresh(machines, tmp_path):
    home, shared = machines[0], tmp_path / "shared"
    purged, expired = (home.session(name, "zeppelin", "Done.") for name in "ab")
    home.run("purge", purged.ref, "--yes")
    expired.path.unlink()
    home.run("index")
    shared.rename(tmp_path / "away")
    new = home.session("c", "zeppelin", "Done.")
    for flags in ([], [], ["--rebuild"]):
        assert "source_unavailable" in [warning["type"] for warning in home.json("index", *flags)["warnings"]]
        assert (set(home.refs("zeppelin")), shared.exists()) == ({expired.ref, new.ref}, False)
    (tmp_path / "away").rename(shared)
    home.run("index")
    assert len(list(shared.glob("*/*/*.zst"))) == 2


def test_a_moved_archive_is_followed(machines, tmp_path):
    home = machines[0]
    written = home.session("one", "zeppelin", "Done.")
    home.run("purge", written.ref, "--yes")
    (tmp_path / "shared").rename(tmp_path / "moved")
    home.configure(f'archive.directory = "{tmp_path}/moved"')
    home.run("purge", "--undo", written.ref)
    assert home.refs("zeppelin") == [written.ref]


def test_a_copy_that_could_not_be_written_is_made_by_the_next_index(home):
    written = home.session("one", "zeppelin", "Done.")
    home.run("index")
    (copy,) = home.data.glob("archive/*/claude/*.zst")
    folder, aside = copy.parent, home.path / "aside"
    folder.rename(aside)
    folder.write_text("a file in the folder's place")
    home.session("one", "zeppelin", "Done.", "and ballast")
    assert "cannot write to the archive" in home.run("search", "ballast").stderr
    folder.unlink()
    aside.rename(folder)  # The copy is whole again, but behind.
    home.run("index")
    written.path.unlink()
    assert home.refs("ballast") == [written.ref]


@pytest.mark.parametrize("was_cut", [False, True])
def test_a_copy_by_an_older_parser_gives_way_unless_the_transcript_was_cut(home, was_cut):
    written = home.session("one", "moor the zeppelin", "Moored.", "and the balloon", "Tied.")
    home.run("index")
    header, *lines = lines_of(copies(home)[0])
    lines[0]["text"] = "<system-reminder>gusts</system-reminder>moor the zeppelin"
    older = "".join(json.dumps(line) + "\n" for line in [header | {"version": 1}, *lines])
    copies(home)[0].write_bytes(zstandard.compress(older.encode()))
    for path in home.data.glob("index.sqlite*"):
        path.unlink()
    if was_cut:
        written.path.write_text("".join(written.path.read_text().splitlines(keepends=True)[:2]))
    assert home.refs("balloon") == [written.ref]
    assert bool(home.refs("gusts")) == was_cut
