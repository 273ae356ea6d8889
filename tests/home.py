"""A temporary home folder in which tests run the real command with a cleared environment."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from contextlib import suppress
from pathlib import Path

import zstandard

from recall import Recall
from tests import marks
from tests.marks import WINDOWS
from tests.spelling import native, printed
from tests.transcripts import assistant, user, write_session

SCRIPTS = Path(sysconfig.get_path("scripts"))
RECALL = [str(SCRIPTS / ("recall.exe" if WINDOWS else "recall"))]


def _windows_environment(home):
    system = Path(os.environ["SYSTEMROOT"])
    git = [Path(found).parent] if (found := shutil.which("git")) else []
    return {
        "USERPROFILE": native(home),
        "APPDATA": native(home / "AppData/Roaming"),
        "LOCALAPPDATA": native(home / "AppData/Local"),
        "PATH": os.pathsep.join(map(str, [SCRIPTS, system / "System32", *git])),
        "PYTHONPATH": str(Path(__file__).parents[1]),  # One Windows Python serves every checkout.
        **{name: os.environ[name] for name in ("SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP")},
    }


def bytes_under(folder):
    """Everything under the folder, with archive files and text blocks decompressed too."""
    files = (path for path in folder.rglob("*") if path.is_file())
    found = b"".join(path.read_bytes() for path in files if path.name != "config.toml")  # It is there on Windows.
    for frame in re.finditer(re.escape(zstandard.FRAME_HEADER), found):
        with suppress(zstandard.ZstdError):
            found += zstandard.ZstdDecompressor().decompressobj().decompress(found[frame.start() :])
    return found


def _written_repository(folder, remote):
    """The least that Git takes for a repository. recall reads it without Git."""
    for name in ("objects", "refs"):
        (folder / ".git" / name).mkdir(parents=True)
    (folder / ".git/HEAD").write_bytes(b"ref: refs/heads/main\n")
    (folder / ".git/config").write_bytes(f'[remote "origin"]\n\turl = {remote}\n'.encode() if remote else b"")
    return folder


class Home:
    def __init__(self, path):
        self.path = printed(path)
        path.mkdir(parents=True, exist_ok=True)
        path = Path(path)  # recall names its own files as the system does.
        self.data = path / ("AppData/Local/recall" if WINDOWS else ".local/share/recall")
        self.config = (self.data if WINDOWS else path / ".config/recall") / "config.toml"
        self.cache = self.data / "Cache" if WINDOWS else path / ".cache/recall"
        self.env = {
            "HOME": native(path),
            "PATH": f"{SCRIPTS}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "RECALL_EMBEDDING_PROVIDER": "none",
        }
        if WINDOWS:
            self.env |= _windows_environment(path)

    def start(self, *args, cwd=None, env=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*RECALL, *map(native, args)],
            cwd=cwd or self.path,
            env=self.env | (env or {}),
            encoding="utf-8",
            **pipes | options,
        )

    def run(self, *args, code=0, stdin=None, **options):
        """Run recall and check its exit code (None accepts any)."""
        if stdin is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*args, **options) as process:
            if process.stdin:
                process.stdin.reconfigure(newline="\n")  # Windows would make each line end a CRLF.
            try:
                out, err = process.communicate(stdin, timeout=300)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        marks.allow_late_hook(err or "")
        assert "Traceback" not in (err or ""), err
        assert code is None or process.returncode == code, f"exit {process.returncode}: {err}{out}"
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, *args, **options):
        """Run a command with --json, placed straight after its name."""
        return json.loads(self.run(args[0], "--json", *args[1:], **options).stdout)

    def hits(self, *args, **options):
        return self.json("search", *args, **options)["sessions"]["results"]

    def session(self, name, *events, harness="claude", **options):
        """Write a session. Plain strings alternate between the user and the assistant."""
        spoken = [
            (user, assistant)[n % 2](event) if isinstance(event, str) else event for n, event in enumerate(events)
        ]
        return write_session(self.path, harness, name, spoken, **options)

    def api(self, **options):
        return Recall(**{"cwd": self.path, "environment": self.env} | options)

    def refs(self, *args, **options):
        return [hit["ref"] for hit in self.hits(*args, **options)]

    def stored_bytes(self):
        return bytes_under(self.data)

    def configure(self, toml):
        self.config.parent.mkdir(parents=True, exist_ok=True)
        self.config.write_text(toml, encoding="utf-8")
        return self.config

    def git(self, folder, *args):
        marks.require(marks.git)
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        subprocess.run(["git", *identity, *map(str, args)], cwd=folder, env=self.env, check=True, capture_output=True)

    def repository(self, name, remote=None):
        folder = self.path / name
        folder.mkdir(parents=True)
        if not marks.HAS_GIT:
            return _written_repository(folder, remote)
        self.git(folder, "init", "-q", "-b", "main")
        if remote:
            self.git(folder, "remote", "add", "origin", remote)
        return folder
