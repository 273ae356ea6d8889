"""Made-up sessions, written to a home folder in each harness's plain format."""

import json
import os
import re
import shutil
import sqlite3
import time
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from recall.model.session import make_ref
from tests import edit_records

MODELS = {
    "claude": "claude-opus-5-6",
    "codex": "gpt-5.5",
    "opencode": "openai/gpt-5.5",
    "pi": "claude-sonnet-5-6",
    "grok": "grok-4.5",
}
# What each model event spends. Pi, OpenCode and Grok record the cost too.
INPUT, OUTPUT, CACHE_READ, COST = 100, 20, 1000, 0.01

dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Event(NamedTuple):
    kind: str
    text: str = ""
    output: str = ""
    failed: bool = False
    turns: int = 0
    at: float | None = None
    old: str | None = ""  # None: the whole file is written
    new: str = ""
    everywhere: bool = False
    disk: "tuple[str | None, str | None] | None" = None  # the file before and after an edit: see `on_disk`
    moved_to: str = ""


def user(text, *, at=None):
    return Event("user", text, at=at)


def assistant(text, *, at=None):
    return Event("assistant", text, at=at)


def reasoning(text, *, at=None):
    return Event("reasoning", text, at=at)


def command(text, output="", failed=False, *, at=None):
    return Event("command", text, output, failed, at=at)


def edit(path, old="was", new="is", *, failed=False, at=None):
    """Replace the lines `old` by the lines `new`, each given without its last line feed."""
    return Event("edit", str(path), "no match" if failed else "", failed, at=at, old=old, new=new)


def write(path, content, *, at=None):
    return Event("edit", str(path), at=at, old=None, new=content)


def on_disk(path, before, after, old=None, new=None, *, everywhere=False, moved_to="", failed=False, at=None):
    """An edit with all that the real harness records of it. None is no file; without `old` the whole is written.

    Only Codex can delete and move, and only Claude Code, OpenCode and Grok can replace `everywhere`.
    """
    event = Event("edit", str(path), "no match" if failed else "", failed, at=at, disk=(before, after))
    return event._replace(old=old, new=after if old is None else new, everywhere=everywhere, moved_to=str(moved_to))


def _edit_arguments(event, path_key, old_key, new_key):
    if event.kind != "edit":
        return {path_key: event.text}
    if event.old is None:
        return {path_key: event.text, "content": event.new}
    return {path_key: event.text, old_key: event.old, new_key: event.new}


def read(path, *, at=None):
    """Codex has no tool for this: there it is the command `cat PATH`."""
    return Event("read", str(path), at=at)


def rewind(n_turns=1, *, at=None):
    """Go back over the last turns. Claude Code and Pi show it only once a prompt follows; OpenCode deletes them."""
    return Event("rewind", turns=n_turns, at=at)


class Written(NamedTuple):
    harness: str
    id: str
    ref: str
    path: Path
    events: tuple[Event, ...]  # each with its time
    cwd: str
    title: str | None
    started: float
    branch: str
    model: str
    parent: "Written | None"
    relation: str | None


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


def _text(text, kind="text"):
    return {"type": kind, "text": text}


def _walk_tree(events, prefix):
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


def _claude_block(event, node):
    if event.kind == "assistant":
        return _text(event.text)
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
        "input": _edit_arguments(event, key, "old_string", "new_string"),
    }


def _claude_records(session):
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
    for number, (event, node, parent) in enumerate(_walk_tree(inherited + session.events, session.id[:8])):
        head = {"parentUuid": parent, "isSidechain": subagent}
        tail = {"uuid": node, "timestamp": iso(event.at), **common}
        if number < copies:
            tail["forkedFrom"] = {"sessionId": session.parent.id}
        if event.kind == "user":
            yield head | {"type": "user", "message": {"role": "user", "content": event.text}} | tail
            continue
        block = _claude_block(event, node)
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


def _write_claude(session):
    write_lines(session.path, _claude_records(session))
    if session.relation == "subagent" and session.title:
        write_lines(session.path.with_suffix(".meta.json"), [{"description": session.title}])


