import os
from collections import Counter

import pytest

from benchmarks.authorship import score
from recall import RecallError
from recall.model.changes import FileChange
from recall.work.authors.undoing import Recorded, find_authors
from tests import marks
from tests.transcripts import edit, rewind, user, write

CART = """def total(rows):
    net = sum(price for name, price in rows)
    label = describe('total', net, currency='EUR')
    return round(net * 1.19, 2)
"""


@pytest.fixture
def shop(home):
    return home.repository("shop")


def record(home, shop, *changes, harness="claude"):
    """Each change gets a turn of its own, whose prompt is its number."""
    events = [event for number, change in enumerate(changes) for event in (user(f"step {number}"), change)]
    home.session("work", *events, cwd=str(shop), harness=harness)


def authors(home, shop, contents):
    lines = home.api(cwd=shop).blame("cart.py", contents=contents).lines
    return [line.change and int(line.change.prompt.text.split()[1]) for line in lines]


@pytest.mark.parametrize("harness", ["claude", "codex", "pi", "opencode", "grok"])
def test_a_line_belongs_to_the_change_that_wrote_it_not_one_that_kept_it(home, shop, harness):
    old = "    net = sum(price for name, price in rows)"
    new = old + "\n    net -= discount_for(rows)"
    record(home, shop, write(shop / "cart.py", CART), edit(shop / "cart.py", old, new), harness=harness)
    assert authors(home, shop, CART.replace(old, new)) == [0, 0, 1, 0, 0]


def test_a_rewrite_gets_only_its_new_lines(home, shop):
    later = CART + "RATES = load_rates()\n"
    record(home, shop, write(shop / "cart.py", CART), write(shop / "cart.py", later))
    assert authors(home, shop, later) == [0, 0, 0, 0, 1]


def test_a_rewrite_of_an_older_file_is_not_given_its_old_lines(home, shop):
    old = "".join(CART.splitlines(keepends=True)[:3]).rstrip()
    edited = CART.replace(old, old + "\n    net -= discount_for(rows)")
    record(
        home,
        shop,
        edit(shop / "cart.py", old, old + "\n    net -= discount_for(rows)"),
        write(shop / "cart.py", edited),
    )
    assert authors(home, shop, edited) == [None, None, None, 0, None]


def test_a_piece_that_starts_after_the_indentation_keeps_its_line(home, shop):
    old = "return round(net * 1.19, 2)"
    new = f"check_limits(net)\n    {old}"
    record(home, shop, write(shop / "cart.py", CART), edit(shop / "cart.py", old, new))
    assert authors(home, shop, CART.replace(old, new)) == [0, 0, 0, 1, 0]


@pytest.mark.parametrize(("action", "author"), [("create", 0), ("modify", None)])
def test_overwriting_an_unrecorded_file_proves_nothing(action, author):
    whole = Recorded(FileChange(path="cart.py", action=action, form="whole"), "@@\n+rates = load_rates()\n")
    assert find_authors(["rates = load_rates()"], [whole]) == [author]


def test_a_rename_everywhere_takes_each_line_that_it_altered():
    created = Recorded(FileChange(path="f", action="create"), "@@\n+rows = []\n+limit = 10\n+print(len(rows))\n")
    renamed = Recorded(FileChange(path="f", form="everywhere"), "@@\n-rows\n+items\n")
    assert find_authors(["items = []", "limit = 10", "print(len(items))"], [created, renamed]) == [1, 0, 1]


def test_a_moved_line_stays_its_writers(home, shop):
    first, second, third, last = CART.splitlines()
    moved = edit(shop / "cart.py", f"{second}\n{third}", f"{third}\n{second}")
    record(home, shop, write(shop / "cart.py", CART), moved)
    assert authors(home, shop, "\n".join([first, third, second, last])) == [0] * 4


def test_it_survives_a_formatter_crlf_and_a_bom(home, shop):
    record(home, shop, write(shop / "cart.py", CART))
    wrapped = 'describe(\n\t\t"total",\n\t\tnet,\n\t\tcurrency="EUR",\n\t)'
    formatted = CART.replace("describe('total', net, currency='EUR')", wrapped).replace("    ", "\t")
    assert authors(home, shop, "\ufeff" + formatted.replace("\n", "\r\n")) == [0] * 8


def test_lines_written_or_edited_by_hand_are_nobodys(home, shop):
    record(home, shop, write(shop / "cart.py", CART))
    assert authors(home, shop, "import os\n" + CART.replace("1.19", "1.07")) == [None, 0, 0, 0, None]


def test_a_line_that_could_be_either_of_two_is_nobodys(home, shop):
    record(home, shop, edit(shop / "cart.py", "    return 0", "    return None"))
    assert authors(home, shop, "def a():\n    return None\ndef b():\n    return None\n") == [None] * 4


