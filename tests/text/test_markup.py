import pytest

from recall.text.markup import plain, without_marks


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("# Plan Use *one* `pool`, **`open()`** and ~~two~~", "Plan Use one pool, open() and two"),
        ("Done. ## ✅ Result ### 1. Tests _all of them_", "Done. ✅ Result 1. Tests all of them"),
        ("See [the `api` notes](https://example.org/a_(b)) now", "See the api notes now"),
        ("Sizes: | a | b | |---|:--:| | 1 | `x | y` | | 3 | 4 | Next", "Sizes: a · b; 1 · x | y; 3 · 4 Next"),
        ("Run: ```sh ls *a* # All `x` ``` then *stop*", "Run: ls *a* # All `x` then stop"),
        ("…size` is **low** and `other…", "…size is low and other…"),
        ("**Serve from public/** 2. **Then rest", "Serve from public/ 2. Then rest"),
        ("…low** and **Very hi…", "…low and Very hi…"),
        ("## Plan\n\n```py\n# Note\n\n*a*\n```\n| `a` | b |", "Plan\n\n```py\n# Note\n\n*a*\n```\n| a | b |"),
    ],
)
def test_marks_go(written, shown):
    assert plain(written) == shown


@pytest.mark.parametrize(
    "code",
    [
        "__init__ _private_ a*b*c 2 * 3 * 4 x**2 + y**2",
        "f(*args, **kwargs) and g(*args, **kwargs)",
        "src/*.py lib/*.js **/*.ts src/**/x *.md *.txt",
        "int *a, *b; handlers[name](event.type)",
        "cat a | sort | uniq || true # Keep going",
        "now=`date` const s = `a ${b}` #12 C# #include",
    ],
)
def test_code_stays(code):
    assert plain(code) == code


def test_highlights_follow_their_words_and_keep_an_address():
    text, highlights = without_marks("**a** [b](http://c.org) `d`", [(17, 18), (25, 26)])
    assert text == "a b (http://c.org) d"
    assert [text[start:end] for start, end in highlights] == ["c", "d"]
