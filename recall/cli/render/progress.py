"""A progress bar on stderr, for work that is large or turns out to take long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_QUIET_SECONDS = 0.5
_MANY = 100  # With so many steps the bar does not wait for the first, which may take seconds.


@contextmanager
def show_progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the count done so far."""
    due = time.monotonic() + _QUIET_SECONDS
    update: Callable[[int], None] | None = None
    with ExitStack() as stack:

        def advance(done: int) -> None:
            nonlocal update
            if update is None and sys.stderr.isatty() and (total >= _MANY or time.monotonic() > due):
                from rich.console import Console
                from rich.progress import MofNCompleteColumn, Progress

                columns = (*Progress.get_default_columns(), MofNCompleteColumn())
                bar = stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
                task = bar.add_task(label, total=total)
                update = lambda done: bar.update(task, completed=done)  # noqa: E731
            if update:
                update(done)

        advance(0)
        yield advance
