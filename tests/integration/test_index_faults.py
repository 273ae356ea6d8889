"""Indexing under kills, contention, a full disk and churn, with real processes."""

import json
import os
import random
import resource
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pytest

from tests.index.snapshot import fresh_snapshot, snapshot
from tests.transcripts import assistant, command, delete_session, user

pytestmark = pytest.mark.integration
HARNESSES = ["claude", "codex", "pi", "grok", "opencode"]


def write_many(home, count, *, output=200_000, words=300, seed=0):
    """With the default output, 130 sessions are enough to start worker processes."""
    chance = random.Random(seed)

    def text():
        return " ".join(f"w{chance.randrange(3000)}" for _ in range(words))

    return [
        home.session(
            f"s{number}",
            user(f"zeppelin {text()}"),
            command("ls", "x " * output),
            assistant(text()),
            harness=HARNESSES[number % 5],
        )
        for number in range(count)
    ]


def indexed(home):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{home.data}/index.sqlite?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM session").fetchone()[0]
    return 0


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def workers_of(process):
    return wait_for(lambda: psutil.Process(process.pid).children())


def all_gone(processes):
    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    return wait_for(lambda: not any(map(running, processes)))


def test_a_hundred_kills_end_in_an_index_equal_to_a_fresh_one(home):
    chance, killed = random.Random(1), 0
    sessions = write_many(home, 150, words=100)
    started = time.monotonic()
    home.run("index")
    whole_run = time.monotonic() - started
    for round in range(400):
        if round % 10 == 0:
            (home.data / "index.sqlite").unlink(missing_ok=True)
        changed = write_many(home, chance.choice([5, 40, 140]), words=100, seed=round)
        delete_session(chance.choice(changed))
        with home.start("index", *["--rebuild"] * (round % 7 == 0)) as process:
            time.sleep(chance.uniform(0.1, whole_run))
            process.kill()
        assert process.returncode in (0, -signal.SIGKILL)
        killed += process.returncode != 0
        if round % 10 == 9 or killed == 100:
            assert home.json("index")["warnings"] == []
            assert snapshot(home, ["w17 zepelin"]) == fresh_snapshot(home, ["w17 zepelin"])
        if killed == 100:
            break
    assert killed == 100
    assert indexed(home) >= len(sessions) - 140


def test_a_killed_run_keeps_its_finished_work_and_leaves_no_worker(home):
    write_many(home, 1500, output=20_000, words=8000)
    with home.start("index") as process:
        workers = workers_of(process)
        wait_for(lambda: indexed(home))
        process.kill()
    kept = indexed(home)
    assert all_gone(workers)
    assert 0 < kept < 1500
    assert home.json("index")["indexed"] == 1500 - kept
    assert home.json("search", "zepelin")["corrections"]


def test_ctrl_c_ends_quietly_and_leaves_no_worker(home):
    write_many(home, 600, output=50_000, words=3000)
    with home.start("index", start_new_session=True) as process:
        workers = workers_of(process)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=20) == ("", "")
    assert process.returncode == 130
    assert all_gone(workers)


@pytest.mark.parametrize("flags", [[], ["--rebuild"]])
def test_eight_searches_answer_beside_a_suspended_indexer_and_a_second_one(home, flags):
    write_many(home, 20)
    home.run("index")
    write_many(home, 800, output=30_000, words=3000)
    target = home.data / ("index.sqlite.new-wal" if flags else "index.sqlite-wal")
    with home.start("index", *flags) as first:
        wait_for(lambda: target.exists() and target.stat().st_size > 3_000_000)
        first.send_signal(signal.SIGSTOP)
        try:
            with ThreadPoolExecutor(9) as pool:
                second = pool.submit(home.json, "index")
                results = list(pool.map(lambda _: home.json("search", "zeppelin")["sessions"], range(8)))
        finally:
            first.send_signal(signal.SIGCONT)
        assert second.result()["busy"]
        assert all(len(result["results"]) == 5 and result["coverage"]["stale"] for result in results)
        assert not flags or {result["coverage"]["searched"] for result in results} == {20}
        while first.poll() is None:  # and all through the rest of it, the swap included
            assert len(home.hits("zeppelin")) == 5
    assert (first.returncode, indexed(home)) == (0, 800)


def test_searches_that_start_together_on_no_index_all_answer(home):
    write_many(home, 30, output=10)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: home.json("search", "zeppelin", code=None), range(8)))
    assert all("sessions" in result or result["error"]["type"] == "index_unavailable" for result in results)
    assert indexed(home) == 30


