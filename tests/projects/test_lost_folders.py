"""A session whose folder was gone before it was first indexed."""

import shutil


def projects(home):
    return {one["name"]: one["project"] for one in home.json("sessions", "--all-projects")["results"]}


def test_a_lost_folder_has_the_project_above_it_or_its_own_name(home):
    home.git(home.path, "init")  # dotfiles
    shop = home.repository("shop", "git@example.org:acme/shop.git")
    till = home.repository("till", "git@example.org:acme/till.git")
    (till / "src").mkdir()
    home.session("seen", "seen", "ok", cwd=till / "src")
    home.run("index")
    shutil.rmtree(till)
    home.session("worktree", "worktree", "ok", cwd=shop / ".worktrees/fix")
    home.session("remembered", "remembered", "ok", cwd=till / "docs")
    home.session("named", "named", "ok", cwd=home.path / "code/scales")
    home.session("moved", "moved", "ok", cwd=home.path / "old/shop")
    assert projects(home) == {
        "seen": "example.org/acme/till",
        "remembered": "example.org/acme/till",
        "worktree": "example.org/acme/shop",
        "named": "local/scales",
        "moved": "local/shop",
    }
    groups = home.json("stats", "--by", "project", "--all-projects")["results"]
    assert {row["key"] for row in groups} == set(projects(home).values())
    for spelling, names in (("scales", ["named"]), ("local/scales", ["named"]), ("shop", ["moved", "worktree"])):
        found = home.json("sessions", "--project", spelling, cwd=shop)["results"]
        assert sorted(one["name"] for one in found) == names
