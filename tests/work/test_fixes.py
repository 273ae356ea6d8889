import pytest

from recall.work.scripts import Script
from tests.transcripts import command, edit, rewind, user, write

FAILURE = command("pytest -q", "QuokkaError: not fed", failed=True)


@pytest.mark.parametrize(
    ("failed", "passed", "counts"),
    [
        ("make", "cd /work/shop && make 2>&1", True),
        ("make 2>&1 | tail -5", "timeout 60 make", True),
        ("make", "npm install && CI=1 make && echo done", True),
        ("make", "set -o pipefail; make | tail", True),
        ("make", "set -e\nmake\necho done", True),
        ("make | grep ok", "make | grep ok", True),
        ("make", "make || exit 1", True),
        ("make", "cat <<-EOF\n\n \n\tEOF\nmake", True),
        ("make", "echo $(date && make", False),
        ("make", "make 2>&1 | tail", False),
        ("set -o pipefail; make | tail", "make | tail", False),
        ("make", "make || true", False),
        ("make", "test -f x || make", False),
        ("make", "make; echo $?", False),
        ("make", "make &", False),
        ("make", "make clean", False),
        ("make", "echo 'a && make'", False),
        ("lint && make", "make", False),
        ("cd api && make", "cd web && make", False),
        ("python <<EOF\none\nEOF", "python <<EOF\ntwo\nEOF", False),
        ("for x in a; do one; done", "for x in a; do two; done", False),
    ],
)
def test_which_success_answers_a_failure(failed, passed, counts):
    assert Script(passed).succeeds_where(Script(failed)) is counts


@pytest.mark.parametrize("harness", ["claude", "codex", "pi"])
def test_an_error_hit_holds_the_work_up_to_the_next_success(home, harness):
    work = [command("cat a.py | head"), edit("/work/shop/b.py", failed=True), edit("/work/shop/a.py", "starve", "feed")]
    work += [command("sed -i s/a/b/ c.py"), command("cd /work/shop && pytest -q"), edit("/work/shop/later.py")]
    home.session("one", user("test it"), edit("/work/shop/earlier.py"), FAILURE, *work, harness=harness)
    fix = home.hits("QuokkaError")[0]["fix"]
    assert [change["path"] for change in fix["changes"]] == ["/work/shop/a.py"]
    assert [one["text"] for one in fix["commands"]] == ["sed -i s/a/b/ c.py"]
    assert fix["success"]["text"] == "cd /work/shop && pytest -q"
    text = home.run("search", "QuokkaError").stdout
    assert all(part in text for part in ("changed: a.py", "ran: sed", f"passed at {fix['success']['cite']}"))


def test_an_abandoned_success_fixes_nothing_and_only_errors_have_the_field(home):
    home.session("one", user("zebra"), FAILURE, user("again"), command("pytest -q"), rewind(), user("leave it"))
    assert home.hits("QuokkaError")[0]["fix"] is None
    assert "fix" not in home.hits("zebra")[0]


def test_a_long_fix_keeps_its_ends_and_says_so(home):
    changes = [write(f"/work/shop/{number}.py", "line\n" * 2000) for number in range(14)]
    home.session("one", user("go"), FAILURE, *changes, command("pytest -q"))
    fix = home.hits("QuokkaError")[0]["fix"]
    assert (len(fix["changes"]), fix["omitted"], fix["truncated"]) == (10, 4, True)
    assert fix["changes"][-1]["path"] == "/work/shop/13.py"
    assert max(len(change["diff"]) for change in fix["changes"]) <= 4000
