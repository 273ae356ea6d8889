"""Writes Gemini CLI's sessions."""

from hashlib import sha256

from tests.transcripts.events import CACHE_READ, INPUT, OUTPUT
from tests.transcripts.records import edit_arguments, iso, time_in_name, write_lines

MODEL = "gemini-2.5-pro"
_TOKENS = {"input": INPUT + CACHE_READ, "cached": CACHE_READ, "output": OUTPUT - 5, "thoughts": 5}


def tool_call(name, arguments, output="", *, status="success", call="call", **more):
    response = {"id": call, "name": name, "response": {"output" if status == "success" else "error": output}}
    return {
        "id": call,
        "name": name,
        "args": arguments,
        "status": status,
        "result": [{"functionResponse": response}],
    } | more


def _call(event, call):
    if event.kind == "command":
        ending = "\nExit Code: 1" if event.failed else ""
        report = f"Output: {event.output or '(empty)'}{ending}\nProcess Group PGID: 7"
        output = f"<untrusted_context>\n{report}\n</untrusted_context>"
        return tool_call("run_shell_command", {"command": event.text}, output, call=call)
    name = "read_file" if event.kind == "read" else "write_file" if event.old is None else "replace"
    arguments = edit_arguments(event, "file_path", "old_string", "new_string")
    record = tool_call(name, arguments, event.output, status="error" if event.failed else "success", call=call)
    if event.disk and not event.failed:
        before, after = event.disk
        record["resultDisplay"] = {"originalContent": before or "", "newContent": after, "isNewFile": before is None}
    return record


def _records(session):
    project = sha256(session.cwd.encode()).hexdigest()
    yield {"sessionId": session.id, "projectHash": project, "startTime": iso(session.started), "kind": "main"}
    if session.title:
        yield {"$set": {"summary": session.title}}
    prompts = []
    for number, event in enumerate(session.events):
        head = {"id": f"m{number}", "timestamp": iso(event.at)}
        reply = head | {"type": "gemini", "content": "", "tokens": _TOKENS, "model": session.model}
        if event.kind == "rewind":
            yield {"$rewindTo": prompts[-event.turns]}
            del prompts[-event.turns :]
        elif event.kind == "user":
            prompts.append(head["id"])
            yield head | {"type": "user", "content": [{"text": event.text}]}
        elif event.kind == "assistant":
            yield reply | {"content": event.text}
        elif event.kind == "reasoning":
            yield reply | {"thoughts": [{"subject": "", "description": event.text}]}
        else:
            yield reply
            yield reply | {"toolCalls": [_call(event, f"call{number}")]}
        yield {"$set": {"lastUpdated": head["timestamp"]}}


def store(session):
    write_lines(session.path, _records(session))
    marker = session.path.parents[1] / ".project_root"
    if not marker.exists():
        marker.write_text(session.cwd, encoding="utf-8")


def locate(home, native_id, cwd, started):
    (home / ".cache/.gemini/tmp").mkdir(parents=True, exist_ok=True)  # The shared tests scan every root.
    slug = "project-" + sha256(cwd.encode()).hexdigest()[:6]
    return home / ".gemini/tmp" / slug / "chats" / f"session-{time_in_name(started)[:16]}-{native_id[:8]}.jsonl"
