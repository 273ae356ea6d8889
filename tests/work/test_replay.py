"""Random edits, recorded as each harness records them, and then recovered."""

import random

import pytest

from tests.edit_records import CLAUDE_LARGEST_ORIGINAL
from tests.transcripts import MODELS, delete_session, on_disk, user

LINES = ["", "}", "    return total", "\tif ready:", "-- note", "++count", "@@ here", "    naïve = '…'  ", "\\ slash"]


def some_lines(chance, count):
    numbered = (f"{'    ' * chance.randrange(3)}item_{chance.randrange(10**6)} = total" for _ in range(count))
    return [chance.choice(LINES) if chance.random() < 0.4 else line for line in numbered]


def random_edit(chance, harness, path, before):
    """Codex's patches end every line, and only it can move a file."""
    if not before or chance.random() < 0.1:
        ending = "\n" if harness == "codex" else chance.choice(["\n", "\n", ""])
        lines = some_lines(chance, chance.choice([3, 30, 30, 600]))
        return on_disk(path, before, "\n".join([*lines, "end"]) + ending)
    if harness in ("claude", "opencode", "grok") and "total" in before and chance.random() < 0.15:
        return on_disk(path, before, before.replace("total", "sub_total"), "total", "sub_total", everywhere=True)
    start = chance.randrange(len(before) - 1)
    end = min(start + chance.randint(1, 80), len(before) - 1)
    while before.find(before[start:end]) != before.rfind(before[start:end]) or not before[start:end].strip():
        start = max(start - 1, 0)
        end = min(end + 1, len(before) - 1)
    new = "\n".join([*some_lines(chance, chance.randrange(4)), f"new_{chance.randrange(10**6)}"])
    after = before[:start] + new + before[end:]
    moved_to = path + "x" if harness == "codex" and chance.random() < 0.1 else ""
    return on_disk(path, before, after, before[start:end], new, moved_to=moved_to, failed=chance.random() < 0.15)


def record(home, chance, name, harnesses):
    """Sessions that edit one file in turn. Gives them, and the file's name and content after each."""
    path = f"/work/shop/{name}.txt"
    content = None
    for number, harness in enumerate(harnesses):
        events = [user("change it")]
        while len(events) < 6 or events[-1].failed:
            events.append(event := random_edit(chance, harness, path, content))
            if not event.failed:
                path = event.moved_to or path
                content = event.disk[1]
        started = 1_780_000_000 + number * 1000
        yield home.session(f"{name}-{number}", *events, harness=harness, started=started), path, content


@pytest.mark.parametrize("harness", [*MODELS, "mixed"])
def test_random_edits_are_recovered_byte_for_byte(home, harness):
    home.configure(f"archive.keep = {list(MODELS)}")
    chance = random.Random(harness)
    states = []
    for number in range(8):
        harnesses = chance.sample(list(MODELS), 3) if harness == "mixed" else [harness] * 3
        states += record(home, chance, f"file{number}", harnesses)

    def check():
        home.run("index")
        recall = home.api()
        for session, path, content in states:
            found = recall.recover(path, at=session.ref)
            assert found.warnings == []
            assert found.exact == (not found.reasons)
            if found.exact:
                assert found.content == content
            else:  # Of a large file, Claude Code records only a patch that shows tabs as spaces.
                assert harness in ("claude", "mixed")
                assert len(content) > CLAUDE_LARGEST_ORIGINAL * 0.9

    check()
    for session, _, _ in states:
        delete_session(session)
    for file in home.data.glob("index.sqlite*"):
        file.unlink()
    check()
