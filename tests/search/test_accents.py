from unicodedata import normalize

import pytest

from tests.transcripts import command, edit


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_composed_and_decomposed_accents_are_one_spelling(home, stored, typed):
    words = normalize(stored, "été à Zürich 한국어 がっこう")
    folder = normalize(stored, "/work/café")
    change = edit(f"{folder}/{normalize(typed, 'é')}/{normalize(stored, 'résumé.md')}", "a", "b")
    output = command("cat menu", normalize(stored, "crème brûlée"))
    written = home.session("a", words, "ok", change, output, cwd=folder, branch=normalize(stored, "fix/größe"))
    home.session("b", "other", "ok")
    home.run("remember", "--global", words)
    recall = home.api()
    for match in ("smart", "words", "literal", "regex"):
        for word in ("Zürich", "한국어", "がっこう"):
            found = recall.search(normalize(typed, word), match=match)
            for [hit] in (found.sessions.results, found.memories.results):
                marked = "".join(hit.excerpt[start:end] for start, end in hit.highlights)
                assert normalize("NFC", marked) == word, match
        assert len(recall.search(normalize(typed, "brûlée"), match=match, deep=True).sessions.results) == 1
    filters = [("file", "café/é/résumé.md"), ("file", "r?sumé.*"), ("path", "/work/café"), ("branch", "fix/größe")]
    for name, value in [*filters, ("project", "café")]:
        assert [one.ref for one in recall.sessions(**{name: normalize(typed, value)}).results] == [written.ref], name


def test_a_ligature_of_several_words_beside_a_decomposed_accent_breaks_no_search(home):
    home.session("one", "zeppelin e\u0301 \ufdfa", "ok")
    (hit,) = home.api().search("zeppelin").sessions.results
    assert [hit.excerpt[start:end] for start, end in hit.highlights] == ["zeppelin"]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("ทำงานน้ำไฟฟ้า", "ไฟฟ้า"),
        ("ｶﾞｲﾄﾞを検索する", "検索"),
        ("ｶﾞｲﾄﾞを検索する", "ｶﾞｲﾄﾞ"),
        ("ㅋㅋㅠㅠ배포실패", "배포"),
        ("\ufdfa文字列", "文字"),
    ],
)
def test_a_letter_that_folding_splits_or_joins_shifts_no_highlight(home, text, word):
    home.session("one", text, "ok")
    (hit,) = home.api().search(word).sessions.results
    assert "".join(hit.excerpt[start:end] for start, end in hit.highlights) == word
