"""What the tools of all harnesses have in common: which argument is a command, a path or a patch."""

import re
import shlex

from recall.harnesses.kit.records import Json, items, string

SHELL_TOOLS = frozenset(
    {"bash", "shell", "powershell", "exec_command", "shell_command", "container.exec", "run_terminal_command"}
)
WRITING_TOOLS = frozenset({"write", "edit", "multiedit", "notebookedit", "search_replace"})
READING_TOOLS = frozenset({"read", "read_file", "notebookread", "view_image"})
PATCH_TOOLS = frozenset({"apply_patch", "patch"})

PATH_KEYS = ("file_path", "filePath", "target_file", "notebook_path", "path")
INPUT_KEYS = ("url", "pattern", "query", "command")
PATCH_KEYS = ("patchText", "patch", "input")
_BODY_KEYS = ("content", "new_source", "old_string", "new_string", "oldString", "newString", "oldText", "newText")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)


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


def patched_paths(patch: str) -> list[str]:
    return list(dict.fromkeys(path.strip() for path in _PATCHED_FILE.findall(patch)))


def written_text(arguments: Json) -> str:
    """What a write or an edit took out and put in."""
    changes = [arguments, *items(arguments, "edits")]
    return "\n".join(text for change in changes for key in _BODY_KEYS if (text := string(change, key)))
