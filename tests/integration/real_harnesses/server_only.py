"""The harnesses that recall joins with a server alone."""

import json
import re

from tests.integration.mock_model import ToolUse
from tests.integration.real_harnesses.base import RealHarness, installed, node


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
        return [installed("grok/node_modules/.bin/grok")]

    def command(self, prompt, continued):
        return [*self.program(), "-p", prompt, "--always-approve"]

    def call(self, tool, arguments):
        return ToolUse("use_tool", {"tool_name": f"recall__{tool}", "tool_input": arguments})


class Gemini(RealHarness):
    name = "gemini"

    def configure(self, address):
        self.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": address, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.write(".gemini/settings.json", settings)

    def program(self):
        return [node(), installed("gemini/node_modules/.bin/gemini")]

    def command(self, prompt, continued):
        return [*self.program(), "--yolo", *["--resume", "latest"] * continued, "-p", prompt]

    def call(self, tool, arguments):
        return ToolUse(f"mcp_recall_{tool}", arguments)

    def create(self, path, text):
        return ToolUse("write_file", {"file_path": str(path), "content": text})

    def change_first_line(self, path, old, new, seen):
        return ToolUse("replace", {"file_path": str(path), "old_string": old, "new_string": new, "instruction": "Fix"})


class Copilot(RealHarness):
    name = "copilot"

    def configure(self, address):
        self.env |= {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_ALLOW_ALL": "true"}
        self.env |= {"COPILOT_PROVIDER_BASE_URL": f"{address}/v1", "COPILOT_MODEL": "m"}

    def program(self):
        return [installed("copilot/node_modules/@github/copilot-*-*/copilot")]

    def command(self, prompt, continued):
        return [*self.program(), "--allow-all", *["--continue"] * continued, "-p", prompt]

    def call(self, tool, arguments):
        return ToolUse(f"recall-{tool}", arguments)

    def create(self, path, text):
        return ToolUse("create", {"path": str(path), "file_text": text})

    def change_first_line(self, path, old, new, seen):
        return ToolUse("edit", {"path": str(path), "old_str": old, "new_str": new})


class Qwen(RealHarness):
    name = "qwen"

    def configure(self, address):
        self.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": f"{address}/v1", "OPENAI_MODEL": "m"}
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "ui": {"enableFollowupSuggestions": False},
            "memory": dict.fromkeys(("enableManagedAutoMemory", "enableManagedAutoDream", "enableAutoSkill"), False),
        }
        self.write(".qwen/settings.json", settings)

    def program(self):
        return [node(), installed("qwen/node_modules/.bin/qwen")]

    def command(self, prompt, continued):
        return [*self.program(), "--yolo", *["--continue"] * continued, "-p", prompt]

    def call(self, tool, arguments):
        return ToolUse(f"mcp__recall__{tool}", arguments)

    def create(self, path, text):
        return ToolUse("write_file", {"file_path": str(path), "content": text})

    def change_first_line(self, path, old, new, seen):
        return ToolUse("edit", {"file_path": str(path), "old_string": old, "new_string": new})


class OhMyPi(RealHarness):
    name = "omp"
    indexed_as = "pi"

    def configure(self, address):
        provider = {"baseUrl": f"{address}/v1", "api": "openai-completions", "apiKey": "dummy"}
        provider["models"] = [{"id": "m", "contextWindow": 200_000}]
        self.write(".omp/agent/models.yml", {"providers": {"mock": provider}})  # JSON is YAML too.
        settings = {
            "modelRoles": {"default": "mock/m"},
            "startup": {"setupWizard": False, "checkUpdate": False},
            "dev": {"autoqa": False},
            "marketplace": {"autoUpdate": "off"},
            "disabledProviders": ["ollama", "lm-studio", "llama.cpp"],  # It would probe their ports.
        }
        self.write(".omp/agent/config.yml", settings)

    def program(self):
        bun = installed("omp/node_modules/@oven/bun-*/bin/bun")
        return [bun, installed("omp/node_modules/@oh-my-pi/pi-coding-agent/dist/cli.js")]

    def command(self, prompt, continued):
        return [*self.program(), *["--continue"] * continued, "-p", prompt]

    def call(self, tool, arguments):
        """It offers a server's tools as devices to write to."""
        return ToolUse("write", {"path": f"xd://mcp__recall_{tool}", "content": json.dumps(arguments)})

    def create(self, path, text):
        return ToolUse("write", {"path": str(path), "content": text})

    def change_first_line(self, path, old, new, seen):
        """An edit quotes the tag that the file was last given."""
        header = re.findall(rf"\[{re.escape(path.name)}#\w{{4}}\]", seen)[-1]
        return ToolUse("edit", {"input": f"{header}\nPUT 1.=1:\n+{new}"})
