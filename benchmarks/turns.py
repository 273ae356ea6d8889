"""Add a turn to a session, the way that its harness would."""

import json
import shutil
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from recall.harnesses import HARNESSES, harness_roots
from recall.model.sources import Source
from tests.transcripts.records import dumps, iso, text_block

Record = dict[str, Any]
_ROLES = ("user", "assistant")


def _last_with(key: str, path: Path) -> Record:
    return next(record for record in map(json.loads, reversed(path.read_bytes().splitlines())) if key in record)


def _claude(path: Path, text: str) -> Iterator[Record]:
    last = _last_with("uuid", path)
    shared = {name: last[name] for name in ("cwd", "sessionId", "version")} | {"timestamp": iso(time.time())}
    for role in _ROLES:
        message = {"role": role, "content": [text_block(text)]}
        last = {"parentUuid": last["uuid"], "type": role, "message": message, "uuid": str(uuid.uuid4()), **shared}
        yield last


def _codex(path: Path, text: str) -> Iterator[Record]:
    now = iso(time.time())
    for role, block, event in (("user", "input_text", "user_message"), ("assistant", "output_text", "agent_message")):
        message = {"type": "message", "role": role, "content": [text_block(text, block)]}
        yield {"timestamp": now, "type": "response_item", "payload": message}
        yield {"timestamp": now, "type": "event_msg", "payload": {"type": event, "message": text}}


def _pi(path: Path, text: str) -> Iterator[Record]:
    last = _last_with("id", path)
    for role in _ROLES:
        links = {"id": uuid.uuid4().hex[:8], "parentId": last["id"], "timestamp": iso(time.time())}
        last = {"type": "message", **links, "message": {"role": role, "content": [text_block(text)]}}
        yield last


def _grok(path: Path, text: str) -> Iterator[Record]:
    meta = {"agentTimestampMs": int(time.time() * 1000), "promptId": str(uuid.uuid4())}
    for kind in ("user_message_chunk", "agent_message_chunk"):
        update = {"sessionUpdate": kind, "content": text_block(text)}
        params = {"sessionId": path.parent.name, "update": update, "_meta": meta}
        yield {"timestamp": int(time.time()), "method": "session/update", "params": params}


_LINES: dict[str, Callable[[Path, str], Iterator[Record]]] = {
    "claude": _claude,
    "codex": _codex,
    "pi": _pi,
    "grok": _grok,
}
APPENDABLE = (*_LINES, "opencode")


def _add_rows(path: Path, session: str, text: str) -> None:
    columns = "id, session_id, time_created, time_updated, data"
    with closing(sqlite3.connect(path)) as db, db:
        for role in _ROLES:
            name = f"zz{time.time_ns()}"  # OpenCode's ids ascend.
            now = int(time.time() * 1000)
            message = (f"msg_{name}", session, now, now, dumps({"role": role}))
            part = (f"prt_{name}", session, now, now, dumps(text_block(text)), message[0])
            db.execute(f"INSERT INTO message ({columns}) VALUES (?, ?, ?, ?, ?)", message)
            db.execute(f"INSERT INTO part ({columns}, message_id) VALUES (?, ?, ?, ?, ?, ?)", part)
        db.execute("UPDATE session SET time_updated = ? WHERE id = ?", (now, session))
        if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'event_sequence'").fetchone():
            db.execute("UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?", (session,))


def sources_of(harness: str, environment: Mapping[str, str]) -> list[Source]:
    roots = [root for root in harness_roots(harness, environment, ()) if Path(root).exists()]
    return [source for root in roots for source in HARNESSES[harness].scan(root).sources]


def detach(source: Source) -> None:
    """Its file may be a hard link into the folder that we were given."""
    path = Path(source.paths[0])
    Path(shutil.copy2(path, f"{path}.copy")).replace(path)


def add_turn(harness: str, source: Source, text: str) -> None:
    path = Path(source.paths[0])
    if harness == "opencode":
        _add_rows(path, source.key, text)
        return
    lines = [dumps(record) + "\n" for record in _LINES[harness](path, text)]
    with path.open("a", encoding="utf-8") as file:
        file.writelines(lines)
