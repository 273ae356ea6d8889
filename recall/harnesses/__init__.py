"""The registry of adapters, one for each coding agent whose sessions can be searched."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module

from recall.harnesses.kit.base import Harness
from recall.harnesses.kit.registered import ApplicationPlace, Place, Registered
from recall.system.folders import Environment
from recall.system.paths import slashed

REGISTRY = {
    "claude": Registered("Claude", "Claude Code", expires=True, session_variable="CLAUDE_CODE_SESSION_ID"),
    "codex": Registered("Codex", "Codex", session_variable="CODEX_THREAD_ID"),
    "opencode": Registered("OpenCode", "OpenCode", session_variable="OPENCODE_SESSION_ID"),
    "pi": Registered("Pi", "Pi", session_variable="PI_SESSION_ID"),
    "grok": Registered("Grok", "Grok Build", expires=True, session_variable="GROK_SESSION_ID"),
    "qwen": Registered(
        "Qwen",
        "Qwen Code",
        (Place(".qwen", "projects", ("QWEN_RUNTIME_DIR", "QWEN_HOME")),),
        session_variable="QWEN_CODE_SESSION_ID",
    ),
    "cursor": Registered(
        "Cursor",
        "Cursor",
        (Place(".cursor", "", ("CURSOR_DATA_DIR",)), ApplicationPlace("Cursor/User")),
        session_variable="CURSOR_CONVERSATION_ID",
    ),
    "gemini": Registered(
        "Gemini",
        "Gemini CLI",
        (Place("", ".gemini/tmp", ("GEMINI_CLI_HOME",)), Place("", ".cache/.gemini/tmp", ("GEMINI_CLI_HOME",))),
        expires=True,
    ),
    "copilot": Registered(
        "Copilot",
        "Copilot CLI",
        (Place(".copilot", "session-state", ("COPILOT_HOME",)),),
        session_variable="COPILOT_AGENT_SESSION_ID",
    ),
}


@cache
def _adapter(name: str) -> Harness:
    registered = REGISTRY[name]
    adapter: type[Harness] = getattr(import_module(f"recall.harnesses.{name}"), registered.adapter)
    return adapter(name, registered)


class _Adapters(Mapping[str, Harness]):
    """Each is imported when it is first looked up."""

    def __getitem__(self, name: str) -> Harness:
        return _adapter(name)

    def __contains__(self, name: object) -> bool:
        return name in REGISTRY

    def __iter__(self) -> Iterator[str]:
        return iter(REGISTRY)

    def __len__(self) -> int:
        return len(REGISTRY)


HARNESSES = _Adapters()


def harness_roots(name: str, environment: Environment, configured: Sequence[str]) -> list[str]:
    if places := REGISTRY[name].places:
        return list(configured) or [place.path(environment) for place in places]
    return [slashed(root) for root in HARNESSES[name].roots(environment, configured)]
