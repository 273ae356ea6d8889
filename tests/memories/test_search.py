import json

import pytest

from tests import marks


def remember(home, *texts, **options):
    return [home.api().memories.remember(text, **options or {"is_global": True}).id for text in texts]


def found(home, query, **options):
    return [hit.id for hit in home.api().search(query, source="memories", **options).memories.results]


def test_three_memories_rank_well_even_by_a_word_that_all_hold(home):
    ids = remember(
        home, "deploy notes: a long list of unrelated things to check first", "deploy", "deploy with rollback"
    )
    assert found(home, "deploy")[0] == ids[1]
    assert found(home, "deploy rollback")[0] == ids[2]


@pytest.mark.parametrize("query", ["kuberntes", "AccessToken", "refresh token", "refresh_access_token", "泄漏"])
def test_typos_and_identifier_parts(home, query):
    target, _ = remember(home, "kubernetes needs refreshAccessToken 连接池泄漏", "something else")
    assert found(home, query) == [target]


def test_an_id_finds_its_memory_first_and_chance_matches_stay_out(home):
    target, _ = remember(home, "use tabs in makefiles", "other")
    remember(home, f"see {target}")
    assert found(home, target)[0] == target
    assert found(home, "tabs browser crash report") == []
    assert found(home, "tabs browser") == [target]


def test_scope_and_forgotten_memories_are_explained(home):
    (elsewhere,) = remember(home, "zeppelin", project=str(home.repository("shop")))
    (forgotten,) = remember(home, "zeppelin")
    home.run("forget", forgotten)
    messages = [hint["message"] for hint in home.json("memory", "zeppelin")["suggestions"]]
    assert messages == ["1 memory in other projects: add --all-projects", "1 forgotten memory: add --include-archived"]
    assert found(home, "zeppelin", project="shop") == found(home, "zeppelin", all_projects=True) == [elsewhere]
    assert found(home, "zeppelin", include_archived=True, match="literal") == [forgotten]


@pytest.mark.parametrize(
    "damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:5000])]
)
def test_the_index_is_disposable(home, damage):
    (id,) = remember(home, "zeppelin")
    assert found(home, "zeppelin") == [id]
    damage(home.data / "memory-index.sqlite")
    assert found(home, "zeppelin") == [id]
    home.run("edit", id, "quartz")
    home.run("index", "--rebuild")
    assert (found(home, "zeppelin"), found(home, "quartz")) == ([], [id])


def test_an_invalid_file_keeps_its_last_good_version_and_is_retried(home):
    (id,) = remember(home, "zeppelin")
    path = home.data / f"memories/records/{id}.json"
    found(home, "zeppelin")
    good = path.read_text()
    path.write_text(good[:-20])
    for _ in range(2):
        result = home.json("memory", "zeppelin")
        assert [hit["id"] for hit in result["memories"]["results"]] == [id]
        assert [(warning["type"], warning["path"]) for warning in result["warnings"]] == [("invalid_record", str(path))]
    path.write_text(good.replace("zeppelin", "quartz"))
    assert found(home, "quartz") == [id]


def test_a_missing_folder_is_a_warning_and_forgets_nothing(home):
    (id,) = remember(home, "zeppelin")
    found(home, "zeppelin")
    (home.data / "memories").rename(home.path / "unmounted")
    result = home.json("memory", "zeppelin")
    assert (result["memories"]["results"][0]["id"], result["warnings"][0]["type"]) == (id, "memory_folder_unavailable")


def test_conflicts_are_reported_by_search_status_and_doctor(home):
    (id,) = remember(home, "zeppelin")
    copy = home.data / f"memories/records/{id}.sync-conflict-20260821-120000-ABC1234.json"
    copy.write_text("{}")
    for arguments in (["search", "zeppelin"], ["status"], ["doctor"]):
        assert json.dumps(str(copy))[1:-1] in json.dumps(home.json(*arguments))


@marks.crowded_folder
def test_the_best_of_ten_thousand_comes_first(home):
    (id,) = remember(home, "deploy the zeppelin on Tuesday")
    folder = home.data / "memories/records"
    template = (folder / f"{id}.json").read_text()
    for number in range(10_000):
        text = (
            f"deploy note {number}: "
            + ("the zeppelin is one of many things in this note", "Tuesday is for meetings")[number % 2]
        )
        (folder / f"m_{number:06}.json").write_text(
            template.replace(id, f"m_{number:06}").replace("deploy the zeppelin on Tuesday", text)
        )
    assert found(home, "deploy zepelin tuesday")[0] == id
    assert found(home, "note 4711")[0] == "m_004711"
