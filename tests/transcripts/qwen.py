"""Writes Qwen Code's sessions."""

import difflib
import re

from tests.transcripts.events import CACHE_READ, INPUT, OUTPUT
from tests.transcripts.records import edit_arguments, iso, walk_tree, write_lines

MODEL = "qwen3-coder-plus"
LONGEST_CONTENT = 16_000
USAGE = {"promptTokenCount": INPUT + CACHE_READ, "cachedContentTokenCount": CACHE_READ, "candidatesTokenCount": OUTPUT}


def shell_report(command, output, code):
    outcome = f"Error: (none)\nExit Code: {code}\nSignal: (none)\nProcess Group PGID: 7"
    return f"Command: {command}\nDirectory: (root)\nOutput: {output or '(empty)'}\n{outcome}"


def file_display(before, after):
    lines = difflib.unified_diff((before or "").splitlines(True), after.splitlines(True), "a", "a")
    diff = "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)
    display = {"fileDiff": diff}
    for key, content in (("originalContent", before or ""), ("newContent", after)):
        is_long = len(content) > LONGEST_CONTENT
        display |= {key: content[:100] + "\n[... truncated ...]\n" if is_long else content, key + "Truncated": is_long}
    return display


def _tool(event):
    """Its name, arguments and output."""
    if event.kind == "command":
        return "run_shell_command", {"command": event.text}, shell_report(event.text, event.output, int(event.failed))
    arguments = edit_arguments(event, "file_path", "old_string", "new_string")
    if event.kind == "read":
        return "read_file", arguments, event.output
    if event.old is not None:
        return "edit", arguments | {"replace_all": event.everywhere}, event.output
    existed = event.disk and event.disk[0] is not None
    return "write_file", arguments, "Successfully overwrote file" if existed else "Successfully created and wrote"


def _records(session):
    common = {"sessionId": session.id, "cwd": session.cwd, "version": "0.24.4", "gitBranch": session.branch}
    root = "title" if session.title else None
    if session.title:
        title = {"type": "system", "subtype": "custom_title", "systemPayload": {"customTitle": session.title}}
        yield common | title | {"uuid": root, "parentUuid": None, "timestamp": iso(session.started)}
    for event, node, parent in walk_tree(session.events, "e"):
        head = common | {"uuid": node, "parentUuid": parent or root, "timestamp": iso(event.at)}
        reply = head | {"type": "assistant", "model": session.model, "usageMetadata": USAGE}
        if event.kind == "user":
            yield head | {"type": "user", "message": {"parts": [{"text": event.text}]}}
        elif event.kind in ("assistant", "reasoning"):
            yield reply | {"message": {"parts": [{"text": event.text, "thought": event.kind == "reasoning"}]}}
        else:
            name, arguments, output = _tool(event)
            call = {"id": f"call_{node}", "name": name}
            yield reply | {"message": {"parts": [{"functionCall": call | {"args": arguments}}]}}
            response = call | {"response": {"error" if event.failed else "output": output}}
            result = {"status": "error" if event.failed else "success"}
            if event.disk and not event.failed:
                result["resultDisplay"] = file_display(*event.disk)
            head |= {"uuid": node + "r", "parentUuid": node, "type": "tool_result", "toolCallResult": result}
            yield head | {"message": {"parts": [{"functionResponse": response}]}}


def store(session):
    write_lines(session.path, _records(session))


def locate(home, native_id, cwd, started):
    return home / ".qwen/projects" / re.sub("[^a-zA-Z0-9]", "-", cwd)[:200] / "chats" / f"{native_id}.jsonl"
