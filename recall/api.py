"""`Recall`: the one way in, for the command line, the MCP server, the terminal UI and other programs."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from recall.config import load_config
from recall.harnesses import HARNESSES

if TYPE_CHECKING:
    from recall.memories.service import Memories


class Recall:
    def __init__(self, *, settings: Mapping[str, str] | None = None, progress: Any = None) -> None:
        expiring = [name for name, harness in HARNESSES.items() if harness.expires]
        self._config = load_config(dict(os.environ), settings or {}, list(HARNESSES), expiring)
        self._cwd = os.getcwd()

    @cached_property
    def memories(self) -> "Memories":
        from recall.memories.service import Memories

        return Memories(self._config, self._cwd)
