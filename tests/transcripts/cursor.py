"""Writes the database of Cursor's editor, as public readers describe it."""

import sqlite3
from contextlib import closing
from hashlib import sha256

from recall.system.folders import application_folder
from tests.spelling import printed
from tests.transcripts.records import dumps, edit_arguments, iso

MODEL = "composer-2"
SCHEMA = """
create table if not exists ItemTable (key text unique on conflict replace, value blob);
create table if not exists cursorDiskKV (key text unique on conflict replace, value blob);
create table if not exists composerHeaders (composerId text primary key on conflict replace, workspaceId text,
    lastUpdatedAt integer, isArchived integer, isSubagent integer, value text);
"""


def tool(name, arguments, result=None, status="completed", **more):
    data = {"name": name, "params": dumps(arguments), "result": dumps(result or {}), "status": status, **more}
    return {"type": 2, "text": "", "toolFormerData": data}


def _edit(event, rows):
    if event.failed:
        arguments = edit_arguments(event, "file_path", "old_string", "new_string")
        return tool(
            "search_replace", arguments, status="error", error=dumps({"modelVisibleErrorMessage": event.output})
        )
    if not event.disk:
        return tool("search_replace", edit_arguments(event, "file_path", "old_string", "new_string"))
    result = {}
    for name, content in zip(("beforeContentId", "afterContentId"), event.disk, strict=True):
        if content is not None:
            result[name] = "composer.content." + sha256(content.encode()).hexdigest()
            rows[result[name]] = content
    return tool("edit_file_v2", {"relativeWorkspacePath": event.text}, result)


def _bubble(event, rows):
    if event.kind == "edit":
        return _edit(event, rows)
    if event.kind == "read":
        return tool("read_file_v2", {"targetFile": event.text})
    if event.kind == "command":
        result = {"output": event.output, "exitCode": int(event.failed)}
        return tool("run_terminal_command_v2", {"command": event.text}, result)
    if event.kind == "reasoning":
        return {"type": 2, "text": "", "thinking": {"text": event.text}}
    return {"type": 1 if event.kind == "user" else 2, "text": event.text}


def conversation_rows(composer, bubbles, **fields):
    listed = [{"bubbleId": f"b{number:06}"} for number in range(len(bubbles))]
    rows = {f"bubbleId:{composer}:b{number:06}": dumps(bubble) for number, bubble in enumerate(bubbles)}
    return rows | {f"composerData:{composer}": dumps({"fullConversationHeadersOnly": listed, **fields})}


def put(path, rows, table="cursorDiskKV", header=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("pragma synchronous=off;" + SCHEMA)
        database.executemany(f"insert into {table} values (?, ?)", rows.items())
        if header:
            database.execute("insert into composerHeaders values (?, ?, ?, ?, ?, ?)", header)


def store(session):
    live = []
    for event in session.events:
        if event.kind == "rewind":
            del live[[number for number, old in enumerate(live) if old.kind == "user"][-event.turns] :]
        else:
            live.append(event)
    rows = {}
    bubbles = [_bubble(event, rows) | {"createdAt": iso(event.at)} for event in live]
    started = int(session.started * 1000)
    fields = {"name": session.title, "createdAt": started, "modelConfig": {"modelName": session.model}}
    rows |= conversation_rows(session.id, bubbles, **fields)
    header = dumps({"workspaceIdentifier": {"uri": {"fsPath": session.cwd}}})
    put(session.path, rows, header=(session.id, "w", started, 0, 0, header))


def locate(home, native_id, cwd, started):
    (home / ".cursor").mkdir(parents=True, exist_ok=True)  # The editor makes it too.
    return printed(application_folder({"HOME": str(home)})) / "Cursor/User/globalStorage/state.vscdb"


def delete(session):
    with closing(sqlite3.connect(session.path)) as database, database:
        database.execute("delete from cursorDiskKV where instr(key, ?)", (session.id,))
        database.execute("delete from composerHeaders where composerId = ?", (session.id,))
