import os

import pytest

from recall.work.shell_edits import may_change
from tests import marks
from tests.transcripts import command, delete_session, edit, on_disk, rewind, user, write

PATH = "/work/shop/src/cart.py"
LATER = 1_780_001_000


def recovered(home, *options, **more):
    return home.json("recover", PATH, *options, **more)


def test_a_pipe_gets_the_bytes(home):
    content = "a\r\n\x1b[2Jé"
    home.session("one", "go", write(PATH, content))
    with (home.path / "piped").open("wb") as file:
        assert home.run("recover", PATH, stdout=file).stderr == ""
    assert (home.path / "piped").read_bytes() == content.encode()


def test_a_terminal_gets_no_escapes(home):
    home.session("one", "go", write(PATH, "a\r\n\x1b[2Jé"))
    ours, theirs = marks.open_terminal()
    done = home.run("recover", PATH, stdout=theirs)
    assert os.read(ours, 100) == "a\r\né\r\n".encode()
    assert "control characters" in done.stderr
    os.close(ours)
    os.close(theirs)


@marks.symlinks
def test_output_does_not_fill_a_dangling_link(home):
    home.session("one", "go", write(PATH, "new\n"))
    (home.path / "dangling").symlink_to("nowhere")
    assert recovered(home, "--output", "dangling", code=1)["error"]["type"] == "exists"
    assert not (home.path / "nowhere").exists()


def test_output_overwrites_only_with_force(home):
    home.session("one", "go", write(PATH, "new\n"))
    kept = home.path / "kept"
    kept.write_text("old")
    kept.chmod(0o750)
    mode = kept.stat().st_mode
    assert recovered(home, "--output", "kept", code=1)["error"]["type"] == "exists"
    assert kept.read_text() == "old"
    assert home.run("recover", PATH, "--output", "kept", "--force").stdout == ""
    assert (kept.read_text(), kept.stat().st_mode) == ("new\n", mode)
    assert "cannot write" in home.run("recover", PATH, "--output", "no/folder", code=1).stderr
    assert "not a regular file" in home.run("recover", PATH, "--output", ".", "--force", code=1).stderr
    home.run("recover", PATH, "--force", code=2)


def test_at_takes_a_cite_or_a_session(home):
    first = home.session("one", "go", write(PATH, "a\n"), edit(PATH, "a", "b"))
    home.session("two", "go", edit(PATH, "b", "c"), harness="pi", started=LATER)
    assert recovered(home)["content"] == "c\n"
    assert recovered(home, "--at", first.ref)["content"] == "b\n"
    found = recovered(home, "--at", f"{first.ref}:2")
    wanted = {"path": PATH, "content": "a\n", "cite": f"{first.ref}:2", "exact": True, "reasons": [], "warnings": []}
    assert found == wanted
    assert "no change" in home.run("recover", PATH, "--at", f"{first.ref}:1", code=1).stderr
    assert "no entry 99" in home.run("recover", PATH, "--at", f"{first.ref}:99", code=1).stderr
    assert "range" in home.run("recover", PATH, "--at", f"{first.ref}:1-2", code=2).stderr


def test_a_deleted_file_comes_back(home):
    home.session("one", "go", on_disk(PATH, "gone\n", None), harness="codex")
    found = recovered(home)
    assert (found["content"], found["exact"]) == ("gone\n", True)


def test_edits_alone_are_not_recoverable(home):
    home.session("one", "go", edit(PATH))
    error = recovered(home, code=1)["error"]
    assert error["type"] == "not_recoverable"
    assert f"recall diff {PATH}" in error["message"]


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ([edit(PATH, "absent", "x")], ":3 did not fit"),
        ([command("sed -i s/z/y/ src/cart.py")], ":3 may have changed the file"),
        ([user("try"), edit(PATH, "z", "y"), rewind(), user("no")], "rewound"),
    ],
)
def test_a_doubt_is_named_until_the_file_is_whole_again(home, events, reason):
    home.session("one", "go", write(PATH, "a\nz\n"), *events, edit(PATH, "a", "b"), harness="pi")
    done = home.run("recover", PATH)
    assert done.stdout.startswith("b\n")
    assert reason in done.stderr
    assert not recovered(home)["exact"]
    home.session("two", "go", on_disk(PATH, "b\nq\n", "c\nq\n", "b", "c"), started=LATER)
    found = recovered(home)
    assert (found["content"], found["exact"]) == ("c\nq\n", True)


