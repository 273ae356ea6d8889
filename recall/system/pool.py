"""Run a function over batches in worker processes.

Not `multiprocessing`: forking is unsafe beside the threads of the MCP server and the UI, spawning reruns the script
of anyone who uses the Python API, and its workers outlive a killed parent. These end when their pipe closes.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from recall.errors import RecallError

Item = TypeVar("Item")
Reply = TypeVar("Reply")
_MOST_WORKERS = 4  # More would only wait for the one writer.
_ITEM_OVERHEAD_BYTES = 10_000  # Even an empty item takes time, so a batch cannot hold too many.
_START = "import sys; sys.path[:] = sys.argv[1:]; from recall.system.worker import serve; serve()"

# Ctrl-C reaches only the parent, which then ends its workers.
if sys.platform == "win32":
    _APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.BELOW_NORMAL_PRIORITY_CLASS}
else:
    _APART: dict[str, Any] = {"process_group": 0}


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS)


def batches(items: Iterable[Item], size_of: Callable[[Item], int], batch_bytes: int) -> Iterator[list[Item]]:
    batch = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item) + _ITEM_OVERHEAD_BYTES
        if size >= batch_bytes:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch


class _Worker:
    def __init__(self, function: bytes) -> None:
        arguments = ["--worker"] if getattr(sys, "frozen", False) else ["-P", "-c", _START, *sys.path]
        self.process = subprocess.Popen(
            [sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pipesize=1 << 20,
            **_APART,
        )
        self._unsent = function

    def run(self, batch: object) -> object:
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(self._unsent + pickle.dumps(batch))
            self.process.stdin.flush()
            self._unsent = b""
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = self.process.wait()
            return RecallError("worker_failed", f"a worker process ended with status {status}, perhaps out of memory")


def run_in_workers(
    function: Callable[[Item], Reply], work: Iterable[list[Item]], ahead: int
) -> Generator[Reply, None, None]:
    """Replies come in order. At most `ahead` batches wait to be taken, which bounds memory. Close it when done."""
    count = worker_count()
    pickled = pickle.dumps(function)
    workers: list[_Worker] = []
    idle: SimpleQueue[_Worker] = SimpleQueue()

    def run(batch: list[Item]) -> list[Reply]:
        worker = idle.get()
        try:
            reply = worker.run(batch)
        finally:
            idle.put(worker)
        if isinstance(reply, Exception):
            raise reply
        assert isinstance(reply, list)
        return reply

    threads = ThreadPoolExecutor(count)
    try:
        for _ in range(count):
            workers.append(_Worker(pickled))
            idle.put(workers[-1])
        under_way: deque[Future[list[Reply]]] = deque()
        for batch in work:
            under_way.append(threads.submit(run, batch))
            if len(under_way) > ahead:
                yield from under_way.popleft().result()
        while under_way:
            yield from under_way.popleft().result()
    finally:
        for worker in workers:
            worker.process.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            with suppress(OSError), worker.process:
                pass  # Leaving the block closes the pipes and reaps the process.
