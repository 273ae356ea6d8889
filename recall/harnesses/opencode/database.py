"""OpenCode's database, in its 1.x, 2.x and upgraded layouts. It is opened read-only, while OpenCode may be writing."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from heapq import merge
from typing import Any

from recall.harnesses.kit.records import RecordReader, decode_any, string
from recall.harnesses.kit.times import from_milliseconds
from recall.harnesses.opencode.rows import (
    MESSAGE,
    PART,
    READ_TYPES,
    SKIPPED_TYPES,
    Cache,
    Message,
    Part,
    Row,
    Session,
    Tokens,
)
from recall.model.sources import Source
from recall.storage.foreign import json_in, open_foreign, tables_of, text_in, unknown_layout

_BYTES_PER_EVENT = 3000  # a guess, used only to read the largest sessions first
_ROWS_AT_ONCE = 50  # Searched together, they cost a deep search fewer calls, and still fit the processor's cache.
_STAMP_COLUMNS = ("time_updated", "title", "time_archived", "revert", "directory", "parent_id", "cost")
_TOKEN_COLUMNS = ("tokens_input", "tokens_output", "tokens_reasoning", "tokens_cache_read", "tokens_cache_write")
_CONTENT_TABLES = ("message", "part", "session_message", "session_part")


@contextmanager
def open_database(path: str) -> Iterator["Database"]:
    with open_foreign(path) as connection:
        yield Database(connection, path)


class Database:
    def __init__(self, connection: sqlite3.Connection, path: str) -> None:
        self.query = connection.execute
        self.path = path
        self.tables = tables_of(connection)
        self.has_old = {"session", "message", "part"} <= self.tables
        self.has_new = {"session_v2", "session_message"} <= self.tables
        if self.tables and not (self.has_old or self.has_new):
            raise unknown_layout(path)
        self.migrated_at = self._migration_time() if self.has_old and self.has_new and "kv" in self.tables else 0

    def _migration_time(self) -> int:
        for value, updated in self.query("select value, time_updated from kv where key = 'migration.v1-v2'"):
            if string(decode_any(json_in(value)), "phase") == "completed":
                return from_milliseconds(updated)
        return 0

    def _stamps(self, table: str) -> dict[str, tuple[Any, ...]]:
        """By id: the event counter, then those of the stamp columns that this release has."""
        present = {text_in(column[1]) for column in self.query(f"pragma table_info({table})")}
        columns = ", ".join(name if name in present else "null" for name in _STAMP_COLUMNS)
        counter = "(select seq from event_sequence where aggregate_id = s.id)"
        events = counter if "event_sequence" in self.tables else "null"
        rows = self.query(f"select id, {events}, {columns} from {table} s")
        return {text_in(row[0]): row[1:] for row in rows if text_in(row[0])}

    def _activity(self, session_id: str) -> list[tuple[Any, ...]]:
        """Stands in for the event counter. A message can be written without its session's row changing."""
        query = "select count(*), max(time_updated) from {} where session_id = ?"
        tables = [table for table in _CONTENT_TABLES if table in self.tables]
        return [self.query(query.format(table), (session_id,)).fetchone() for table in tables]

    def sources(self) -> tuple[list[Source], list[str]]:
        """The sessions, and the ids of those that 2.x deleted but left in the 1.x tables."""
        old = self._stamps("session") if self.has_old else {}
        new = self._stamps("session_v2") if self.has_new else {}
        sources, deleted = [], []
        database = f"{os.path.basename(self.path)!a}:{os.stat(self.path).st_ino}:{self.migrated_at}"
        for session_id in old | new:
            rows = [table[session_id] for table in (old, new) if session_id in table]
            updated = max(from_milliseconds(row[1]) for row in rows)
            if session_id not in new and self.migrated_at and updated <= self.migrated_at:
                deleted.append(session_id)
                continue
            events = rows[0][0]
            if type(events) is not int:
                activity = self._activity(session_id)
                rows += activity
                events = sum(count for count, _ in activity)
            size = min(max(events, 1), 1 << 20) * _BYTES_PER_EVENT
            stamp = sha256(f"{database}{rows}".encode()).hexdigest()[:32]
            sources.append(Source(session_id, stamp, size, updated, (self.path,)))
        return sources, deleted

    def _columns(self, table: str, session_id: str) -> dict[str, Any]:
        cursor = self.query(f"select * from {table} where id = ?", (session_id,))
        row = cursor.fetchone()
        return dict(zip((column[0] for column in cursor.description), row, strict=True)) if row else {}

    def session(self, source: Source, records: RecordReader) -> Session | None:
        old = self._columns("session", source.key) if self.has_old else {}
        new = self._columns("session_v2", source.key) if self.has_new else {}
        row = new or old
        if not row:
            return None
        revert = row.get("revert")
        if not revert and self.migrated_at and from_milliseconds(old.get("time_updated")) > self.migrated_at:
            revert = old.get("revert")
        session = Session(
            directory=text_in(row.get("directory")),
            title=text_in(row.get("title")),
            version=text_in(row.get("version")),
            parent_id=text_in(row.get("parent_id")),
            forked_from=text_in(row.get("fork_session_id")),
            reverted_from=string(decode_any(json_in(revert)), "messageID"),
            created=from_milliseconds(row.get("time_created")),
            archived=row.get("time_archived") is not None,
            totals_include_copies=bool(old and new),
        )
        if new:
            counts = [value if type(value := new.get(name)) is int else 0 for name in _TOKEN_COLUMNS]
            cost = value if isinstance(value := new.get("cost"), (int, float)) else None
            session.totals = Message(cost=cost, tokens=Tokens(counts[0], counts[1], counts[2], Cache(*counts[3:])))
        return session

    def old_rows(self, session_id: str, records: RecordReader, after: int = 0) -> Iterator[Row]:
        rows = self.query(
            "select m.id, m.time_created, m.data, p.id is not null, p.data from message m"
            " left join part p on p.message_id = m.id where m.session_id = ?"
            " order by m.time_created, m.id, m.rowid, p.id",  # the rowid shows SQLite that it need not sort
            (session_id,),
        )
        current = row = None
        for message_id, created, data, has_part, part_data in rows:
            if message_id != current:
                if row:
                    yield row
                current = message_id
                row = None
                name = text_in(message_id)
                at = from_milliseconds(created)
                if not after or at > after:
                    # A message that is lost still marks the place of an undo.
                    row = Row(name, at, records.decode(MESSAGE, json_in(data), name) or Message())
            if row and has_part and (part := records.decode(PART, json_in(part_data), row.id)):
                row.message.content.append(part)
        if row:
            yield row

    def _split_parts(self, message_id: str, records: RecordReader) -> Iterator[Part]:
        rows = self.query("select type, data from session_part where message_id = ? order by ordinal", (message_id,))
        for kind, data in rows:
            if part := records.decode(PART, json_in(data), message_id):
                part.type = part.type or text_in(kind)
                yield part

    def _new_rows(self, session_id: str, records: RecordReader, *, in_totals: bool) -> Iterator[Row]:
        arguments = (session_id,)
        split = set()
        if "session_part" in self.tables:
            split = set(self.query("select distinct message_id from session_part where session_id = ?", arguments))
        query = "select id, type, time_created, data from session_message where session_id = ? order by seq"
        for message_id, kind, created, data in self.query(query, arguments):
            name = text_in(message_id)
            role = text_in(kind)
            message = records.decode(MESSAGE, json_in(data), name) if role in READ_TYPES else None
            if role not in READ_TYPES and role not in SKIPPED_TYPES:
                records.unknown(role, spoken=bool(string(decode_any(json_in(data)), "text")))
            if message:
                message.role = role
                if (message_id,) in split:
                    message.content = list(self._split_parts(name, records))
            yield Row(name, from_milliseconds(created), message or Message(), in_totals)
        if "session_inbox" in self.tables:
            yield from self._queued_rows(session_id, records)

    def _queued_rows(self, session_id: str, records: RecordReader) -> Iterator[Row]:
        """Prompts that the agent has not taken up. Those of an interrupted session stay there for good."""
        rows = self.query(
            "select id, time_created, payload from session_inbox where session_id = ? and type = 'user'"
            " and id not in (select id from session_message where session_id = ?) order by enqueued_seq",
            (session_id, session_id),
        )
        for message_id, created, data in rows:
            if message := records.decode(MESSAGE, json_in(data), text_in(message_id)):
                message.role = "user"
                yield Row(text_in(message_id), from_milliseconds(created), message)

    def rows(self, session_id: str, records: RecordReader) -> Iterator[Row]:
        if "session_message" not in self.tables:
            return self.old_rows(session_id, records)
        is_new = self.has_new and bool(self._columns("session_v2", session_id))
        if not is_new and self.has_new and not self.migrated_at:
            return self.old_rows(session_id, records)  # its rows in the new table are a copy in progress
        new = self._new_rows(session_id, records, in_totals=is_new)
        if not self.has_old or (is_new and not self.migrated_at):
            return new
        # 1.x can go on writing to a session that 2.x has copied.
        later = self.old_rows(session_id, records, self.migrated_at if is_new else 0)
        return merge(new, later, key=lambda row: row.at)

    def sessions_active_at(self, moment: int) -> list[str]:
        """Those that may hold a message of their own from that millisecond."""
        found: set[tuple[bytes]] = set()
        for sessions, messages in (("session", "message"), ("session_v2", "session_message")):
            if {sessions, messages} <= self.tables:
                has_message = f"exists (select 1 from {messages} where session_id = s.id and time_created = ?1)"
                query = f"select id from {sessions} s where time_created <= ?1 and {has_message}"
                found.update(self.query(query, (moment,)))
        return sorted(text_in(session_id) for (session_id,) in found)

    def raw_records(self, source: Source) -> Iterator[bytes]:
        for table in self.tables.intersection(("session", "session_v2")):
            yield json_in(self._columns(table, source.key).get("title"))
        for table in _CONTENT_TABLES[1:]:
            if table in self.tables:
                rows = self.query(f"select data from {table} where session_id = ?", (source.key,))
                while some := rows.fetchmany(_ROWS_AT_ONCE):
                    yield b"\n".join([data for (data,) in some if type(data) is bytes])
        if "session_inbox" in self.tables:
            for (data,) in self.query("select payload from session_inbox where session_id = ?", (source.key,)):
                yield json_in(data)
