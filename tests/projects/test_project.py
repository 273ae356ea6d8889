import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.projects.repository import find_project, normalise_remote
from tests import marks

SHOP = "github.com/acme/shop"
REMOTES = {
    "git@github.com:acme/shop.git": SHOP,
    "https://github.com/acme/shop.git": SHOP,
    "ssh://git@github.com/acme/shop.git": SHOP,
    "git://github.com/acme/shop": SHOP,
    "https://me:pw@GitHub.com/Acme/Shop.git/": "github.com/Acme/Shop",
    "ssh://git@git.example.org:2222/team/sub/app": "git.example.org/team/sub/app",
    "box.example.org:/srv/app.git": "box.example.org/srv/app",
    "gh-alias:acme/shop": "gh-alias/acme/shop",
    "http://example.org/my%20app.git.git?ref=1#top": "example.org/my app.git",
    "box:my%20app": "box/my%20app",
    "box:my app": "box/my app",
    "/srv/app.git": "",
    "../app": "",
    "./odd:name": "",
    "file:///srv/app": "",
    "git+ssh://host/app": "",
    "https://example.org/": "",
}


def git_says(home, folder, *args, env=None):
    marks.require(marks.git)
    command = ["git", *args]
    return subprocess.run(
        command, cwd=folder, env=home.env | (env or {}), capture_output=True, text=True
    ).stdout.strip()


def without_git(home):
    return home.env | {"PATH": str(home.path / "no-programs")}


def commit(home, folder):
    home.git(folder, "commit", "--allow-empty", "-m", "first")
    return folder


@pytest.mark.parametrize(("url", "remote"), REMOTES.items())
def test_each_remote_form_agrees_with_git(home, url, remote):
    root = home.repository("checkout", url)
    (root / "src/deep").mkdir(parents=True)
    project = find_project(str(root / "src/deep"), home.env)
    assert (project.key, project.remote, project.name) == (remote or "local/checkout", remote, "checkout")
    assert project.remote == normalise_remote(git_says(home, root, "remote", "get-url", "origin"))
    assert project.root == git_says(home, root / "src/deep", "rev-parse", "--show-toplevel")


def test_only_the_first_url_of_origin_counts(home):
    root = home.repository("shop")
    home.git(root, "remote", "add", "upstream", "git@github.com:other/shop")
    assert find_project(str(root), home.env).key == "local/shop"
    home.git(root, "remote", "add", "origin", "git@github.com:acme/shop")
    home.git(root, "remote", "set-url", "--add", "origin", "git@mirror:acme/shop")
    assert find_project(str(root), without_git(home)).key == SHOP


def test_outside_git_and_missing_folders_have_no_project(home):
    assert find_project(str(home.path), home.env) is None
    assert find_project(str(home.repository("shop") / "gone"), home.env) is None


@marks.symlinks
def test_the_nearest_repository_wins_over_dotfiles_and_an_empty_dot_git(home):
    home.git(home.path, "init")
    root = home.repository("work/shop")
    (root / "vendor/.git").mkdir(parents=True)
    (home.path / "link").symlink_to(root / "vendor")
    assert find_project(str(home.path / "link"), home.env).root == str(root)
    assert find_project(str(home.path / "work"), home.env).root == str(home.path)
    assert find_project(str(home.path / "work"), home.env | {"GIT_CEILING_DIRECTORIES": str(home.path)}) is None


@pytest.mark.parametrize("url", ["git@github.com:acme/shop.git", None])
def test_worktrees_share_an_identity_and_keep_their_own_name(home, url):
    root = commit(home, home.repository("shop", url))
    home.git(root, "worktree", "add", home.path / "hotfix")
    main, linked = (find_project(str(folder), without_git(home)) for folder in (root, home.path / "hotfix"))
    assert (linked.name, linked.key) == ("hotfix", SHOP if url else "local/hotfix")
    assert linked.identity == main.identity
    assert linked.common_directory == str(root / ".git")


def test_two_local_repositories_of_one_name_differ_in_identity(home):
    first, second = (find_project(str(home.repository(name)), home.env) for name in ("a/api", "b/api"))
    assert first.key == second.key == "local/api"
    assert first.identity != second.identity


def test_a_submodule_is_its_own_project(home):
    library = commit(home, home.repository("library"))
    root = home.repository("shop", "git@github.com:acme/shop.git")
    home.git(root, "-c", "protocol.file.allow=always", "submodule", "add", library, "libs/pay")
    home.git(root / "libs/pay", "remote", "set-url", "origin", "git@github.com:acme/pay.git")
    project = find_project(str(root / "libs/pay"), without_git(home))
    assert (project.key, project.name) == ("github.com/acme/pay", "pay")
    assert project.common_directory == str(root / ".git/modules/libs/pay")


REWRITE = '[url "git@github.com:"]\n\tinsteadOf = gh:\n'
REWRITE_IN_VARIABLES = {"GIT_CONFIG_KEY_0": "url.git@github.com:.insteadOf", "GIT_CONFIG_VALUE_0": "gh:"}


