import os
import random
import shutil

import pytest

from recall import RecallError
from tests import marks
from tests.transcripts import MODELS, command, delete_session, edit, on_disk, read, user, write
from tests.work.test_replay import random_edit

REMOTE = "https://example.org/acme/shop.git"
LATER = 1_790_000_000
CART = "".join(f"line {number}\n" for number in range(1, 21))


@pytest.fixture
def shop(home):
    return home.repository("shop", REMOTE)


def replaced(path, before, old, new, **options):
    return on_disk(path, before, before.replace(old, new), old, new, **options)


def apply(home, folder, *arguments, cwd=None):
    """Pipe `recall diff` into the real `git apply`, and give the warnings."""
    patch = home.path / "changes.patch"
    with patch.open("wb") as file:
        done = home.run("diff", *arguments, stdout=file, cwd=cwd or folder)
    home.git(folder, "apply", patch)
    return done.stderr


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in paths}


def cites(home, *arguments, **options):
    return [change["cite"] for change in home.json("diff", *arguments, **options)["changes"]]


@pytest.mark.parametrize("harness", MODELS)
@marks.git
def test_git_applies_a_session_in_another_clone(home, shop, harness):
    second = CART.replace("line 3\n", "three\n")
    session = home.session(
        "one",
        "rename the lines",
        replaced(shop / "cart.py", CART, "line 3\n", "three\n"),
        replaced(shop / "cart.py", second, "line 9\n", "never\n", failed=True),
        user("and take notes"),
        replaced(shop / "cart.py", second, "line 17\n", "-- seventeen\n"),
        on_disk(shop / "my docs/né.md", None, "# Notes\n"),
        cwd=shop,
        harness=harness,
    )
    clone = home.repository("clone", REMOTE)
    (clone / "cart.py").write_bytes(CART.encode())
    assert apply(home, clone, session.ref) == "warning: left out 1 failed change: --failed shows all\n"
    assert files_in(clone) == {"cart.py": second.replace("line 17", "-- seventeen"), "my docs/né.md": "# Notes\n"}


@pytest.mark.parametrize("harness", MODELS)
@marks.git
def test_git_applies_random_edits(home, shop, harness):
    chance = random.Random(harness)
    events = []
    expected = {}
    for number in range(6):
        path = f"{shop}/file{number}.txt"
        content = None
        for _ in range(8):
            events.append(event := random_edit(chance, harness, path, content))
            if not event.failed:
                path = event.moved_to or path
                content = event.disk[1]
        expected[os.path.basename(path)] = content
    session = home.session("one", "go", *events, cwd=shop, harness=harness)
    assert "only a comment" not in apply(home, shop, session.ref)
    assert files_in(shop) == expected


@pytest.mark.parametrize(("start", "ending"), [("", "\r\n"), ("\ufeff", "\n")])
def test_the_checkout_supplies_what_the_record_hides(home, shop, start, ending):
    before = start + CART.replace("\n", ending)
    (shop / "cart.py").write_bytes(before.encode())
    session = home.session("one", "go", replaced(shop / "cart.py", CART, "line 3", "three"), cwd=shop, harness="pi")
    assert apply(home, shop, session.ref) == ""
    assert files_in(shop) == {"cart.py": before.replace("line 3", "three")}


@marks.git
def test_git_applies_moves_and_deletions(home, shop):
    (shop / "old.py").write_bytes(CART.encode())
    (shop / "gone.py").write_text("unused\n")
    session = home.session(
        "one",
        "tidy up",
        replaced(shop / "old.py", CART, "line 5\n", "five\n", moved_to=shop / "src/new.py"),
        on_disk(shop / "old.py", None, "another\n"),
        on_disk(shop / "gone.py", "unused\n", None),
        on_disk(shop / "scratch.py", None, "try\n"),
        on_disk(shop / "scratch.py", "try\n", None),
        cwd=shop,
        harness="codex",
    )
    assert apply(home, shop, session.ref) == ""
    assert files_in(shop) == {"src/new.py": CART.replace("line 5\n", "five\n"), "old.py": "another\n"}


