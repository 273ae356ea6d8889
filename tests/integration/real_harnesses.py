"""The real harnesses, configured to talk to the mock model and to nothing else."""

import ctypes
import fcntl
import json
import os
import shlex
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import OUTER_ENVIRONMENT
from tests.integration.mock_model import ToolUse

FOLDER = Path(
    OUTER_ENVIRONMENT.get("RECALL_TEST_HARNESSES") or Path(__file__).parents[2] / ".tools/harnesses"
).absolute()
_NEW_NETWORK, _SET_FLAGS, _UP = 0x40000000, 0x8914, 0x1


@contextmanager
def private_network():
    """As `unshare -n` where that is permitted, but for this thread and all it starts, so that the mock is inside."""
    libc = ctypes.CDLL(None)
    if sys.platform != "linux":
        yield
        return
    with open("/proc/thread-self/ns/net") as outer:
        if libc.unshare(_NEW_NETWORK) != 0:
            yield
            return
        try:
            with socket.socket() as control:
                fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
            yield
        finally:
            assert libc.setns(outer.fileno(), _NEW_NETWORK) == 0


def _installed(pattern):
    found = sorted(FOLDER.glob(pattern), key=lambda path: len(str(path)))
    assert found, f"{pattern} is not in {FOLDER}: run scripts/install-harnesses.sh {FOLDER}"
    return str(found[0])


def _node():
    return _installed("pi/node_modules/node-*/bin/node")


class RealHarness:
    name: str
    interactive_flags = ()

    def __init__(self, home, project, address):
        self.home, self.project = home, project
        self.env = home.env | {"PWD": str(project), "TMPDIR": str(home.path / "tmp")}
        self.env["PATH"] += f":{os.path.dirname(_node())}"
        (home.path / "tmp").mkdir()
        self.configure(address)

    def write(self, name, content):
        path = self.home.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def run(self, prompt, *, continued=False):
        command = self.command(prompt, continued)
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def put_on_path(self):
        """Under its usual name, as a user who has been through its first start has it."""
        path = self.home.path / "bin" / self.name
        self.write(path, f'#!/bin/sh\nexec {shlex.join([*self.program(), *self.interactive_flags])} "$@"\n')
        path.chmod(0o755)
        self.env["PATH"] = f"{path.parent}:{self.env['PATH']}"

    def compact(self, model):
        """Report a full context, so that the harness compacts before it goes on."""
        model.next_tokens = 195_000
        self.run("Carry on.", continued=True)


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
        return [_installed("claude/node_modules/@anthropic-ai/claude-code-*/claude")]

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
        return [_installed("codex/node_modules/.bin/codex")]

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
        return [_installed("opencode1/node_modules/opencode-*-*/bin/opencode")]

    def command(self, prompt, continued):
        return [*self.program(), "run", *["-c"] * continued, prompt]

    def call(self, tool, arguments):
        return ToolUse(f"recall_{tool}", arguments)


class OpenCode2(OpenCode1):
    _PROBING = ("ollama", "lmstudio", "vllm", "opencode", "amazon.bedrock", "google.vertex", "azure")
    settings = (("plugins", [f"-opencode.provider.{provider}" for provider in _PROBING]),)
    interactive_flags = ("--standalone",)  # Its background service would outlive the test.

    def program(self):
        return [_installed("opencode2/node_modules/@opencode/cli-*/bin/opencode")]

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
        return [_node(), _installed("pi/node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js")]

    def command(self, prompt, continued):
        return [*self.program(), *["-c"] * continued, "-p", prompt]

    def call(self, tool, arguments):
        return ToolUse(f"mcp__recall__{tool}", arguments)


class Grok(RealHarness):
    name = "grok"

    def configure(self, address):
        self.env["XAI_API_KEY"] = "dummy"
        self.write(
            ".grok/config.toml",
            f"""[features]
remote_fetch = false

[models]
default = "m"
session_summary = "m"

[model.m]
model = "m"
base_url = "{address}/v1"
api_key = "dummy"
api_backend = "chat_completions"
""",
        )

    def program(self):
        return [_installed("grok/node_modules/.bin/grok")]

    def command(self, prompt, continued):
        return [*self.program(), "-p", prompt, "--always-approve"]

    def call(self, tool, arguments):
        return ToolUse("use_tool", {"tool_name": f"recall__{tool}", "tool_input": arguments})
