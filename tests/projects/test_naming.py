"""A project's path, name and remote mean the same to `--project` and to `sessions.exclude`."""

import json
from unicodedata import normalize

import pytest

from tests import marks

SPELLINGS = [
    "~/work/café",
    "$HOME/work/café/",
    "${HOME}/work/café" if marks.WINDOWS else "${HOME}/link/café",
    "work/café",
    normalize("NFD", "~/work/café"),
    normalize("NFD", "CAFÉ"),
    "Bistro/Till",
    "till.git",
    "example.org/bistro",
    "example.org/bistro/till/",
    "git@example.org:bistro/till.git",
    "git+ssh://git@example.org:22/bistro/till",
    "https://me:pw@www.Example.org/bistro/till.git/",
    "https://example.org/bistro/till/tree/main?tab=readme",
]


@pytest.fixture
def sessions(home):
    folder = home.repository("work/café", "git@example.org:bistro/till.git")
    if not marks.WINDOWS:
        (home.path / "link").symlink_to(home.path / "work")
    other = home.repository("work/café2", "git@example.org:bistro2/tiller.git")
    return [home.session(place.name, "zeppelin", "Done.", cwd=place).ref for place in (folder, other)]


def test_every_spelling_selects_the_sessions_and_the_memories(home, sessions):
    assert home.refs("zeppelin", "--project", "bistro/till") == sessions[:1]
    memories = home.api().memories
    memory = memories.remember("zeppelin", project="bistro/till")
    assert (memory.project_key, memory.project_name) == ("example.org/bistro/till", "café")
    for spelling in SPELLINGS:
        assert [hit.ref for hit in home.api().search("zeppelin", project=spelling).sessions.results] == sessions[:1]
        assert memories.list(project=spelling).results == [memory], spelling


def test_every_spelling_excludes_and_one_that_matches_nothing_is_reported(home, sessions):
    idle = ["bistro/til", "~/work/caf", ""]
    home.configure(f"sessions.exclude = {json.dumps([*SPELLINGS, *idle])}")
    assert home.refs("zeppelin") == sessions[1:]
    findings = [one for one in home.json("doctor", code=None)["findings"] if "excludes nothing" in one["message"]]
    for reported in (home.json("search", "zeppelin")["warnings"], home.json("index")["warnings"], findings):
        assert [one["message"].split("'")[1] for one in reported] == idle
