"""The harnesses that recall joins with a server and hooks."""

import json

from tests.integration.mock_model import ToolUse
from tests.integration.real_harnesses.base import RealHarness, installed, node


class Claude(RealHarness):
    name = "claude"

    def configure(self, address):
        self.env |= {"ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": "dummy"}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def put_on_path(self):
        super().put_on_path()
        trusted = {str(self.project): {"hasTrustDialogAccepted": True}}
        state = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}, "projects": trusted}
        self.write(".claude.json", state)

    def program(self):
        return [installed("claude/node_modules/@anthropic-ai/claude-code-*/claude")]

    def command(self, prompt, continued):
        return [*self.program(), "-p", prompt, *["--continue"] * continued, "--allowedTools", "mcp__recall"]

    def call(self, tool, arguments):
        return ToolUse(f"mcp__recall__{tool}", arguments)

    def compact(self, model):
        self.run("/compact", continued=True)


class Codex(RealHarness):
    name = "codex"

    def configure(self, address):
        self.env["MOCK_KEY"] = "dummy"
        self.write(
            ".codex/config.toml",
            f"""model = "mock"
model_provider = "mock"
model_auto_compact_token_limit = 100000

[model_providers.mock]
name = "mock"
base_url = "{address}/v1"
wire_api = "responses"
env_key = "MOCK_KEY"

[features]
plugins = false
apps = false
daemon_auto_start = false
""",
        )

    def put_on_path(self):
        super().put_on_path()
        with (self.home.path / ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects."{self.project}"]\ntrust_level = "trusted"\n')

    def program(self):
        return [installed("codex/node_modules/.bin/codex")]

    def command(self, prompt, continued):
        # The flag stands in for the user, who trusts the hooks in the terminal UI.
        return [*self.program(), "exec", "--dangerously-bypass-hook-trust", *["resume", "--last"] * continued, prompt]

    def call(self, tool, arguments):
        return ToolUse(tool, arguments, "mcp__recall")


class OpenCode1(RealHarness):
    name = "opencode"
    settings = ()

    def configure(self, address):
        self.env |= {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"}
        self.env["npm_config_offline"] = "true"
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{address}/v1", "apiKey": "dummy"}}
        provider["models"] = {"m": {"limit": {"context": 200_000, "output": 16_000}}}
        config = {"model": "mock/m", "enabled_providers": ["mock"], "permission": {"*": "allow"}}
        self.write(".config/opencode/opencode.json", config | {"provider": {"mock": provider}} | dict(self.settings))

    def program(self):
        return [installed("opencode1/node_modules/opencode-*-*/bin/opencode")]

    def command(self, prompt, continued):
        return [*self.program(), "run", *["-c"] * continued, prompt]

    def call(self, tool, arguments):
        return ToolUse(f"recall_{tool}", arguments)


class OpenCode2(OpenCode1):
    _PROBING = ("ollama", "lmstudio", "vllm", "opencode", "amazon.bedrock", "google.vertex", "azure")
    settings = (("plugins", [f"-opencode.provider.{provider}" for provider in _PROBING]),)
    interactive_flags = ("--standalone",)  # Its background service would outlive the test.

    def program(self):
        return [installed("opencode2/node_modules/@opencode/cli-*/bin/opencode")]

    def command(self, prompt, continued):
        return [*self.program(), "run", "--standalone", *["-c"] * continued, prompt]

    def call(self, tool, arguments):
        return ToolUse("execute", {"code": f"return await tools.recall.{tool}({json.dumps(arguments)})"})


class Pi(RealHarness):
    name = "pi"

    def configure(self, address):
        self.env["PI_OFFLINE"] = "1"
        provider = {"baseUrl": f"{address}/v1", "api": "openai-completions", "apiKey": "dummy"}
        provider["models"] = [{"id": "m", "contextWindow": 200_000}]
        self.write(".pi/agent/models.json", {"providers": {"mock": provider}})
        settings = {"defaultProvider": "mock", "defaultModel": "m", "compaction": {"keepRecentTokens": 1}}
        self.write(".pi/agent/settings.json", settings)

    def program(self):
        return [node(), installed("pi/node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js")]

    def command(self, prompt, continued):
        return [*self.program(), *["-c"] * continued, "-p", prompt]

    def call(self, tool, arguments):
        return ToolUse(f"mcp__recall__{tool}", arguments)
