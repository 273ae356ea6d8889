"""What the tools of all harnesses have in common: which argument is a command, a path or a patch."""

import shlex
from collections.abc import Iterator

from recall.harnesses.kit.records import Json, items, string

SHELL_TOOLS = frozenset(
    {"bash", "shell", "powershell", "exec_command", "shell_command", "container.exec", "run_terminal_command"}
)
WRITING_TOOLS = frozenset({"write", "edit", "multiedit", "notebookedit", "search_replace", "hashline_edit"})
READING_TOOLS = frozenset({"read", "read_file", "notebookread", "view_image"})
PATCH_TOOLS = frozenset({"apply_patch", "patch"})
TODO_TOOLS = frozenset({"todowrite", "todo_write", "update_plan"})
PLAN_TOOLS = frozenset({"exitplanmode", "exit_plan_mode"})
# What these pass on is a prompt of a subagent, and is found there.
DELEGATING_TOOLS = frozenset(
    {"task", "agent", "subagent", "spawn_agent", "spawn_subagent", "send_input", "followup_task"}
)

PATH_KEYS = ("file_path", "filePath", "target_file", "notebook_path", "path")
INPUT_KEYS = ("url", "pattern", "query", "command")
PATCH_KEYS = ("patchText", "patch", "input")
_TODO_KEYS = ("content", "step", "description")
_DEEPEST = 8


def argument(arguments: Json, keys: tuple[str, ...]) -> str:
    """The first text under one of these keys. Each harness has its own name for the same argument."""
    for key in keys:
        if (value := arguments.get(key)) and isinstance(value, str):
            return value
    return ""


def script_of(command: object) -> str:
    """A command as it would be typed, from a string or an argument vector."""
    if isinstance(command, str):
        return command
    words = [word for word in command if isinstance(word, str)] if isinstance(command, list) else []
    if len(words) == 3 and words[1].lower() in ("-c", "-lc", "-command"):
        return words[2]
    return shlex.join(words)


def todo_items(arguments: Json) -> list[tuple[str, str]]:
    listed = items(arguments, "todos") or items(arguments, "plan")
    return [(argument(item, _TODO_KEYS), string(item, "status")) for item in listed if isinstance(item, dict)]


def is_mcp(tool: str) -> bool:
    return tool.startswith("mcp") or "__" in tool


def _argument_lines(name: str, value: object, depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict | list) and depth < _DEEPEST:
        for key, item in value.items() if isinstance(value, dict) else [(name, item) for item in value]:
            yield from _argument_lines(key, item, depth + 1)
    elif value not in (None, ""):
        yield f"{name}: {value}"


def describe_call(tool: str, arguments: Json) -> str:
    """Its name, then a line for each value in its arguments. JSON's escapes would stick to the words."""
    return "\n".join([tool, *_argument_lines("", arguments)])
