"""Time whole processes in a temporary home with a cleared environment."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Watched(NamedTuple):
    seconds: float
    processor_seconds: float
    peak: int
    output: bytes


def _children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


class Bench:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.environment = {
            "HOME": str(home),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "RECALL_EMBEDDING_PROVIDER": "none",
        }

    def _start(self, command: list[str], stdin: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        return subprocess.Popen(command, cwd=self.home, env=self.environment, stdin=stdin, stdout=subprocess.PIPE)

    def seconds(self, *command: str) -> float:
        started = time.perf_counter()
        with self._start(list(command)) as process:
            output = process.communicate()[0]
        if process.returncode and not (command[0] == "rg" and process.returncode == 1):  # rg's "no match"
            raise RuntimeError(f"{command} failed: {output[-300:]!r}")
        return time.perf_counter() - started

    def watch(self, *command: str) -> Watched:
        """The peak is the resident size of the process and its children together, sampled four times a second."""
        started, peak, output = time.perf_counter(), 0, None
        spent = _children_seconds()
        with self._start(list(command)) as process:
            watched = psutil.Process(process.pid)
            while output is None:
                with suppress(psutil.Error):
                    peak = max(peak, sum(one.memory_info().rss for one in (watched, *watched.children(recursive=True))))
                with suppress(subprocess.TimeoutExpired):
                    output = process.communicate(timeout=0.25)[0]
        if process.returncode:
            raise RuntimeError(f"{command} failed")
        return Watched(time.perf_counter() - started, _children_seconds() - spent, peak, output)

    @contextmanager
    def mcp_server(self, program: str) -> Iterator[Callable[[str], float]]:
        """Yields a function that times one call of the search tool, from request to reply."""
        with self._start([program, "mcp"], stdin=subprocess.PIPE) as server:
            assert server.stdin and server.stdout
            requests, replies = server.stdin, server.stdout

            def send(method: str, **fields: object) -> None:
                requests.write(json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode() + b"\n")
                requests.flush()

            def search(query: str) -> float:
                started = time.perf_counter()
                send("tools/call", id=2, params={"name": "search", "arguments": {"query": query}})
                reply = replies.readline()
                elapsed = time.perf_counter() - started
                if json.loads(reply)["result"].get("isError"):
                    raise RuntimeError(reply)
                return elapsed

            client = {"name": "benchmark", "version": "1"}
            send("initialize", id=1, params={"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
            replies.readline()
            send("notifications/initialized")
            search("warm up")
            yield search
