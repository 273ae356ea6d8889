"""Write sessions to the index, touching only the passages that differ. Sessions are stored within `storing`."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

from recall.index.blocks import Block, passages, unpack
from recall.index.rowid import LAST_TURN, SESSION_SHIFT, TURN_BITS
from recall.index.schema import SESSION_COLUMNS, SessionRow
from recall.model.session import Turn
from recall.storage.database import compact, get_meta, set_meta, transaction
from recall.storage.fulltext import FullText, Passage

_PLACES = ", ".join("?" for _ in SessionRow.__struct_fields__)
_REPLACE_SESSION = f"REPLACE INTO session ({SESSION_COLUMNS}) VALUES ({_PLACES})"
_TIDY_AT = 0.1  # of the indexed text, rewritten in small steps


class Prepared(msgspec.Struct):
    row: SessionRow
    blocks: list[Block]
    passages: list[Passage] | None  # left to the writer where it will need only those that changed
    usage: bytes
    touched: list[tuple[str, int, int]]


def _passages_of(blocks: Iterable[Block]) -> set[Passage]:
    return {passage for block in blocks for passage in passages(unpack(block.data, list[Turn]), block.first_turn)}


class Writer:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.fulltext = FullText(db)
        self._unlisted: list[Passage] = []

    @contextmanager
    def storing(self) -> Iterator[None]:
        """A transaction. Its words are listed at the end, since that rewrites the list however few they are."""
        self._unlisted = []
        with transaction(self._db):
            yield
            if self._unlisted:
                self.fulltext.learn(self._unlisted)

    def store(self, prepared: Prepared) -> None:
        known = self.id_of(prepared.row.ref)
        session = self._db.execute(_REPLACE_SESSION, (known, *msgspec.structs.astuple(prepared.row)[1:])).lastrowid
        assert session is not None
        self._replace_text(session, prepared.blocks, prepared.passages if known is None else None)
        self._db.execute("REPLACE INTO usage (session, calls) VALUES (?, ?)", (session, prepared.usage))
        self._db.execute("DELETE FROM touched WHERE session = ?", (session,))
        insert = f"INSERT INTO touched (session, path, reads, changes) VALUES ({session}, ?, ?, ?)"
        self._db.executemany(insert, prepared.touched)

    def delete(self, ref: str) -> bool:
        if (session := self.id_of(ref)) is None:
            return False
        self._replace_text(session, [])
        for table, column in (("session", "id"), ("usage", "session"), ("touched", "session")):
            self._db.execute(f"DELETE FROM {table} WHERE {column} = ?", (session,))
        return True

    def untidy(self) -> bool:
        (total,) = self._db.execute("SELECT total(length) FROM session").fetchone()
        return bool(get_meta(self._db, "churn", 0) > total * _TIDY_AT)

    def has_much_free_space(self) -> bool:
        """As after a large merge of FTS segments."""
        query = "SELECT freelist_count > page_count * ? FROM pragma_freelist_count, pragma_page_count"
        return bool(self._db.execute(query, (_TIDY_AT,)).fetchone()[0])

    def tidy(self) -> bool:
        """Erase every trace of deleted text and give its space back. False if a reader kept some in the WAL."""
        with transaction(self._db):
            self.fulltext.optimise()
            self.fulltext.rebuild_vocabulary()
            set_meta(self._db, "churn", 0)
        return compact(self._db)

    def id_of(self, ref: str) -> int | None:
        found = self._db.execute("SELECT id FROM session WHERE ref = ?", (ref,)).fetchone()
        return found[0] if found else None

    def blocks_of(self, session: int) -> set[Block]:
        first = session << TURN_BITS
        query = "SELECT id - ?1, first_seq, data FROM block WHERE id BETWEEN ?1 AND ?2"
        return {Block(*row) for row in self._db.execute(query, (first, first + LAST_TURN))}

    def _replace_text(self, session: int, blocks: list[Block], added: list[Passage] | None = None) -> None:
        """For a new session, a worker may have worked out `added` already."""
        first = session << TURN_BITS
        stored = self.blocks_of(session)
        gone = stored.difference(blocks)
        new = sorted(set(blocks) - stored)
        before = _passages_of(gone)
        after = _passages_of(new) if added is None else set()
        removed = sorted(before - after)
        added = added or sorted(after - before)
        set_meta(self._db, "generation", os.urandom(12))  # Unlike a counter, it is never the same in two indexes.
        self._db.executemany("DELETE FROM block WHERE id = ?", [(first + block.first_turn,) for block in gone])
        self._db.executemany(f"INSERT INTO block (id, first_seq, data) VALUES ({first} + ?, ?, ?)", new)
        base = session << SESSION_SHIFT
        self.fulltext.remove([(base | row, text) for row, text in removed])
        self.fulltext.add([(base | row, text) for row, text in added])
        if added and self.fulltext.vocabulary_complete:
            self._unlisted += added
        if stored:
            churn = sum(len(text) for _, text in removed + added)
            set_meta(self._db, "churn", get_meta(self._db, "churn", 0) + churn)
