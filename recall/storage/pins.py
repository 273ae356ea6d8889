"""The file of pins, which `recall pin` and a purge both change."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from recall.config import Config
from recall.storage.documents import read_document, write_document
from recall.system.files import locked

_PINS_VERSION = 1


class Pin(Struct, rename="camel", frozen=True):
    project: str
    ref: str
    pinned_at: datetime


class _PinFile(Struct, kw_only=True):
    version: int = _PINS_VERSION
    pins: list[Pin]


def _path(config: Config) -> Path:
    return config.data_directory / "pins.json"


def load_pins(config: Config) -> list[Pin]:
    stored = read_document(_path(config), _PinFile, _PINS_VERSION)
    return stored.pins if stored else []


@contextmanager
def changing_pins(config: Config) -> Iterator[list[Pin]]:
    with locked(_path(config).with_suffix(".lock"), wait=True):
        before = load_pins(config)
        pins = before.copy()
        yield pins
        if pins != before:
            write_document(_path(config), _PinFile(pins=pins))
