"""A temporary home with the history indexed, and recall's commands in it."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from evaluation.history import OTHER_PROJECT, PROJECT, Evidence, Question, write_history

_RECALL = (sys.executable, "-m", "recall")


@dataclass(frozen=True)
class World:
    questions: list[Question]
    project: Path
    environment: dict[str, str]

    def _run(self, *arguments: str) -> bytes:
        return subprocess.check_output([*_RECALL, *arguments], cwd=self.project, env=self.environment)

    def start_server(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        return subprocess.Popen([*_RECALL, "mcp"], cwd=self.project, env=self.environment, stdin=pipe, stdout=pipe)

    def cites(self, evidence: Evidence) -> frozenset[str]:
        """The entries that hold the value. Only recall knows their numbers."""
        pages = [json.loads(self._run("show", ref, "--all", "--deep", "--json")) for ref in evidence.refs]
        entries = [entry for page in pages for entry in page["entries"]]
        return frozenset(entry["cite"] for entry in entries if evidence.value in re.findall(r"\w+", entry["text"]))


@contextmanager
def temporary_world(seed: int) -> Iterator[World]:
    # Replies name the projects' folders, so those are empty and do not lead to the home.
    with TemporaryDirectory() as home, TemporaryDirectory() as folder:
        projects = Path(folder).resolve()
        environment = {"HOME": home, "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "RECALL_EMBEDDING_PROVIDER": "none"}
        for name in (PROJECT, OTHER_PROJECT):
            subprocess.run(["git", "init", "--quiet", projects / name], env=environment, check=True)
        questions = write_history(Path(home), projects, seed)
        subprocess.run([*_RECALL, "index"], cwd=home, env=environment, check=True, stdout=subprocess.DEVNULL)
        yield World(questions, projects / PROJECT, environment)
