"""Reading on from a checkpoint must give exactly what reading the whole transcript gives."""

import shutil

import pytest

from recall.harnesses import HARNESSES
from recall.harnesses.kit.jsonl import checkpoint
from tests.index import growing
from tests.index.snapshot import fresh_snapshot, snapshot
from tests.transcripts import assistant, user

GROWING = {"claude": growing.Claude, "codex": growing.Codex, "pi": growing.Pi, "grok": growing.Grok}


@pytest.fixture(autouse=True)
def every_transcript_is_large(monkeypatch):
    monkeypatch.setattr(checkpoint, "SMALLEST", 0)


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
