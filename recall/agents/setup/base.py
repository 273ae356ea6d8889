"""What an integration with a harness is made of. Each one is a module in `integrations/`."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from recall.harnesses.kit.folders import located
from recall.system.folders import Environment
from recall.system.shell import one_off_line

HOOKS = ("start", "prompt", "compact")
MARK = "Written by `recall setup`"  # Each file that is wholly ours contains this.
CALLER_ARGUMENT = "callerSession"  # A plugin adds this argument where the harness does not name the caller.


class OwnLaunch(NamedTuple):
    """How to start this recall from an environment that has none of the user's variables."""

    program: list[str]
    variables: dict[str, str]
    recordable: frozenset[str]  # the names that setup manages, set or not

    def shell_line(self, *arguments: str, for_bash: bool = False) -> str:
        command = [*self.program, *arguments]
        return one_off_line(self.variables, command, "linux") if for_bash else one_off_line(self.variables, command)


class Unsuitable(ValueError):
    """A file cannot be edited safely. The message says why."""


class NotOurs(Unsuitable):
    """Somebody else's file is where ours would go."""


class FileEdit(NamedTuple):
    """`revise` maps the file's text to what it should be. Empty stands for no file. It may raise Unsuitable."""

    path: Path
    revise: Callable[[str], str]


class ToolCall(NamedTuple):
    """What an MCP server can know of who calls it."""

    meta: Mapping[str, Any]
    client: str  # its name, in lower case
    environment: Environment
    cwd: str


class Integration:
    """How recall joins one harness. By default it installs nothing, and recognises no caller."""

    label: str  # the program, which may share its adapter with another
    default_folder: str  # The harness keeps its settings here, below the home folder.
    folder_variable: str  # This variable moves them.
    hooks: tuple[str, ...] = HOOKS  # Only those whose text can reach the model.

    def folder(self, environment: Environment) -> Path:
        return Path(located(environment, self.folder_variable, self.default_folder))

    def skill_folder(self, environment: Environment) -> Path:
        return self.folder(environment) / "skills"

    def edits(self, environment: Environment, launch: OwnLaunch | None, hooks: Collection[str]) -> list[FileEdit]:
        """The edits that register the server with exactly these hooks. Without `launch`, they remove both."""
        return []

    def installed_hooks(self, environment: Environment) -> list[str]:
        return []

    def next_steps(self, hooks: Collection[str]) -> list[str]:
        """What only the user can do."""
        return []

    def caller(self, call: ToolCall) -> str | None:
        """The native id of the calling session, if this harness made the call and it can be told."""
        return None


def whole_file(path: Path, text: str) -> FileEdit:
    """Write, or with no text delete, a file of ours. One without our mark is never replaced or deleted."""

    def revise(old: str) -> str:
        if not old or MARK in old:
            return text
        if text:
            raise NotOurs("it was not written by `recall setup`")
        return old

    return FileEdit(path, revise)
