"""A folder that other programs write to, and that may not be there."""

import json
import os

import pytest

from tests import marks
from tests.memories.records import CREATED, ID, contents, go_record, put, read_strictly, records_folder

WRITES = (["edit", ID, "new"], ["forget", ID], ["restore", ID])
COPIES = (f"{ID}.SYNC-CONFLICT-20260822-120000-xyz9876.JSON", f"{ID}.sync-conflict-20260821-120000-ABC1234.json")


def snapshot(home):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in records_folder(home).iterdir()}


def test_conflict_copies_are_reported_with_all_their_paths_and_never_parsed(home):
    put(home, go_record())
    copies = [str(put(home, b"not JSON", name)) for name in COPIES]
    for command in (["list"], ["show", ID], ["history", "m_ab"]):
        (warning,) = home.json(*command)["warnings"]
        assert (warning["type"], warning["memoryId"], warning["conflictPaths"]) == ("syncthing_conflict", ID, copies)
        result = home.run(*command)
        assert "Deploy on Tuesdays" in result.stdout
        assert all(text in result.stderr for text in (*copies, "move the copies out"))


def test_a_conflict_blocks_that_memory_until_it_is_resolved(home):
    put(home, go_record())
    put(home, go_record(id="m_ffffff"))
    copy = put(home, go_record("other side"), COPIES[1])
    before = snapshot(home)
    for command in WRITES:
        error = home.json(*command, code=1)["error"]
        assert error["type"] == "syncthing_conflict" and str(copy) in error["message"]
    assert snapshot(home) == before
    home.run("forget", "m_ffffff")
    copy.rename(home.path / "resolved.json")
    for command in WRITES:
        home.run(*command)


def test_a_copy_whose_original_is_gone_is_still_reported(home):
    copy = put(home, go_record(), f"{ID}.sync-conflict-20260821-120000-A.sync-conflict-20260822-120000-B.json")
    assert home.json("list")["warnings"][0]["conflictPaths"] == [str(copy)]
    assert "rename a copy" in home.run("show", ID, code=1).stderr


def test_other_files_are_skipped_and_stray_json_is_named(home):
    put(home, go_record())
    for name in ("README.md", f".syncthing.{ID}.json.tmp", ".recall-1.tmp", "m_folder.json/m_ffffff.json"):
        put(home, b"x", name)
    put(home, b"x", f"{ID}.sync-conflict-20260821-120000-ABC1234.txt")
    stray = put(home, go_record(), f"{ID} (copy).json")
    listing = home.json("list")
    assert listing["results"] == [go_record()]
    assert [(warning["type"], warning["path"]) for warning in listing["warnings"]] == [("invalid_record", str(stray))]


@pytest.mark.parametrize(
    ("changes", "type", "cause"),
    [({"tags": []}, "invalid_record", "`tags`"), ({"schemaVersion": 2, "tags": []}, "newer_format", "upgrade recall")],
)
def test_an_unusable_file_is_named_left_alone_and_read_once_repaired(home, changes, type, cause):
    path = put(home, go_record(**changes))
    put(home, go_record(id="m_ffffff"))
    before = snapshot(home)
    listing = home.json("list")
    assert [record["id"] for record in listing["results"]] == ["m_ffffff"]
    errors = [home.json(*command, code=1)["error"] for command in (*WRITES, ["show", ID], ["history", ID])]
    for report in (listing["warnings"][0], *errors):
        assert report["type"] == type and str(path) in report["message"] and cause in report["message"]
    assert snapshot(home) == before
    put(home, go_record())
    assert len(home.json("list")["results"]) == 2


@marks.special_files
def test_a_pipe_or_a_broken_link_costs_one_record(home):
    put(home, go_record())
    os.mkfifo(records_folder(home) / "m_pipe00.json")
    (records_folder(home) / "m_link00.json").symlink_to("nowhere")
    listing = home.json("list")
    assert listing["results"] == [go_record()]
    assert [warning["memoryId"] for warning in listing["warnings"]] == ["m_link00", "m_pipe00"]


def test_a_record_saved_by_a_windows_editor_can_be_edited(home):
    text = json.dumps(go_record(at="2026-08-21T08:00:00.123456789-04:00"), indent=4, sort_keys=True)
    path = put(home, text.replace("\n", "\r\n").encode("utf-8-sig"))
    home.run("edit", ID, "new")
    assert contents(path) == ["Deploy on Tuesdays", "new"]
    assert read_strictly(path)["createdAt"] == CREATED


def test_a_newcomer_gets_no_warning_and_reading_creates_no_folder(home):
    assert home.json("list") == {"results": [], "warnings": []}
    assert not (home.data / "memories").exists()


def test_a_configured_folder_is_missing_until_the_first_memory_creates_it(home):
    home.configure('memory_directory = "~/Sync/memories"')
    assert home.json("list")["warnings"][0]["type"] == "memory_folder_unavailable"
    home.run("remember", "--global", "first")
    assert home.json("list")["warnings"] == []


def test_an_unmounted_disk_is_not_mistaken_for_no_memories(home):
    home.configure('memory_directory = "~/disk"')
    id = home.json("remember", "--global", "first")["id"]
    (home.path / "disk").rename(home.path / "unmounted")
    (home.path / "disk").mkdir()
    for flags in ([], ["--project", "shop"]):
        remarks = home.run("list", *flags).stderr
        assert "mounted" in remarks and "No memories" not in remarks
    for command in (["remember", "--global", "second"], ["show", id], ["edit", id, "new"]):
        assert home.json(*command, code=1)["error"]["type"] == "memory_folder_unavailable"
    assert os.listdir(home.path / "disk") == []
    (home.path / "disk/records").mkdir()  # what the message says to do for a fresh start
    home.run("remember", "--global", "second")


@marks.symlinks
def test_a_dangling_link_is_reported_and_not_filled(home):
    home.data.mkdir(parents=True)
    (home.data / "memories").symlink_to(home.path / "disk/memories")
    assert "disk/memories" in home.run("list").stderr
    assert "disk/memories" in home.run("remember", "--global", "note", code=1).stderr
    assert not (home.path / "disk").exists()


def test_a_file_in_place_of_the_folder_is_a_clear_error(home):
    home.data.mkdir(parents=True)
    (home.data / "memories").write_text("mine")
    assert "Not a directory" in home.run("list").stderr
    assert home.json("remember", "--global", "note", code=1)["error"]["type"] == "io"
    assert (home.data / "memories").read_text() == "mine"
