"""A pseudo-terminal for programs that will not run without one."""

import os
import pty
import select
import signal
import subprocess
import termios
import time
from contextlib import suppress

from recall.text.terminal import one_line

# Full-screen programs ask for the cursor's position and the kind of terminal, and wait for the answers.
_ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


class Terminal:
    def __init__(self, command, cwd, env):
        self._master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (40, 120))
        self._output = b""
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        env = env | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(command, cwd=cwd, env=env, start_new_session=True, **streams)
        os.close(slave)

    def wait_until(self, condition, seconds=90):
        deadline = time.monotonic() + seconds
        while not condition():
            assert self.process.poll() is None and time.monotonic() < deadline, self.screen()[-1500:]
            self._read_for(0.5)

    def enter(self, line):
        """Return waits for the echo, or a busy program would take it for a part of pasted text."""
        last_word = line.split()[-1]
        drawn = self.screen().count(last_word)
        os.write(self._master, line.encode())
        self.wait_until(lambda: self.screen().count(last_word) > drawn)
        self._read_for(2)
        os.write(self._master, b"\r")
        self._read_for(5)

    def screen(self):
        """All that was ever drawn, as one line."""
        return one_line(self._output.decode(errors="replace"))

    def _read_for(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and select.select([self._master], [], [], left)[0]:
            with suppress(OSError):  # The program has ended.
                chunk = os.read(self._master, 1 << 16)
                self._output += chunk
                os.write(self._master, b"".join(answer for query, answer in _ANSWERS.items() if query in chunk))

    def close(self):
        for ending in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, ending)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(3)
        os.close(self._master)
