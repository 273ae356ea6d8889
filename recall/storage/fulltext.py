"""An FTS5 index that stores no text, and beside it the list of its words, on which all fuzzy matching runs.

The list may hold words whose text is gone, so whoever picks from it asks the index before trusting a word.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import cached_property

import msgspec

from recall.storage.database import get_meta, set_meta, transaction
from recall.text.terms import tokens

SCHEMA = """
CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize='ascii');
INSERT INTO words (words, rank) VALUES ('hashsize', 33554432);
CREATE VIRTUAL TABLE word_list USING fts5vocab(words, row);
CREATE TABLE vocabulary (initial INTEGER PRIMARY KEY, words BLOB NOT NULL);
"""
_INITIALS = b"0123456789abcdefghijklmnopqrstuvwxyz\0"  # 0 stands for all that is not ASCII
_RECENT = -1  # words added by small updates wait in this row, so that an update rewrites one small row
_RECENT_BYTES = 100_000

Passage = tuple[int, bytes]  # a row id, and folded text


def phrase(words: Iterable[str]) -> str:
    """An FTS5 expression. Tokens hold no quotes, so nothing in them can act as syntax."""
    return '"' + " ".join(words) + '"'


def _pack(words: Iterable[str]) -> bytes:
    return ("\n" + "\n".join(sorted(words)) + "\n").encode()


def _list_words(db: sqlite3.Connection, initial: int) -> bytes:
    low, high = (chr(initial), chr(initial + 1)) if initial else ("\x80", "\U0010ffff")
    query = "SELECT CAST(group_concat(term, char(10)) AS BLOB) FROM word_list WHERE term >= ? AND term < ?"
    return b"\n%s\n" % (db.execute(query, (low, high)).fetchone()[0] or b"")


class FullText:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._buckets: dict[int, bytes] = {}

    def add(self, passages: Sequence[Passage]) -> None:
        """Ids should ascend: FTS5 flushes its buffer whenever they do not."""
        self._db.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", passages)

    def remove(self, passages: Sequence[Passage]) -> None:
        """Before SQLite 3.43 a row can be deleted only by handing back its text."""
        self._db.executemany("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", passages)

    def optimise(self) -> None:
        """Merge the index into one segment, which also erases what was deleted."""
        self._db.execute("INSERT INTO words (words) VALUES ('optimize')")

    def rows(self, expression: str) -> list[int]:
        """Matching row ids, ascending. One string crosses into Python far faster than a row for each id."""
        query = "SELECT '[' || ifnull(group_concat(rowid), '') || ']' FROM words WHERE words MATCH ?"
        found: list[int] = msgspec.json.decode(self._db.execute(query, (expression,)).fetchone()[0])
        return found

    def count(self, word: str, limit: int = 2000) -> int:
        query = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)"
        return int(self._db.execute(query, (phrase([word]), limit)).fetchone()[0])

    @property
    def vocabulary_complete(self) -> bool:
        return not get_meta(self._db, "vocabulary_due")

    def start_bulk_load(self) -> None:
        """Segments are merged seldom, and one scan for the word list at the end beats tokenising everything twice."""
        self._command("automerge", 16)
        set_meta(self._db, "vocabulary_due", 1)

    def finish_bulk_load(self) -> None:
        """Outside a transaction, since other connections scan for the words side by side: it is the last long step."""
        from concurrent.futures import ThreadPoolExecutor

        def list_words(initials: Sequence[int]) -> dict[int, bytes]:
            with closing(sqlite3.connect(path)) as db:
                return {initial: _list_words(db, initial) for initial in initials}

        (path,) = self._db.execute("SELECT CAST(file AS BLOB) FROM pragma_database_list WHERE name = 'main'").fetchone()
        with ThreadPoolExecutor(4) as threads:
            parts = list(threads.map(list_words, [_INITIALS[start::4] for start in range(4)]))
        with transaction(self._db):
            self._command("automerge", 4)
            self._command("merge", -1)  # lifts the large segments out of the way of small updates
            self.rebuild_vocabulary({initial: words for part in parts for initial, words in part.items()})

    def _command(self, name: str, value: int) -> None:
        self._db.execute("INSERT INTO words (words, rank) VALUES (?, ?)", (name, value))

    def rebuild_vocabulary(self, listed: dict[int, bytes] | None = None) -> None:
        listed = listed or {initial: _list_words(self._db, initial) for initial in _INITIALS}
        self._db.execute("DELETE FROM vocabulary")
        for initial, words in listed.items():
            self._store(initial, words)
        set_meta(self._db, "vocabulary_due", 0)

    def learn(self, passages: Iterable[Passage]) -> None:
        words = {word for _, text in passages for word in tokens(text.decode())}
        recent = words.union(self._unpack(_RECENT))
        if len(packed := _pack(recent)) > _RECENT_BYTES:
            grouped = defaultdict(set)
            for word in recent:
                grouped[self._initial(word)].add(word)
            for initial, group in grouped.items():
                self._store(initial, _pack(group.union(self._unpack(initial))))
            packed = b""
        self._store(_RECENT, packed)

    def starting_with(self, prefix: str) -> set[str]:
        buckets = map(self._bucket, (self._initial(prefix), _RECENT))
        return {word for bucket in buckets for word in _lines_holding(bucket, b"\n" + prefix.encode())}

    def containing(self, piece: str) -> set[str]:
        return {word for bucket in self._all_buckets for word in _lines_holding(bucket, piece.encode())}

    def joining(self, first: str, second: str) -> set[str]:
        """Words that hold `first` and, later on, `second`."""
        pattern = re.compile(re.escape(first.encode()) + rb"[^\n]{0,24}?" + re.escape(second.encode()))
        return {_line_at(bucket, match.start()) for bucket in self._all_buckets for match in pattern.finditer(bucket)}

    def known(self, words: set[str], initial: str) -> set[str]:
        """Those of the words that are listed under this first letter."""
        listed = self._bucket(self._initial(initial)) + self._bucket(_RECENT)
        return {word.decode() for word in {word.encode() for word in words}.intersection(listed.split())}

    def all_words(self) -> list[str]:
        return b"".join(self._all_buckets).decode(errors="replace").split()

    @cached_property
    def _all_buckets(self) -> list[bytes]:
        return [words for (words,) in self._db.execute("SELECT words FROM vocabulary")]

    @staticmethod
    def _initial(word: str) -> int:
        return ord(word[0]) if word[0].isascii() else 0

    def _bucket(self, initial: int) -> bytes:
        if initial not in self._buckets:
            row = self._db.execute("SELECT words FROM vocabulary WHERE initial = ?", (initial,)).fetchone()
            self._buckets[initial] = row[0] if row else b""
        return self._buckets[initial]

    def _unpack(self, initial: int) -> list[str]:
        self._buckets.clear()
        return self._bucket(initial).decode(errors="replace").split()

    def _store(self, initial: int, words: bytes) -> None:
        self._buckets.clear()
        self._db.execute("REPLACE INTO vocabulary (initial, words) VALUES (?, ?)", (initial, words))


def _line_at(lines: bytes, position: int) -> str:
    return lines[lines.rfind(b"\n", 0, position + 1) + 1 : lines.find(b"\n", position + 1)].decode(errors="replace")


def _lines_holding(lines: bytes, piece: bytes) -> Iterable[str]:
    position = -1
    while (position := lines.find(piece, position + 1)) >= 0:
        yield _line_at(lines, position)
