"""Writes Grok Build's session folders."""

import shutil
from urllib.parse import quote

from tests import edit_records
from tests.transcripts.events import CACHE_READ, COST, INPUT, OUTPUT
from tests.transcripts.records import edit_arguments, iso, text_block, write_lines

MODEL = "grok-4.5"


def _updates(event, call, prompt_index, model):
    if event.kind == "user":
        yield "user_message_chunk", {"content": text_block(event.text), "_meta": {"promptIndex": prompt_index}}
        return
    if event.kind == "rewind":
        yield "rewind_marker", {"target_prompt_index": prompt_index + 1}
        return
    if event.kind in ("assistant", "reasoning"):
        yield (
            f"agent_{'message' if event.kind == 'assistant' else 'thought'}_chunk",
            {"content": text_block(event.text)},
        )
    elif event.disk:
        yield from edit_records.grok_updates(event, call)
    else:
        name, key = {
            "command": ("run_terminal_command", "command"),
            "edit": ("search_replace", "file_path"),
            "read": ("read_file", "target_file"),
        }[event.kind]
        result = {"content": [{"type": "content", "content": text_block(event.output)}]}
        result["rawOutput"] = {"exit_code": int(event.failed)}
        yield (
            "tool_call",
            {"toolCallId": call, "title": name, "rawInput": edit_arguments(event, key, "old_string", "new_string")},
        )
        yield "tool_call_update", {"toolCallId": call, "status": "completed", **result}
    spent = {"inputTokens": INPUT + CACHE_READ, "outputTokens": OUTPUT, "cachedReadTokens": CACHE_READ}
    spent["costUsdTicks"] = round(COST * 10**10)
    yield "turn_completed", {"prompt_id": call, "usage": spent | {"modelUsage": {model: spent}}}


def _records(session):
    prompt_index = -1
    for number, event in enumerate(session.events):
        prompt_index += (event.kind == "user") - event.turns
        meta = {"agentTimestampMs": int(event.at * 1000), "promptId": f"p{prompt_index}", "streamStartMs": number}
        for kind, update in _updates(event, f"call_{number}", prompt_index, session.model):
            params = {"sessionId": session.id, "update": {"sessionUpdate": kind, **update}, "_meta": meta}
            yield {"timestamp": int(event.at), "method": "session/update", "params": params}


def store(session):
    write_lines(session.path, _records(session))
    summary = {"info": {"id": session.id, "cwd": session.cwd}, "generated_title": session.title}
    summary |= {"created_at": iso(session.started), "head_branch": session.branch}
    write_lines(session.path.with_name("summary.json"), [summary])


def locate(home, native_id, cwd, started):
    return home / ".grok/sessions" / quote(cwd, safe="", errors="replace")[:200] / native_id / "updates.jsonl"


def delete(session):
    shutil.rmtree(session.path.parent)
