"""The archive files and the index that 1560f3c wrote, as they are carried into today's formats."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.archive.test_archive import copies, lines_of
from tests.released.test_promises import holds
from tests.transcripts import assistant, command, delete_session, edit, user

RELEASE = Path(__file__).with_name("1560f3c")
PAGES = json.loads((RELEASE / "answers.json").read_text("utf-8"))["pages"]


@pytest.fixture(autouse=True)
def _released_files(home):
    shutil.copytree(RELEASE / "data", home.data)
    home.configure((RELEASE / "config.toml").read_text())


def test_a_first_version_copy_gains_the_work_while_its_transcript_lasts(home):
    events = [
        user("Why does the zeppelin job for ACME-1234 hang?"),
        command("make test", "TimeoutError: mooring", failed=True),
        edit("/home/dev/shop/mooring.py"),
        assistant("The mooring lock was never released. Größe: 東京."),
    ]
    written = home.session("claude", *events, cwd="/home/dev/shop", title="Mooring")
    others = {path: path.read_bytes() for path in copies(home) if written.ref not in path.name}
    home.run("index")
    (copy,) = copies(home, written.ref)
    assert lines_of(copy)[0]["version"] == 2
    assert {path: path.read_bytes() for path in others} == others
    delete_session(written)
    (home.data / "index.sqlite").unlink()
    assert holds(home.json("show", written.ref, "--all")["entries"], PAGES[written.ref]["entries"])
    assert [change["cite"] for change in home.json("diff", written.ref)["changes"]] == [f"{written.ref}:4"]


def test_a_session_that_only_the_old_index_holds_is_carried_over(home):
    for _ in range(2):
        assert [hit["harness"] for hit in home.hits("heron")] == ["codex"]
        home.run("index")
    assert home.refs("walrus") == []


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: os.truncate(path, 99)])
def test_lost_copies_are_written_back_from_the_old_index(home, lose):
    for path in copies(home):
        lose(path)
    home.run("index")
    (home.data / "index.sqlite").unlink()
    for ref, page in PAGES.items():
        now = home.json("show", ref, "--all")
        assert holds(now["session"], page["session"]) and holds(now["entries"], page["entries"]), ref
