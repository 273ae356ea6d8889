"""The two promises: what a release offered still works, and what it stored still opens."""

import json
import shutil
from pathlib import Path

import pytest

from tests.released.record import surface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))


def holds(now, then):
    """Fields may have been added, and nothing else."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def answers(request, home):
    """Fills the home folder with the release's files, and gives what that release read in them."""
    shutil.copytree(request.param / "data", home.data)
    home.configure((request.param / "config.toml").read_text())
    return json.loads((request.param / "answers.json").read_text("utf-8"))


def test_everything_that_was_released_is_still_offered(home):
    released = {line for release in RELEASES for line in (release / "surface.txt").read_text().splitlines()}
    assert "flag search --deep" in released
    assert sorted(released - set(surface(home))) == []


@pytest.mark.parametrize("keep_index", [True, False])
def test_stored_files_open_whole(home, answers, keep_index):
    if not keep_index:
        (home.data / "index.sqlite").unlink()
    assert {warning["type"] for warning in home.json("index")["warnings"]} <= {"index_rebuilt"}
    for ref, page in answers["pages"].items():
        assert holds(home.json("show", ref, "--all"), page), ref
    assert home.json("list", "--all-projects", "--include-archived") == answers["memories"]
    shop = home.repository("clone", "https://example.org/acme/shop")
    assert home.json("pin", "--list", cwd=shop)["results"] == answers["pins"]


def test_a_tombstone_and_a_remembered_project_still_count(home, answers):
    (home.data / "index.sqlite").unlink()
    purged = home.session("purged", "the forgotten walrus", "Gone.")
    assert purged.ref == answers["purged"]
    home.session("later", "another walrus", "Here.", cwd="/home/dev/shop")
    assert [(hit["name"], hit["project"]) for hit in home.hits("walrus")] == [
        ("another walrus", "example.org/acme/shop")
    ]
