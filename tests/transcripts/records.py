"""What the writers of all formats share."""

import json
import os
import time
from hashlib import sha256

dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def uuid(name):
    digits = sha256(name.encode()).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-8{digits[17:20]}-{digits[20:32]}"


def iso(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds * 1000) % 1000:03}Z"


def write_lines(path, records):
    """Write JSON lines in place, so that the change shows in the mtime even within one clock tick."""
    path.parent.mkdir(parents=True, exist_ok=True)
    before = path.stat().st_mtime_ns if path.exists() else 0
    path.write_bytes("".join(dumps(record) + "\n" for record in records).encode(errors="backslashreplace"))
    if before and path.stat().st_mtime_ns <= before:
        os.utime(path, ns=(before + 1000, before + 1000))
    return path


def text_block(text, kind="text"):
    return {"type": kind, "text": text}


def walk_tree(events, prefix):
    """Each event with its node's id and its parent's. A tool event's result is the node `<id>r`."""
    tip, turn_starts = None, []
    for number, event in enumerate(events):
        if event.kind == "rewind":
            tip = turn_starts[-event.turns]
            del turn_starts[-event.turns :]
            continue
        if event.kind == "user":
            turn_starts.append(tip)
        node = f"{prefix}{number:07x}"
        yield event, node, tip
        tip = node + "r" if event.kind in ("command", "edit", "read") else node


def time_in_name(seconds):
    return iso(seconds)[:19].replace(":", "-")


def edit_arguments(event, path_key, old_key, new_key):
    if event.kind != "edit":
        return {path_key: event.text}
    if event.old is None:
        return {path_key: event.text, "content": event.new}
    return {path_key: event.text, old_key: event.old, new_key: event.new}
