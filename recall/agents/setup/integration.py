"""The harnesses that recall can join through MCP and hooks. One that is not listed here is only searched."""

from recall.agents.setup.base import Integration
from recall.agents.setup.integrations.claude import ClaudeIntegration
from recall.agents.setup.integrations.codex import CodexIntegration
from recall.agents.setup.integrations.grok import GrokIntegration
from recall.agents.setup.integrations.opencode import OpenCodeIntegration
from recall.agents.setup.integrations.pi import PiIntegration

INTEGRATIONS: dict[str, Integration] = {
    "claude": ClaudeIntegration(),
    "codex": CodexIntegration(),
    "opencode": OpenCodeIntegration(),
    "pi": PiIntegration(),
    "grok": GrokIntegration(),
}
