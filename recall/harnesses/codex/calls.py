"""Codex's tool calls. Most are recorded twice, as the model saw them and as an event, and either may be missing."""

import re

from recall.harnesses.codex.lines import Item, Payload
from recall.harnesses.codex.patches import TOOL, Patches
from recall.harnesses.codex.prompts import Prompts
from recall.harnesses.codex.scripts import edits_in_code, todos_in_code
from recall.harnesses.kit import tools
from recall.harnesses.kit.conversation import Conversation, text_of
from recall.harnesses.kit.jsonl.trail import Trail
from recall.harnesses.kit.own_calls import calls_recall
from recall.harnesses.kit.proposals import edits_in_patch, edits_in_script, in_folder
from recall.harnesses.kit.records import Json, decode_any, field, string
from recall.system.paths import path_in_url

_HEADER_LIMIT = 400
_FAILURE = re.compile(r"^(?:Process exited with code|Exit code:) -?[1-9]", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.MULTILINE)
# Most of a rollout's bytes are the output of commands that succeeded, which need not be decoded.
_SUCCESS = re.compile(rb'"(?:(?:Chunk ID|Wall time): [^\\]*\\n)+Process exited with code 0\\n')
_NEVER_RAN = re.compile(r"[^\n]{0,80}\b(?:rejected|aborted|failed|denied|error)\b", re.IGNORECASE)
_SHELL = "exec_command"
# The first two say nothing, and an event repeats the last as a reply.
_SILENT_TOOLS = ("wait_agent", "close_agent", "send_message_to_user_async")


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
    def __init__(self, conversation: Conversation, prompts: Prompts, trail: Trail) -> None:
        self.conversation = conversation
        self._trail = trail
        self._prompts = prompts
        self.patches = Patches(conversation)
        self._settled: set[str] = set()  # calls whose output was taken from an event
        self._processes: dict[str, str] = {}  # the call that started each, by Codex's "session ID"
        self._polls: dict[str, str] = {}  # the call that started the process, by the call that polls it
        self._partial: dict[str, list[str]] = {}
        self._unpaired_form = ""
        self._last_search = ""

    @property
    def are_at_rest(self) -> bool:
        """Whether only a line with a call's id can add to what was read of it."""
        return not (self._partial or self._unpaired_form or self.patches.script_is_waiting)

    def call(self, payload: Payload, at: int) -> None:
        conversation = self.conversation
        call = payload.call_id or ""
        self._trail.uses(call)
        self._settled.discard(call)  # Some providers number their calls from 0 in each response.
        self.patches.start(call)
        name, arguments = _tool_and_arguments(payload)
        self._prompts.called(call, name, arguments)
        argv = arguments.get("command")
        folder = tools.argument(arguments, ("workdir", "working_directory"))
        if payload.namespace and calls_recall(payload.namespace, {}):
            conversation.calls[call] = None
        elif name == TOOL:
            self.patches.by_tool(call, edits_in_patch(tools.argument(arguments, tools.PATCH_KEYS)), at, listed=False)
        elif isinstance(argv, list) and argv[:1] == [TOOL]:
            edits = [in_folder(folder, edit) for edit in edits_in_patch(string(argv[-1]))]
            self.patches.by_tool(call, edits, at, listed=True)
        elif name == "write_stdin":
            process = str(arguments.get("session_id"))
            self._trail.needs(f"process {process}")
            self._polls[call] = self._processes.get(process, call)
        elif name == "exec" and "code" in arguments:
            self._script(call, string(arguments, "code"), at)
        elif name in _SILENT_TOOLS:
            conversation.calls[call] = name
        else:
            conversation.call(call, name, arguments, at)
            if name in tools.SHELL_TOOLS:
                self.patches.by_shell(call, edits_in_script(tools.script_of(argv or arguments.get("cmd")), folder), at)
            elif tools.is_mcp(payload.namespace or "") and call in conversation.work.awaiting and len(arguments) > 1:
                # Its name alone does not show that more than the main argument matters.
                conversation.say("call", tools.describe_call(name, arguments), at, name)

    def _script(self, call: str, code: str, at: int) -> None:
        """The commands, MCP calls and applied patches of a script follow as events."""
        self.conversation.calls[call] = None if calls_recall("exec", {"code": code}) else "exec"
        self.patches.by_script(call, edits_in_code(code), at)
        if todos := todos_in_code(code):
            self.conversation.todo(todos, at, "update_plan")

    def mcp_call(self, item: Item, at: int) -> None:
        """One that a script made has no other record."""
        tool = f"mcp__{string(item.server)}__{string(item.tool)}"
        if item.id not in self.conversation.calls and not calls_recall(tool, {}):
            arguments = decode_any(item.arguments)
            text = tools.describe_call(tool, arguments if isinstance(arguments, dict) else {})
            self.conversation.say("call", text, at, tool)

    def web_search(self, action: object, at: int) -> None:
        query = string(action, "query") or string(action, "url")
        self._trail.uses(f"search {query}")
        if query and query != self._last_search:
            self._last_search = query
            self.conversation.say("call", tools.describe_call("web_search", {"query": query}), at, "web_search")

    def output(self, payload: Payload, at: int) -> None:
        conversation = self.conversation
        self._trail.uses(payload.call_id or "")
        call = self._polls.pop(payload.call_id or "", payload.call_id or "")
        self._trail.uses(call)
        if call in self._settled:
            return
        answered = self._prompts.take_answers(call, payload.output, at)
        if answered or (_SUCCESS.match(payload.output) and not self._needs_output(call)):
            self._close(call, "", at, failed=False)
            return
        if not isinstance(output := decode_any(payload.output), str):
            verdict = string(output[0], "text") if isinstance(output, list) and output else ""
            if verdict.startswith("Script failed"):
                conversation.result(call, output[1:], at, failed=True)
            if verdict.startswith("Script "):
                return  # A script that ran to its end only repeats the output of the commands in it.
            output = text_of(output) or string(output, "content")
        if output.startswith('{"output"') and (wrapped := decode_any(output.encode())):
            self._close(call, string(wrapped, "output"), at, failed=bool(field(wrapped, "metadata", "exit_code")))
            return
        header, text = _split_output(output)
        if "Process running" in header and (running := _RUNNING.search(header)):
            self._trail.tells(f"process {running[1]}")
            self._processes[running[1]] = call
            self._partial.setdefault(call, []).append(text)
        elif header:
            self._close(call, text, at, failed=_failed(header))
        else:
            patch_error = text.startswith("error:") and conversation.calls.get(call) == TOOL
            failed = patch_error or text.startswith("apply_patch verification failed")
            is_command = conversation.calls.get(call) in tools.SHELL_TOOLS
            ran = not self.patches.awaits(call) and not (is_command and _NEVER_RAN.match(text))
            self._close(call, text, at, failed=failed, ran=ran)

    def _needs_output(self, call: str) -> bool:
        return self.patches.awaits(call) or self.conversation.needs_output(call, failed=False)

    def _close(self, call: str, text: str, at: int, *, failed: bool, ran: bool = True) -> None:
        """A command that never `ran` to its end leaves no error, but is no success either."""
        text = "".join([*self._partial.pop(call, ()), text])
        command = self.conversation.work.awaiting.get(call)
        self.patches.output(call, text, at, failed=failed, ran=ran)
        self.conversation.result(call, text, at, failed=failed)
        if command and not ran and not failed:
            command.status = ""
        if call:
            self._settled.add(call)

    def execution(self, item: Item, at: int) -> None:
        if item.id in self._settled or (item.source == "user_shell" and self._is_second_form("event")):
            return
        if not item.id or item.id not in self.conversation.calls:
            script = tools.script_of(item.command)
            self.conversation.command(item.id, _SHELL, script, at)
            folder = path_in_url(string(item.cwd)) or string(item.cwd)
            self.patches.by_shell(item.id, edits_in_script(script, folder), at)
        failed = bool(item.exit_code)
        self._partial.pop(item.id, None)  # The event has all of the output.
        text = text_of(item.aggregated_output) if failed or self._needs_output(item.id) else ""
        self._close(item.id, text, at, failed=failed, ran=item.status not in ("declined", "failed"))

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

    def flush(self, at: int) -> None:
        """Add the output of the processes that were still running at the end of a file."""
        for call in list(self._partial):
            self._close(call, "", at, failed=False, ran=False)
            self._settled.discard(call)  # The next file may hold its end.
