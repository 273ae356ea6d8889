import os
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import psutil
import pytest

from recall.errors import RecallError
from recall.system import pool
from tests import marks
from tests.system.jobs import perform, wait_until

REPOSITORY = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def workers(monkeypatch):
    """Two workers on any machine. Each test also checks that they were all ended and reaped."""
    started = []
    start = subprocess.Popen

    def recording_start(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(pool, "worker_count", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", recording_start)
    yield started
    assert started and not any(psutil.pid_exists(process.pid) for process in started)


def replies_to(*batches):
    return pool.run_in_workers(perform, batches, ahead=4)


def test_replies_keep_their_order_when_a_later_batch_ends_first(tmp_path):
    flag = str(tmp_path / "flag")
    replies = replies_to([("await", flag), ("echo", 1)], [("echo", 2)], [("create", flag), ("echo", 3)])
    assert list(replies) == [flag, 1, 2, flag, 3]


def test_only_so_many_batches_are_taken_ahead():
    numbers = count()
    replies = pool.run_in_workers(perform, ([("echo", number)] for number in numbers), ahead=3)
    assert next(replies) == 0
    assert next(numbers) == 4
    replies.close()


def test_a_worker_that_dies_is_reported_after_the_replies_before_it():
    replies = replies_to([("echo", 1)], [("die", None)], [("echo", 2)])
    assert next(replies) == 1
    with pytest.raises(RecallError, match="status 15" if marks.WINDOWS else "status -9") as failure:
        next(replies)
    assert failure.value.type == "worker_failed"


@pytest.mark.parametrize("debug", ["0", "1"])
def test_an_error_reaches_the_caller_and_its_traceback_is_shown_when_debugging(debug, monkeypatch, capfd):
    monkeypatch.setenv("RECALL_DEBUG", debug)
    with pytest.raises(RecallError, match="disk full") as failure:
        list(replies_to([("raise", "disk full")]))
    assert failure.value.type == "io"
    assert ("in perform" in capfd.readouterr().err) == (debug == "1")


def test_a_stray_print_does_not_corrupt_the_replies(capfd):
    assert list(replies_to([("print", "noise")], [("echo", 1)])) == ["noise", 1]
    assert capfd.readouterr() == ("", f"noise{os.linesep}")


def test_closing_early_kills_a_busy_worker(tmp_path, workers):
    replies = replies_to([("echo", 1)], [("await", str(tmp_path / "never"))])
    assert next(replies) == 1
    wait_until((tmp_path / "never.awaited").exists)
    replies.close()
    assert [process.returncode for process in workers] == [1 if marks.WINDOWS else -signal.SIGKILL] * 2


def start_busy_parent(flag):
    script = (
        "import signal, sys; from recall.system.pool import run_in_workers; from tests.system.jobs import perform; "
        "signal.signal(signal.SIGINT, signal.default_int_handler); "
        "list(run_in_workers(perform, [[('await', sys.argv[1])]], ahead=1))"
    )
    command = [sys.executable, "-c", script, str(flag)]
    parent = subprocess.Popen(command, cwd=REPOSITORY, stderr=subprocess.PIPE, text=True, start_new_session=True)
    wait_until(Path(f"{flag}.awaited").exists)
    return parent, psutil.Process(parent.pid).children()


@marks.signals
def test_an_interrupt_reaches_only_the_parent_which_ends_its_workers(tmp_path):
    parent, children = start_busy_parent(tmp_path / "never")
    assert children and all(os.getpgid(child.pid) != parent.pid for child in children)
    os.killpg(parent.pid, signal.SIGINT)
    assert parent.communicate()[1].endswith("KeyboardInterrupt\n")
    assert not any(child.is_running() for child in children)


def test_the_workers_of_a_killed_parent_end_quietly(tmp_path):
    parent, children = start_busy_parent(tmp_path / "flag")
    assert children
    parent.kill()
    parent.wait()
    (tmp_path / "flag").touch()
    # The workers share the parent's standard error, so it closes only when the last of them has ended.
    assert parent.communicate(timeout=60)[1] == ""
