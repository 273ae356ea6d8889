"""The settings that shape what is stored. When they change, the index is rebuilt."""

import zlib
from typing import TYPE_CHECKING

from recall.config import Config

if TYPE_CHECKING:
    from recall.text.masking import Masker

_RULES_VERSION = 2  # raise it when `text.masking` changes: indexes are rebuilt, and no old copy is kept for a secret


def _digest(*values: object) -> str:
    """A pattern may spell out the very secret that it hides, so only a hash is stored."""
    return f"{zlib.crc32(repr(values).encode()):08x}"


def masking_id(config: Config) -> str:
    return _digest(_RULES_VERSION, config.masking_enabled, config.masking_patterns)


def settings_id(config: Config) -> str:
    return _digest(masking_id(config), config.session_kinds, config.session_exclude)


def masker_of(config: Config) -> "Masker":
    from recall.text.masking import Masker

    return Masker(config.masking_enabled, config.masking_patterns)
