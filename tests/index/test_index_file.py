"""Whatever is found at the index's path, and wherever it cannot be written."""

import os
import shutil
import sqlite3
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import pytest

from tests import marks
from tests.home import Home

NOBODY = 65534


def execute(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def overwrite(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xa5" * (path.stat().st_size - offset))


def go_index(path):
    path.unlink()
    execute(path, "PRAGMA journal_mode=wal; PRAGMA user_version=1; CREATE TABLE meta(k); CREATE TABLE chunk_grams(g);")


def foreign_database(path):
    path.unlink()
    execute(path, "PRAGMA user_version=1; CREATE TABLE accounts(name);")


@pytest.fixture
def index(home):
    home.session("one", "zeppelin", "Done.")
    home.run("index")
    return home.data / "index.sqlite"


@pytest.mark.parametrize("command", [["index"], ["search", "zeppelin"]])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: os.truncate(path, 50),
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: overwrite(path, 200),
        lambda path: overwrite(path, path.stat().st_size // 2),
        lambda path: execute(path, "UPDATE block SET data = zeroblob(40)"),
        lambda path: execute(path, "PRAGMA user_version=1"),
        lambda path: execute(path, "DROP TABLE block"),
        go_index,
    ],
)
def test_a_damaged_or_older_index_is_rebuilt_with_a_notice(home, index, spoil, command):
    spoil(index)
    assert [warning["type"] for warning in home.json(*command)["warnings"]] == ["index_rebuilt"]
    assert len(home.hits("zeppelin")) == 1


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda path: execute(path, "PRAGMA user_version=99"), "newer_index"),
        (lambda path: path.write_text("my notes\n" * 50), "foreign_index"),
        (foreign_database, "foreign_index"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_and_left_alone(home, index, spoil, error):
    spoil(index)
    before = index.read_bytes()
    for command in (["search", "zeppelin"], ["index"], ["index", "--rebuild"]):
        assert home.json(*command, code=1)["error"]["type"] == error
    assert not home.json("doctor", code=1)["ok"]
    assert index.read_bytes() == before


@marks.permissions
def test_files_are_private(home, index):
    home.run("remember", "--global", "x")
    home.run("x")
    assert {path.stat().st_mode & 0o777 for path in home.data.rglob("*") if path.is_file()} == {0o600}
    assert {path.stat().st_mode & 0o777 for path in [home.data, *home.data.rglob("*")] if path.is_dir()} == {0o700}


def as_ordinary_user(home, check):
    """Run `check` in a child process that is not root. It cannot read Python's files, so it must import nothing new."""
    if os.geteuid() == 0:
        for path in [home.path.parent, *home.path.parent.rglob("*")]:
            os.chown(path, NOBODY, NOBODY)
    if child := os.fork():
        assert os.waitpid(child, 0)[1] == 0
        return
    try:
        if os.geteuid() == 0:
            os.setuid(NOBODY)
        check()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


@pytest.fixture
def open_home(home):
    """A home that another user can reach, which pytest's folders are not."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    yield Home(folder / "home")
    for path in folder.rglob("*"):
        path.chmod(0o700)
    shutil.rmtree(folder)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@marks.permissions
def test_a_read_only_data_folder_answers_and_says_that_it_may_be_stale(open_home):
    home = open_home
    old = home.session("old", "zeppelin", "Done.")
    home.api().memories.remember("zeppelin one", is_global=True)
    home.api().search("zeppelin")
    home.api().memories.remember("zeppelin two", is_global=True)
    home.session("new", "zeppelin", "Done.")
    for path in [home.data, *home.data.rglob("*")]:
        path.chmod(0o500 if path.is_dir() else 0o400)
    assert not list(home.data.glob("*-shm"))

    def check():
        result = home.api().search("zeppelin")
        assert [hit.ref for hit in result.sessions.results] == [old.ref]
        assert (result.sessions.coverage.stale, len(result.memories.results)) == (True, 2)

    as_ordinary_user(home, check)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@marks.permissions
def test_an_unreadable_file_is_named_and_read_once_it_can_be(open_home):
    home = open_home
    home.session("warm", "quartz", "Done.")
    home.api().search("zeppelin")
    locked = home.session("locked", "zeppelin", "Done.")
    locked.path.chmod(0)

    def check():
        assert [warning.path for warning in home.api().search("zeppelin").warnings] == [str(locked.path)]
        locked.path.chmod(0o600)
        assert [hit.ref for hit in home.api().search("zeppelin").sessions.results] == [locked.ref]

    as_ordinary_user(home, check)
