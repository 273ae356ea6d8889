"""Reading on from a checkpoint must give exactly what reading the whole transcript gives."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from recall.archive import compressed, copies
from recall.archive.cleaning import clean
from recall.harnesses import HARNESSES
from recall.harnesses.kit.jsonl import checkpoint
from recall.index import blocks
from recall.storage import zstd
from recall.text.masking import Masker
from tests.index import growing
from tests.index.snapshot import fresh_snapshot, snapshot
from tests.transcripts import assistant, user

GROWING = {
    "claude": growing.Claude,
    "codex": growing.Codex,
    "pi": growing.Pi,
    "grok": growing.Grok,
    "qwen": growing.Qwen,
}


@pytest.fixture(autouse=True)
def every_transcript_is_large(monkeypatch):
    monkeypatch.setattr(checkpoint, "SMALLEST", 0)
    monkeypatch.setattr(copies, "_FRAME_ENTRIES", 3)
    monkeypatch.setattr(blocks, "_BLOCK_CHARACTERS", 100)


def assert_copy_is_as_if_new(home):
    with closing(sqlite3.connect(home.data / "index.sqlite")) as db:
        if db.execute("SELECT 1 FROM session WHERE combined").fetchone():  # It keeps what a later line took back.
            return
    for path in home.data.glob("archive/*/*/*.jsonl.zst"):
        kept = copies.read(path).transcript
        harness = HARNESSES[kept.harness]
        root = harness.default_roots({"HOME": str(home.path), "USERPROFILE": str(home.path)})[0]
        whole = harness.read(root, harness.scan(root).sources[0]).transcript
        clean(whole, Masker())
        assert kept == whole
        assert compressed.is_whole(path)


@pytest.mark.parametrize("name", GROWING)
def test_reading_on_equals_reading_whole(home, name):
    harness = HARNESSES[name]
    outcomes = []
    for seed in range(30):
        folder = home.path / str(seed)
        transcript = GROWING[name](folder, seed)
        root = harness.default_roots({"HOME": str(folder), "USERPROFILE": str(folder)})[0]
        last = None
        for _ in range(25):
            transcript.change()
            [source] = harness.scan(root).sources
            whole = harness.read(root, source)
            reading = None
            if last and last.checkpoint:
                reading = harness.read_appended(root, source, frozenset(), last.checkpoint, last.transcript)
                outcomes.append(bool(reading))
            if reading:
                assert (reading.transcript, reading.skipped) == (whole.transcript, whole.skipped), seed
            last = reading or whole
            assert b"hunter" not in last.checkpoint
    assert 0.2 < sum(outcomes) / len(outcomes) < 1


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", GROWING)
def test_an_index_that_follows_a_transcript_equals_a_fresh_one(home, monkeypatch, name, seed):
    adapter = type(HARNESSES[name])
    read_appended = adapter.read_appended
    outcomes = []

    def counting(*arguments):
        outcomes.append(read_appended(*arguments))
        return outcomes[-1]

    monkeypatch.setattr(adapter, "read_appended", counting)
    transcript = GROWING[name](home.path, seed)
    for _ in range(25):
        edited = transcript.change()
        seen, usage = snapshot(home), home.api().sql("SELECT * FROM usage").rows
        assert seen == fresh_snapshot(home)
        assert usage == home.api(settings={"index": str(home.path / "fresh.sqlite")}).sql("SELECT * FROM usage").rows
        if edited:  # The archive now holds more than the transcript, which rules out reading on.
            shutil.rmtree(home.data)
        else:
            assert_copy_is_as_if_new(home)
    assert any(outcomes)


@pytest.mark.parametrize("name", HARNESSES)
def test_a_session_that_is_read_whole_again_is_masked_whole(home, name):
    events = []
    for number, secret in enumerate(["", "", "PASSWORD=hunter2024", ""]):
        events += [user(f"question {number} {secret}"), assistant(f"answer {number}")]
        home.session("one", *events, harness=name)
        seen = snapshot(home)
        assert seen == fresh_snapshot(home)
    assert "answer 3" in str(seen)
    assert "hunter2024" not in str(seen)


def grow(home, turns):
    """Index a session after each of its turns. Returns its copy."""
    for count in turns:
        pairs = [(user(f"question {number}"), assistant(f"answer {number}")) for number in range(count)]
        home.session("one", *[event for pair in pairs for event in pair])
        home.api().search("answer", all_projects=True)
    [path] = home.data.glob("archive/*/claude/s_????????????.jsonl.zst")  # not one that was set aside
    return path


def test_a_growing_copy_keeps_its_frames_and_is_damaged_without_the_last(home):
    path = grow(home, range(3, 7))
    _, settled, *_ = map(bytes, zstd.frames(path.read_bytes()))
    *frames, _ = map(bytes, zstd.frames(grow(home, range(7, 10)).read_bytes()))
    assert frames[1] == settled
    assert len(frames) > 2
    for count in range(len(frames) + 1):
        path.write_bytes(b"".join(frames[:count]))
        assert not compressed.is_whole(path)
    assert len(copies.read(grow(home, [10])).transcript.entries) == 20


def test_a_copy_that_was_compressed_anew_still_grows(home):
    path = grow(home, range(3, 7))
    path.write_bytes(zstd.compress(b"".join(map(zstd.decompress, zstd.frames(path.read_bytes())))))
    assert len(copies.read(grow(home, [7])).transcript.entries) == 14


def test_a_damaged_index_does_not_cost_a_session_that_has_grown(home):
    events = [user("first question"), assistant("first answer"), user("second question")]
    home.session("one", *events, harness="pi")
    snapshot(home)
    with closing(sqlite3.connect(home.data / "index.sqlite")) as db, db:
        db.execute("UPDATE block SET data = x'00'")
    home.session("one", *events, assistant("second answer"), harness="pi")
    assert snapshot(home) == fresh_snapshot(home)
