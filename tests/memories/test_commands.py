import json
import os
import re
import stat

import pytest

from tests import marks
from tests.memories.records import CREATED, ID, contents, go_record, put, read_strictly, records_folder


def stored(home, record):
    return read_strictly(records_folder(home) / f"{record['id']}.json")


def listed(home, *flags, **options):
    return [record["revisions"][-1]["content"] for record in home.json("list", *flags, **options)["results"]]


def failure(home, *args, code=1, **options):
    return home.json(*args, code=code, **options)["error"]


def test_a_whole_life_in_the_go_tools_words(home):
    shop = home.repository("shop", "git@github.com:acme/shop.git")
    remembered = home.run("remember", "Deploy", "on", "Tuesdays", cwd=shop)
    id = re.fullmatch(r"Remembered (m_[0-9a-f]{16}) \[project\]\n", remembered.stdout)[1]
    assert f"recall forget {id}" in remembered.stderr
    assert home.run("edit", id[:5], "Deploy", "on", "Mondays").stdout == f"Edited {id} (revision 2)\n"
    assert home.run("forget", id[:5]).stdout == f"Archived {id}\n"
    assert "Archived:" in home.run("show", id[:5]).stdout
    assert home.run("restore", id[:5]).stdout == f"Restored {id}\n"
    shown = home.run("show", id).stdout
    assert "shop (github.com/acme/shop)" in shown and "Archived:" not in shown
    assert shown.endswith("\n\nDeploy on Mondays\n")
    assert re.search("Revision 1.*Tuesdays.*Revision 2.*Mondays", home.run("history", id).stdout, re.DOTALL)
    assert re.fullmatch(rf"{id} \[project\] .*acme/shop\n   Deploy on Mondays\n", home.run("list", cwd=shop).stdout)


def test_json_is_the_record_as_stored(home):
    shop = home.repository("checkout", "https://me:secret@github.com/acme/shop.git")
    record = home.json("remember", "--project", shop, "--source", " PR 12 ", "one")
    assert record == stored(home, record)
    assert record["projectKey"] == record["projectRemote"] == "github.com/acme/shop"
    assert (record["projectName"], record["source"]) == ("checkout", "PR 12")
    for command in (["edit", record["id"], "two"], *([name, record["id"]] for name in ("forget", "restore", "show"))):
        record = home.json(*command)
        assert record == stored(home, record)
    assert home.json("history", record["id"]) == {"id": record["id"], "revisions": record["revisions"]}
    assert home.json("list", "--all-projects") == {"results": [record], "warnings": []}


def test_a_repository_without_a_remote_is_local(home):
    record = stored(home, home.json("remember", "note", cwd=home.repository("api")))
    assert record["projectKey"] == "local/api" and "projectRemote" not in record


def test_go_style_flags_work(home):
    folder = home.path / "elsewhere"
    home.run("remember", "-global", "-json=false", "-source=chat", "-memory-directory", folder, "note")
    (path,) = (folder / "records").iterdir()
    assert read_strictly(path)["source"] == "chat"


@marks.permissions
def test_files_are_private_and_the_synced_folder_holds_only_records(home):
    record = home.json("remember", "--global", "note")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (home.data / "memories").rglob("*")}
    assert modes == {"records": 0o700, f"{record['id']}.json": 0o600}


def test_content_is_stored_as_typed_but_cannot_drive_the_terminal(home):
    text = "teh key sk-ant-api03-abcdefghijklmnop  <a&b>\r\n\n\t[bold]e\u0301 日本語\u2028🙂\x1b[2J\x1f"
    record = home.json("remember", "--global", stdin=f"\ufeff \n{text}\n\n")
    assert stored(home, record)["revisions"][0]["content"] == text
    shown = home.run("show", record["id"]).stdout
    assert "sk-ant-api03-abcdefghijklmnop  <a&b>" in shown and "[bold]" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("data", "type", "code"),
    [
        (b" \n", "usage", 2),
        ("café".encode("latin-1"), "invalid_text", 1),
        ("note".encode("utf-16-le"), "invalid_text", 1),
        (b"x" * 1_000_001, "too_large", 1),
    ],
    ids=["blank", "latin-1", "utf-16", "too large"],
)
def test_unusable_input_is_refused(home, data, type, code):
    (home.path / "input").write_bytes(data)
    with open(home.path / "input") as file, home.start("remember", "--global", "--json", stdin=file) as process:
        assert json.load(process.stdout)["error"]["type"] == type
        assert process.wait() == code
    assert not records_folder(home).exists()


@marks.special_files
def test_a_megabyte_fits_and_endless_input_is_cut_short(home):
    assert home.run("remember", "--global", stdin="x" * 1_000_000 + "\n").stdout.startswith("Remembered")
    with open("/dev/zero") as endless, home.start("remember", "--global", stdin=endless) as process:
        assert "1 MB" in process.communicate(timeout=60)[1]


@marks.posix_names
def test_an_argument_that_is_not_utf8_is_refused(home):
    assert failure(home, "remember", "--global", os.fsdecode(b"caf\xe9"))["type"] == "invalid_text"


@pytest.mark.parametrize(
    ("flags", "hint"),
    [([], "--global"), (["--project", "."], "Git repository"), (["--global", "--project", "."], "only one")],
)
def test_remember_needs_one_scope(home, flags, hint):
    assert hint in home.run("remember", *flags, "note", code=2).stderr
    assert not records_folder(home).exists()


