"""Codex's tool calls. Most are recorded twice, as the model saw them and as an event, and either may be missing."""

import re

from msgspec import Raw

from recall.harnesses.codex.lines import Item, Payload
from recall.harnesses.kit import tools
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.edits import Edit
from recall.harnesses.kit.own_calls import calls_recall
from recall.harnesses.kit.proposals import edits_in_patch
from recall.harnesses.kit.records import Json, decode_any, field, string

_HEADER_LIMIT = 400
_FAILURE = re.compile(r"^(?:Process exited with code|Exit code:) -?[1-9]", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
# Most of a rollout's bytes are the output of commands that succeeded, which need not be decoded.
_SUCCESS = re.compile(rb'"(?:(?:Chunk ID|Wall time): [^\\]*\\n)+Process exited with code 0\\n')
_SHELL = "exec_command"


def _split_output(output: str) -> tuple[str, str]:
    """The header that Codex puts before a command's output, and the output."""
    end = output.find("Output:\n", 0, _HEADER_LIMIT)
    if end >= 0 and output.startswith(("Chunk ID:", "Wall time:", "Exit code:", "Process ", "Command:")):
        return output[:end], output[end + len("Output:\n") :]
    return "", output


def _failed(header: str) -> bool:
    return " code 0\n" not in header and _FAILURE.search(header) is not None


def _tool_and_arguments(payload: Payload) -> tuple[str, Json]:
    if payload.type == "custom_tool_call":
        return payload.name, {"code" if payload.name == "exec" else "input": payload.input}
    local = payload.type == "local_shell_call"
    arguments = payload.action if local else decode_any(payload.arguments.encode())
    return "shell" if local else payload.name, arguments if isinstance(arguments, dict) else {}


class Calls:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self._settled: set[str] = set()  # calls whose output was taken from an event
        self._patches: dict[str, str] = {}  # proposed, and not yet known to have been applied
        self._listed: set[str] = set()  # patches whose files were listed
        self._processes: dict[str, str] = {}  # the call that started each, by Codex's "session ID"
        self._polls: dict[str, str] = {}  # the call that started the process, by the call that polls it
        self._partial: dict[str, list[str]] = {}
        self._unpaired_form = ""

    def call(self, payload: Payload, at: int) -> None:
        conversation = self.conversation
        call = payload.call_id or ""
        self._settled.discard(call)  # Some providers number their calls from 0 in each response.
        self._listed.discard(call)
        name, arguments = _tool_and_arguments(payload)
        argv = arguments.get("command")
        if payload.namespace and calls_recall(payload.namespace, {}):
            conversation.calls[call] = None
        elif name == "apply_patch":
            conversation.calls[call] = name
            self._patches[call] = tools.argument(arguments, tools.PATCH_KEYS)
        elif isinstance(argv, list) and argv[:1] == ["apply_patch"]:
            conversation.calls[call] = "apply_patch"
            self._listed.add(call)
            conversation.propose(call, "apply_patch", edits_in_patch(string(argv[-1])), at)
        elif name == "write_stdin":
            self._polls[call] = self._processes.get(str(arguments.get("session_id")), call)
        else:
            conversation.call(call, name, arguments, at)

    def output(self, payload: Payload, at: int) -> None:
        conversation = self.conversation
        call = self._polls.pop(payload.call_id or "", payload.call_id or "")
        if call in self._settled:
            return
        if not conversation.deep and _SUCCESS.match(payload.output) and call not in self._patches:
            self._settle(call)
            return
        if not isinstance(output := decode_any(payload.output), str):
            verdict = string(output[0], "text") if isinstance(output, list) and output else ""
            if verdict.startswith("Script failed"):
                conversation.result(call, output[1:], at, failed=True)
            if verdict.startswith("Script "):
                return  # A script that ran to its end only repeats the output of the commands in it.
            output = text_of(output) or string(output, "content")
        if output.startswith('{"output"') and (wrapped := decode_any(output.encode())):
            text = string(wrapped, "output")
            failed = bool(field(wrapped, "metadata", "exit_code"))
        else:
            header, text = _split_output(output)
            if "Process running" in header and (running := _RUNNING.search(header)):
                self._processes[running[1]] = call
                self._partial.setdefault(call, []).append(text)
                return
            patch_error = text.startswith("error:") and conversation.calls.get(call) == "apply_patch"
            failed = _failed(header) if header else patch_error or text.startswith("apply_patch verification failed")
        if call in self._patches and not failed:
            self._list_files(call, edits_in_patch(self._patches.pop(call)), at)
        conversation.result(call, "".join([*self._partial.get(call, ()), text]), at, failed=failed)
        self._settle(call)

    def _settle(self, call: str) -> None:
        self._partial.pop(call, None)
        if call:
            self._settled.add(call)

    def execution(self, item: Item, at: int) -> None:
        if item.id in self._settled or (item.source == "user_shell" and self._is_second_form("event")):
            return
        if not item.id or item.id not in self.conversation.calls:
            self.conversation.command(item.id, _SHELL, tools.script_of(item.command), at)
        self.conversation.result(item.id, item.aggregated_output, at, failed=bool(item.exit_code))
        self._settle(item.id)

    def user_command(self, text: str, at: int) -> None:
        if not self._is_second_form("message"):
            command, _, result = text.partition("<command>")[2].partition("</command>")
            header, output = _split_output(result.partition("<result>")[2].rpartition("</result>")[0].lstrip())
            self.conversation.command("!", _SHELL, command.strip(), at)
            self.conversation.result("!", output, at, failed=_failed(header))

    def _is_second_form(self, form: str) -> bool:
        """A `!` command's event and message share no id, but follow each other."""
        second = self._unpaired_form not in ("", form)
        self._unpaired_form = "" if second else form
        return second

    def changes(self, call: str, changes: dict[str, Raw], at: int) -> None:
        self._list_files(call, edits_in_patch(self._patches.pop(call, "")) or [Edit(path) for path in changes], at)

    def _list_files(self, call: str, edits: list[Edit], at: int) -> None:
        if not call or call not in self._listed:
            self._listed.add(call)
            self.conversation.propose(call, "apply_patch", edits, at)
            self.conversation.settle(call, applied=True)

    def flush(self, at: int) -> None:
        """Add the output of the processes that were still running at the end of a file."""
        for call, pieces in self._partial.items():
            self.conversation.result(call, "".join(pieces), at, failed=False)
        self._partial.clear()
