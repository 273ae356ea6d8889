"""Write sessions to the index, touching only the passages that differ. The caller owns the transaction."""

import os
import sqlite3
from collections.abc import Iterable
from typing import TYPE_CHECKING

import msgspec

from recall.index.blocks import Block, passages, unpack
from recall.index.rowid import LAST_TURN, SESSION_SHIFT, TURN_BITS
from recall.index.schema import SessionRow
from recall.model.session import Turn
from recall.storage.database import compact, get_meta, set_meta, transaction
from recall.storage.fulltext import FullText, Passage

if TYPE_CHECKING:
    from recall.index.refresh.prepare import Prepared

_REPLACE_SESSION = f"REPLACE INTO session VALUES ({', '.join('?' * len(SessionRow.__struct_fields__))})"
_TIDY_AT = 0.1  # of the indexed text, rewritten in small steps


def _passages_of(blocks: Iterable[Block]) -> set[Passage]:
    return {passage for block in blocks for passage in passages(unpack(block.data, list[Turn]), block.first_turn)}


class Writer:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.fulltext = FullText(db)

    def store(self, prepared: "Prepared") -> None:
        known = self._id_of(prepared.row.ref)
        session = self._db.execute(_REPLACE_SESSION, (known, *msgspec.structs.astuple(prepared.row)[1:])).lastrowid
        assert session is not None
        if known is None and prepared.passages is not None:
            self._write(session, [], prepared.blocks, [], prepared.passages)
        else:
            self._update(session, prepared.blocks)
        self._db.execute("REPLACE INTO usage VALUES (?, ?)", (session, prepared.usage))
        self._db.execute("DELETE FROM touched WHERE session = ?", (session,))
        self._db.executemany(f"INSERT INTO touched VALUES ({session}, ?, ?, ?)", prepared.touched)

    def delete(self, ref: str) -> bool:
        if (session := self._id_of(ref)) is None:
            return False
        self._update(session, [])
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

    def _id_of(self, ref: str) -> int | None:
        found = self._db.execute("SELECT id FROM session WHERE ref = ?", (ref,)).fetchone()
        return found[0] if found else None

    def _update(self, session: int, blocks: list[Block]) -> None:
        first = session << TURN_BITS
        query = "SELECT id - ?1, first_seq, data FROM block WHERE id BETWEEN ?1 AND ?2"
        stored = {Block(*row) for row in self._db.execute(query, (first, first + LAST_TURN))}
        gone, new = stored.difference(blocks), set(blocks) - stored
        before, after = _passages_of(gone), _passages_of(new)
        removed, added = sorted(before - after), sorted(after - before)
        self._write(session, gone, sorted(new), removed, added)
        if stored and (gone or new):
            churn = sum(len(text) for _, text in removed + added)
            set_meta(self._db, "churn", get_meta(self._db, "churn", 0) + churn)

    def _write(
        self, session: int, gone: Iterable[Block], new: list[Block], removed: list[Passage], added: list[Passage]
    ) -> None:
        first, base = session << TURN_BITS, session << SESSION_SHIFT
        set_meta(self._db, "generation", os.urandom(12))  # unlike a counter, it is never the same in two indexes
        self._db.executemany("DELETE FROM block WHERE id = ?", [(first + block.first_turn,) for block in gone])
        self._db.executemany(f"INSERT INTO block VALUES ({first} + ?, ?, ?)", new)
        if removed:
            self.fulltext.remove([(base | row, text) for row, text in removed])
        if added:
            self.fulltext.add([(base | row, text) for row, text in added])
            if self.fulltext.vocabulary_complete:
                self.fulltext.learn(added)
