"""Registering with Qwen Code, and following it from one session to the next."""

import re
import time
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import msgspec

from recall.agents.setup.base import ToolCall
from recall.agents.setup.integrations.server_only import ServerOnly
from recall.agents.setup.registration import text_of
from recall.system.folders import absolute_path
from recall.system.lineage import was_started_by


class _Runtime(msgspec.Struct):
    """Its terminal UI writes this beside the transcript of the session that it shows."""

    pid: int
    session_id: str
    started_at: float


class QwenIntegration(ServerOnly):
    label = "Qwen Code"
    default_folder = ".qwen"
    folder_variable = "QWEN_HOME"
    file = "settings.json"
    allows_comments = True
    defaults: ClassVar = {"alwaysLoadTools": True}  # Without it, the model must search for the tools first.

    def __init__(self) -> None:
        self._started = time.time()

    def caller(self, call: ToolCall) -> str | None:
        """The variable names the session that started the server, which lives on through /clear and /resume."""
        if "qwen" not in call.client:
            return None
        return self._later_session(call) or call.environment.get("QWEN_CODE_SESSION_ID")

    def _later_session(self, call: ToolCall) -> str | None:
        moved = call.environment.get("QWEN_RUNTIME_DIR")
        root = Path(absolute_path(moved, call.environment)) if moved else self.folder(call.environment)
        chats = root / "projects" / re.sub("[^A-Za-z0-9]", "-", call.cwd) / "chats"
        for path in chats.glob("*.runtime.json"):
            with suppress(msgspec.DecodeError):
                runtime = msgspec.json.decode(text_of(path), type=_Runtime)
                # An older file may be that of a process long gone, whose number has been used again.
                if runtime.started_at > self._started and was_started_by(runtime.pid):
                    return runtime.session_id
        return None
