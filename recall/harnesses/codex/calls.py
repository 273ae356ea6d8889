"""Codex's tool calls. Most are recorded twice, as the model saw them and as an event, and either may be missing."""

import re

from msgspec import Raw
from msgspec.json import Decoder

from recall.harnesses.codex.lines import Item, Payload
from recall.harnesses.kit import tools
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.own_calls import calls_recall
from recall.harnesses.kit.records import decode_or_none, field, string

_ANY = Decoder()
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


class Calls:
    def __init__(self, talk: Conversation) -> None:
        self.talk = talk
        self._settled: set[str] = set()  # calls whose output was taken from an event
        self._patches: dict[str, str] = {}  # proposed, and not yet known to have been applied
        self._listed: set[str] = set()  # patches whose files were listed
        self._processes: dict[str, str] = {}  # the call that started each, by Codex's "session ID"
        self._polls: dict[str, str] = {}  # the call that started the process, by the call that polls it
        self._partial: dict[str, list[str]] = {}
        self._unpaired_form = ""

    def call(self, payload: Payload, at: int) -> None:
        talk, name, call = self.talk, payload.name, payload.call_id or ""
        self._settled.discard(call)  # some providers number their calls from 0 in each response
        self._listed.discard(call)
        arguments: object
        if payload.type == "custom_tool_call":
            arguments = {"code" if name == "exec" else "input": payload.input}
        elif payload.type == "local_shell_call":
            name, arguments = "shell", payload.action
        else:
            arguments = decode_or_none(_ANY, payload.arguments.encode())
        if not isinstance(arguments, dict):
            arguments = {}
        argv = arguments.get("command")
        if payload.namespace and calls_recall(payload.namespace, {}):
            talk.calls[call] = None
        elif name == "apply_patch":
            talk.calls[call] = name
            self._patches[call] = tools.patch_of(arguments)
            talk.say_deep("patch", self._patches[call], at, name)
        elif isinstance(argv, list) and argv[:1] == ["apply_patch"]:
            talk.calls[call] = "apply_patch"
            self._listed.add(call)
            talk.patch(string(argv[-1]), at, "apply_patch")
        elif name == "write_stdin":
            self._polls[call] = self._processes.get(str(arguments.get("session_id")), call)
        else:
            talk.call(call, name, arguments, at)

    def output(self, payload: Payload, at: int) -> None:
        talk, call = self.talk, payload.call_id or ""
        call = self._polls.pop(call, call)
        if call in self._settled:
            return
        if not talk.deep and _SUCCESS.match(payload.output) and call not in self._patches:
            self._partial.pop(call, None)
            self._settled.update(filter(None, [call]))
            return
        if not isinstance(output := decode_or_none(_ANY, payload.output), str):
            if isinstance(output, list) and output and string(output[0], "text").startswith("Script "):
                # A script that ran to its end only repeats the output of the commands in it.
                if string(output[0], "text").startswith("Script failed"):
                    talk.result(call, output[1:], at, failed=True)
                return
            output = text_of(output) or string(output, "content")
        if output.startswith('{"output"') and (wrapped := decode_or_none(_ANY, output.encode())):
            text, failed = string(wrapped, "output"), bool(field(wrapped, "metadata", "exit_code"))
        else:
            header, text = _split_output(output)
            if "Process running" in header and (running := _RUNNING.search(header)):
                self._processes[running[1]] = call
                self._partial.setdefault(call, []).append(text)
                return
            rejected = text.startswith("apply_patch verification failed") or (
                text.startswith("error:") and talk.calls.get(call) == "apply_patch"
            )
            failed = _failed(header) if header else rejected
        if call in self._partial:
            text = "".join([*self._partial.pop(call), text])
        if call in self._patches and not failed:
            self._list_files(call, tools.patched_paths(self._patches.pop(call)), at)
        if failed or talk.deep:
            talk.result(call, text, at, failed=failed)
        if call:
            self._settled.add(call)

    def execution(self, item: Item, at: int) -> None:
        talk, call = self.talk, item.id
        if call in self._settled or (item.source == "user_shell" and self._is_second_form("event")):
            return
        if not call or call not in talk.calls:
            talk.command(call, _SHELL, tools.script_of(item.command), at)
        self._partial.pop(call, None)
        talk.result(call, item.aggregated_output, at, failed=bool(item.exit_code))
        if call:
            self._settled.add(call)

    def user_command(self, text: str, at: int) -> None:
        if not self._is_second_form("message"):
            command, _, result = text.partition("<command>")[2].partition("</command>")
            header, output = _split_output(result.partition("<result>")[2].rpartition("</result>")[0].lstrip())
            self.talk.command("!", _SHELL, command.strip(), at)
            self.talk.result("!", output, at, failed=_failed(header))

    def _is_second_form(self, form: str) -> bool:
        """A `!` command's event and message share no id, but follow each other."""
        second = self._unpaired_form not in ("", form)
        self._unpaired_form = "" if second else form
        return second

    def changes(self, call: str, changes: dict[str, Raw], at: int) -> None:
        self._patches.pop(call, None)
        self._list_files(call, list(changes), at)
        if call not in self.talk.calls and "patch" in self.talk.deep:
            for raw in changes.values():
                change = decode_or_none(_ANY, raw)
                self.talk.say("patch", string(change, "unified_diff") or string(change, "content"), at, "apply_patch")

    def _list_files(self, call: str, paths: list[str], at: int) -> None:
        if not call or call not in self._listed:
            self._listed.add(call)
            for path in paths:
                self.talk.file(path, at, "apply_patch", changed=True)

    def flush(self, at: int) -> None:
        """Add the output of the processes that were still running at the end of a file."""
        for call, pieces in self._partial.items():
            self.talk.result(call, "".join(pieces), at, failed=False)
        self._partial.clear()