@marks.git
def test_what_git_cannot_take_is_a_comment_and_the_rest_applies(home, shop):
    blog = home.repository("blog")
    session = home.session(
        "one",
        "go",
        on_disk(shop / "a.py", None, "one\n"),
        edit(shop / "unknown.py", "was", "is"),
        edit(shop / "unknown.py", "is", "will be"),
        on_disk(blog / "post.md", None, "Hello\n"),
        cwd=shop,
    )
    unknown, outside = apply(home, shop, session.ref).splitlines()
    assert f"unknown.py, {session.ref}:3 and 1 later change: only a comment" in unknown
    assert "outside the checkout" in outside
    assert "# +will be\n" in (home.path / "changes.patch").read_text()
    assert files_in(shop) == {"a.py": "one\n"}
    apply(home, blog, session.ref)
    assert files_in(blog) == {"post.md": "Hello\n"}


def test_a_range_a_cite_a_glob_and_pages_select_changes(home, shop):
    session = home.session(
        "one",
        "first",
        write(shop / "src/a.py", "a\n"),
        write(shop / "app/[id]/page.tsx", "b\nc\n"),
        user("second"),
        edit(shop / "src/a.py", "x", "y", failed=True),
        write(shop / "src/deep/c.py", "d\n"),
        cwd=shop,
    )
    ref = session.ref
    a, page, failed, c = cites(home, ref, "--failed")
    assert cites(home, ref) == [a, page, c]
    assert cites(home, page) == cites(home, ref, "--file", "app/[id]/page.tsx") == [page]
    assert cites(home, f"{ref}:1") == cites(home, f"{ref}:2-4") == [a, page]
    assert (cites(home, failed), cites(home, failed, "--failed")) == ([], [failed])
    assert cites(home, ref, "--file", "*.py") == cites(home, ref, "--file", "src") == [a, c]
    assert cites(home, ref, "--file", "src/*.py") == [a]
    first = home.json("diff", ref, "--limit", 2)
    assert cites(home, ref, "--offset", first["nextOffset"]) == [c]
    assert first["changes"][1]["prompt"] == {"cite": f"{ref}:1", "text": "first"}
    assert home.run("diff", ref, "--stat").stdout.endswith("3 changes to 3 files: 4 lines added, 0 removed\n")
    assert home.refs("first", "--file", "src/**/c.*") == [ref]
    assert home.refs("first", "--file", "*.rs") == []


def test_a_file_s_history_crosses_harnesses_clones_and_moves_and_outlives_them(home, shop):
    clone = home.repository("clone", REMOTE)
    other = home.repository("other", "https://example.org/acme/other.git")
    one = home.session("one", "write it", on_disk(clone / "old.py", None, CART), cwd=clone)
    move = replaced(shop / "old.py", CART, "line 5\n", "five\n", moved_to=shop / "new.py")
    two = home.session("two", "move it", move, cwd=shop, harness="codex", started=LATER)
    home.session("three", "a namesake", write(other / "new.py", "x\n"), cwd=other, harness="pi")
    history = home.json("diff", "new.py", cwd=shop)["changes"]
    assert [(change["ref"], change["action"]) for change in history] == [(one.ref, "create"), (two.ref, "move")]
    assert "its history goes on as" in home.run("diff", "old.py", cwd=shop).stderr
    delete_session(one)
    shutil.rmtree(clone)
    apply(home, shop, "new.py")
    assert files_in(shop) == {"new.py": CART.replace("line 5\n", "five\n")}


def test_a_fork_s_copy_counts_once_and_its_cite_always_works(home, shop):
    home.configure("archive.keep = []")
    parent = home.session("parent", "start", write(shop / "a.py", "quokka\n"), cwd=shop)
    own = [user("go on"), write(shop / "b.py", "b\n")]
    fork = home.session("fork", *own, cwd=shop, parent=parent, relation="fork", started=LATER)
    assert cites(home, fork.ref) == [f"{fork.ref}:4"]
    assert f"recall diff {parent.ref}" in home.run("diff", fork.ref).stderr
    assert cites(home, "a.py", cwd=shop) == [f"{parent.ref}:2"]
    assert cites(home, f"{fork.ref}:1-4") == [f"{fork.ref}:2", f"{fork.ref}:4"]
    delete_session(parent)
    assert cites(home, "a.py", cwd=shop) == cites(home, f"{fork.ref}:2") == [f"{fork.ref}:2"]
    pointer = next(line for line in home.run("quokka").stdout.splitlines() if "recall diff" in line)
    assert "+quokka\n" in home.run(*pointer.split()[1:]).stdout


