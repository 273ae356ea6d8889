"""Writes Pi's sessions."""

import re

from tests import edit_records
from tests.transcripts.events import CACHE_READ, COST, INPUT, OUTPUT
from tests.transcripts.records import edit_arguments, iso, text_block, time_in_name, walk_tree, write_lines

MODEL = "claude-sonnet-5-6"


def _records(session):
    started = iso(session.started)
    usage = {"input": INPUT, "output": OUTPUT, "cacheRead": CACHE_READ, "cacheWrite": 0, "cost": {"total": COST}}
    yield {"type": "session", "version": 3, "id": session.id, "timestamp": started, "cwd": session.cwd}
    root = "title000" if session.title else None
    if session.title:
        yield {"type": "session_info", "id": root, "parentId": None, "timestamp": started, "name": session.title}
    for event, node, parent in walk_tree(session.events, "e"):
        head = {"type": "message", "id": node, "parentId": parent or root, "timestamp": iso(event.at)}
        if event.kind == "user":
            yield head | {"message": {"role": "user", "content": [text_block(event.text)]}}
            continue
        if event.kind == "assistant":
            block = text_block(event.text)
        elif event.kind == "reasoning":
            block = {"type": "thinking", "thinking": event.text}
        else:
            name, key = ("bash", "command") if event.kind == "command" else (event.kind, "path")
            block = {
                "type": "toolCall",
                "id": f"call_{node}",
                "name": name,
                "arguments": edit_arguments(event, key, "oldText", "newText"),
            }
        if event.disk:
            block |= edit_records.pi_call(event)
        yield head | {"message": {"role": "assistant", "content": [block], "model": session.model, "usage": usage}}
        if block["type"] == "toolCall":
            result = {"role": "toolResult", "toolCallId": block["id"], "toolName": block["name"]}
            result |= {"content": [text_block(event.output)], "isError": event.failed}
            if event.disk:
                result |= edit_records.pi_result(event)
            yield head | {"id": node + "r", "parentId": node, "message": result}


def store(session):
    write_lines(session.path, _records(session))


def locate(home, native_id, cwd, started):
    folder = "--" + re.sub(r"[/\\:]", "-", cwd.removeprefix("/"))[:199] + "--"
    return home / ".pi/agent/sessions" / folder / f"{time_in_name(started)}-000Z_{native_id}.jsonl"
