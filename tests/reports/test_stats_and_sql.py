import csv

import pytest

from recall import RecallError
from tests.transcripts import CACHE_READ, COST, INPUT, OUTPUT, assistant, command, edit, user

NOON, DAY = 1_785_758_400, 86_400  # 2026-08-03 12:00 UTC


def test_each_call_counts_once_and_on_its_own_day(home):
    events = user("a", at=NOON), assistant("b", at=NOON), user("c", at=NOON + DAY), assistant("d", at=NOON + DAY)
    parent = home.session("one", *events, started=NOON)
    home.session("fork", "e", "f", parent=parent, relation="fork", started=NOON + DAY + 60)
    days = home.json("stats", "--by", "day")
    assert [(row["key"], row["sessions"], row["tokens"]["input"]) for row in days["results"]] == [
        ("2026-08-03", 1, INPUT),
        ("2026-08-04", 2, 2 * INPUT),
    ]
    assert days["total"]["tokens"] == {
        "input": 3 * INPUT,
        "output": 3 * OUTPUT,
        "cacheRead": 3 * CACHE_READ,
        "cacheWrite": 0,
    }
    assert home.json("stats", "--before", "2026-08-03")["total"]["tokens"]["input"] == INPUT
    assert [home.api().stats(by).results[0].key for by in ("week", "month", "project")] == [
        "2026-W32",
        "2026-08",
        "local/shop",
    ]


def test_a_cost_that_was_not_recorded_is_never_zero(home):
    for harness in ("pi", "codex"):
        home.session(harness, "a", "b", harness=harness, model="homemade")
    assert {row["key"]: row["cost"] for row in home.json("stats", "--by", "harness")["results"]} == {
        "pi": COST,
        "codex": None,
    }
    text = home.run("stats", "--by", "harness").stdout
    assert ("not recorded" in text, "█" in text, "$0.00" in text) == (True, True, False)
    rows = csv.DictReader(home.run("stats", "--by", "harness", "--csv").stdout.splitlines())
    assert {row["harness"]: row["cost"] for row in rows} == {"pi": str(COST), "codex": ""}


def test_every_view_has_its_documented_columns_and_rows(home):
    commit = command("git commit -m Round", "[main 1a2b3c4] Round")
    written = home.session("one", user("ask", at=NOON), edit("/work/a.py"), commit, assistant("Done."), harness="pi")
    home.run("remember", "--global", "a note")
    recall = home.api()
    for view in home.json("sql", "--schema")["views"]:
        result = recall.sql(f"SELECT * FROM {view['name']}")
        assert (result.columns, bool(result.rows)) == (view["columns"], True)
    query = "SELECT cite, text, at, (SELECT sum(input_tokens) FROM usage) FROM entries WHERE seq = 1"
    assert home.json("sql", query)["rows"] == [[f"{written.ref}:1", "ask", "2026-08-03T12:00:00.000Z", 3 * INPUT]]


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM sessions",
        "CREATE TABLE x (a)",
        "DROP VIEW entries",
        "ATTACH 'x.db' AS x",
        "PRAGMA user_version = 5",
        "VACUUM INTO 'x.db'",
        "SELECT load_extension('x')",
        "SELECT 1; SELECT 2",
        "SELECT * FROM pragma_database_list",
        "SELECT * FROM block",
        "SELECT randomblob(1e9)",
    ],
)
def test_anything_but_reading_is_refused(home, statement):
    with pytest.raises(RecallError):
        home.api().sql(statement)
    assert not (home.path / "x.db").exists()


def test_rows_are_capped_and_formulas_stay_text(home):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    result = home.json("sql", endless, "--limit", "3")
    assert (result["rows"], result["truncated"]) == ([[1], [2], [3]], True)
    printed = home.run("sql", "--csv", "SELECT '=1+1' a, ' @x' b, -5 c, 'p,\"q\"' d").stdout
    assert list(csv.reader(printed.splitlines()))[1] == ["'=1+1", "' @x", "-5", 'p,"q"']


def test_a_confined_reader_sees_one_project_everywhere(home):
    here = home.repository("here")
    inside, outside = home.session("in", "zeppelin", "a", cwd=here), home.session("out", "zeppelin", "quartzite")
    home.api().memories.remember("zeppelin", project=str(home.repository("other")))
    recall = home.api(cwd=here, confined=True)
    result = recall.search("zeppelin", all_projects=True)
    assert ([hit.ref for hit in result.sessions.results], result.memories.results, result.suggestions) == (
        [inside.ref],
        [],
        [],
    )
    assert recall.sql("SELECT DISTINCT ref FROM entries UNION ALL SELECT id FROM memories").rows == [[inside.ref]]
    assert recall.search("quartzlte").corrections == [] != home.api().search("quartzlte").corrections
    assert recall.stats(all_projects=True).total.sessions == 1
    with pytest.raises(RecallError):
        recall.show(outside.ref)
