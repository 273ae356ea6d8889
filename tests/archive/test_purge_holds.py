"""A purge holds through mishaps, can still be undone, and leaves nothing but its tombstone."""

import shutil
from contextlib import contextmanager

import pytest

from tests.home import Home

CONFLICTS = [".sync-conflict-20270102-030405-ABCDEFG", " (Ann's conflicted copy 2027-01-02)", "-LAPTOP"]


def drop_index(home):
    for path in home.data.glob("index.sqlite*"):
        path.unlink()


def use_archive(home, folder):
    folder.mkdir(exist_ok=True)
    home.configure(f'archive.directory = "{folder}"')
    return folder


def suffixes(archive):
    return sorted(path.suffix for path in archive.glob("*/*/s_*"))


def test_purging_and_undoing_work_while_the_archive_is_away(home, tmp_path):
    disk = use_archive(home, tmp_path / "disk")
    written = home.session("one", "zeppelin", "Done.")
    home.run("index")
    away = disk.rename(tmp_path / "away")
    assert "holds here" in home.run("purge", written.ref, "--yes").stderr
    drop_index(home)
    assert written.ref not in home.run("search", "zeppelin", code=None).stdout
    away.rename(disk)
    assert (home.refs("zeppelin"), suffixes(disk)) == ([], [".purged"])
    disk.rename(away)
    home.run("purge", "--undo", written.id)
    assert home.refs("zeppelin") == [written.ref]
    away.rename(disk)
    assert home.refs("zeppelin") == [written.ref]
    assert ".purged" not in suffixes(disk)


def test_a_tombstone_that_only_the_old_archive_has_follows_to_a_new_one(home, tmp_path):
    first = home.session("one", "zeppelin", "Done.")
    second = home.session("two", "gondola", "Done.")
    home.run("purge", first.ref, "--yes")
    shutil.rmtree(home.data / "tombstones")
    drop_index(home)
    new = use_archive(home, tmp_path / "new")
    assert (home.refs("zeppelin"), suffixes(new)) == ([], [".purged", ".zst"])
    home.run("purge", second.ref, "--yes")
    assert b"gondola" not in home.stored_bytes()
    home.run("purge", "--undo", first.ref)
    home.configure("")
    assert (home.refs("zeppelin"), home.refs("gondola")) == ([first.ref], [])


def test_another_machines_purge_holds_without_the_archive_until_it_is_undone_there(home, tmp_path):
    other = Home(tmp_path / "other")
    for machine in (home, other):
        shared = use_archive(machine, tmp_path / "shared")
        written = machine.session("one", "zeppelin", "Done.")
        machine.run("index")
    other.run("purge", written.ref, "--yes")
    (tombstone,) = shared.glob("*/*/*.purged")
    tombstone.rename(tombstone.with_stem(written.ref + CONFLICTS[1]))
    assert home.refs("zeppelin") == []
    use_archive(home, tmp_path / "private")
    drop_index(home)
    assert home.refs("zeppelin") == []
    use_archive(home, shared)
    other.run("purge", "--undo", written.ref)
    assert home.refs("zeppelin") == [written.ref]


def test_a_purge_that_arrives_while_index_is_reading_holds_at_once(home, tmp_path):
    other = Home(tmp_path / "other")
    for machine in (home, other):
        use_archive(machine, tmp_path / "shared")
        written = machine.session("one", "zeppelin", "Done.")
        machine.run("index")
    home.session("two", "ballast", "Done.")

    @contextmanager
    def purging_meanwhile(label, total):
        yield lambda done: None
        if label == "Indexing sessions":
            other.run("purge", written.ref, "--yes")

    home.api(progress=purging_meanwhile).index()
    assert home.refs("zeppelin") == []


def test_conflict_copies_neither_bring_a_session_back_nor_keep_it_out(home):
    written = home.session("one", "zeppelin", "Done.")
    twins = [written.path.with_stem(written.id + mark) for mark in CONFLICTS]
    shutil.copy(written.path, twins[0])
    home.run("index")
    (copy,) = home.data.glob(f"archive/*/*/{written.ref}.jsonl.zst")
    for mark in CONFLICTS:
        shutil.copy(copy, copy.with_stem(copy.stem + mark))
        shutil.copy(copy, copy.with_name(f"{written.ref}{mark}.jsonl.zst"))
    assert set(home.json("purge", written.ref, "--yes")["transcripts"]) == {str(written.path), str(twins[0])}
    for late in twins[1:]:
        shutil.copy(written.path, late)
    assert (home.refs("zeppelin"), b"zeppelin" in home.stored_bytes()) == ([], False)
    tombstone = copy.with_name(f"{written.ref}.purged")
    content = tombstone.read_bytes()
    home.run("purge", "--undo", written.ref)
    for mark in CONFLICTS:
        tombstone.with_stem(written.ref + mark).write_bytes(content)
    assert written.ref in home.refs("zeppelin")
    assert ".purged" not in suffixes(home.data / "archive")


@pytest.mark.parametrize("harness", ["claude", "codex", "grok", "opencode", "pi"])
def test_no_file_names_the_project_or_the_session_and_its_folder_is_still_watched(home, harness):
    folder = home.repository("walruscorp", "git@example.org:walruscorp/deal.git")
    home.session("bystander", "quartz", "Fine.", harness=harness)
    written = home.session("one", "zeppelin", "Done.", cwd=folder, harness=harness)
    home.run("pin", written.ref, cwd=folder)
    home.run("purge", written.ref, "--yes")
    for command in (["search", "quartz"], ["index", "--rebuild"], ["search", "quartz"]):
        home.run(*command)
        stored = home.stored_bytes()
        assert (b"walruscorp" in stored, written.id.encode() in stored) == (False, False), command
    later = home.session("two", "zeppelin", "Done.", cwd=folder, harness=harness)
    assert home.refs("zeppelin") == [later.ref]


def test_the_empty_folder_of_an_expired_session_is_not_named_either(home):
    written = home.session("one", "zeppelin", "Done.", cwd="/work/walruscorp")
    home.run("index")
    written.path.unlink()
    home.run("purge", written.ref, "--yes")
    assert (home.refs("zeppelin"), b"walruscorp" in home.stored_bytes()) == ([], False)
