"""How long work reports its progress without printing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# Called with a label and a total; the context yields a function that takes the count done so far.
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


@contextmanager
def no_progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    yield lambda done: None
