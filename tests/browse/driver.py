"""Drive the UI with Textual's Pilot, or the real command in a pseudo-terminal, and read what a person would see."""

import asyncio
import os
import select
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial, wraps

from recall.api import Recall
from recall.browse.app import Browser
from recall.browse.preview import Preview
from recall.browse.result_list import ResultList
from tests import marks

PATIENCE = 60  # only so that a failing test ends


def in_event_loop(test):
    @wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


class Screen:
    def __init__(self, browser, pilot):
        self.browser, self.pilot = browser, pilot

    def strips(self, part=None):
        strips = self.browser.screen._compositor.render_strips()
        if part is None:
            return strips
        region = self.browser.query_one(part).region
        return [strip.crop(region.x, region.right) for strip in strips[region.y : region.bottom]]

    def text(self, part=None):
        return "\n".join(strip.text.rstrip() for strip in self.strips(part))

    @property
    def results(self):
        return self.text(ResultList)

    @property
    def preview(self):
        return self.text(Preview)

    @property
    def selected(self):
        return "\n".join(line for line in self.results.splitlines() if line.startswith("▌"))

    def marked(self, part):
        segments = [segment for strip in self.strips(part) for segment in strip]
        return [text for text, style, _ in segments if style and style.bold and style.color.number == 1]

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.text()
            await self.pilot.pause(0.01)

    async def settle(self):
        while True:
            await self.until(lambda: not self.browser.working)
            await self.pilot.pause()
            if not self.browser.working:
                return

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settle()

    async def pick(self, key, text):
        await self.pilot.press(key, *text, "enter")
        await self.until(lambda: len(self.browser.screen_stack) == 1)
        await self.settle()


@asynccontextmanager
async def browsing(home, query="", *, size=(80, 24), cwd=None, filters=None, recall=Recall, settle=True):
    browser = Browser(partial(recall, cwd=cwd or home.path, environment=home.env), query, filters)
    async with browser.run_test(size=size) as pilot:
        screen = Screen(browser, pilot)
        if settle:
            await screen.settle()
        yield screen


class Terminal:
    def __init__(self, process, descriptor):
        self.process, self._descriptor, self.output = process, descriptor, b""

    def send(self, keys):
        os.write(self._descriptor, keys.encode())

    def _read(self):
        if select.select([self._descriptor], [], [], 0.05)[0]:
            with suppress(OSError):  # Linux's way to say that the other end has closed
                self.output += os.read(self._descriptor, 1 << 16)

    def wait_for(self, text):
        deadline = time.monotonic() + PATIENCE
        while text.encode() not in self.output:
            assert time.monotonic() < deadline, self.output[-3000:].decode(errors="replace")
            self._read()

    def finish(self):
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None:
            assert time.monotonic() < deadline, "it did not end"
            self._read()
        self._read()
        return self.process.returncode


@contextmanager
def in_terminal(command, environment, cwd):
    ours, theirs = marks.open_terminal(24, 80)
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    environment = environment | {"TERM": "xterm-256color"}
    with subprocess.Popen(command, env=environment, cwd=cwd, start_new_session=True, **streams) as process:
        os.close(theirs)
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)


def install_program(home, name, script):
    path = home.path / "bin" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    if marks.WINDOWS:
        path.with_suffix(".cmd").touch()  # It is found there, but does nothing.
    home.env["PATH"] = os.environ["PATH"] = f"{path.parent}{os.pathsep}{home.env['PATH']}"
