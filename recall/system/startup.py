"""Load the two libraries that every command needs, without modules of theirs that no command uses.

That spares a search a tenth of its time. It is only for recall's own process, before that has a second thread.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class _Deferred(ModuleType):
    """Stands in for a module of functions, which is imported when one of them is called."""

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *arguments, **named: getattr(import_module(self.__name__), name)(*arguments, **named)


@contextmanager
def _in_place_of(name: str, stand_in: ModuleType | None) -> Iterator[None]:
    """With None, the module looks as if it were not installed. One that is already loaded stays."""
    present = sys.modules.setdefault(name, stand_in)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if present is stand_in:
            del sys.modules[name]


def load_libraries() -> None:
    with _in_place_of("typing_extensions", None):  # It brings `inspect` and `ast`, and msgspec does as well without.
        import_module("msgspec")
    if sys.platform != "win32":
        with _in_place_of("tempfile", _Deferred("tempfile")):  # It brings `shutil` and `random`, for a runtime folder.
            import_module("platformdirs.unix")
