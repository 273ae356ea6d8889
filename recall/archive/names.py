"""The user's own names for sessions: a file for each, so that they outlive the index and a purge can remove one."""

from pathlib import Path

from msgspec import Struct

from recall.config import Config
from recall.errors import Notice, RecallError
from recall.storage.documents import read_document, write_document
from recall.system.files import delete_file
from recall.text.accents import composed
from recall.text.terminal import one_line

NAME_VERSION = 1


class _NameFile(Struct, kw_only=True):
    version: int = NAME_VERSION
    name: str


def names_folder(config: Config) -> Path:
    return config.data_directory / "names"


def _path(config: Config, ref: str) -> Path:
    return names_folder(config) / f"{ref}.json"


def load_name(config: Config, ref: str) -> str:
    """Empty if the session has none."""
    stored = read_document(_path(config, ref), _NameFile, NAME_VERSION)
    return one_line(stored.name) if stored else ""


def save_name(config: Config, ref: str, name: str) -> None:
    """An empty name removes the file. One that is damaged or newer is refused."""
    load_name(config, ref)
    if name:
        write_document(_path(config, ref), _NameFile(name=name))
    else:
        delete_file(_path(config, ref))


def load_names(config: Config) -> tuple[dict[str, str], dict[str, Notice]]:
    """By ref: the names, and what is wrong with each file that cannot be used."""
    names = {}
    problems = {}
    for path in sorted(names_folder(config).glob(f"s_{'?' * 12}.json")):
        try:
            names[path.stem] = load_name(config, path.stem)
        except RecallError as error:
            problems[path.stem] = Notice(error.type, error.message, str(path))
    return names, problems


def _folded(name: str) -> str:
    return composed(one_line(name)).casefold()


def refs_called(config: Config, typed: str, *, whole: bool = True) -> list[str]:
    """Whatever the case and spacing. Unless `whole`, the start of a name is enough."""
    wanted = _folded(typed)
    names = load_names(config)[0] if wanted else {}
    matches = str.__eq__ if whole else str.startswith
    return [ref for ref, name in names.items() if matches(_folded(name), wanted)]