def _codex_payloads(event, call, session):
    if event.kind == "user":
        yield "turn_context", {"cwd": session.cwd, "model": session.model}
        yield "response_item", {"type": "message", "role": "user", "content": [_text(event.text, "input_text")]}
        yield "event_msg", {"type": "user_message", "message": event.text}
    elif event.kind == "rewind":
        yield "event_msg", {"type": "thread_rolled_back", "num_turns": event.turns}
    elif event.kind == "assistant":
        yield "event_msg", {"type": "agent_message", "message": event.text}
        yield "response_item", {"type": "message", "role": "assistant", "content": [_text(event.text, "output_text")]}
    elif event.kind == "reasoning":
        yield "response_item", {"type": "reasoning", "summary": [_text(event.text, "summary_text")]}
    elif event.disk:
        yield from edit_records.codex_payloads(event, call)
    elif event.kind == "edit":
        sides = {"-": event.old or "", "+": event.new}
        lines = "".join(f"{sign}{line}\n" for sign, text in sides.items() for line in text.splitlines())
        verb = "Add" if event.old is None else "Update"
        patch = f"*** Begin Patch\n*** {verb} File: {event.text}\n{lines}*** End Patch"
        yield "response_item", {"type": "custom_tool_call", "call_id": call, "name": "apply_patch", "input": patch}
        changes = {
            os.path.join(session.cwd, event.text): {"type": "add", "content": event.new}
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


def _codex_records(session):
    def spent(calls):
        tokens = {"input_tokens": INPUT + CACHE_READ, "cached_input_tokens": CACHE_READ, "output_tokens": OUTPUT}
        return {name: count * calls for name, count in tokens.items()}

    started = iso(session.started)
    header = {"id": session.id, "timestamp": started, "cwd": session.cwd, "cli_version": "0.130.0", "source": "cli"}
    yield {"timestamp": started, "type": "session_meta", "payload": header | {"git": {"branch": session.branch}}}
    calls = 0
    for number, event in enumerate(session.events):
        at = iso(event.at)
        for kind, payload in _codex_payloads(event, f"call_{number}", session):
            yield {"timestamp": at, "type": kind, "payload": payload}
        if event.kind not in ("user", "rewind"):
            calls += 1
            info = {"total_token_usage": spent(calls), "last_token_usage": spent(1)}
            yield {"timestamp": at, "type": "event_msg", "payload": {"type": "token_count", "info": info}}


def _write_codex(session):
    write_lines(session.path, _codex_records(session))
    if session.title:
        with (session.path.parents[4] / "session_index.jsonl").open("ab") as names:
            names.write(
                dumps({"id": session.id, "thread_name": session.title}).encode(errors="backslashreplace") + b"\n"
            )


def _pi_records(session):
    started = iso(session.started)
    usage = {"input": INPUT, "output": OUTPUT, "cacheRead": CACHE_READ, "cacheWrite": 0, "cost": {"total": COST}}
    yield {"type": "session", "version": 3, "id": session.id, "timestamp": started, "cwd": session.cwd}
    root = "title000" if session.title else None
    if session.title:
        yield {"type": "session_info", "id": root, "parentId": None, "timestamp": started, "name": session.title}
    for event, node, parent in _walk_tree(session.events, "e"):
        head = {"type": "message", "id": node, "parentId": parent or root, "timestamp": iso(event.at)}
        if event.kind == "user":
            yield head | {"message": {"role": "user", "content": [_text(event.text)]}}
            continue
        if event.kind == "assistant":
            block = _text(event.text)
        elif event.kind == "reasoning":
            block = {"type": "thinking", "thinking": event.text}
        else:
            name, key = ("bash", "command") if event.kind == "command" else (event.kind, "path")
            block = {
                "type": "toolCall",
                "id": f"call_{node}",
                "name": name,
                "arguments": _edit_arguments(event, key, "oldText", "newText"),
            }
        if event.disk:
            block |= edit_records.pi_call(event)
        yield head | {"message": {"role": "assistant", "content": [block], "model": session.model, "usage": usage}}
        if block["type"] == "toolCall":
            result = {"role": "toolResult", "toolCallId": block["id"], "toolName": block["name"]}
            result |= {"content": [_text(event.output)], "isError": event.failed}
            if event.disk:
                result |= edit_records.pi_result(event)
            yield head | {"id": node + "r", "parentId": node, "message": result}


def _write_pi(session):
    write_lines(session.path, _pi_records(session))


def _grok_updates(event, call, prompt_index, model):
    if event.kind == "user":
        yield "user_message_chunk", {"content": _text(event.text), "_meta": {"promptIndex": prompt_index}}
        return
    if event.kind == "rewind":
        yield "rewind_marker", {"target_prompt_index": prompt_index + 1}
        return
    if event.kind in ("assistant", "reasoning"):
        yield f"agent_{'message' if event.kind == 'assistant' else 'thought'}_chunk", {"content": _text(event.text)}
    elif event.disk:
        yield from edit_records.grok_updates(event, call)
    else:
        name, key = {
            "command": ("run_terminal_command", "command"),
            "edit": ("search_replace", "file_path"),
            "read": ("read_file", "target_file"),
        }[event.kind]
        result = {"content": [{"type": "content", "content": _text(event.output)}]}
        result["rawOutput"] = {"exit_code": int(event.failed)}
        yield (
            "tool_call",
            {"toolCallId": call, "title": name, "rawInput": _edit_arguments(event, key, "old_string", "new_string")},
        )
        yield "tool_call_update", {"toolCallId": call, "status": "completed", **result}
    spent = {"inputTokens": INPUT + CACHE_READ, "outputTokens": OUTPUT, "cachedReadTokens": CACHE_READ}
    spent["costUsdTicks"] = round(COST * 10**10)
    yield "turn_completed", {"prompt_id": call, "usage": spent | {"modelUsage": {model: spent}}}


def _grok_records(session):
    prompt_index = -1
    for number, event in enumerate(session.events):
        prompt_index += (event.kind == "user") - event.turns
        meta = {"agentTimestampMs": int(event.at * 1000), "promptId": f"p{prompt_index}", "streamStartMs": number}
        for kind, update in _grok_updates(event, f"call_{number}", prompt_index, session.model):
            params = {"sessionId": session.id, "update": {"sessionUpdate": kind, **update}, "_meta": meta}
            yield {"timestamp": int(event.at), "method": "session/update", "params": params}


def _write_grok(session):
    write_lines(session.path, _grok_records(session))
    summary = {"info": {"id": session.id, "cwd": session.cwd}, "generated_title": session.title}
    summary |= {"created_at": iso(session.started), "head_branch": session.branch}
    write_lines(session.path.with_name("summary.json"), [summary])


OPENCODE_SCHEMA = """
create table if not exists session (id text primary key, parent_id text, directory text, title text, version text,
    revert text, time_created integer, time_updated integer, time_archived integer);
create table if not exists message (id text primary key, session_id text, time_created integer,
    time_updated integer, data text);
create table if not exists part (id text primary key, message_id text, session_id text, time_created integer,
    time_updated integer, data text);
create table if not exists event_sequence (aggregate_id text primary key, seq integer);
create index if not exists message_by_session on message (session_id, time_created, id);
create index if not exists part_by_session on part (session_id);
create index if not exists part_by_message on part (message_id, id);
"""


def _opencode_rows(session):
    live = []
    for event in session.events:
        if event.kind == "rewind":
            del live[[number for number, old in enumerate(live) if old.kind == "user"][-event.turns] :]
        else:
            live.append(event)
    provider, _, model = session.model.rpartition("/")
    reply = {"role": "assistant", "providerID": provider, "modelID": model, "cost": COST}
    reply["tokens"] = {"input": INPUT, "output": OUTPUT, "reasoning": 0, "cache": {"read": CACHE_READ, "write": 0}}
    for number, event in enumerate(live):
        part = _text(event.text, "reasoning" if event.kind == "reasoning" else "text")
        if event.kind in ("command", "edit", "read"):
            name, key = ("bash", "command") if event.kind == "command" else (event.kind, "filePath")
            state = {
                "status": "completed",
                "input": _edit_arguments(event, key, "oldString", "newString"),
                "output": event.output,
            }
            part = {"type": "tool", "tool": name, "state": state | {"metadata": {"exit": int(event.failed)}}}
        if event.disk:
            part = edit_records.opencode_part(event, f"call_{number}")
        message = {"role": "user"} if event.kind == "user" else reply
        yield f"{session.id[4:]}{number:06}", int(event.at * 1000), dumps(message), dumps(part)


def _clear_opencode(database, session):
    for table, column in (("session", "id"), ("message", "session_id"), ("part", "session_id")):
        database.execute(f"delete from {table} where {column} = ?", (session.id,))


def _write_opencode(session):
    session.path.parent.mkdir(parents=True, exist_ok=True)
    rows, started = list(_opencode_rows(session)), int(session.started * 1000)
    with closing(sqlite3.connect(session.path)) as database:
        database.executescript("pragma synchronous=off; pragma journal_mode=wal;" + OPENCODE_SCHEMA)
        _clear_opencode(database, session)
        title = session.title or f"New session - {iso(session.started)}"
        database.execute(
            "insert into session values (?, null, ?, ?, '1.19.5', null, ?, ?, null)",
            (session.id, session.cwd, title, started, rows[-1][1] if rows else started),
        )
        database.executemany(
            "insert into message values (?, ?, ?, ?, ?)",
            [(f"msg_{key}", session.id, at, at, message) for key, at, message, _ in rows],
        )
        database.executemany(
            "insert into part values (?, ?, ?, ?, ?, ?)",
            [(f"prt_{key}", f"msg_{key}", session.id, at, at, part) for key, at, _, part in rows],
        )
        database.execute(
            "insert into event_sequence values (?, 1) on conflict do update set seq = seq + 1", (session.id,)
        )
        database.commit()


def _locate(home, harness, native_id, cwd, started):
    moment = iso(started)[:19].replace(":", "-")
    if harness == "claude":
        return home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", cwd)[:200] / f"{native_id}.jsonl"
    if harness == "codex":
        return home / ".codex/sessions" / moment[:10].replace("-", "/") / f"rollout-{moment}-{native_id}.jsonl"
    if harness == "pi":
        return home / ".pi/agent/sessions" / f"-{cwd.replace('/', '-')[:200]}--" / f"{moment}-000Z_{native_id}.jsonl"
    if harness == "grok":
        return home / ".grok/sessions" / quote(cwd, safe="", errors="replace")[:200] / native_id / "updates.jsonl"
    return home / ".local/share/opencode/opencode.db"


_WRITERS = {
    "claude": _write_claude,
    "codex": _write_codex,
    "opencode": _write_opencode,
    "pi": _write_pi,
    "grok": _write_grok,
}


def write_session(
    home,
    harness,
    name,
    events,
    *,
    cwd="/work/shop",
    title=None,
    started=1_780_000_000,
    branch="main",
    model=None,
    parent=None,
    relation=None,
):
    """Store a session where the harness would. The same name again replaces it; more events only append.

    Events are 5 s apart unless they have `at`. Pi and OpenCode record no branch. `parent` and `relation`
    (subagent or fork) are for Claude Code only.
    """
    assert (parent is None) == (relation is None) and (parent is None or harness == "claude")
    native_id, qualifier, cwd = uuid(f"{harness}/{name}"), "", str(cwd)
    if harness == "opencode":
        native_id = "ses_" + native_id.replace("-", "")[:26]
    path = _locate(Path(home), harness, native_id, cwd, started)
    if relation == "subagent":
        native_id, qualifier = native_id.replace("-", "")[:17], parent.id
        path = parent.path.with_suffix("") / "subagents" / f"agent-{native_id}.jsonl"
    timed, at = [], started - 5
    for event in events:
        at = at + 5 if event.at is None else event.at
        timed.append(event._replace(at=at))
    ref, model = make_ref(harness, native_id, qualifier), model or MODELS[harness]
    session = Written(harness, native_id, ref, path, tuple(timed), cwd, title, started, branch, model, parent, relation)
    _WRITERS[harness](session)
    return session


def delete_session(written):
    if written.harness == "opencode":
        with closing(sqlite3.connect(written.path)) as database, database:
            _clear_opencode(database, written)
    elif written.harness == "grok":
        shutil.rmtree(written.path.parent)
    else:
        written.path.unlink()
