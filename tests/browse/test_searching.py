"""The list, the filters and the messages."""

import pytest
from textual import events

from recall.api import Recall
from recall.browse.result_list import ResultList
from tests.browse.driver import browsing, in_event_loop
from tests.transcripts import user, write_session

TITLES = ("Table locks", "Invoice export", "Flaky checkout")


def titles(screen):
    return sorted((title for title in TITLES if title in screen.results), key=screen.results.index)


@in_event_loop
async def test_an_empty_query_lists_the_newest_and_typing_narrows(home, history):
    async with browsing(home) as screen:
        assert titles(screen) == list(TITLES) and "Table locks" in screen.selected
        await screen.press(*"migration")
        assert set(titles(screen)) == {"Table locks", "Invoice export"}
        order = [screen.results.index(text) for text in ("MEMORIES", "needs a rollback", "SESSIONS", "Table locks")]
        assert order == sorted(order) and screen.marked(ResultList) == ["migration"] * 3
        await screen.press("ctrl+u")
        assert titles(screen) == list(TITLES) and "needs a rollback" in screen.results


@in_event_loop
async def test_a_burst_of_keys_keeps_its_order(home, history):
    async with browsing(home, "stale") as screen:
        for key in ("ctrl+u", *"fixz", "backspace", *"ture"):
            screen.browser.post_message(events.Key(key, key if len(key) == 1 else None))
        await screen.until(lambda: "ure" in screen.text("#query") or "tur" in screen.text("#query"))
        await screen.settle()
        assert screen.text("#query") == "> fixture"


@in_event_loop
async def test_corrections_and_weak_results_are_named(home, history):
    async with browsing(home, "conection") as screen:
        assert 'Corrected "conection" to "connection"' in screen.text() and "Weak" not in screen.text()
        await screen.press(*" zebra")
        assert "Weak result" in screen.results and "missing: zebra" in screen.preview


@in_event_loop
async def test_warnings_are_counted_and_the_help_page_has_them_all(home, history):
    home.configure("colour = 1\nflavour = 2\n")
    async with browsing(home) as screen:
        assert "warning:" in screen.text("#messages") and "f1 shows all 2" in screen.text("#messages")
        await screen.press("f1")
        assert "colour" in screen.text() and "flavour" in screen.text() and "filter by dates" in screen.text()
        await screen.press("escape")
        assert screen.browser.is_running and titles(screen)


@in_event_loop
async def test_the_project_filter_starts_at_this_project(home, history):
    async with browsing(home, "invoices", cwd=history.shop) as screen:
        assert "project: shop" in screen.text() and not titles(screen)
        assert "1 match in other projects" in screen.text("#messages")
        await screen.pick("ctrl+p", "all")
        assert titles(screen) == ["Invoice export"]
        await screen.press("ctrl+u")
        await screen.pick("ctrl+p", "bill")
        assert "project: billing" in screen.text() and titles(screen) == ["Invoice export"]


@in_event_loop
async def test_the_harness_filter_replaces_the_one_given_at_the_start(home, history):
    async with browsing(home, filters={"harness": ["pi"]}) as screen:
        assert "harness: pi" in screen.text() and titles(screen) == ["Flaky checkout"]
        await screen.pick("ctrl+g", "cod")
        assert titles(screen) == ["Invoice export"]
        await screen.pick("ctrl+g", "")
        assert titles(screen) == list(TITLES)


@in_event_loop
async def test_a_picker_shows_which_choice_enter_would_take(home, history):
    async with browsing(home) as screen:
        await screen.press("ctrl+g")
        await screen.until(lambda: "codex  1 session" in screen.text())
        await screen.press("down", "down")
        assert "codex" in [text for strip in screen.strips() for text, style, _ in strip if style and style.underline]
        await screen.press("enter")
        assert titles(screen) == ["Invoice export"]


@in_event_loop
async def test_dates_are_picked_or_typed_and_a_bad_one_is_explained(home, history):
    async with browsing(home) as screen:
        await screen.pick("ctrl+t", "7 d")
        assert titles(screen) == ["Table locks"]
        await screen.pick("ctrl+t", "..2026-01-01")
        assert titles(screen) == ["Flaky checkout"]
        await screen.pick("ctrl+t", "03/08/2026")
        assert "ambiguous" in screen.text("#messages") and not titles(screen)


@in_event_loop
async def test_the_last_row_of_a_section_brings_more(home, history):
    for number in range(5):
        Recall(environment=home.env).memories.remember(f"Note {number}", is_global=True)
    async with browsing(home) as screen:
        assert "Note 1" not in screen.results
        await screen.press("up", "enter")
        assert "Note 1" in screen.selected and "Note 0" in screen.results and "more memories" not in screen.results


@in_event_loop
async def test_the_selection_stays_in_sight_and_survives_a_refresh(home, history):
    for number in range(8):
        write_session(home.path, "pi", str(number), [user(f"Chore {number}")], started=1_750_000_000 - number * 100)
    async with browsing(home) as screen:
        await screen.press(*["down"] * 9)
        assert "Chore 6" in screen.selected
        write_session(home.path, "pi", "late", [user("Just arrived")], started=1_750_000_000 - 550)
        await screen.press("ctrl+l")
        assert "Chore 6" in screen.selected and "Just arrived" in screen.results


@in_event_loop
async def test_a_newcomer_is_told_where_to_look(home):
    async with browsing(home) as screen:
        assert "recall doctor" in screen.results and "recall remember" in screen.results
        await screen.press("down", "pagedown", "ctrl+y", "ctrl+r", "enter")
        assert screen.browser.is_running and not screen.browser.clipboard


@pytest.mark.parametrize("size", [(80, 24), (140, 40), (30, 8)])
@in_event_loop
async def test_only_colours_that_suit_light_and_dark_terminals_are_used(home, history, size):
    async with browsing(home, "migraton", size=size) as screen:
        for key in ("up", "ctrl+p"):
            await screen.press(key)
            styles = [style for strip in screen.strips() for text, style, _ in strip if text.strip() and style]
            assert all(style.bgcolor is None or style.bgcolor.is_default for style in styles)
            assert {style.color.number for style in styles if style.color} <= {None, 1, 2, 4, 5, 6, 8}
        assert styles
