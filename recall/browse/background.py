"""Work that the keyboard must not wait for.

These are daemon threads and not Textual's workers, which are joined at exit and cannot be stopped inside SQLite.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, TypeVar

from textual.message_pump import MessagePump

from recall.api import Recall
from recall.errors import Notice, RecallError, describe

Answer = TypeVar("Answer")


class JobRunner:
    """Runs one job at a time. A newer job replaces a waiting one, and an outdated answer is dropped."""

    def __init__(self, owner: MessagePump) -> None:
        self._owner = owner
        self._newest: tuple[Callable[[], Any], Callable[[Any], object]] | None = None
        self._running = False

    @property
    def busy(self) -> bool:
        return self._newest is not None

    def submit(self, job: Callable[[], Answer], deliver: Callable[[Answer | RecallError], object]) -> None:
        """Call this from the event loop, where `deliver` is called too."""
        self._newest = (job, deliver)
        if not self._running:
            self._start()

    def drop(self) -> None:
        self._newest = None

    def _start(self) -> None:
        request = self._newest
        loop = asyncio.get_running_loop()
        assert request

        def run() -> None:
            try:
                answer = request[0]()
            except OSError as error:
                answer = RecallError("io", describe(error) + (f": {error.filename}" if error.filename else ""))
            except Exception as error:
                answer = error
            with suppress(RuntimeError):  # The UI may have closed.
                loop.call_soon_threadsafe(self._owner.call_later, self._finish, request, answer)

        self._running = True
        threading.Thread(target=run, daemon=True).start()

    def _finish(self, request: object, answer: object) -> None:
        self._running = False
        if isinstance(answer, Exception) and not isinstance(answer, RecallError):
            raise answer
        if self._newest is request and self._newest:
            _, deliver = self._newest
            self._newest = None
            deliver(answer)
        elif self._newest:
            self._start()


class Step(NamedTuple):
    label: str
    done: int
    total: int


class Refresher:
    """Brings the index up to date, and lets the UI look at how far it is."""

    def __init__(self, open_recall: Callable[..., Recall]) -> None:
        self._recall = open_recall(refresh=True, progress=self._progress)
        self._stopping = threading.Event()
        self._idle = threading.Event()
        self._idle.set()
        self.step: Step | None = None

    def run(self) -> list[Notice]:
        self._idle.clear()
        try:
            return self._recall.sessions(limit=1, estimate=False).warnings
        finally:
            self.step = None
            self._idle.set()

    def stop(self, patience: float) -> None:
        """Whatever was committed stays. One that outlasts `patience` ends with the process, as a killed index does."""
        self._stopping.set()
        self._idle.wait(patience)

    @contextmanager
    def _progress(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        def advance(done: int) -> None:
            if self._stopping.is_set():
                raise RecallError("interrupted", "the refresh was stopped")
            self.step = Step(label, done, total)

        advance(0)
        yield advance
