"""The work of a refresh or a search follows what changed or was asked for, and not all that is stored."""

import os
import re
import sys

from recall.index import purge
from recall.index.read import reader
from recall.reports import brief
from recall.storage.fulltext import FullText
from recall.text import terms
from recall.work import recover
from tests.index.test_debug import reasons
from tests.transcripts import assistant, command, dumps, edit, user, write


def old_session(home, name):
    written = home.session(name, "zeppelin", "Done.")
    written.path.write_text(re.sub(r'"version":"[^"]*"', '"version":"2.0.55"', written.path.read_text()))
    return written


def counted(monkeypatch, owner, name):
    calls = []
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args, **options: calls.append(args) or real(*args, **options))
    return calls


def lines_run(module, function, *args):
    """Of the module's folder. Unlike a time, this is the same on every machine."""
    folder = os.path.dirname(module.__file__)
    lines = 0

    def count(frame, event, _):
        nonlocal lines
        lines += event == "line"
        return count if frame.f_code.co_filename.startswith(folder) else None

    before = sys.gettrace()
    sys.settrace(count)
    try:
        function(*args)
    finally:
        sys.settrace(before)
    return lines


def test_an_old_claude_session_is_read_again_only_with_a_file_that_mentions_it(home):
    titled, _, neighbour = (old_session(home, name) for name in ("titled", "other", "neighbour"))
    home.run("index")
    new = home.session("new", "ballast", "Done.")
    assert reasons(home) == {str(new.path): "new"}

    leaf = re.findall(r'"uuid":"([^"]*)"', titled.path.read_text())[-1]
    titled.path.write_text(titled.path.read_text().replace(leaf, "only-here"))
    home.run("index")
    with neighbour.path.open("a") as file:
        file.write(dumps({"type": "summary", "summary": "Airships", "leafUuid": "only-here"}) + "\n")
    assert reasons(home) == {str(neighbour.path): "changed", str(titled.path): "a dependency changed"}
    assert home.refs("airships") == [titled.ref]

    neighbour.path.unlink()
    assert reasons(home)[str(titled.path)] == "a dependency changed"


def test_old_claude_sessions_do_not_each_look_at_all_the_others(home, monkeypatch):
    for number in range(40):
        old_session(home, f"old{number}")
    looks = counted(monkeypatch, os, "stat")
    assert home.api().index().indexed == 40
    assert sum(str(path).endswith(".jsonl") for path, *_ in looks) < 40 * 10


def test_tiny_sessions_do_not_each_rewrite_the_list_of_words(home, monkeypatch):
    for number in range(40):
        home.session(f"tiny{number}", "ballast" if number else "zeppelin", "Done.")
    rewrites = counted(monkeypatch, FullText, "learn")
    assert home.api().index().indexed == 40
    assert len(rewrites) < 20
    assert home.json("search", "zepelin")["corrections"] == [{"typed": "zepelin", "corrected": "zeppelin"}]


def test_context_unpacks_only_the_text_around_a_hit(home, monkeypatch):
    said = [f"step{number} " + "ballast " * 1900 for number in range(120)]
    home.session("long", *said)
    recall = home.api()
    recall.index()
    unpacked = counted(monkeypatch, reader, "unpack")
    for number in (0, 59, 60, 61, 62, 119):
        unpacked.clear()
        (hit,) = recall.search(f"step{number}", match="words", context=2).sessions.results
        assert [entry.seq - 1 for entry in hit.context] == [one for one in range(120) if abs(one - number) <= 2]
        assert len(unpacked) < 8


def test_a_purge_lists_the_folder_of_many_subagents_once(home, monkeypatch):
    parent = home.session("parent", "zeppelin", "Done.")
    agents = [
        home.session(f"a{number}", "ballast", "Done.", parent=parent, relation="subagent") for number in range(30)
    ]
    backup = agents[7].path.with_suffix(".jsonl.bak")
    backup.write_bytes(b"")
    listings = counted(monkeypatch, purge, "names_in")
    transcripts = home.api().purge(parent.ref).transcripts
    assert sorted(transcripts) == sorted(path.as_posix() for path in (backup, *(one.path for one in (parent, *agents))))
    assert len(listings) == 2


def test_a_brief_takes_work_in_proportion_to_the_session(home):
    work = []
    for turns in (50, 200):
        events = []
        for number in range(turns):
            events += [
                user(f"Mend rule {number} of the parser"),
                command(f"pytest tests/bad{number}.py", f"OSError: rule{number}.py is empty", failed=True),
                edit(f"/work/shop/rule{number}.py"),
                command(f"pytest tests/good{number}.py"),
                command(f"git commit -m rule{number} && git push", f"[main abc{number:04}] rule{number}"),
                assistant("Mended."),
            ]
        work.append(lines_run(brief, home.api().brief, home.session(f"s{turns}", *events).ref))
    assert 3 < work[1] / work[0] < 4.5


def test_recovering_takes_work_in_proportion_to_the_sessions(home):
    work = []
    for sessions in (25, 100):
        path = f"/work/shop/rules{sessions}.py"
        changes = [write(path, "rule 0\n"), *(edit(path, f"rule {n}", f"rule {n + 1}") for n in range(sessions))]
        for number, change in enumerate(changes):
            started = 1_780_000_000 + sessions * 10_000 + number * 60
            home.session(f"{path} {number}", "Go on", change, harness="pi", started=started)
        work.append(lines_run(recover, home.api().recover, path))
    assert 3 < work[1] / work[0] < 4.5


def test_a_long_word_outside_ascii_is_not_folded_again_for_each_letter(monkeypatch):
    folded = counted(monkeypatch, terms, "fold")
    assert terms.located_tokens("Ж" * 500) == [("ж" * 500, 0, 500)]
    assert sum(len(text) for (text,) in folded) < 3 * 500
