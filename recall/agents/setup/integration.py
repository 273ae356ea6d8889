"""The harnesses that recall can join through MCP and hooks. One that is not listed here is only searched."""

from recall.agents.setup.base import CALLER_ARGUMENT, Integration, ToolCall
from recall.agents.setup.integrations.claude import ClaudeIntegration
from recall.agents.setup.integrations.codex import CodexIntegration
from recall.agents.setup.integrations.grok import GrokIntegration
from recall.agents.setup.integrations.opencode import OpenCodeIntegration
from recall.agents.setup.integrations.pi import PiIntegration

__all__ = ["CALLER_ARGUMENT", "INTEGRATIONS", "ToolCall", "integration_of"]

INTEGRATIONS: dict[str, Integration] = {
    "claude": ClaudeIntegration(),
    "codex": CodexIntegration(),
    "opencode": OpenCodeIntegration(),
    "pi": PiIntegration(),
    "grok": GrokIntegration(),
}


def integration_of(harness: str) -> Integration:
    return INTEGRATIONS.get(harness, Integration())