def test_a_replacement_within_a_line_takes_the_line(home, shop):
    record(home, shop, write(shop / "cart.py", CART), edit(shop / "cart.py", "1.19", "1.07"))
    assert authors(home, shop, CART.replace("1.19", "1.07")) == [0, 0, 0, 1]


def test_a_failed_change_wrote_nothing_and_an_abandoned_one_may_have(home, shop):
    path = shop / "cart.py"
    failed = edit(path, "limit = 1", "limit = read_limit()", failed=True)
    events = [user("step 0"), failed, user("step 1"), edit(path, "rate = 1", "rate = read_rate()"), rewind(), "step 2"]
    home.session("work", *events, cwd=str(shop))
    assert authors(home, shop, "limit = read_limit()\nrate = read_rate()\n") == [None, 1]


def test_secrets_are_masked_and_lines_keep_their_numbers(home, shop):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    body = "MIIEowIBAAKCAQEA" + "x7Yq" * 12
    key = f"-----BEGIN RSA PRIVATE KEY-----\n{body}\n{body}\n-----END RSA PRIVATE KEY-----\n"
    content = f"client = connect('{token}')\n{key}{CART}"
    record(home, shop, write(shop / "cart.py", content))
    (shop / "cart.py").write_text(content)
    lines = home.json("blame", "cart.py", cwd=shop)["lines"]
    assert token not in str(lines) and body not in str(lines)
    assert [line["text"] for line in lines[5:]] == CART.splitlines()
    assert lines[0]["change"] and all(line["change"] for line in lines[5:])


def test_text_groups_lines_under_their_prompt_and_disarms_control_characters(home, shop):
    record(home, shop, write(shop / "cart.py", CART))
    (shop / "cart.py").write_bytes(CART.encode() + b"caf\xe9 \x1b[2J\n")
    shown = home.run("blame", "cart.py:3-9", cwd=shop).stdout
    assert shown.count("> step 0") == 1 and "def total" not in shown
    assert "4 │     return round" in shown and "5 ┆ caf\ufffd ␛[2J" in shown


@marks.posix_names
def test_contents_come_from_standard_input_and_a_name_may_hold_a_colon(home, shop):
    record(home, shop, write(shop / "a:1", CART))
    (shop / "a:1").write_text(CART)
    assert len(home.json("blame", "a:1", cwd=shop)["lines"]) == 4
    (line,) = home.json("blame", "a:1:2", "--contents", "-", stdin="import os\n" + CART, cwd=shop)["lines"]
    assert (line["line"], line["text"], line["change"]["prompt"]["text"]) == (2, "def total(rows):", "step 0")


def test_a_large_change_is_whole_only_at_its_first_line(home, shop):
    content = "".join(f"setting_{number} = {number}\n" for number in range(2000))
    record(home, shop, write(shop / "cart.py", content))
    (shop / "cart.py").write_text(content)
    first, *others = [line["change"] for line in home.json("blame", "cart.py", cwd=shop)["lines"]]
    assert "+setting_1999" in first["diff"]
    assert {(change["cite"], change["diff"]) for change in others} == {(first["cite"], "")}


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("gone.py", "recall recover gone.py"),
        (".", "is a folder"),
        ("logo.png", "binary file"),
        pytest.param("pipe", "not a regular file", marks=marks.special_files),
        ("cart.py:0", "counted from 1"),
        ("cart.py:3-2", "ends before it starts"),
        ("cart.py:5", "has 4 lines"),
        ("cart.py:1,3", "not a range"),
    ],
)
def test_bad_targets_are_explained(home, shop, target, message):
    (shop / "cart.py").write_text(CART)
    (shop / "logo.png").write_bytes(b"\x89PNG\0\0")
    if target == "pipe":
        os.mkfifo(shop / "pipe")
    with pytest.raises(RecallError, match=message):
        home.api(cwd=shop).blame(target)


@pytest.mark.parametrize("target", ["../notes.txt", "link", "../absent.txt"])
@marks.symlinks
def test_a_confined_caller_reads_nothing_outside_its_project(home, shop, target):
    record(home, shop, write(shop / "cart.py", CART))
    (shop / "cart.py").write_text(CART)
    (home.path / "notes.txt").write_text("private\n")
    (shop / "link").symlink_to(home.path / "notes.txt")
    confined = home.api(cwd=shop, confined=True)
    assert confined.blame("cart.py").lines[0].change
    with pytest.raises(RecallError) as refused:
        confined.blame(target)
    assert refused.value.type == "out_of_scope"


def test_simulated_histories_get_few_wrong_or_missing_answers():
    tally = sum((score(seed, edits=20, by_hand=0.3, formatted=True) for seed in range(5)), Counter())
    assert tally["answers"] > 300
    assert tally["wrong"] <= tally["answers"] * 0.01
    assert tally["missed"] <= tally["written"] * 0.05
