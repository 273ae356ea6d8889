"""What the pool's tests ask of workers, which import it by name."""

import time
from pathlib import Path

import psutil

from recall.errors import RecallError


def perform(job):
    action, value = job
    if action == "raise":
        raise RecallError("io", value)
    if action == "die":
        psutil.Process().kill()
    if action == "print":
        print(value, flush=True)
    if action == "create":
        Path(value).touch()
    if action == "await":
        Path(f"{value}.awaited").touch()
        wait_until(Path(value).exists)
    return value


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
