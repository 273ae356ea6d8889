import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
import zstandard

from recall.harnesses import HARNESSES
from recall.system.files import locked
from tests import marks
from tests.index.snapshot import fresh_snapshot, snapshot
from tests.transcripts import assistant, command, delete_session, edit, reasoning, rewind, user

WORDS = ["zeppelin", "quartz", "fooBar", "deploy", "deploying", "连接池", "café", "rollback", "C++", "index"]


class History:
    """Changes a home folder at random, in the ways that harnesses and users do."""

    def __init__(self, home, seed):
        self.home, self.chance, self.sessions, self.count = home, random.Random(seed), {}, 0

    def text(self):
        return " ".join(self.chance.choices(WORDS, k=self.chance.choice([1, 3, 8, 4000])))

    def turn(self):
        extras = [command(self.text(), self.text(), failed=True), edit("/work/shop/a.py"), reasoning(self.text())]
        return [user(self.text()), *self.chance.sample(extras, self.chance.randrange(3)), assistant(self.text())]

    def write(self, name, events, **options):
        self.sessions[name] = self.home.session(name, *events, **options), events, options

    def create(self):
        self.count += 1
        self.write(
            f"s{self.count}",
            self.turn(),
            harness=self.chance.choice(list(HARNESSES)),
            started=1_780_000_000 + self.count * 999,
        )

    def change(self):
        name = self.chance.choice(list(self.sessions))
        written, events, options = self.sessions[name]
        action = self.chance.choice(
            ["append", "append", "rewrite", "rewind", "rename", "move", "compress", "delete", "fork"]
        )
        if action in ("append", "rewrite", "rewind"):
            before = {"append": events, "rewrite": [], "rewind": [*events, rewind()]}[action]
            self.write(name, before + self.turn(), **options)
        elif action == "rename":
            self.write(name, events, **options | {"title": self.chance.choice(WORDS)})
        elif action == "fork" and written.harness == "claude":
            self.home.session(f"{name}-fork", *self.turn(), parent=written, relation="fork", started=1_790_000_000)
        elif action == "delete":
            delete_session(self.sessions.pop(name)[0])
        elif action == "move" and written.harness in ("claude", "pi"):
            os.renames(self.sessions.pop(name)[0].path, written.path.parent.with_name("moved") / written.path.name)
        elif action == "compress" and written.harness == "codex":
            written.path.with_suffix(".jsonl.zst").write_bytes(zstandard.compress(written.path.read_bytes()))
            self.sessions.pop(name)[0].path.unlink()


@pytest.mark.parametrize("seed", range(4))
def test_after_any_changes_the_index_equals_a_fresh_one(home, seed):
    history, queries = History(home, seed), ["zepelin", "deploy rollback", "foo bar"]
    for _ in range(14):
        history.create()
        for _ in range(3):
            history.change() if history.sessions else history.create()
        assert snapshot(home, queries) == fresh_snapshot(home, queries)


def test_an_unchanged_file_is_not_opened_again_even_if_it_failed_to_parse(home):
    good = home.session("good", "zeppelin", "Done.")
    broken = good.path.with_name("broken.jsonl")
    broken.write_bytes(b"?" * good.path.stat().st_size + b"\n")
    assert [warning["path"] for warning in home.json("index")["warnings"]] == [str(broken)]
    assert home.json("index")["indexed"] == 0
    assert str(broken) not in home.run("search", "zeppelin", env={"RECALL_DEBUG": "1"}).stderr
    assert home.json("status")["sessions"]["unparsedLines"] == 1


def test_a_half_written_line_is_indexed_once_when_it_is_finished(home):
    written = home.session("one", "first", "the zeppelin")
    whole = written.path.read_bytes()
    written.path.write_bytes(whole[: whole.index(b"zeppelin") + 4])
    result = home.json("search", "zeppelin")
    assert (result["sessions"]["results"], result["warnings"]) == ([], [])
    written.path.write_bytes(whole)
    assert [entry["text"] for entry in home.json("show", written.ref)["entries"]] == ["first", "the zeppelin"]


@marks.special_files
def test_a_fifo_and_a_link_loop_cost_one_warning_each(home):
    good = home.session("good", "zeppelin", "Done.")
    fifo, loop = good.path.with_name("fifo.jsonl"), good.path.with_name("loop.jsonl")
    os.mkfifo(fifo)
    loop.symlink_to(loop)
    for _ in range(2):
        result = home.json("search", "zeppelin")
        assert sorted(warning["path"] for warning in result["warnings"]) == [str(fifo), str(loop)]
        assert (len(result["sessions"]["results"]), result["sessions"]["coverage"]["complete"]) == (1, False)


