"""Read sessions from one snapshot of the index."""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from recall.archive.settings import masker_of
from recall.config import Config
from recall.errors import Notice, RecallError, UsageError
from recall.harnesses import HARNESSES
from recall.index.blocks import decode_turn, unpack
from recall.index.purged.exclusions import excluded_ids, idle_exclusions
from recall.index.read.orphans import Orphans
from recall.index.read.places import Spellings
from recall.index.rowid import LAST_TURN, TURN_BITS
from recall.index.schema import SESSION_COLUMNS, SessionRow
from recall.index.sources import Job, Sources
from recall.model.results import Commit, Session, Tokens
from recall.model.session import TranscriptEntry, Turn, Usage
from recall.projects.remembered import key_of_lost_folder
from recall.storage.database import get_meta
from recall.storage.fulltext import FullText
from recall.system.same_paths import local_path
from recall.system.shell import Launch, launch_line
from recall.text.dates import to_datetime
from recall.text.terminal import valid_text

_CACHED_BLOCKS = 200
_SHORTEST_REPORTED_HASH = 7
_MASKED_COLUMNS = ("name", "branch", "digest", "top_files", "generated_summary", "commits")
_NULL_IF_EMPTY = ("cwd", "project", "branch", "parent_id", "relation", "machine", "generated_summary", "program")
_ORDERS = {
    "newest": "updated_at DESC",
    "oldest": "updated_at",
    "started": "started_at",
    "length": "length DESC",
}
_AMOUNTS: dict[str, Callable[[SessionRow], float]] = {
    "tokens": lambda row: row.input + row.output + row.cache_read + row.cache_write,
    "cost": lambda row: -1 if row.cost is None else row.cost,
}


class Freshness(Struct):
    stale: bool = False
    pending: int = 0
    warnings: list[Notice] = []


class Sizes(Struct, frozen=True):
    lengths: dict[int, int]  # by session
    recency: dict[int, int]
    turns: int  # of all together


_sizes_by_generation: dict[bytes | None, Sizes] = {}


