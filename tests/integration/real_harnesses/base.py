"""What driving any real harness takes: its installation, a home folder and a network of its own."""

import ctypes
import fcntl
import json
import os
import shlex
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.conftest import OUTER_ENVIRONMENT

FOLDER = Path(
    OUTER_ENVIRONMENT.get("RECALL_TEST_HARNESSES") or Path(__file__).parents[3] / ".tools/harnesses"
).absolute()
_NEW_NETWORK, _SET_FLAGS, _UP = 0x40000000, 0x8914, 0x1


@contextmanager
def private_network():
    """As `unshare -n` where that is permitted, but for this thread and all it starts, so that the mock is inside."""
    libc = ctypes.CDLL(None)
    if sys.platform != "linux":
        yield
        return
    with open("/proc/thread-self/ns/net") as outer:
        if libc.unshare(_NEW_NETWORK) != 0:
            yield
            return
        try:
            with socket.socket() as control:
                fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
            yield
        finally:
            assert libc.setns(outer.fileno(), _NEW_NETWORK) == 0


def installed(pattern):
    found = sorted(FOLDER.glob(pattern), key=lambda path: len(str(path)))
    assert found, f"{pattern} is not in {FOLDER}: run scripts/install-harnesses.sh {FOLDER}"
    return str(found[0])


def node():
    return installed("pi/node_modules/node-*/bin/node")


class RealHarness:
    name: str
    interactive_flags = ()

    def __init__(self, home, project, address):
        self.home, self.project = home, project
        self.env = home.env | {"PWD": str(project), "TMPDIR": str(home.path / "tmp")}
        self.env["PATH"] += f":{os.path.dirname(node())}"
        (home.path / "tmp").mkdir()
        self.configure(address)

    @property
    def indexed_as(self):
        return self.name

    def write(self, name, content):
        path = self.home.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def run(self, prompt, *, continued=False):
        command = self.command(prompt, continued)
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def put_on_path(self):
        """Under its usual name, as a user who has been through its first start has it."""
        path = self.home.path / "bin" / self.name
        self.write(path, f'#!/bin/sh\nexec {shlex.join([*self.program(), *self.interactive_flags])} "$@"\n')
        path.chmod(0o755)
        self.env["PATH"] = f"{path.parent}:{self.env['PATH']}"

    def compact(self, model):
        """Report a full context, so that the harness compacts before it goes on."""
        model.next_tokens = 195_000
        self.run("Carry on.", continued=True)
