"""Writes Codex's rollouts."""

import ntpath
import posixpath

from tests import edit_records
from tests.transcripts.events import CACHE_READ, INPUT, OUTPUT
from tests.transcripts.records import dumps, iso, text_block, time_in_name, write_lines

MODEL = "gpt-5.5"


def _payloads(event, call, session):
    if event.kind == "user":
        yield "turn_context", {"cwd": session.cwd, "model": session.model}
        yield "response_item", {"type": "message", "role": "user", "content": [text_block(event.text, "input_text")]}
        yield "event_msg", {"type": "user_message", "message": event.text}
    elif event.kind == "rewind":
        yield "event_msg", {"type": "thread_rolled_back", "num_turns": event.turns}
    elif event.kind == "assistant":
        yield "event_msg", {"type": "agent_message", "message": event.text}
        yield (
            "response_item",
            {"type": "message", "role": "assistant", "content": [text_block(event.text, "output_text")]},
        )
    elif event.kind == "reasoning":
        yield "response_item", {"type": "reasoning", "summary": [text_block(event.text, "summary_text")]}
    elif event.disk:
        yield from edit_records.codex_payloads(event, call)
    elif event.kind == "edit":
        sides = {"-": event.old or "", "+": event.new}
        lines = "".join(f"{sign}{line}\n" for sign, text in sides.items() for line in text.splitlines())
        verb = "Add" if event.old is None else "Update"
        patch = f"*** Begin Patch\n*** {verb} File: {event.text}\n{lines}*** End Patch"
        yield "response_item", {"type": "custom_tool_call", "call_id": call, "name": "apply_patch", "input": patch}
        path = event.text if ntpath.isabs(event.text) else posixpath.join(session.cwd, event.text)
        changes = {
            path: {"type": "add", "content": event.new}
            if event.old is None
            else {"type": "update", "unified_diff": f"@@\n{lines}"}
        }
        yield "event_msg", {"type": "patch_apply_end", "call_id": call, "success": not event.failed, "changes": changes}
    else:
        arguments = dumps({"cmd": event.text if event.kind == "command" else f"cat {event.text}"})
        output = f"Wall time: 0.1 seconds\nProcess exited with code {int(event.failed)}\nOutput:\n{event.output}"
        yield (
            "response_item",
            {"type": "function_call", "name": "exec_command", "arguments": arguments, "call_id": call},
        )
        yield "response_item", {"type": "function_call_output", "call_id": call, "output": output}


def _records(session):
    def spent(calls):
        tokens = {"input_tokens": INPUT + CACHE_READ, "cached_input_tokens": CACHE_READ, "output_tokens": OUTPUT}
        return {name: count * calls for name, count in tokens.items()}

    started = iso(session.started)
    header = {"id": session.id, "timestamp": started, "cwd": session.cwd, "cli_version": "0.130.0", "source": "cli"}
    yield {"timestamp": started, "type": "session_meta", "payload": header | {"git": {"branch": session.branch}}}
    calls = 0
    for number, event in enumerate(session.events):
        at = iso(event.at)
        for kind, payload in _payloads(event, f"call_{number}", session):
            yield {"timestamp": at, "type": kind, "payload": payload}
        if event.kind not in ("user", "rewind"):
            calls += 1
            info = {"total_token_usage": spent(calls), "last_token_usage": spent(1)}
            yield {"timestamp": at, "type": "event_msg", "payload": {"type": "token_count", "info": info}}


def store(session):
    write_lines(session.path, _records(session))
    if session.title:
        with (session.path.parents[4] / "session_index.jsonl").open("ab") as names:
            names.write(
                dumps({"id": session.id, "thread_name": session.title}).encode(errors="backslashreplace") + b"\n"
            )


def locate(home, native_id, cwd, started):
    moment = time_in_name(started)
    return home / ".codex/sessions" / moment[:10].replace("-", "/") / f"rollout-{moment}-{native_id}.jsonl"