@pytest.mark.parametrize("query", ["edit distance bug", "history rewrite", "forget about it", "restore backup"])
def test_a_query_that_starts_with_a_command_word_does_nothing(home, query):
    path = put(home, go_record())
    assert "recall search" in home.run(*query.split(), code=2).stderr
    assert read_strictly(path) == go_record()


def test_edit_appends_even_the_same_text_and_to_an_archived_memory(home):
    path = put(home, go_record("same", archivedAt=CREATED))
    assert "recall restore" in home.run("edit", ID, stdin="same\n").stderr
    assert contents(path) == ["same", "same"]


def test_nine_fraction_digits_come_through_an_edit(home):
    path = put(home, go_record(archivedAt=CREATED))
    home.run("edit", ID, "new")
    record = read_strictly(path)
    assert record["createdAt"] == record["archivedAt"] == record["revisions"][0]["createdAt"] == CREATED
    assert record["updatedAt"] == record["revisions"][1]["createdAt"] != CREATED


def test_a_clock_behind_the_record_stops_nothing(home):
    path = put(home, go_record(at="2099-01-01T00:00:00.999999999Z"))
    for command in (["edit", ID, "new"], ["forget", ID], ["restore", ID]):
        assert home.json(*command) == read_strictly(path)


def test_forget_and_restore_fail_when_already_so_and_add_no_revision(home):
    path = put(home, go_record())
    assert failure(home, "restore", ID)["type"] == "not_archived"
    home.run("forget", ID)
    assert failure(home, "forget", ID)["type"] == "already_archived"
    record = read_strictly(path)
    assert record["archivedAt"] == record["updatedAt"] != CREATED and record["currentRevision"] == 1


def test_prefixes(home):
    for id in (ID, "m_ab12cdef", "m_ffffff"):
        put(home, go_record(id=id))
    assert [home.json("show", prefix)["id"] for prefix in ("m_f", ID, "m_ab12cde")] == ["m_ffffff", ID, "m_ab12cdef"]
    assert f"{ID}, m_ab12cdef" in failure(home, "forget", "m_ab")["message"]
    assert failure(home, "show", "m_F")["type"] == failure(home, "edit", "m_/../x", "text")["type"] == "not_found"


def test_history_diff_shows_only_what_changed(home):
    put(home, go_record("keep\nold"))
    home.run("edit", ID, "keep\nnew")
    assert home.run("history", ID, "--diff").stdout.endswith(" keep\n-old\n+new\n")
    assert home.json("history", ID, "--diff")["revisions"][1]["diff"] == "@@ -1,2 +1,2 @@\n keep\n-old\n+new"


@pytest.fixture
def shop(home):
    def owned(key, name):
        return {"scope": "project", "projectKey": key, "projectRemote": key, "projectName": name}

    put(home, go_record("global", "m_000001", "2026-08-21T12:00:00Z"))
    put(home, go_record("shop", "m_000002", "2026-08-21T12:00:00.5Z", **owned("github.com/acme/shop", "shop")))
    put(home, go_record("api", "m_000003", "2026-08-21T13:00:00+02:00", **owned("github.com/acme/api", "backend")))
    put(home, go_record("fork", "m_000004", "2026-08-20T12:00:00Z", **owned("github.com/fork/shop", "shop")))
    put(home, go_record("archived", "m_000005", "2026-08-22T12:00:00Z", archivedAt="2026-08-22T12:00:00Z"))
    return home.repository("clone", "git@github.com:acme/shop.git")


def test_list_scopes_latest_update_first(home, shop):
    assert listed(home) == listed(home, "--global", cwd=shop) == ["global"]
    assert listed(home, cwd=shop) == ["shop", "global"]
    assert listed(home, "--all-projects") == ["shop", "global", "api", "fork"]
    assert listed(home, "--include-archived") == ["archived", "global"]
    assert failure(home, "list", "--global", "--all-projects", code=2)["type"] == "usage"


def test_list_takes_a_path_key_or_name(home, shop):
    (shop / "api").mkdir()
    for given in ("~/clone", "./api", "acme/shop", "git@github.com:acme/shop.git"):
        assert listed(home, f"--project={given}", cwd=shop) == ["shop", "global"]
    for given in ("github.com/acme/api", "api", "Backend"):
        assert listed(home, "--project", given, cwd=shop) == ["global", "api"]
    assert "github.com/acme/shop, github.com/fork/shop" in failure(home, "list", "--project", "shop")["message"]
    assert failure(home, "list", "--project", "nope")["type"] == "unknown_project"


def test_an_empty_list_says_what_would_widen_it(home):
    assert "No memories yet" in home.run("list").stderr
    put(home, go_record(archivedAt=CREATED))
    result = home.run("list")
    assert result.stdout == "" and "--include-archived` shows 1 other" in result.stderr


def test_first_writers_at_once_all_succeed(home):
    writers = [home.start("remember", "--global", f"note {number}") for number in range(6)]
    assert [writer.communicate()[0][:10] for writer in writers] == ["Remembered"] * 6
    assert sorted(listed(home)) == [f"note {number}" for number in range(6)]