class Reader:
    """`outdated` means that the index predates the settings: it is then masked and filtered on the way out."""

    def __init__(self, db: sqlite3.Connection, config: Config, freshness: Freshness, *, outdated: bool) -> None:
        self.db = db
        self.config = config
        self.freshness = freshness
        self.fulltext = FullText(db)
        self.orphans = Orphans(self.rows, self.entries, self.usage)
        self.spellings = Spellings(db, config.environment)
        self.confined = False
        self.hidden = excluded_ids(db, config, outdated=outdated)  # sessions that must look as if they did not exist
        self._sources = Sources(db)
        self._masker = masker_of(config) if outdated else None
        self._blocks: dict[int, list[msgspec.Raw]] = {}
        self.idle_exclusions = [] if outdated or freshness.pending else idle_exclusions(db, config)

    @property
    def warnings(self) -> list[Notice]:
        return [*self.config.warnings, *self.idle_exclusions, *self.freshness.warnings]

    def release_snapshot(self) -> None:
        """For work that takes minutes, during which a snapshot would keep the WAL from shrinking."""
        self.db.commit()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """A short one, after `release_snapshot`. A session's id is valid only within it: go by its ref."""
        self.db.execute("BEGIN")
        with self.db:
            yield

    def rows(self, condition: str = "1", parameters: Iterable[object] = ()) -> list[SessionRow]:
        return list(self.each_row(condition, parameters))

    def each_row(self, condition: str = "1", parameters: Iterable[object] = ()) -> Iterator[SessionRow]:
        """For a pass over all sessions, whose rows together can outweigh the rest of the process."""
        for values in self.db.execute(f"SELECT {SESSION_COLUMNS} FROM session WHERE {condition}", tuple(parameters)):
            row = SessionRow(*values)
            if row.id in self.hidden:
                continue
            if self._masker:
                for name in _MASKED_COLUMNS:
                    setattr(row, name, self._masker.mask(getattr(row, name)))
            yield row

    def all_rows(self, order: str) -> Iterator[SessionRow]:
        return self.each_row(f"1 ORDER BY {_ORDERS[order]}, ref")

    def in_order(self, sessions: set[int], order: str) -> list[int]:
        if order in _AMOUNTS:
            counted = map(self.completed, self.rows("1 ORDER BY ref"))
            return [row.id for row in sorted(counted, key=_AMOUNTS[order], reverse=True) if row.id in sessions]
        rows = self.db.execute(f"SELECT id FROM session ORDER BY {_ORDERS[order]}, ref")
        return [session for (session,) in rows if session in sessions]

    def ids_by_ref(self) -> dict[str, int]:
        return dict(self.db.execute("SELECT ref, id FROM session").fetchall())

    def activity(self) -> list[tuple[int, int, int]]:
        """Each session, with the times of its first and last own entry."""
        return self.db.execute("SELECT id, first_at, last_at FROM session").fetchall()

    def newest_started(self) -> list[tuple[int, int, str]]:
        """Each session, with its start and its ref."""
        return self.db.execute("SELECT id, started_at, ref FROM session ORDER BY started_at DESC, ref DESC").fetchall()

    def forks(self) -> list[tuple[int, int | None, str]]:
        """Each session that holds copies, oldest first, with its parent if that is indexed, and a name for that."""
        found = self.db.execute(
            """SELECT fork.id, parent.id, fork.parent_id FROM session fork
            LEFT JOIN session parent ON parent.native_id = fork.parent_id AND parent.harness = fork.harness
            WHERE fork.has_copies AND (fork.parent_id != '' OR fork.relation = 'fork')
            ORDER BY fork.started_at, fork.ref"""
        ).fetchall()
        # Siblings that cannot name their absent parent still begin with the same entry.
        return [(fork, parent, name or repr(self.turn(fork, 1)[:1])) for fork, parent, name in found]

    def transcript_of(self, ref: str) -> "Job | None":
        """Where the session can be read again with the kinds that are not indexed."""
        job = self._sources.live(ref)
        return job and self._sources.readable(job)

    def sizes(self) -> Sizes:
        """Shared, so not to be changed. A server or a UI reads them again only after a write."""
        generation = get_meta(self.db, "generation")
        if not (sizes := _sizes_by_generation.get(generation)):
            _sizes_by_generation.clear()
            sizes = _sizes_by_generation[generation] = self._read_sizes()
        return sizes

    def _read_sizes(self) -> Sizes:
        """Whole columns cross into Python far faster as one string each than as rows."""
        columns = ", ".join(f"json_group_array({name})" for name in ("id", "length", "recency"))
        *encoded, turns = self.db.execute(f"SELECT {columns}, total(turns) FROM session").fetchone()
        ids, lengths, recency = map(msgspec.json.decode, encoded)
        return Sizes(dict(zip(ids, lengths, strict=True)), dict(zip(ids, recency, strict=True)), int(turns))

    def mask(self, texts: list[str]) -> list[str]:
        return self._masker.mask_all(texts) if self._masker else texts

    def row(self, session: int) -> SessionRow:
        return self.rows("id = ?", [session])[0]

    def named(self, name: str) -> list[SessionRow]:
        """By a whole ref or native id."""
        return self.rows("ref = ?1 OR native_id = ?1", [valid_text(name)])

    def called(self, name: str, *, whole: bool = True) -> list[SessionRow]:
        """By the name that the user gave it."""
        from recall.archive.names import refs_called

        return [row for ref in refs_called(self.config, name, whole=whole) for row in self.named(ref)]

    def resolve(self, name: str) -> SessionRow:
        """By a ref, a native id, the user's name for it, or a unique prefix of a ref or id."""
        from recall.index.ambiguity import only_match

        name = valid_text(name)
        prefix = "ref BETWEEN ?1 AND ?2 OR native_id BETWEEN ?1 AND ?2"
        found = (
            self.named(name) or self.called(name) or (self.rows(prefix, [name, name + "\U0010ffff"]) if name else [])
        )
        if not found:
            why = "`recall sessions` lists them"
            if name in self._sources.purged():
                why = f"it was purged; `recall purge --undo {name}` lifts that"
            raise RecallError("not_found", f"no session has a ref or id that starts with {name!r}, or that name: {why}")
        return only_match(name, found)

    def resolve_cite(self, target: str) -> tuple[SessionRow, int | None, int | None]:
        """`REF`, `REF:SEQ` or `REF:FIRST-LAST`."""
        parts = re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", target)
        if not parts or self.named(target) or self.called(target):
            return self.resolve(target), None, None
        row = self.resolve(parts[1])
        first = int(parts[2])
        last = int(parts[3]) if parts[3] else None
        if last is not None and last < first:
            raise UsageError(f"the range in {target} ends before it starts")
        return row, first, last

    def commits_named(self, name: str) -> list[tuple[int, TranscriptEntry]]:
        """Each with its session, oldest first. `name` is in lower case, and longer or shorter than the hash seen."""
        found = []
        for row in self.rows("instr(commits, ?) ORDER BY started_at, ref", [f" {name[:_SHORTEST_REPORTED_HASH]}"]):
            for line in _lines(row.commits):
                seq, _, text = line.partition(" ")
                digest = text.partition(" ")[0]
                if digest.startswith(name) or name.startswith(digest):
                    found.append((row.id, TranscriptEntry(seq=int(seq), kind="commit", text=text)))
        return found

    def parent(self, row: SessionRow) -> SessionRow | None:
        return next(iter(self.rows("native_id = ? AND harness = ?", [row.parent_id, row.harness])), None)

    def children(self, row: SessionRow, relation: str) -> list[SessionRow]:
        condition = "parent_id = ? AND parent_id != '' AND harness = ? AND relation = ? ORDER BY started_at, ref"
        return self.rows(condition, [row.native_id, row.harness, relation])

    def with_descendants(self, rows: Iterable[SessionRow], relation: str = "subagent") -> list[SessionRow]:
        family = list(rows)
        seen = {row.id for row in family}
        for row in family:
            children = [child for child in self.children(row, relation) if child.id not in seen]
            seen.update(child.id for child in children)
            family += children
        return family

    def _decode(self, packed: msgspec.Raw) -> Turn:
        turn = decode_turn(packed)
        if self._masker:
            for entry in turn:
                entry.text = self._masker.mask(entry.text)
                if entry.change:
                    entry.change.path = self._masker.mask(entry.change.path)
                    entry.change.moved_to = self._masker.mask(entry.change.moved_to)
        return turn

    def _block(self, block: int) -> list[msgspec.Raw]:
        if block not in self._blocks:
            if len(self._blocks) >= _CACHED_BLOCKS:
                self._blocks.clear()
            (data,) = self.db.execute("SELECT data FROM block WHERE id = ?", (block,)).fetchone()
            self._blocks[block] = unpack(data, list[msgspec.Raw])  # A search decodes only a turn or two.
        return self._blocks[block]

    def turn(self, session: int, number: int) -> Turn:
        """Empty if there is no such turn."""
        first = session << TURN_BITS
        query = "SELECT max(id) FROM block WHERE id BETWEEN ? AND ?"
        (block,) = self.db.execute(query, (first, first + min(number, LAST_TURN))).fetchone()
        if block is None:
            return []
        turns = self._block(block)
        offset = first + number - block
        return self._decode(turns[offset]) if offset < len(turns) else []

    def turns(self, session: int) -> Iterator[Turn]:
        """From turn 0."""
        first = session << TURN_BITS
        for (data,) in self.db.execute("SELECT data FROM block WHERE id BETWEEN ? AND ?", (first, first + LAST_TURN)):
            yield from map(self._decode, unpack(data, list[msgspec.Raw]))

    def entries(self, session: int) -> list[TranscriptEntry]:
        """Without the title and the generated summary."""
        return [entry for number, turn in enumerate(self.turns(session)) if number for entry in turn]

    def entries_between(self, session: int, first_seq: int, last_seq: int) -> list[TranscriptEntry]:
        """Like `entries`, but it unpacks only the blocks that hold these."""
        first = session << TURN_BITS
        query = "SELECT id, first_seq FROM block WHERE id BETWEEN ? AND ? AND first_seq <= ? ORDER BY id"
        blocks = self.db.execute(query, (first + 1, first + LAST_TURN, last_seq)).fetchall()
        start = max((block for block, seq_before in blocks if seq_before < first_seq), default=first)
        turns = (turn for block, _ in blocks if block >= start for turn in self._block(block))
        return [entry for turn in turns for entry in self._decode(turn) if first_seq <= entry.seq <= last_seq]

    def usage(self, session: int) -> list[Usage]:
        """As stored, with a fork's copies. `orphans.calls` has those that count."""
        (data,) = self.db.execute("SELECT calls FROM usage WHERE session = ?", (session,)).fetchone()
        return unpack(data, list[Usage])

    def launch(self, row: SessionRow) -> Launch | None:
        """What reopens the session, if anything can."""
        if row.expired or row.machine or row.relation == "subagent" or row.harness not in HARNESSES:
            return None
        program = HARNESSES[row.harness].program(row.program)
        folder = local_path(row.cwd, self.config.environment)
        launch = program.launch(row.native_id, row.source_path, folder, self.config.environment)
        return launch if launch.arguments else None

    def completed(self, row: SessionRow) -> SessionRow:
        """The row as it is shown and counted, which depends on whether its parent and its folder exist."""
        row = self.orphans.completed(row)
        if row.project or row.machine:
            return row
        return replace(row, project=key_of_lost_folder(self.spellings.usual(row.cwd), self.config.environment))

    def session_fields(self, row: SessionRow) -> dict[str, Any]:
        """The fields of a `Session`. One that has a column of its name and type needs no line here."""
        row = self.completed(row)
        fields = {name: getattr(row, name) for name in Session.__struct_fields__ if hasattr(row, name)}
        fields |= {name: fields[name] or None for name in _NULL_IF_EMPTY}
        fields |= {name: _lines(getattr(row, name)) for name in ("models", "top_files", "top_tools")}
        return fields | {
            "session_id": row.native_id,
            "commits": [_commit(row.ref, line) for line in _lines(row.commits)],
            "archived": bool(row.archived),
            "expired": bool(row.expired),
            "started_at": to_datetime(row.started_at),
            "updated_at": to_datetime(row.updated_at),
            "resume": launch_line(launch) if (launch := self.launch(row)) else "",
            "tokens": Tokens(**{name: getattr(row, name) for name in Tokens.__struct_fields__}),
        }

    def session(self, row: SessionRow) -> Session:
        return Session(**self.session_fields(row))


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []


def _commit(ref: str, line: str) -> Commit:
    seq, digest, subject = f"{line} ".split(" ", 2)
    return Commit(hash=digest, subject=subject.strip(), cite=f"{ref}:{seq}")
