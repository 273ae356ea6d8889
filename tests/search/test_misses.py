"""An empty or weak result says why, with a command that works when pasted."""

import json
import shlex

import pytest

from recall import Recall
from tests.transcripts import assistant, command, user


def follow(home, suggestion, **options):
    words = shlex.split(suggestion["command"])
    return json.loads(home.run(words[1], "--json", *words[2:], **options).stdout)


def test_matches_in_other_projects_are_counted_and_fallback_widens(home):
    here = home.repository("here")
    home.session("local", "the zeppelin", "Done.", cwd=here)
    for number in range(3):
        home.session(f"far{number}", "the zeppelin's mooring", "Done.")
    result = home.json("search", "zeppelin's mooring", cwd=here)
    assert (result["sessions"]["weak"], result["sessions"]["coverage"]["leftOut"]) == (True, {"otherProjects": 3})
    assert result["suggestions"][0]["message"] == "3 matches in other projects: add --all-projects"
    assert len(follow(home, result["suggestions"][0], cwd=here)["sessions"]["results"]) == 4
    widened = home.json("search", "zeppelin mooring", "--fallback", cwd=here)["sessions"]
    assert (widened["widened"], widened["weak"]) == (True, False)
    assert "Weak result" in home.run("zeppelin mooring", cwd=here).stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["zeppelin", "--harness", "pi"], "drop --harness"),
        (["zeppelin", "--since", "1d", "--model", "x"], "drop --since and --model"),
        (["zeppelin", "--role", "assistant"], "drop --role"),
        (["zeppelin", "--match", "literal", "--branch", "x"], "drop --branch"),
        (["ze+p.*in"], "--match regex"),
        (["quartz"], "--deep"),
    ],
)
def test_the_suggested_command_finds_it(home, arguments, named):
    target = home.session("one", user("zeppelin"), command("ls", "quartz"), assistant("Done."))
    suggestion = home.json("search", *arguments)["suggestions"][0]
    assert named in suggestion["message"]
    assert [hit["ref"] for hit in follow(home, suggestion)["sessions"]["results"]] == [target.ref]


def test_a_suggestion_is_data_that_a_program_can_follow(home):
    target = home.session("one", "zeppelin", "Done.")
    given = {"since": "1d", "branch": "x"}
    suggestion = home.json("search", "zeppelin", "--since", "1d", "--branch", "x")["suggestions"][0]
    assert suggestion["about"] == ["dates", "branch"]
    assert (suggestion["finding"], suggestion["count"]) == ("1 match removed by filters", 1)
    assert suggestion["changes"] == {"since": None, "branch": None}
    found = Recall().search("zeppelin", **given | suggestion["changes"])
    assert [hit.ref for hit in found.sessions.results] == [target.ref]


def test_a_newcomer_is_told_what_recall_reads(home):
    for arguments in (["anything"], ["sessions"], ["index"]):
        assert "Claude Code, Codex" in home.run(*arguments).stdout


def test_no_index_is_an_error_not_an_empty_list(home):
    assert home.json("search", "x", "--no-refresh", code=1)["error"]["type"] == "index_unavailable"


def test_an_unknown_project_and_an_exclusion_that_cannot_match_are_named(home):
    home.session("one", "zeppelin", "Done.", cwd=home.repository("api"))
    home.configure('sessions.exclude = "~/clients/*"')
    messages = [warning["message"] for warning in home.json("search", "zeppelin", "--project", "apii")["warnings"]]
    assert ("excludes nothing" in messages[0], "known projects: local/api" in messages[1]) == (True, True)
