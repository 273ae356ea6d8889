"""When a timer last ran. Every timer, cron included, runs `recall index --quiet`, which leaves a stamp."""

import time
from contextlib import suppress
from pathlib import Path

from recall.system.files import write_atomically
from recall.system.folders import Environment, cache_folder

_LATELY_SECONDS = 86_400


def _stamp(environment: Environment) -> Path:
    return cache_folder(environment) / "timer-ran"


def note_timer_run(environment: Environment) -> None:
    with suppress(OSError):  # The indexing is done, and must not fail over this.
        write_atomically(_stamp(environment), b"")


def timer_ran_lately(environment: Environment) -> bool:
    try:
        return time.time() - _stamp(environment).stat().st_mtime < _LATELY_SECONDS
    except OSError:
        return False