def test_a_full_disk_fails_index_clearly_and_search_still_answers(home):
    write_many(home, 5, output=10)
    home.run("index")
    write_many(home, 100, output=10, words=3000)

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    assert "disk" in home.run("index", code=1, preexec_fn=no_room).stderr
    result = home.json("search", "zeppelin", preexec_fn=no_room)["sessions"]
    assert (len(result["results"]), result["coverage"]["stale"]) == (5, True)
    assert snapshot(home) == fresh_snapshot(home)


def test_five_hundred_appends_and_then_deletions_leave_no_bloat(home):
    chance, recall, index = random.Random(2), home.api(), home.data / "index.sqlite"
    others, events = write_many(home, 60, output=10, words=2000), []
    for _ in range(500):
        events += [" ".join(f"w{chance.randrange(9000)}" for _ in range(60)) for _ in range(2)]
        home.session("growing", *events)
        recall.index()
    fresh_snapshot(home)
    full = index.stat().st_size
    assert full <= 1.3 * (home.path / "fresh.sqlite").stat().st_size
    for written in others:
        if written.harness not in ("claude", "grok"):
            delete_session(written)
    recall.index()
    assert index.stat().st_size < 0.8 * full


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (40, 40))


def test_a_50_mb_line_loses_nothing_and_a_larger_one_only_itself(home):
    kept = home.session("kept", "zeppelin " + "a " * 25_000_000 + "quartz", "gondola")
    lost = home.session("lost", "before", "b " * 34_000_000, "ballast")
    (warning,) = home.json("index", preexec_fn=capped)["warnings"]
    assert (warning["path"], "1 record" in warning["message"]) == (str(lost.path), True)
    assert (home.refs("zeppelin quartz gondola", "--match", "words"), home.refs("ballast")) == ([kept.ref], [lost.ref])


def test_a_transcript_larger_than_memory_is_streamed(home):
    written = home.session("huge", user("zeppelin"), command("ls", "x" * 5_000_000))
    *_, result = written.path.read_text().splitlines()
    with written.path.open("a") as file:
        for number in range(130):
            file.write(json.dumps(json.loads(result) | {"uuid": f"copy{number}"}) + "\n")
    assert written.path.stat().st_size > 1 << 29

    def small():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 28, 1 << 28))

    assert home.refs("zeppelin", preexec_fn=small) == [written.ref]


def test_a_runaway_regex_or_statement_is_stopped(home):
    home.session("one", "a" * 50_000 + "!", "Done.")
    home.run("index")
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    for arguments in (
        ["search", "--match", "regex", "(a+)+$"],
        ["search", "--deep", "--match", "regex", "(a|aa)+$"],
        ["sql", endless],
    ):
        assert home.json(*arguments, code=1, preexec_fn=capped)["error"]["type"] == "timeout"
    assert (
        home.json("search", "--match", "regex", "(a{9999}){9999}", code=2, preexec_fn=capped)["error"]["type"]
        == "usage"
    )


def test_queries_and_memories_at_their_limits(home):
    written = write_many(home, 5, output=10)[0]
    longest = " ".join(f"w{number}x{number % 7}Foo" for number in range(1400))[:16_000]
    assert home.json("search", f"zeppelin {longest}", preexec_fn=capped)["sessions"]["weak"]
    assert home.hits("z" * 16_000, preexec_fn=capped) == home.hits("泄" * 5000, preexec_fn=capped) == []
    assert "16 kB" in home.run("search", "-", stdin="w " * 5_000_000, code=2, preexec_fn=capped).stderr
    home.run("remember", "--global", stdin="gondola " * 125_000, preexec_fn=capped)
    assert home.json("memory", "gondola", preexec_fn=capped)["memories"]["results"]
    assert "1 MB" in home.run("remember", "--global", stdin="x" * 1_000_001, code=1, preexec_fn=capped).stderr
    assert home.refs(written.ref)[0] == written.ref


@pytest.mark.parametrize(
    "filler", ["-----BEGIN PRIVATE KEY-----", "eyJ", "sk-", "token=", "://a:", 'PASSWORD="', "é", "\x1b]"]
)
def test_text_that_nearly_holds_secrets_is_masked_in_bounded_time(home, filler):
    written = home.session("one", "zeppelin " + filler * (900_000 // len(filler)), "Done.")
    assert home.refs("zeppelin", preexec_fn=capped) == [written.ref]


def test_deep_search_in_worker_processes_covers_everything(home):
    write_many(home, 120, output=400_000, words=10)
    oldest = home.session("oldest", user("go"), command("ls", "QUARTZ"), started=1_600_000_000)
    in_database = [
        home.session(f"db{n}", user("go"), command("ls", "Quartz"), harness="opencode", started=1_610_000_000 - n).ref
        for n in range(3)
    ]
    result = home.json("search", "quartz", "--deep", "--deep-seconds", "600")["sessions"]
    assert [hit["ref"] for hit in result["results"]] == [*in_database, oldest.ref]
    assert result["coverage"]["searched"] == 124
