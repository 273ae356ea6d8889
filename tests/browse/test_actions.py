"""Resuming and copying."""

import shutil

from recall.browse.result_list import ResultList
from tests import marks
from tests.browse.driver import browsing, in_event_loop
from tests.transcripts import user, write_session


@in_event_loop
async def test_enter_ends_with_the_session_to_resume(home, history):
    async with browsing(home, "orders") as screen:
        await screen.pilot.press("enter")
        await screen.until(lambda: screen.browser.return_value)
    assert screen.browser.return_value == history.locks.ref


@in_event_loop
async def test_escape_ends_with_none(home, history):
    async with browsing(home, "orders") as screen:
        await screen.pilot.press("escape")
        assert (screen.browser.return_code, screen.browser.return_value) == (0, None)


@in_event_loop
async def test_an_obstacle_is_shown_until_the_selection_moves(home, history):
    shutil.rmtree(history.shop)
    async with browsing(home) as screen:
        await screen.press("enter")
        assert "is missing" in " ".join(screen.text("#messages").split()) and screen.browser.return_code is None
        await screen.press("down")
        assert "Cannot resume" not in screen.text()


@in_event_loop
async def test_a_subagent_offers_its_parent(home, history):
    events = [user("Count the zeppelins.")]
    write_session(home.path, "claude", "sub", events, cwd=history.shop, parent=history.locks, relation="subagent")
    async with browsing(home, "zeppelins") as screen:
        assert "(subagent)" in screen.selected
        for key in ("enter", "ctrl+r"):
            await screen.press("down", key)
            assert history.locks.ref in screen.text("#messages") and not screen.browser.clipboard


@marks.posix_shell
@in_event_loop
async def test_keys_copy_the_cite_and_the_resume_line(home, history):
    async with browsing(home, "migration lock") as screen:
        await screen.press("ctrl+y")
        assert screen.browser.clipboard == f"{history.locks.ref}:2" and "Copied" in screen.text()
        await screen.press("ctrl+r")
        assert screen.browser.clipboard.endswith(f"shop && claude --resume {history.locks.id}")
        assert (home.path / "clipboard").read_text() == screen.browser.clipboard
        await screen.press("up", "ctrl+y")
        assert screen.browser.clipboard == history.memory.id
        await screen.press("ctrl+r", "enter")
        assert screen.browser.clipboard == history.memory.content and "nothing to resume" in screen.text()


@in_event_loop
async def test_a_click_selects(home, history):
    async with browsing(home) as screen:
        row = next(number for number, line in enumerate(screen.results.splitlines()) if "Flaky checkout" in line)
        await screen.pilot.click(ResultList, offset=(10, row))
        await screen.settle()
        assert "Flaky checkout" in screen.selected and history.flaky.ref in screen.preview