@pytest.mark.parametrize(
    ("files", "env"),
    [
        ({"shop/.git/config": REWRITE}, {}),
        ({".gitconfig": REWRITE}, {}),
        ({".gitconfig": '[url "git@github.com:"] insteadof = gh:\n'}, {}),
        ({".config/git/config": REWRITE}, {}),
        ({"xdg/git/config": REWRITE}, {"XDG_CONFIG_HOME": "~/xdg"}),
        ({"extra": REWRITE}, {"GIT_CONFIG_GLOBAL": "~/extra"}),
        ({"extra": REWRITE}, {"GIT_CONFIG_SYSTEM": "~/extra"}),
        ({"extra": REWRITE, ".gitconfig": "[include]\npath = extra\n"}, {}),
        ({"extra": REWRITE, ".gitconfig": '[includeIf "gitdir:shop/"]\npath = extra\n'}, {}),
        ({"shop/.git/config": "[extensions]\nworktreeConfig\n", "shop/.git/config.worktree": REWRITE}, {}),
        ({}, {"GIT_CONFIG_COUNT": "1", **REWRITE_IN_VARIABLES}),
        ({".gitconfig": REWRITE}, {"GIT_DIR": "~/another/.git"}),
    ],
)
@marks.git
def test_rewrites_apply_wherever_they_are_configured(home, files, env):
    root = home.repository("shop", "gh:acme/shop")
    for name, text in files.items():
        (home.path / name).parent.mkdir(parents=True, exist_ok=True)
        with open(home.path / name, "a") as file:
            file.write(text)
    env = {name: value.replace("~", str(home.path)) for name, value in env.items()}
    assert find_project(str(root), home.env | env).key == SHOP


@pytest.mark.parametrize(
    "text",
    [
        '[remote "origin"]\r\n\tURL=git@github.com:acme/shop\r\n',
        '[remote "origin"]\nurl = "git@github.com:acme/shop"\n',
        '[remote "origin"]\nurl = git@github.com:acme/shop ; moved\n',
        '[remote "origin"]\nurl = git@github.com:acme/\\\nshop\n',
        "[remote.origin]\nurl = git@github.com:acme/shop\n",
        '[remote "Origin"]\nurl = a:b\n[REMOTE "origin"]\n# url = c:d\nurl = git@github.com:acme/shop\n',
    ],
)
def test_hand_written_configuration_is_read_as_git_reads_it(home, text):
    root = home.repository("shop")
    with open(root / ".git/config", "a") as file:
        file.write(text)
    assert normalise_remote(git_says(home, root, "remote", "get-url", "origin")) == SHOP
    assert find_project(str(root), home.env).key == SHOP


def test_without_a_git_program_the_url_is_taken_as_written(home):
    root = home.repository("shop", "gh:acme/shop")
    (home.path / ".gitconfig").write_text(REWRITE)
    assert find_project(str(root), without_git(home)).key == "gh/acme/shop"


@marks.git
def test_git_is_started_only_for_the_first_question(home):
    root = home.repository("shop", "git@github.com:acme/shop.git")
    (home.path / ".gitconfig").write_text('[push]\n\tuseForceIfIncludes = true\n[alias]\n\tl = "log --oneline"\n')
    script = (
        "import os, sys; from recall.projects.repository import find_project; "
        "print(find_project('.', os.environ).key, 'subprocess' in sys.modules)"
    )
    env = home.env | {"GIT_CONFIG_SYSTEM": os.devnull}
    answers = [subprocess.check_output([sys.executable, "-c", script], cwd=root, env=env, text=True) for _ in range(2)]
    assert answers == [f"{SHOP} True\n", f"{SHOP} False\n"]


@marks.git
def test_a_changed_remote_or_rewrite_is_noticed_at_once(home):
    root = home.repository("shop", "gh:acme/old")
    assert find_project(str(root), home.env).key == "gh/acme/old"
    home.git(root, "remote", "set-url", "origin", "gh:acme/shop")
    assert find_project(str(root), home.env).key == "gh/acme/shop"
    (home.path / ".gitconfig").write_text(REWRITE)
    assert find_project(str(root), home.env).key == SHOP
    (home.path / ".gitconfig").write_text("[include]\npath = extra\n")
    assert find_project(str(root), home.env).key == "gh/acme/shop"
    (home.path / "extra").write_text(REWRITE)
    assert find_project(str(root), home.env).key == SHOP


@marks.git
def test_the_cache_names_nothing_and_may_be_unusable(home):
    root = home.repository("shop", "https://me:hunter2@github.com/acme/shop")
    assert find_project(str(root), home.env).key == SHOP
    (cached,) = (home.cache / "git").iterdir()
    assert cached.name.isdigit() and re.fullmatch("[0-9a-f]{8}", cached.read_text())
    assert find_project(str(root), home.env | {"XDG_CACHE_HOME": str(cached)}).key == SHOP


def test_a_repository_of_another_user_is_read_like_any_other(home):
    root = home.repository("shop", "gh:acme/shop")
    (home.path / ".gitconfig").write_text(REWRITE)
    foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    assert git_says(home, root, "remote", "get-url", "origin", env=foreign) == ""
    assert find_project(str(root), home.env | foreign).key == SHOP


@pytest.mark.skipif(sys.platform == "darwin", reason="APFS refuses such names")
@marks.posix_names
def test_a_folder_name_that_is_not_utf8_gives_storable_text(home):
    project = find_project(str(home.repository(os.fsdecode(b"caf\xe9"))), home.env)
    assert project.key == "local/caf\ufffd"
    assert project.identity.endswith("caf\ufffd/.git")


@given(st.text(st.characters(codec="ascii", exclude_characters="/?#")), st.sampled_from(["https", "ssh"]))
def test_credentials_never_reach_the_key(password, scheme):
    assert normalise_remote(f"{scheme}://me:{password}@github.com/acme/shop.git") in (SHOP, "")
