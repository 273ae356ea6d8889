"""What each harness records of an edit, given the file before and after. It uses none of recall's own diff code."""

import re
from difflib import unified_diff
from textwrap import dedent

CLAUDE_LARGEST_ORIGINAL = 10_000


def _lines(text):
    return re.findall(r"[^\n]*\n|[^\n]+", text or "")


def _hunks(event, context):
    lines = list(unified_diff(*map(_lines, event.disk), n=context))[2:]
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


def _replacement(event):
    return {"old_string": event.old, "new_string": event.new, "replace_all": event.everywhere}


def claude_call(event):
    if event.old is None:
        return "Write", {"file_path": event.text, "content": event.new}
    return "Edit", {"file_path": event.text, **_replacement(event)}


def _structured_patch(event):
    """It is made for display, and shows a tab as two spaces."""
    for hunk in re.split(r"(?m)^(?=@@ )", _hunks(event, 3))[1:]:
        header, *lines = hunk.removesuffix("\n").replace("\t", "  ").split("\n")
        numbers = re.match(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?", header).groups("1")
        names = ("oldStart", "oldLines", "newStart", "newLines")
        yield dict(zip(names, map(int, numbers), strict=True)) | {"lines": lines}


def claude_result(event):
    if event.failed:
        return f"Error: {event.output}"
    before = event.disk[0]
    result = {
        "filePath": event.text,
        "originalFile": before if len(before or "") <= CLAUDE_LARGEST_ORIGINAL else None,
        "structuredPatch": [] if before is None else list(_structured_patch(event)),
        "userModified": False,
    }
    if event.old is None:
        return result | {"type": "create" if before is None else "update", "content": event.new}
    return result | {"oldString": event.old, "newString": event.new, "replaceAll": event.everywhere}


def codex_payloads(event, call):
    before, after = event.disk
    if after is None:
        section = f"*** Delete File: {event.text}\n"
        change = {"type": "delete", "content": before}
    elif event.old is None:
        section = f"*** Add File: {event.text}\n" + "".join("+" + line for line in _lines(after))
        change = {"type": "add", "content": after}
    else:
        move = f"*** Move to: {event.moved_to}\n" if event.moved_to else ""
        section = f"*** Update File: {event.text}\n{move}" + re.sub(r"(?m)^@@ .*", "@@", _hunks(event, 3))
        change = {"type": "update", "unified_diff": _hunks(event, 1), "move_path": event.moved_to or None}
    patch = f"*** Begin Patch\n{section}*** End Patch"
    outcome = {"success": not event.failed, "status": "failed" if event.failed else "completed"}
    output = f"Exit code: {int(event.failed)}\nWall time: 0 seconds\nOutput:\n{event.output}"
    yield "response_item", {"type": "custom_tool_call", "call_id": call, "name": "apply_patch", "input": patch}
    yield "event_msg", {"type": "patch_apply_end", "call_id": call, **outcome, "changes": {event.text: change}}
    yield "response_item", {"type": "custom_tool_call_output", "call_id": call, "output": output}


def pi_call(event):
    if event.old is None:
        return {"name": "write", "arguments": {"path": event.text, "content": event.new}}
    return {"name": "edit", "arguments": {"path": event.text, "edits": [{"oldText": event.old, "newText": event.new}]}}


def pi_result(event):
    if event.old is None or event.failed:
        return {}
    return {"details": {"patch": f"--- {event.text}\n+++ {event.text}\n{_hunks(event, 4)}"}}


def _without_common_indentation(hunks):
    lines = hunks.split("\n")
    signed = [number for number, line in enumerate(lines) if line.startswith((" ", "+", "-")) and line[1:].strip()]
    for number, text in zip(signed, dedent("\n".join(lines[n][1:] for n in signed)).split("\n"), strict=False):
        lines[number] = lines[number][0] + text
    return "\n".join(lines)


def opencode_part(event, call):
    if event.old is None:
        tool = "write"
        arguments = {"content": event.new}
        metadata = {"filepath": event.text, "exists": event.disk[0] is not None}
    else:
        tool = "edit"
        arguments = {"oldString": event.old, "newString": event.new, "replaceAll": event.everywhere}
        header = f"Index: {event.text}\n{'=' * 67}\n--- {event.text}\n+++ {event.text}\n"
        diff = header + _without_common_indentation(_hunks(event, 4))
        metadata = {"diff": diff, "filediff": {"file": event.text, "patch": diff}}
    state = {"status": "completed", "output": "", "metadata": metadata}
    if event.failed:
        state = {"status": "error", "error": event.output}
    state["input"] = {"filePath": event.text, **arguments}
    return {"type": "tool", "tool": tool, "callID": call, "state": state}


def _grok_details(event):
    before = event.disk[0]
    growth = event.new.count("\n") - event.old.count("\n")
    for number, match in enumerate(re.finditer(re.escape(event.old), before)):
        *above, prefix = before[: match.start()].split("\n")
        yield {
            "old_string": event.old,
            "old_line": len(above) + 1,
            "new_string": event.new,
            "new_line": len(above) + 1 + number * growth,
            "context_before": "".join(line + "\n" for line in above[-3:]),
            "context_after": "".join(_lines(before[match.end() - 1 :])[1:4]),
            "line_prefix": prefix,
        }


def grok_updates(event, call):
    is_write = event.old is None
    name = "write" if is_write else "search_replace"
    arguments = {"content": event.new} if is_write else _replacement(event)
    yield "tool_call", {"toolCallId": call, "title": name, "rawInput": {"file_path": event.text, **arguments}}
    if event.failed:
        content = [{"type": "content", "content": {"type": "text", "text": event.output}}]
        yield "tool_call_update", {"toolCallId": call, "status": "failed", "content": content}
        return
    old = (event.disk[0] or "") if is_write else event.old
    details = {"details": [] if is_write else list(_grok_details(event))}
    block = {"type": "diff", "path": event.text, "oldText": old, "newText": event.new, "_meta": details}
    applied = {"old_string": old, "new_string": event.new, "absolute_path": event.text, "edits": details}
    output = {"type": "SearchReplace", "EditsApplied": applied}
    yield "tool_call_update", {"toolCallId": call, "status": "completed", "content": [block], "rawOutput": output}
