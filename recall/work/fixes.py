"""An error's fix: what was changed and run between a command's failure and its next success."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from recall.harnesses.kit.tools import SHELL_TOOLS
from recall.index.read.steps import public_change, steps_in
from recall.index.schema import SessionRow
from recall.model.results import Fix, Quoted
from recall.model.session import TranscriptEntry
from recall.work.scripts import Script

_AT_EACH_END = 5  # changes, and commands, that are kept of a long list
_DIFF_CHARACTERS = 4000
_COMMAND_CHARACTERS = 500
_Item = TypeVar("_Item")


def _ends(items: list[_Item]) -> list[_Item]:
    """The first steps answer the error, and the last made the command pass."""
    return items if len(items) <= 2 * _AT_EACH_END else items[:_AT_EACH_END] + items[-_AT_EACH_END:]


def _cut(text: str, size: int) -> str:
    """After a whole line, where one fits."""
    return text if len(text) <= size else text[: text.rfind("\n", 0, size) + 1 or size]


def is_shell(command: TranscriptEntry) -> bool:
    """Other tools' patterns and addresses are `command` entries too. One that a person typed has no tool."""
    return not command.tool or command.tool.lower() in SHELL_TOOLS


def _next_success(failed: TranscriptEntry, later: list[TranscriptEntry]) -> int | None:
    """Its place among the later entries."""
    script = Script(failed.text)
    for place, entry in enumerate(later):
        if entry.kind != "command" or entry.status != "ok":
            continue
        if is_shell(failed) and is_shell(entry):
            if Script(entry.text).succeeds_where(script):
                return place
        elif (entry.tool, entry.text) == (failed.tool, failed.text):
            return place
    return None


def find_fix(row: SessionRow, entries: Sequence[TranscriptEntry], error: TranscriptEntry) -> Fix | None:
    """None if the error is no command's, or that command was never seen to succeed."""
    commands = {entry.seq: entry for entry in entries if entry.kind == "command"}
    if not (failed := commands.get(error.seq - error.command_distance)):
        return None
    standing = [entry for entry in entries if error.abandoned or not entry.abandoned]
    later = [entry for entry in standing if entry.seq >= error.seq]
    if (place := _next_success(failed, later)) is None:
        return None
    success = later[place]
    steps = [step for step in steps_in(row, standing) if error.seq <= step.entry.seq < success.seq]
    applied = [step for step in steps if step.change.applied]
    scripts = [entry for entry in later[:place] if entry.kind == "command" and is_shell(entry)]
    ran = [entry for entry in scripts if not Script(entry.text).only_looks]

    def quoted(command: TranscriptEntry) -> Quoted:
        return Quoted(cite=f"{row.ref}:{command.seq}", text=_cut(command.text, _COMMAND_CHARACTERS))

    changes = [public_change(step) for step in _ends(applied)]
    kept = _ends(ran)
    omitted = len(applied) - len(changes) + len(ran) - len(kept)
    long_diff = any(len(change.diff) > _DIFF_CHARACTERS for change in changes)
    long_command = any(len(command.text) > _COMMAND_CHARACTERS for command in [*kept, success])
    return Fix(
        changes=[replace(change, diff=_cut(change.diff, _DIFF_CHARACTERS)) for change in changes],
        commands=[quoted(command) for command in kept],
        success=quoted(success),
        omitted=omitted,
        truncated=bool(omitted) or long_diff or long_command,
    )