def test_a_command_in_another_session_counts(home):
    home.session("one", "go", write(PATH, "a\n"), edit(PATH, "a", "b", at=LATER + 500), harness="pi")
    other = home.session("two", "go", command("ruff format ."), started=LATER)
    home.session("elsewhere", "go", command("ruff format ."), started=LATER, cwd="/work/other")
    assert recovered(home)["reasons"] == [f"the command at {other.ref}:2 may have changed the file: ruff format ."]


def test_a_lost_edit_counts_even_after_the_last_change(home):
    session = home.session("one", "go", write(PATH, "a\n"), edit(PATH, "a", "b"), harness="pi")
    session.path.write_text(session.path.read_text().replace("oldText", "unheardOf"))
    assert f"the edit at {session.ref}:3 is left out" in recovered(home)["reasons"][0]
    assert recovered(home, "--at", f"{session.ref}:2")["exact"]


def test_changes_in_another_clone_are_not_mixed_in(home):
    one, two = (home.repository(name, "https://example.org/shop.git") for name in ("one", "two"))
    home.session("one", "go", write(one / "f", "a\nz\n"), edit(one / "f", "a", "b", at=LATER + 500), cwd=one)
    other = home.session("two", "go", edit(two / "f", "z", "y"), cwd=two, started=LATER)
    found = home.json("recover", one / "f")
    assert (found["content"], found["exact"]) == ("b\nz\n", False)
    assert f"{other.ref}:2" in found["reasons"][0]


def test_secrets_come_only_from_a_live_transcript_on_request(home):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    session = home.session("one", "go", write(PATH, f"token = {token}\n"))
    masked = recovered(home)
    assert token not in masked["content"]
    assert "--unmasked" in masked["reasons"][0]
    plain = recovered(home, "--unmasked")
    assert (plain["content"], plain["exact"]) == (f"token = {token}\n", True)
    assert token.encode() not in home.stored_bytes()
    delete_session(session)
    expired = recovered(home, "--unmasked")
    assert (expired["content"], expired["exact"]) == (masked["content"], False)


def test_the_index_serves_when_nothing_else_can(home, monkeypatch):
    home.session("one", "go", write(PATH, "a\n"), edit(PATH, "a", "b"))
    monkeypatch.setattr("recall.work.recover.read_again", lambda *_, **__: None)
    found = home.api().recover(PATH)
    assert found.content == "b\n"
    assert "only the index" in found.warnings[0].message


@pytest.mark.parametrize(
    "script",
    [
        "sed -i.bak 's/a/b/' src/cart.py",
        "cd src && echo x >>cart.py",
        "cat > src/cart.py <<'EOF'\nx\nEOF",
        "cat <<EOF | tee src/*.py\nx\nEOF",
        "uv run ruff check --fix 2>&1",
        "ruff format . 2>/dev/null",
        "python -m black src",
        "npm run format",
        "bash -lc 'git stash'",
        "git checkout main",
        "git -C . checkout HEAD -- src/cart.py",
        "git reset --hard HEAD~1",
        "cp /tmp/cart.py src",
        'echo x > "$ROOT/src/cart.py"',
        "mv /tmp/new.py src/cart.py",
        "find src -name '*.py' -exec sed -i s/a/b/ {} +",
        "python3 - <<EOF\nPath('src/cart.py').write_text('')\nEOF",
    ],
)
def test_commands_that_may_change_the_file(script):
    assert may_change(script, "/work/shop", PATH)


@pytest.mark.parametrize(
    "script",
    [
        "sed -n 1,5p src/cart.py > /tmp/cart.py",
        "sed -i s/a/b/ src/other.py",
        "python src/cart.py 2>&1 | tee log",
        "cp src/cart.py /tmp/",
        "cp src/cart.py ~/backup/",
        "mv notes.txt src",
        "ruff format --check .",
        "cargo fmt",
        "grep -rn format src",
        "git commit -m 'fix; git stash > src/cart.py'",
        "git checkout -b topic && git stash list && git restore --staged .",
        "git checkout README.md",
        "cat > notes <<EOF\nrm src/cart.py\nEOF",
        "echo 'unclosed",
    ],
)
def test_commands_that_leave_it_alone(script):
    assert not may_change(script, "/work/shop", PATH)
