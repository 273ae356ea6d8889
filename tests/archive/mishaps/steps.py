"""The state machine: what can happen to two machines and their archive, and the checks after each refresh."""

import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from recall import RecallError
from recall.model.session import make_ref
from tests.archive.mishaps.model import Model, session_of
from tests.home import Home, bytes_under
from tests.transcripts import delete_session, uuid

HARNESS_OF = {"heron": "claude", "walrus": "claude", "quokka": "grok"}
REFS = {session: make_ref(harness, uuid(f"{harness}/{session}")) for session, harness in HARNESS_OF.items()}
CONFLICT = ".sync-conflict-20270102-030405-ABCDEFG"
SECRET = "hush"

machines = st.sampled_from([0, 1])
sessions = st.sampled_from(list(HARNESS_OF))
commands = st.sampled_from(["search", "index", "index --rebuild"])
damages = st.sampled_from(["cut", "empty", "delete", "restore a backup"])
# Most mishaps are followed at once by a command on some machine. The rest pile up.
afterwards = st.none() | st.tuples(machines, st.just("search")) | st.tuples(machines, commands)
archive_is_there = precondition(lambda self: not self.model.archive_is_away)


class Mishaps(RuleBasedStateMachine):
    """Each rule does one thing to the real files and the same to the model. `at` is the machine, 0 or 1."""

    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=Path.home()))
        self.homes = [Home(self.root / name) for name in ("desk", "laptop")]
        self.model = Model()
        self.numbers = itertools.count()
        self.written = {}
        self.backups = {}  # each archive file as it first was
        self.masks = [False, False]
        self.archive = self.root / "archive"
        self.archive.mkdir()
        self.configure()

    def teardown(self):
        shutil.rmtree(self.root)

    def configure(self):
        for home, masks in zip(self.homes, self.masks, strict=True):
            patterns = [f"{SECRET}[0-9]+"] if masks else []
            home.configure(f'archive.directory = "{self.archive.as_posix()}"\nmasking.patterns = {patterns}')

    def write(self, at, session, words, *, more=0):
        """A message's time is given by its place, so versions that diverge differ in nothing but their text."""
        words = words + [f"{session}{next(self.numbers):04}" for _ in range(more)]
        texts = [f"{word} {word.replace(session, SECRET)}" for word in words]
        written = self.homes[at].session(session, *texts, harness=HARNESS_OF[session], cwd=f"/work/{session}")
        self.written[at, session] = written
        self.model.machines[at].transcripts[session] = words

    def transcript(self, at, session):
        return self.model.machines[at].transcripts.get(session, [])

    def archive_file(self, session, choice, ending="jsonl.zst"):
        files = sorted(self.archive.glob(f"*/*/{REFS[session]}*.{ending}"), key=self.place_of)
        return files[choice % len(files)] if files else None

    def place_of(self, file):
        """The same in every run, although the names of machines' folders are not."""
        return file.parent.parent.name == self.folder_name(1), len(file.name), file.stat().st_mtime_ns

    def folder_name(self, at):
        return json.loads((self.homes[at].data / "machine.json").read_text())["name"]

    def run(self, at, command="search"):
        """Refresh a machine, and hold it to the model."""
        if command != "search":
            self.homes[at].api().index(rebuild="--rebuild" in command)
        self.model.refresh(at, thorough=command != "search")
        listed = [found.ref for found in self.homes[at].api().sessions().results]
        assert len(listed) == len(set(listed)) and set(listed) <= set(REFS.values())
        for session, ref in REFS.items():
            if session in self.model.machines[at].purged:
                assert ref not in listed, f"the purged {session} is back"
                self.check_no_trace(at, session)
            else:
                self.check_found(at, session, is_listed=ref in listed)
        assert self.archive.exists() != self.model.archive_is_away, "something was written in the archive's place"
        for file in self.archive.glob("*/*/*.zst"):
            self.backups.setdefault(file.relative_to(self.archive), file.read_bytes())

    def then(self, step):
        if step:
            self.run(*step)

    def check_found(self, at, session, *, is_listed):
        recall = self.homes[at].api(refresh=False)
        entries = recall.show(REFS[session], everything=True).entries if is_listed else []
        shown = Counter(word for entry in entries for word in entry.text.split() if word[0] != "[")
        promised = sorted(word for word in self.model.machines[at].index if session_of(word) == session)
        assert [word for word in promised if word not in shown] == [], f"text of {session} is lost"
        assert [word for word in shown if shown[word] > 1] == [], "text is shown twice"
        for word in promised[:1] + promised[-1:]:
            assert [hit.ref for hit in recall.search(word, source="sessions").sessions.results] == [REFS[session]]
        if self.masks[at]:
            assert not any(word.startswith(SECRET) for word in shown), "a pattern is not applied"
        elif session not in self.model.machines[at].twins:
            restored = {word.replace(session, SECRET) for word in self.transcript(at, session)}
            assert restored <= shown.keys(), "a pattern that was removed still hides the transcript's text"

    def check_no_trace(self, at, session):
        """Its name is in each of its messages, and is its folder's. A disk that is away cannot be erased."""
        for folder in (self.homes[at].data, *self.root.glob(f"archive*/{self.folder_name(at)}")):
            assert session.encode() not in bytes_under(folder), f"{folder} has a trace of the purged {session}"

    @initialize()
    def begin(self):
        for at, session in ((0, "heron"), (0, "quokka"), (1, "walrus")):
            self.write(at, session, [], more=2)
        for at in (0, 1):
            self.run(at)

    @rule(at=machines, command=commands)
    def refresh(self, at, command):
        self.run(at, command)

    @rule(at=machines, session=sessions, more=st.integers(1, 3), step=afterwards)
    def append(self, at, session, more, step):
        self.write(at, session, self.transcript(at, session), more=more)
        self.then(step)

    @rule(at=machines, session=sessions, step=afterwards)
    def expire(self, at, session, step):
        machine = self.model.machines[at]
        if machine.transcripts.pop(session, None):
            delete_session(self.written[at, session])
        elif machine.twins.pop(session, None):
            self.twin_path(at, session).unlink()
        self.then(step)

    @rule(at=machines, session=sessions, step=afterwards)
    def recreate(self, at, session, step):
        self.write(at, session, [], more=2)
        self.then(step)

    @rule(at=machines, session=sessions, keep=st.integers(1, 3), step=afterwards)
    def shorten(self, at, session, keep, step):
        if words := self.transcript(at, session):
            self.write(at, session, words[:keep])
        self.then(step)

    @rule(at=machines, session=sessions, step=afterwards)
    def diverge(self, at, session, step):
        shared = self.transcript(at, session)
        for each in (0, 1):
            self.write(each, session, shared, more=1)
        self.then(step)

    def twin_path(self, at, session):
        written = self.written[at, session]
        return written.path.with_stem(written.id + CONFLICT)

    @rule(at=machines, session=st.sampled_from(["heron", "walrus"]), step=afterwards)
    def make_conflict_copy_of_transcript(self, at, session, step):
        if words := self.transcript(at, session):
            self.written[at, session].path.replace(self.twin_path(at, session))
            self.model.machines[at].twins[session] = words
            self.write(at, session, words[:-1], more=1)
        self.then(step)

    @archive_is_there
    @rule(session=sessions, choice=st.integers(0, 3), ending=st.sampled_from(["jsonl.zst", "purged"]), step=afterwards)
    def make_conflict_copy_in_archive(self, session, choice, ending, step):
        file = self.archive_file(session, choice, ending)
        if file and CONFLICT not in file.name:
            twin = file.with_name(f"{REFS[session]}{CONFLICT}.{ending}")
            if not twin.exists():
                shutil.copy(file, twin)
        self.then(step)

    @archive_is_there
    @rule(session=sessions, choice=st.integers(0, 3), how=damages, step=afterwards)
    def damage_copy(self, session, choice, how, step):
        if file := self.archive_file(session, choice):
            backup = self.backups.get(file.relative_to(self.archive), b"")
            file.write_bytes({"cut": file.read_bytes()[:-9], "restore a backup": backup}.get(how, b""))
            if how == "delete":
                file.unlink()
            self.model.lose_copy(session)
        self.then(step)

    @rule(step=afterwards)
    def hide_or_return_archive(self, step):
        if self.model.archive_is_away:
            (self.root / "away").rename(self.archive)
        else:
            self.archive.rename(self.root / "away")
        self.model.archive_is_away = not self.model.archive_is_away
        self.then(step)

    @archive_is_there
    @rule(first=machines, how=st.sampled_from(["rename", "start anew", "start anew, then delete the old"]))
    def move_archive(self, first, how):
        old = self.archive
        self.archive = self.root / f"archive{next(self.numbers)}"
        self.configure()
        if how == "rename":
            old.rename(self.archive)
            self.run(first)
            self.run(1 - first)
            return
        # Each machine brings only its own files, so the first lacks the other's until both have been there.
        self.archive.mkdir()
        self.homes[first].api().sessions()
        self.homes[1 - first].api().sessions()
        for machine in self.model.machines:
            machine.published = set(machine.purged_here)
        for at in (first, 1 - first):
            self.run(at)
        if "delete" in how:
            shutil.rmtree(old)

    @rule(at=machines, session=sessions, step=afterwards)
    def purge(self, at, session, step):
        self.run(at)
        machine = self.model.machines[at]
        if session in map(session_of, machine.index):
            self.homes[at].api().purge(REFS[session])
            machine.purged_here.add(session)
            self.run(at)
        self.then(step)

    @precondition(lambda self: any(machine.purged_here for machine in self.model.machines))
    @rule(choice=st.integers(0, 5), step=afterwards)
    def undo(self, choice, step):
        purges = [(at, session) for at in (0, 1) for session in sorted(self.model.machines[at].purged_here)]
        at, session = purges[choice % len(purges)]
        self.run(at)
        machine = self.model.machines[at]
        if session in machine.purged_there:
            with pytest.raises(RecallError, match="undo it there"):
                self.homes[at].api().undo_purge(REFS[session])
        else:
            self.homes[at].api().undo_purge(REFS[session])
        machine.purged_here.remove(session)
        self.run(at)
        self.then(step)

    @rule(at=machines, remask=st.booleans(), step=afterwards)
    def change_patterns(self, at, remask, step):
        self.masks[at] = not self.masks[at]
        self.configure()
        if remask:
            self.homes[at].api().remask()
        self.then(step)

    @rule(at=machines, step=afterwards)
    def delete_index(self, at, step):
        for path in self.homes[at].data.glob("index.sqlite*"):
            path.unlink()
        self.model.machines[at].index.clear()
        self.then(step)

    @rule(at=machines)
    def keep_only_the_archive(self, at):
        for session in 2 * list(HARNESS_OF):  # The second round takes the conflict copies.
            self.expire(at, session, None)
        self.delete_index(at, (at, "search"))

    @rule(at=machines, session=sessions, command=commands, moment=st.integers(1, 12), step=afterwards)
    def kill(self, at, session, command, moment, step):
        self.append(at, session, 1, None)
        home = self.homes[at]
        arguments = ["search", "anything"] if command == "search" else command.split()
        killed = [sys.executable, Path(__file__).with_name("killed.py"), str(moment), *arguments]
        done = subprocess.run(killed, env=home.env, cwd=home.path, capture_output=True, text=True, timeout=300)
        assert done.returncode in (0, 1, 137) and "Traceback" not in done.stderr, done.stderr
        # A killed run promises nothing new. But the model cannot tell whether it got as far as a tombstone.
        if self.model.has_news_of_purges(at) or self.model.machines[at].purged:
            self.run(at)
        self.then(step)
