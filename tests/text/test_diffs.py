import random
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recall.text import alignment, diffs
from recall.text.diffs import apply_hunks, compare, fragment_hunk, fragments_of, read_hunks, replace_text, write_hunks
from tests import marks

PIECES = ["a\n", "b\n", "\n", "a\r\n", "\r", " a\n", "-- a\n", "++\n", "@@\n", "\\ x\n", "\f", "é\u2028", "a"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(texts, texts, st.integers(1, 4))
def test_written_hunks_turn_one_text_into_the_other(before, after, context):
    hunks = compare(before, after, context)
    assert read_hunks(write_hunks(hunks)) == hunks
    assert apply_hunks(before, hunks) == (after, True)


@given(texts, texts)
def test_a_fragment_survives_being_written(old, new):
    (hunk,) = read_hunks(write_hunks([fragment_hunk(old, new)]))
    assert fragments_of(hunk) == (old, new)


def mutated(chance, lines, count):
    lines = list(lines)
    for _ in range(count):
        start = chance.randrange(len(lines) + 1)
        lines[start : start + chance.randrange(3)] = chance.choices(PIECES, k=chance.randrange(3))
    return lines


@pytest.mark.parametrize("variety", [2, 30, 5000])
def test_large_files_are_compared_correctly(variety):
    chance = random.Random(variety)
    for _ in range(10):
        lines = [f"{chance.randrange(variety)}\n" for _ in range(1500)]
        before, after = "".join(lines), "".join(mutated(chance, lines, 40))
        assert apply_hunks(before, compare(before, after)) == (after, True)


@marks.git
def test_git_applies_what_is_written(home):
    chance = random.Random(1)
    folder = home.repository("files")
    wanted = {}
    patch = ""
    for number in range(200):
        lines = chance.choices(PIECES, k=chance.randrange(40))
        before, after = "".join(lines), "".join(mutated(chance, lines, 3))
        (folder / str(number)).write_bytes(before.encode())
        wanted[str(number)] = after.encode()
        if before != after:
            patch += f"diff --git a/{number} b/{number}\n--- a/{number}\n+++ b/{number}\n"
            patch += write_hunks(compare(before, after))
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch.encode(), cwd=folder, env=home.env, check=True)
    assert {name: (folder / name).read_bytes() for name in wanted} == wanted


def test_work_grows_with_the_file_and_not_with_its_square(monkeypatch):
    work = []
    closely = alignment._closely
    monkeypatch.setattr(alignment, "_closely", lambda old, new: work.append(len(old) * len(new)) or closely(old, new))
    monkeypatch.setattr(diffs, "_TOLERANCES", [lambda line: work.append(1) or line])
    before = "".join(f"line {n}\n" for n in range(20_000))
    after = "".join(f"line {n}\n" if n % 10 else "changed\n" for n in range(20_000))
    hunks = [diffs.Hunk(hunk.lines) for hunk in compare(before, after)]
    assert len(hunks) == 2000
    assert apply_hunks(before, hunks) == (after, True)
    assert sum(work) < 5 * 20_000


@pytest.mark.parametrize(
    ("text", "diff", "result"),
    [
        ("a\r\nb\r\n", "@@\n a\n-b\n+c\n", ("a\r\nc\r\n", True)),
        ("a\n", "@@\n+b\n", ("a\nb\n", True)),
        ("x\na\n", "@@ -1 +1 @@\n-a\n+b\n", ("x\nb\n", False)),
        ("a\na\n", "@@\n-a\n+b\n", ("b\na\n", False)),
        ("  a\n", "@@\n-a\n+b\n", ("b\n", False)),
        ("a\n", "@@ -0,0 +1 @@\n+b\n", ("b\na\n", False)),
        ("a\nc\n", "@@ -1 +1 @@\n-a\n+b\n\\ No newline at end of file\n", ("b\nc\n", False)),
        ("a\n", "@@\n-z\n+b\n", None),
    ],
)
def test_only_a_hunk_that_fits_to_the_letter_is_verified(text, diff, result):
    assert apply_hunks(text, read_hunks(diff)) == result


def test_a_replacement_is_verified_only_where_its_place_is_certain():
    assert replace_text("a = 1\r\nb\r\n", "1\nb", "2\nc", everywhere=False) == ("a = 2\r\nc\r\n", True)
    assert replace_text("a a", "a", "b", everywhere=True) == ("b b", True)
    assert replace_text("a a", "a", "b", everywhere=False) == ("b a", False)
    assert replace_text("a", "", "b", everywhere=False) is None
