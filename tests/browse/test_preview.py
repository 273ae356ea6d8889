import pytest

from recall.api import Recall
from recall.browse.preview import Preview
from recall.browse.result_list import ResultList
from tests.browse.driver import browsing, in_event_loop
from tests.transcripts import assistant, command, edit, user, write_session

FILLER = "Nothing much happens on this line, which is long enough to be wrapped in a narrow pane of text.\n"


def long_session(home, middle):
    before, after = ([user(f"{side} step {number}.") for number in range(30)] for side in ("Earlier", "Later"))
    return write_session(home.path, "claude", "long", [*before, middle, *after], title="A long one")


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
@in_event_loop
async def test_it_opens_at_the_match_deep_inside_a_long_entry(home, size):
    session = long_session(home, assistant(FILLER * 900 + "The zeppelin was to blame.\n" + FILLER * 900))
    async with browsing(home, "zepelin", size=size) as screen:
        assert f"{session.ref}:31" in screen.preview and "The zeppelin was to blame." in screen.preview
        assert screen.marked(Preview) == ["zeppelin"]


@pytest.mark.parametrize(("key", "end"), [("pagedown", "Later step 29."), ("pageup", "Earlier step 0.")])
@in_event_loop
async def test_scrolling_reads_on_to_either_end_and_skips_nothing(home, key, end):
    long_session(home, command("fly the zeppelin"))
    async with browsing(home, "zeppelin", size=(120, 24)) as screen:
        seen = screen.preview
        assert "$ fly the zeppelin" in seen and end not in seen
        for _ in range(9):
            await screen.press(key)
            seen += screen.preview
        assert all(f"{end.split()[0]} step {number}." in seen for number in range(30))


@in_event_loop
async def test_it_follows_the_selection_to_a_memory(home, history):
    async with browsing(home, "migration lock") as screen:
        assert "held a lock on orders" in screen.preview
        await screen.press("up")
        assert history.memory.id in screen.preview and "needs a rollback" in screen.preview


@in_event_loop
async def test_a_huge_memory_opens_at_its_match(home):
    Recall(environment=home.env).memories.remember(
        FILLER * 4000 + "Mind the zeppelin.\n" + FILLER * 900, is_global=True
    )
    async with browsing(home, "zeppelin") as screen:
        assert "Mind the zeppelin." in screen.preview and screen.marked(ResultList) == ["zeppelin"]


@in_event_loop
async def test_markup_stays_text_and_control_sequences_are_dropped(home):
    hostile = "[b]x[/b] [/] \x1b]0;owned\x07\x1b[2J\x9b\r\u202ezeppelin"
    session = write_session(home.path, "claude", "a", [user(hostile)], title=hostile, cwd="/w/[/]\x1b[2J\x9b")
    Recall(environment=home.env).memories.remember(hostile, is_global=True)
    async with browsing(home, "zeppelin", size=(160, 30)) as screen:
        assert session.ref in screen.preview
        for key in ("enter", "ctrl+r", "up", "ctrl+u", "ctrl+p"):
            await screen.press(key)
            assert screen.text().replace("\n", "").isprintable() and "owned" not in screen.text()
            assert screen.text().count("[b]x[/b] [/]") >= 3


@in_event_loop
async def test_a_key_swaps_the_conversation_for_its_diff_and_back(home):
    home.session("edits", "Moor the zeppelin", edit("mast.py", "ROPES = 2", "ROPES = 12"), assistant("It is moored."))
    async with browsing(home, "zeppelin", size=(140, 30)) as screen:
        assert "It is moored." in screen.preview and "+ROPES = 12" not in screen.preview
        await screen.press("ctrl+o")
        assert all(text in screen.preview for text in ("Moor the zeppelin", "mast.py", "-ROPES = 2", "+ROPES = 12"))
        await screen.press("ctrl+o")
        assert "It is moored." in screen.preview


@in_event_loop
async def test_a_hit_in_a_patch_opens_at_that_change(home):
    others = [edit(f"other{number}.py") for number in range(40)]
    home.session("edits", "Tidy up", *others, edit("mast.py", "pass", "moor_zeppelin()"))
    async with browsing(home, "moor_zeppelin", size=(140, 30)) as screen:
        assert "+moor_zeppelin()" in screen.preview
