"""Load the two libraries that every command needs, without modules of theirs that no command uses.

That spares a search over a tenth of its time. It is only for recall's own process, before that has a second thread.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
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


def _deferred(name: str) -> AbstractContextManager[None]:
    return _in_place_of(name, _Deferred(name))


def load_libraries() -> None:
    small_platform = ModuleType("platform")  # `uuid`, which msgspec needs, asks it only for the system's name.
    vars(small_platform)["system"] = sys.platform.capitalize
    # typing_extensions brings `inspect` and `ast`, and msgspec does as well without. It uses textwrap for schemas.
    with _in_place_of("typing_extensions", None), _deferred("textwrap"), _in_place_of("platform", small_platform):
        import_module("msgspec")
    if sys.platform != "win32":
        # These serve runtime folders, lists of folders and pathlib's `as_uri`.
        with _deferred("tempfile"), _deferred("copy"), _deferred("urllib.parse"):
            import_module("platformdirs.unix")