def test_a_root_that_is_missing_or_was_not_scanned_deletes_nothing(home):
    written = home.session("one", "zeppelin", "Done.", harness="codex")
    home.run("index")
    assert home.refs("zeppelin", env={"CODEX_HOME": str(home.path / "other")}) == [written.ref]
    (home.path / ".codex").rename(home.path / "unmounted")
    result = home.json("search", "zeppelin")
    assert (len(result["sessions"]["results"]), result["warnings"][0]["type"]) == (1, "source_unavailable")
    home.configure("masking.patterns = ['Done']")  # which rebuilds the index
    assert [entry["text"] for entry in home.json("show", written.ref)["entries"]] == ["zeppelin", "[masked:custom]."]
    (home.path / "unmounted").rename(home.path / ".codex")
    written.path.unlink()
    assert home.refs("zeppelin") == []


def test_the_same_session_under_two_roots_is_one_and_the_longer_serves(home):
    short = home.session("one", "zeppelin", "Done.", harness="pi")
    shutil.copytree(home.path / ".pi/agent/sessions", home.path / "backup")
    home.session("one", "zeppelin", "Done.", "more", harness="pi")
    home.configure('sources.pi = ["~/.pi/agent/sessions", "~/backup"]')
    assert [session["turns"] for session in home.json("sessions")["results"]] == [2]
    short.path.unlink()
    assert [session["turns"] for session in home.json("sessions")["results"]] == [1]


def test_index_harness_overrides_the_configuration(home):
    home.configure("harnesses.pi = false")
    home.session("a", "one", "Done.", harness="pi")
    home.session("b", "two", "Done.", harness="codex")
    assert home.json("index", "--harness", "pi")["indexed"] == home.json("index")["indexed"] == 1
    assert home.run("index", "--quiet").stdout == ""
    assert "not one of" in home.run("index", "--harness", "emacs", code=2).stderr


def test_beside_another_indexer_a_search_answers_from_the_last_state(home):
    old = home.session("old", "zeppelin", "Done.")
    home.run("index")
    home.session("new", "zeppelin", "Done.")
    with locked(home.data / "index.sqlite.lock", wait=True):
        result = home.json("search", "zeppelin")
        assert home.json("index")["busy"]
    assert [hit["ref"] for hit in result["sessions"]["results"]] == [old.ref]
    assert (result["sessions"]["coverage"]["stale"], result["warnings"][0]["type"]) == (True, "stale_index")


def test_a_time_budget_indexes_the_newest_first_and_reports_the_rest(home):
    for number in range(4):
        newest = home.session(f"s{number}", "zeppelin", "Done.")
        os.utime(newest.path, (1_780_000_000 + number,) * 2)
    result = home.api(refresh=1e-9).search("zeppelin").sessions
    assert ([hit.ref for hit in result.results], result.coverage.pending) == ([newest.ref], 3)
    (warning,) = home.api(refresh=1e-9).digest().warnings
    assert "2 older sessions are not indexed yet" in warning.message
    assert len(home.hits("zeppelin")) == 4


def test_a_project_is_remembered_after_its_folder_is_gone(home):
    folder = home.repository("shop")
    home.session("one", "zeppelin", "Done.", cwd=folder, harness="pi")
    assert home.hits("zeppelin")[0]["project"] == "local/shop"
    home.git(folder, "remote", "add", "origin", "git@github.com:acme/shop.git")
    home.run("index")
    shutil.rmtree(folder)
    home.run("index", "--rebuild")
    assert home.hits("zeppelin")[0]["project"] == "github.com/acme/shop"


def test_kinds_change_what_is_indexed_but_no_cite(home):
    written = home.session("one", user("ask"), reasoning("zeppelin"), command("ls"), assistant("quartz"))
    assert home.hits("zeppelin") == []
    home.configure('sessions.kinds = ["user", "assistant", "reasoning"]')
    assert [(entry["seq"], entry["kind"]) for entry in home.json("show", written.ref)["entries"]] == [
        (1, "user"),
        (1, "reasoning"),
        (3, "assistant"),
    ]
    assert home.hits("zeppelin")[0]["kind"] == "reasoning"


def test_a_huge_message_keeps_its_head_and_tail(home):
    written = home.session("one", "zeppelin " + "é " * 700_000 + "middle " + "x " * 700_000 + "quartz", "Done.")
    text = home.json("show", written.ref, "--all")["entries"][0]["text"]
    assert (text.split()[0], text.split()[-1], "middle" in text) == ("zeppelin", "quartz", False)
    assert len(text.encode()) <= 1_000_000


@pytest.mark.parametrize("grown", range(3))
def test_a_turn_in_a_session_of_any_age_is_noticed_once_all_is_quiet(home, grown):
    sessions = [home.session(f"s{number}", "zeppelin", "Done.", harness="pi") for number in range(3)]
    for age, path in enumerate([*(session.path for session in sessions), *sessions[0].path.parents[:2]]):
        os.utime(path, (1_780_000_000 - age,) * 2)
    home.run("zeppelin")
    with closing(sqlite3.connect(home.data / "index.sqlite")) as db:
        assert db.execute("SELECT 1 FROM root WHERE harness = 'pi' AND watchlist NOT NULL").fetchone()
    home.session(f"s{grown}", "zeppelin", "Done.", "quartz", "Done.", harness="pi")
    assert home.refs("quartz") == [sessions[grown].ref]
