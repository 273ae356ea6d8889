"""Writes GitHub Copilot CLI's sessions."""

import shutil
from difflib import unified_diff

from tests.transcripts.events import CACHE_READ, INPUT, OUTPUT
from tests.transcripts.records import dumps, iso, write_lines

MODEL = "claude-sonnet-5-6"


def split_diff(path, before, after):
    """Copilot compares the pieces between line feeds, so a file's last line feed shows as one more empty line."""
    lines = unified_diff(before.split("\n"), after.split("\n"), f"a{path}", f"b{path}", lineterm="")
    return "\n".join(["", f"diff --git a{path} b{path}", *lines, ""])


def _tool(event):
    """Its name, its arguments and its outcome."""
    if event.kind == "command":
        code = int(event.failed)
        result = {"content": f"{event.output}\n<shellId: 0 completed with exit code {code}>"}
        return "bash", {"command": event.text}, {"shellExecution": {"exitCode": code}, "result": result}
    outcome = {"result": {"content": event.output}}
    if event.failed:
        outcome = {"success": False, "error": {"message": event.output}}
    elif event.disk:
        outcome["result"]["detailedContent"] = split_diff(event.text, event.disk[0] or "", event.disk[1])
    if event.kind == "read":
        return "view", {"path": event.text}, outcome
    if event.old is None:
        return "create", {"path": event.text, "file_text": event.new}, outcome
    return "edit", {"path": event.text, "old_str": event.old, "new_str": event.new}, outcome


def _events(event, call, model):
    if event.kind == "user":
        yield "user.message", {"content": event.text}
        return
    usage = {"model": model, "inputTokens": INPUT + CACHE_READ, "outputTokens": OUTPUT, "cacheReadTokens": CACHE_READ}
    yield "session.usage_record", {"usage": usage}
    if event.kind == "assistant":
        yield "assistant.message", {"model": model, "content": event.text}
    elif event.kind == "reasoning":
        yield "assistant.message", {"model": model, "content": "", "reasoningText": event.text}
    else:
        name, arguments, outcome = _tool(event)
        yield "tool.execution_start", {"toolCallId": call, "toolName": name, "arguments": arguments}
        yield "tool.execution_complete", {"toolCallId": call, "success": True} | outcome


def store(session):
    started = iso(session.started)
    start = {"sessionId": session.id, "startTime": started, "context": {"cwd": session.cwd, "branch": session.branch}}
    lines = [{"type": "session.start", "data": start | {"copilotVersion": "1.0.102"}, "timestamp": started}]
    turn_starts = []
    for number, event in enumerate(session.events):
        if event.kind == "rewind":
            del lines[turn_starts[-event.turns] :]
            del turn_starts[-event.turns :]
            continue
        if event.kind == "user":
            turn_starts.append(len(lines))
        for kind, data in _events(event, f"call_{number}", session.model):
            lines.append({"type": kind, "data": data, "timestamp": iso(event.at)})
    write_lines(session.path, lines)
    name = f"name: {dumps(session.title)}\nuser_named: true\n" if session.title else ""
    session.path.with_name("workspace.yaml").write_text(f"id: {session.id}\n{name}", errors="backslashreplace")


def locate(home, native_id, cwd, started):
    return home / ".copilot/session-state" / native_id / "events.jsonl"


def delete(session):
    shutil.rmtree(session.path.parent)
