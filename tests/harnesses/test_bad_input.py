import json
import os
import random
import sqlite3
import tracemalloc
from contextlib import closing

import msgspec
import pytest

from recall.harnesses import HARNESSES
from recall.harnesses.kit import records
from tests import marks
from tests.harnesses.support import DEEP, every_harness, line_based, only, readings, sources, texts
from tests.transcripts import assistant, command, cursor, edit, reasoning, user, write_session

WORDS = ["first", "second", "third", "fourth"]
EVENTS = [user("first"), assistant("second"), user("third"), assistant("fourth")]
each_line_based = pytest.mark.parametrize("harness", line_based)


def altered(home, harness, change):
    path = write_session(home, harness, "a", EVENTS).path
    path.write_bytes(change(path.read_bytes()))
    (reading,) = readings(home, harness)
    return reading


@each_line_based
def test_bom_crlf_blank_lines_and_unknown_types_lose_nothing(tmp_path, harness):
    unknown = b'{"type":"novel","message":7,"payload":[],"data":7,"update":{"sessionUpdate":"novel","content":7}}\n\n'
    reading = altered(tmp_path, harness, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n" + unknown))
    assert (texts(reading.transcript), reading.skipped) == (WORDS, 0)
    assert texts(reading.transcript, "abandoned") == []


@each_line_based
@pytest.mark.parametrize("damage", [b"\xff", rb"\ud83d", rb"\uDC00"])
def test_a_bad_character_costs_that_character(tmp_path, harness, damage):
    kept = rb" \ud83c\udf70 \\ud83d"
    reading = altered(tmp_path, harness, lambda data: data.replace(b"second", b"sec" + damage + b"ond" + kept))
    assert (texts(reading.transcript)[1], reading.skipped) == ("sec\ufffdond 🍰 \\ud83d", 0)


@each_line_based
@pytest.mark.parametrize("damage", [b'"cut', b"7", b"[" * 50_000 + b"]" * 50_000], ids=["broken", "mistyped", "deep"])
def test_a_bad_record_costs_that_record(tmp_path, harness, damage):
    reading = altered(tmp_path, harness, lambda data: data.replace(b'"second"', damage))
    assert texts(reading.transcript) == ["first", "third", "fourth"]
    assert reading.skipped and reading.cause.startswith("line ")
    assert texts(reading.transcript, "abandoned") == []


@each_line_based
def test_a_half_written_line_waits(tmp_path, harness):
    reading = altered(tmp_path, harness, lambda data: data[: data.index(b"fourth") + 3])
    assert (texts(reading.transcript), reading.skipped) == (WORDS[:3], 0)
    reading = altered(tmp_path, harness, lambda data: data[: data.index(b"\n", data.index(b"fourth"))])
    assert texts(reading.transcript) == WORDS


def test_an_overlong_line_is_counted_and_never_held(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "LINE_LIMIT", 1 << 20)
    write_session(tmp_path, "pi", "a", [user("first"), assistant("x" * (16 << 20)), user("y" * 1_000_000)])
    tracemalloc.start()
    (reading,) = readings(tmp_path, "pi")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [len(text) for text in texts(reading.transcript)] == [5, 1_000_000]
    assert reading.skipped == 1 and "longer than" in reading.cause
    assert peak < 8 << 20


@each_line_based
def test_an_unknown_layout_is_reported_and_an_empty_file_is_not(tmp_path, harness):
    unknown = altered(tmp_path, harness, lambda data: b'{"speaker":"me","words":"hello"}\n')
    assert (unknown.transcript, unknown.skipped) == (None, 1)
    empty = altered(tmp_path, harness, lambda data: b"")
    assert (empty.transcript, empty.skipped) == (None, 0)


@each_line_based
@marks.special_files
def test_a_fifo_raises_instead_of_hanging(tmp_path, harness):
    path = write_session(tmp_path, harness, "a", EVENTS).path
    path.unlink()
    os.mkfifo(path)
    with pytest.raises(OSError, match="not a regular file"):
        readings(tmp_path, harness)


@pytest.mark.parametrize("harness", every_harness)
def test_a_missing_root_raises(tmp_path, harness):
    with pytest.raises(FileNotFoundError):
        sources(tmp_path, harness)


@each_line_based
@marks.symlinks
def test_links_are_followed_once_and_a_loop_is_reported(tmp_path, harness):
    write_session(tmp_path / "home", harness, "a", EVENTS)
    ((root, _),) = sources(tmp_path / "home", harness)
    (folder,) = os.listdir(root)
    os.rename(f"{root}/{folder}", tmp_path / "moved")
    for name, target in [("one", tmp_path / "moved"), ("two", tmp_path / "moved"), ("up", root), ("loop", "loop")]:
        os.symlink(target, f"{root}/{name}")
    listing = HARNESSES[harness].scan(root)
    assert [len(source.paths) for source in listing.sources] == [1]
    assert [path for path, _ in listing.problems] == [f"{root}/loop"]


@each_line_based
def test_an_unreadable_folder_keeps_its_sessions(tmp_path, harness, monkeypatch):
    write_session(tmp_path, harness, "a", EVENTS)
    ((root, source),) = sources(tmp_path, harness)

    def refusing_subfolders(original):  # permissions would not stop root
        def guarded(path, *args):
            if str(path).startswith(root + "/"):
                raise PermissionError(13, "Permission denied")
            return original(path, *args)

        return guarded

    for name in ("open", "scandir"):
        monkeypatch.setattr(os, name, refusing_subfolders(getattr(os, name)))
    listing = HARNESSES[harness].scan(root)
    assert [cause for _, cause in listing.problems] == ["Permission denied"]
    assert source.key.startswith(tuple(listing.unlisted))


@pytest.mark.parametrize("harness", every_harness)
@marks.posix_names
def test_undecodable_folder_names_stay_readable(tmp_path, harness):
    home = tmp_path / os.fsdecode(b"h\xff?%#")
    write_session(home, harness, "a", EVENTS)
    ((_, source),) = sources(home, harness)
    session = only(home, harness)
    assert texts(session) == WORDS
    assert msgspec.json.encode([session, source.key, source.stamp, source.from_scan])


ODD_VALUES = [None, True, -1, 10**30, 10**400, 1e308, "", " ", "\ud83d", "\0", "9999-12-31T23:59:59Z", [], [[]], {}]
TREE_LINKS = ("parentId", "parentUuid")  # changing these is a rewind, not damage


def mutate(text, rng):
    record = json.loads(text)
    slots, pending = [], [record]
    while pending:
        node = pending.pop()
        for key in node if isinstance(node, dict) else range(len(node)):
            slots += [(node, key)] * (key not in TREE_LINKS)
            pending += [node[key]] * isinstance(node[key], dict | list)
    node, key = rng.choice(slots)
    choice = rng.random()
    if choice < 0.1:
        return text[: rng.randrange(len(text))]
    if choice < 0.2:
        del node[key]
    else:
        node[key] = rng.choice(ODD_VALUES)
    return json.dumps(record)


def mutants(path, rng):
    """Damage one record at a time, any but those of the first and the last prompt."""
    if path.suffix == ".db":
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("pragma synchronous=off")
            rows = [(t, *row) for t in ("message", "part") for row in database.execute(f"select id, data from {t}")]
            while True:
                table, key, data = rng.choice([row for row in rows if row[1][-2:] not in ("00", "07")])
                database.execute(f"update {table} set data = ? where id = ?", (mutate(data, rng), key))
                yield
                database.execute(f"update {table} set data = ? where id = ?", (data, key))
    if path.suffix == ".vscdb":
        with closing(sqlite3.connect(path)) as database:
            rows = database.execute("select key, value from cursorDiskKV where key like 'bubbleId:%'").fetchall()
        while True:
            key, data = rng.choice([row for row in rows if "survivor" not in row[1]])
            cursor.put(path, dict(rows) | {key: mutate(data, rng)})
            yield
    lines = path.read_text().splitlines()
    while True:
        number = rng.choice([n for n, line in enumerate(lines) if "survivor" not in line])
        path.write_text("\n".join([*lines[:number], mutate(lines[number], rng), *lines[number + 1 :], ""]))
        yield


@pytest.mark.parametrize("harness", every_harness)
def test_mutated_records_spare_their_neighbours(tmp_path, harness):
    middle = [reasoning("hm"), command("ls", "no", True), edit("a.py"), assistant("ok"), user("go"), assistant("so")]
    written = write_session(tmp_path, harness, "a", [user("survivor 1"), *middle, user("survivor 2")], title="T")
    with closing(mutants(written.path, random.Random(harness))) as damaged:
        for number, _ in zip(range(500), damaged, strict=False):
            (reading,) = readings(tmp_path, harness, DEEP if number % 2 else frozenset())
            session = reading.transcript
            assert {"survivor 1", "survivor 2"} <= set(texts(session))
            assert texts(session, "abandoned") == [] and all(text.strip() for text in texts(session))
            assert msgspec.json.decode(msgspec.json.encode(session), type=type(session)) == session
            times = [session.started_at, session.updated_at, *(item.at for item in session.entries + session.usage)]
            assert all(0 <= time < 2**43 for time in times)
            assert all(0 <= (n or 0) < 2**40 for usage in session.usage for n in msgspec.structs.astuple(usage)[2:])
