"""Short orders of mishaps that each break a simpler design. The state machine's own steps make the checks."""

import pytest

from tests.archive.mishaps.steps import Mishaps

DESK = 0
LAPTOP = 1


@pytest.fixture
def mishaps(home):
    machine = Mishaps()
    machine.begin()
    return machine


def test_a_copy_in_a_former_archive_does_not_excuse_dropping_a_damaged_one(mishaps):
    mishaps.move_archive(DESK, "start anew")
    mishaps.damage_copy("quokka", 0, "cut", (LAPTOP, "index"))
    mishaps.keep_only_the_archive(LAPTOP)


def test_a_copy_that_cannot_come_along_to_a_new_archive_is_written_again(mishaps):
    mishaps.damage_copy("quokka", 0, "cut", None)
    mishaps.move_archive(DESK, "start anew, then delete the old")
    assert list(mishaps.archive.glob(f"{mishaps.folder_name(DESK)}/grok/*.jsonl.zst"))


def test_an_archive_that_was_only_read_is_missed_too(mishaps):
    mishaps.move_archive(DESK, "rename")
    mishaps.hide_or_return_archive(None)
    mishaps.append(DESK, "heron", 1, (DESK, "search"))


def test_a_rebuild_without_the_archive_does_not_name_a_purged_sessions_folder(mishaps):
    mishaps.purge(DESK, "heron", None)
    mishaps.expire(DESK, "heron", None)
    mishaps.hide_or_return_archive((DESK, "index"))
    for _ in range(3):  # Folders are listed in the index only once they have been quiet for a moment.
        mishaps.refresh(DESK, "index --rebuild")


def test_a_session_that_both_machines_purged_can_be_brought_back(mishaps):
    mishaps.refresh(DESK, "search")
    mishaps.hide_or_return_archive(None)
    for at in (DESK, LAPTOP):
        mishaps.purge(at, "heron", None)
    mishaps.hide_or_return_archive((LAPTOP, "search"))
    for _ in (DESK, LAPTOP):
        mishaps.undo(0, (DESK, "search"))
    assert "heron0000" in mishaps.model.machines[DESK].index


def test_the_fullest_copy_of_several_former_archives_comes_along(mishaps):
    mishaps.move_archive(DESK, "start anew")
    mishaps.append(DESK, "heron", 1, (DESK, "search"))
    mishaps.expire(DESK, "heron", None)
    mishaps.delete_index(DESK, None)
    mishaps.move_archive(LAPTOP, "start anew")


def test_returning_to_a_former_archive_brings_what_was_said_since(mishaps):
    former = mishaps.archive
    mishaps.move_archive(DESK, "start anew")
    mishaps.append(DESK, "heron", 1, (DESK, "search"))
    mishaps.archive = former
    mishaps.configure()
    mishaps.keep_only_the_archive(DESK)


def test_a_copy_that_a_backup_set_back_is_written_again(mishaps):
    mishaps.append(DESK, "heron", 1, (DESK, "search"))
    mishaps.damage_copy("heron", 0, "restore a backup", (DESK, "index"))
    mishaps.keep_only_the_archive(DESK)


def test_a_copy_that_was_written_back_and_deleted_again_is_written_again(mishaps):
    mishaps.refresh(DESK, "search")
    for _ in range(2):
        mishaps.damage_copy("walrus", 0, "delete", (DESK, "search"))
        assert mishaps.archive_file("walrus", 0)


def test_a_purge_does_not_keep_a_search_from_noticing_a_new_archive(mishaps):
    mishaps.purge(LAPTOP, "heron", (DESK, "search"))
    mishaps.move_archive(DESK, "rename")
    mishaps.hide_or_return_archive(None)
    mishaps.append(DESK, "walrus", 1, (DESK, "search"))
