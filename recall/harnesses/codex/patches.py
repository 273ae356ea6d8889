"""Codex's patches: proposed by a call, then recorded by an event or only confirmed by the call's output."""

import re
from collections.abc import Sequence

from msgspec import Raw
from msgspec.structs import replace

from recall.harnesses.kit.conversation import Conversation
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.proposals import edit_in_diff
from recall.harnesses.kit.records import decode_any, field, string

TOOL = "apply_patch"
_APPLIED = re.compile(r"^(?:Success\b|Done!$)", re.MULTILINE)
_APPLIED_IN_SHELL = "Success. Updated the following files:"
_NOT_APPLIED = re.compile(
    r"^(?:Failed to (?:find|read|write|delete)|Invalid patch|apply_patch verification failed)"
    r"|apply_?patch: (?:command )?not found|command not found: apply_?patch",
    re.MULTILINE,
)


def _recorded(path: str, raw: Raw) -> Edit:
    """One item of an event's `changes`. `add` is also what Codex calls an overwrite."""
    change = decode_any(raw)
    kind = string(change, "type")
    if not kind and isinstance(change, dict) and len(change) == 1:  # Early releases nest it under its type.
        [(kind, change)] = change.items()
    content = field(change, "content")
    if kind == "add" and isinstance(content, str):
        return Edit(path, "create", after=content)
    if kind == "delete":
        return Edit(path, "delete", before=content if isinstance(content, str) else None)
    if kind == "update":
        return edit_in_diff(path, field(change, "unified_diff"), string(change, "move_path"))
    return Edit(path)


class Patches:
    """A patch stands unnumbered where it was proposed, until its outcome puts `file` entries in its place."""

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self._by_tool: dict[str, Sequence[Edit]] = {}
        self._by_shell: dict[str, Sequence[Edit]] = {}
        self._listed: set[str] = set()  # calls whose files have their entries
        self._refused: set[str] = set()
        self._script = ""  # what the patches of the latest `exec` call are proposed under

    def start(self, call: str) -> None:
        """Some providers number their calls from 0 in each response."""
        self.conversation.work.abandon_call(call)
        self._by_tool.pop(call, None)
        self._by_shell.pop(call, None)
        self._listed.discard(call)
        self._refused.discard(call)

    @property
    def script_is_waiting(self) -> bool:
        return bool(self.conversation.work.proposals.get(self._script))

    def awaits(self, call: str) -> bool:
        return call in self._by_tool or call in self._by_shell

    def by_tool(self, call: str, edits: Sequence[Edit], at: int, *, listed: bool) -> None:
        self.conversation.calls[call] = TOOL
        self._by_tool[call] = edits
        self._propose(call, edits, at, listed=listed)

    def by_shell(self, call: str, edits: Sequence[Edit], at: int) -> None:
        if edits:
            self._by_shell[call] = edits
            self._propose(call, edits, at, listed=False)

    def by_script(self, call: str, edits: Sequence[Edit], at: int) -> None:
        """Those that get applied come again as events, under ids of their own. The others stay as not applied."""
        self._script = f"script {call}"  # The call's own result must not settle them.
        self.conversation.work.abandon_call(self._script)
        self._propose(self._script, edits, at, listed=False)

    def _propose(self, call: str, edits: Sequence[Edit], at: int, *, listed: bool) -> None:
        self.conversation.work.proposals.pop(call, None)  # An entry that is never settled is dropped.
        self.conversation.propose(call, TOOL, edits, at, listed=listed)
        if listed:
            self._listed.add(call)

    def event(self, call: str, changes: dict[str, Raw], at: int, *, applied: bool) -> None:
        conversation = self.conversation
        if call and call in self._listed and call not in self._by_tool:
            return  # a second record of the same patch
        edits = [_recorded(path, raw) for path, raw in changes.items()]
        if not call or call not in conversation.calls:
            self._take_from_script(changes)
        if not applied and call in self._by_tool:
            self._refused.add(call)  # Its output follows, and decides whether its files are listed.
            return
        if not call or call not in self._listed:
            # Only the old name of a moved file has a number, and cites must stay as they are.
            self._propose(call, [Edit(path) for path in changes], at, listed=applied)
        conversation.settle(call, applied=applied, recorded=edits)
        self._by_tool.pop(call, None)
        self._by_shell.pop(call, None)

    def _take_from_script(self, changes: dict[str, Raw]) -> None:
        waiting = self.conversation.work.proposals.get(self._script, [])
        for path in changes:
            if proposal := next((proposal for proposal in waiting if proposal.edit.path == path), None):
                waiting.remove(proposal)

    def output(self, call: str, text: str, at: int, *, failed: bool, ran: bool) -> None:
        """Settle a patch that no event has recorded. A call that `ran` has an exit code."""
        if call in self._by_shell:
            self._shell_output(call, text, succeeded=ran and not failed)
        elif call in self._by_tool:
            edits = self._by_tool.pop(call)
            if not failed and call not in self._listed:
                self._propose(call, edits, at, listed=True)
            applied = not failed and call not in self._refused and (ran or _APPLIED.match(text) is not None)
            if applied and not edits:
                self.conversation.records.lose("a patch has a syntax that recall does not know")
            self.conversation.settle(call, applied=applied)

    def _shell_output(self, call: str, text: str, *, succeeded: bool) -> None:
        """The exit code is that of the last command, which need not be the patch."""
        edits = self._by_shell.pop(call)
        confirmed = _APPLIED_IN_SHELL in text
        denied = _NOT_APPLIED.search(text) is not None
        if confirmed == denied:
            edits = [replace(edit, doubt="the command's output does not show that it was applied") for edit in edits]
        self.conversation.settle(call, applied=confirmed or (succeeded and not denied), recorded=edits)
