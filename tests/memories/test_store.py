"""What the command line cannot show: the order of system calls, and what happens in between them."""

import os

import pytest

from recall.config import load_config
from recall.errors import RecallError
from recall.memories.service import Memories
from recall.memories.store import open_store
from tests import marks
from tests.memories.records import ID, contents, go_record, put, records_folder


@pytest.fixture
def config(home):
    return load_config(home.env, {}, (), ())


def test_the_file_is_synced_before_the_rename_and_the_folder_after_it(home, config, monkeypatch):
    path = put(home, go_record())
    events, fsync = [], os.fsync

    def recording_fsync(descriptor):
        events.append((os.fstat(descriptor).st_ino, len(contents(path))))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", recording_fsync)
    Memories(config, str(home.path)).edit(ID, "new")
    folder = [] if marks.WINDOWS else [(path.parent.stat().st_ino, 2)]  # Windows cannot sync a folder.
    assert events == [(path.stat().st_ino, 1), *folder]


def test_a_version_that_arrives_during_a_write_is_not_overwritten(home, config, monkeypatch):
    path = put(home, go_record())
    monkeypatch.setattr(os, "fsync", lambda descriptor: put(home, go_record("from the other machine")))
    with pytest.raises(RecallError) as refusal:
        Memories(config, str(home.path)).edit(ID, "mine")
    assert refusal.value.type == "changed"
    assert contents(path) == ["from the other machine"]
    assert os.listdir(path.parent) == [path.name]


def test_a_scan_stamps_files_without_reading_them(home, config):
    status = put(home, b"not even JSON").stat()
    scan = open_store(config).scan()
    assert scan.files == {ID: (status.st_size, status.st_mtime_ns, status.st_ino)}
    assert (scan.warnings, scan.available) == ([], True)


def test_a_folder_is_unavailable_only_once_it_is_expected(home, config):
    store = open_store(config)
    assert store.scan().available
    put(home, go_record())
    store.scan()
    records_folder(home).rename(home.path / "away")
    assert not store.scan().available


def test_only_old_temporary_files_of_ours_are_removed(home, config):
    path = put(home, go_record())
    for name in (".recall-old.tmp", ".syncthing.m_ab12cd.json.tmp"):
        os.utime(put(home, b"{", name), (0, 0))
    put(home, b"{", ".recall-recent.tmp")
    Memories(config, str(home.path)).forget(ID)
    assert sorted(os.listdir(path.parent)) == [".recall-recent.tmp", ".syncthing.m_ab12cd.json.tmp", path.name]
