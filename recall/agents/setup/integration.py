"""The harnesses that recall can join through MCP and hooks. One that is not listed here is only searched."""

from recall.agents.setup.base import Integration
from recall.agents.setup.integrations.claude import ClaudeIntegration
from recall.agents.setup.integrations.codex import CodexIntegration
from recall.agents.setup.integrations.grok import GrokIntegration
from recall.agents.setup.integrations.omp import OhMyPiIntegration
from recall.agents.setup.integrations.opencode import OpenCodeIntegration
from recall.agents.setup.integrations.pi import PiIntegration
from recall.agents.setup.integrations.qwen import QwenIntegration
from recall.agents.setup.integrations.server_only import (
    CopilotIntegration,
    CursorIntegration,
    GeminiIntegration,
)

INTEGRATIONS: dict[str, Integration] = {
    "claude": ClaudeIntegration(),
    "codex": CodexIntegration(),
    "opencode": OpenCodeIntegration(),
    "pi": PiIntegration(),
    "grok": GrokIntegration(),
    "gemini": GeminiIntegration(),
    "copilot": CopilotIntegration(),
    "qwen": QwenIntegration(),
    "omp": OhMyPiIntegration(),
    "cursor": CursorIntegration(),
}
