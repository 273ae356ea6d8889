"""Writes Claude Code's transcripts."""

import re

from tests import edit_records
from tests.transcripts.events import CACHE_READ, INPUT, OUTPUT
from tests.transcripts.records import edit_arguments, iso, text_block, walk_tree, write_lines

MODEL = "claude-opus-5-6"


def _block(event, node):
    if event.kind == "assistant":
        return text_block(event.text)
    if event.kind == "reasoning":
        return {"type": "thinking", "thinking": event.text, "signature": "c2lnbmVk"}
    name, key = {"command": ("Bash", "command"), "edit": ("Edit", "file_path"), "read": ("Read", "file_path")}[
        event.kind
    ]
    if event.disk:
        name, arguments = edit_records.claude_call(event)
        return {"type": "tool_use", "id": f"toolu_{node}", "name": name, "input": arguments}
    return {
        "type": "tool_use",
        "id": f"toolu_{node}",
        "name": name,
        "input": edit_arguments(event, key, "old_string", "new_string"),
    }


def _records(session):
    subagent = session.relation == "subagent"
    inherited = _inherited_events(session)
    copies = sum(event.kind != "rewind" for event in inherited)
    usage = {"input_tokens": INPUT, "cache_read_input_tokens": CACHE_READ, "output_tokens": OUTPUT}
    common = {
        "cwd": session.cwd,
        "sessionId": session.parent.id if subagent else session.id,
        "version": "2.1.358",
        "gitBranch": session.branch,
    }
    if session.title and not subagent:
        yield {"type": "ai-title", "aiTitle": session.title, "sessionId": session.id}
    for number, (event, node, parent) in enumerate(walk_tree(inherited + session.events, session.id[:8])):
        head = {"parentUuid": parent, "isSidechain": subagent}
        tail = {"uuid": node, "timestamp": iso(event.at), **common}
        if number < copies:
            tail["forkedFrom"] = {"sessionId": session.parent.id}
        if event.kind == "user":
            yield head | {"type": "user", "message": {"role": "user", "content": event.text}} | tail
            continue
        block = _block(event, node)
        message = {"id": f"msg_{node}", "role": "assistant", "model": session.model, "content": [block], "usage": usage}
        yield head | {"message": message, "type": "assistant"} | tail
        if block["type"] == "tool_use":
            result = {"tool_use_id": block["id"], "type": "tool_result", "content": event.output}
            message = {"role": "user", "content": [result | {"is_error": event.failed}]}
            if event.disk:
                tail["toolUseResult"] = edit_records.claude_result(event)
            yield head | {"parentUuid": node, "type": "user", "message": message} | tail | {"uuid": node + "r"}


def _inherited_events(session):
    return _inherited_events(session.parent) + session.parent.events if session.relation == "fork" else ()


def store(session):
    write_lines(session.path, _records(session))
    if session.relation == "subagent" and session.title:
        write_lines(session.path.with_suffix(".meta.json"), [{"description": session.title}])


def locate(home, native_id, cwd, started):
    return home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", cwd)[:200] / f"{native_id}.jsonl"
