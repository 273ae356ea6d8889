"""The real harnesses, configured to talk to the mock model and to nothing else."""

from tests.integration.real_harnesses.base import private_network
from tests.integration.real_harnesses.server_only import Copilot, Gemini, Grok, OhMyPi, Qwen
from tests.integration.real_harnesses.with_hooks import Claude, Codex, OpenCode1, OpenCode2, Pi

__all__ = [
    "Claude",
    "Codex",
    "Copilot",
    "Gemini",
    "Grok",
    "OhMyPi",
    "OpenCode1",
    "OpenCode2",
    "Pi",
    "Qwen",
    "private_network",
]