def test_a_terminal_gets_colour_the_prompt_and_no_escape_from_the_file(home, shop):
    session = home.session("one", "ring the bell", write(shop / "a.py", "\x1b]0;title\x07\n"), cwd=shop)
    ours, theirs = marks.open_terminal()
    home.run("diff", session.ref, stdout=theirs)
    shown = os.read(ours, 4000).decode()
    assert "> ring the bell" in shown
    assert "\x1b[32m+␛]0;title␇" in shown
    home.run("diff", session.ref, stdout=theirs, env={"LINES": "3", "PAGER": f"tee {home.path}/paged"})
    assert "wrote a.py" in (home.path / "paged").read_text()
    os.close(ours)
    os.close(theirs)


def test_bad_input_is_told_its_cause(home, shop):
    ref = home.session("one", "go", write(shop / "src/cart.py", "a\n"), read(shop / "seen.py"), cwd=shop).ref
    (shop / "logo.png").write_bytes(b"\x89PNG\0\0")
    causes = {
        f"{ref}:9-3": "ends before it starts",
        f"{ref}:a-b": "has a bad range",
        f"{ref}:99": "has no entry 99",
        "s_0123456789ab": "no session has a ref",
        "cart.py": f"no session changed {shop}/cart.py. Did you mean:\n  {shop}/src/cart.py",
        "seen.py": "none changed it",
        "src/": "is a folder",
        "src/cart.py:1": "use `recall blame`",
        "*.py": "--file GLOB",
        "../notes.txt": "outside any Git project",
        "logo.png": "is a binary file",
    }
    for target, cause in causes.items():
        done = home.run("diff", target, cwd=shop, code=None)
        assert done.returncode and cause in done.stderr, target


def test_a_line_that_is_no_valid_command_is_a_search(home):
    session = home.session("one", "the diff viewer would crash, so blame and recover the viewer")
    for words in (
        "diff viewer crash",
        "diff viewer",
        "diff",
        "blame viewer",
        "recover the viewer",
        "diff --deep crash",
    ):
        assert session.ref in home.run(*words.split()).stdout, words


def test_a_confined_caller_sees_only_its_project(home, shop):
    other = home.repository("other")
    ours = home.session("ours", "go", write(shop / "cart.py", "a\n"), cwd=shop)
    changes = [write(other / "carts.py", "b\n"), edit(shop / "cart.py", "a", "c")]
    theirs = home.session("theirs", "go", *changes, cwd=other, started=LATER)
    (other / "logo.png").write_bytes(b"\0")
    assert len(home.api(cwd=shop).diff("cart.py").changes) == 2
    confined = home.api(cwd=shop, confined=True)
    assert [change.ref for change in confined.diff("cart.py").changes] == [ours.ref]
    for target in (theirs.ref, f"{theirs.ref}:2", "../other/carts.py", "../other/logo.png", "../other", "carts.py"):
        with pytest.raises(RecallError) as raised:
            confined.diff(target)
        assert raised.value.type == "not_found"
        assert str(other) not in str(raised.value)


def test_sql_has_the_changes_and_the_commits(home, shop):
    commit = command("git commit -m 'Add the cart'", "[main 1a2b3c4] Add the cart\n 1 file changed")
    events = [write(shop / "a.py", "a\nb\n"), edit(shop / "b.py", failed=True), commit]
    ref = home.session("one", "add it", *events, cwd=shop).ref

    def rows(statement):
        return [line.split() for line in home.run("sql", statement).stdout.splitlines()[1:]]

    assert rows("select cite, added, prompt_cite from changes where applied") == [[f"{ref}:2", "2", f"{ref}:1"]]
    assert rows("select count(*) from changes") == [["2"]]
    assert rows("select path from files") == [[f"{shop}/a.py"]]
    assert rows("select ref, hash from commits") == [[ref, "1a2b3c4"]]
