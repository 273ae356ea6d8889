"""Reading on from a checkpoint must give exactly what reading the whole transcript gives."""

import json
import random
import shutil

import pytest

import recall.harnesses.claude
from recall.harnesses.claude.appended import CheckpointingReader
from tests.index.snapshot import fresh_snapshot, snapshot


class Transcript:
    """Appends records that mostly follow on, and sometimes refer to anything earlier."""

    def __init__(self, path, seed):
        self.path, self.chance, self.records = path, random.Random(seed), []
        path.parent.mkdir(parents=True)

    def earlier(self, key, usual):
        seen = [record[key] for record in self.records if key in record]
        return self.chance.choice(seen) if seen and self.chance.random() < 0.06 else usual

    def record(self):
        chance, number = self.chance, len(self.records)
        tip = next((record["uuid"] for record in reversed(self.records) if "uuid" in record), None)
        call = next((record["call"] for record in reversed(self.records) if "call" in record), "none")
        text, reply = f"text {number} SECRET=hunter{number}", self.earlier("reply", f"m{number}")
        chain = {
            "uuid": self.earlier("uuid", f"u{number}"),
            "parentUuid": self.earlier("uuid", tip),
            "sessionId": "one",
        }
        chain |= {"cwd": chance.choice(["/a", "/b"]), "gitBranch": chance.choice(["", "x", "y"]), "version": "2.1.358"}
        chain["timestamp"] = f"2026-08-03T10:{chance.randrange(60):02}:00Z"
        model = {"id": reply, "model": f"model{chance.randrange(9)}", "usage": {"output_tokens": chance.randrange(3)}}
        advice = {"type": "advisor_message", "model": f"advisor{number % 5}", "output_tokens": 7}
        model["usage"]["iterations"] = [advice] * (number % 2)
        queued = f"queued {number % 2}"
        use = {
            "type": "tool_use",
            "id": f"c{number}",
            "name": "Bash",
            "input": {"command": chance.choice([text, "recall x"])},
        }
        result = {
            "type": "tool_result",
            "tool_use_id": self.earlier("call", call),
            "is_error": True,
            "content": text * 200,
        }
        return chance.choice(
            [
                *[chain | {"type": "user", "message": {"content": text}}] * 3,
                *[chain | {"type": "assistant", "reply": reply, "message": model | {"content": text}}] * 2,
                chain | {"type": "assistant", "call": use["id"], "message": model | {"content": [use]}},
                chain | {"type": "user", "message": {"content": [result]}},
                chain | {"type": "system"},
                {"type": chance.choice(["ai-title", "custom-title"]), "aiTitle": text, "customTitle": text},
                {"type": "queue-operation", "operation": "enqueue", "content": queued},
                {"type": "queue-operation", "operation": "remove", "content": chance.choice([queued, None])},
                chain | {"type": "attachment", "attachment": {"type": "queued_command", "prompt": queued}},
                {"type": "cost-state", "totalCostUSD": number},
                {"type": "relocated", "relocatedCwd": f"/moved{number}"},
            ]
        )

    def change(self):
        """True if it did more than append."""
        edited = bool(self.records) and self.chance.random() < 0.1
        if edited:  # an edit in place that keeps the length, or a cut
            position = self.chance.randrange(len(self.records))
            self.records[position] = json.loads(json.dumps(self.records[position]).replace("text ", "txet "))
            self.records = self.records[: self.chance.choice([None, None, -1, -3])]
        for _ in range(self.chance.randint(1, 4)):
            self.records.append(self.record())
        self.path.write_text("".join(json.dumps(record) + "\n" for record in self.records))
        return edited


@pytest.mark.parametrize("seed", range(6))
def test_reading_on_equals_reading_whole(home, monkeypatch, seed):
    outcomes, read_on = [], CheckpointingReader.read_on

    def counting(*arguments):
        outcomes.append(read_on(*arguments))
        return outcomes[-1]

    monkeypatch.setattr(recall.harnesses.claude, "CHECKPOINT_BYTES", 0)
    monkeypatch.setattr(CheckpointingReader, "read_on", counting)
    transcript = Transcript(home.path / ".claude/projects/p/one.jsonl", seed)
    for _ in range(40):
        edited = transcript.change()
        seen, usage = snapshot(home), home.api().sql("SELECT * FROM usage").rows
        assert seen == fresh_snapshot(home)
        assert usage == home.api(settings={"index": str(home.path / "fresh.sqlite")}).sql("SELECT * FROM usage").rows
        if edited:  # The archive now holds more than the transcript, which rules out reading on.
            shutil.rmtree(home.data)
    assert any(outcomes)
    assert not all(outcomes)
