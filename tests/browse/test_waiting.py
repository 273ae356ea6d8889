"""Typing waits for nothing. These tests hold the real work at a gate, so none of them measures time."""

import threading
from contextlib import ExitStack, contextmanager

from recall.api import Recall
from recall.system.files import locked
from tests.browse.driver import PATIENCE, browsing, in_event_loop
from tests.transcripts import user, write_session


def held_after_one_session(gate, advances):
    def open_recall(*, progress=None, **arguments):
        @contextmanager
        def held(label, total):
            with progress(label, total) as advance:

                def step(done):
                    advance(done)
                    advances.append(done)
                    gate.wait(PATIENCE)

                yield step

        return Recall(**arguments, progress=held) if progress else Recall(**arguments)

    return open_recall


@in_event_loop
async def test_typing_goes_on_during_a_search_whose_outdated_answer_is_dropped(home, history):
    gates, asked = {"orders": threading.Event(), "fixture": threading.Event()}, []

    class Held(Recall):
        def search(self, query, **options):
            asked.append(query)
            assert query not in gates or gates[query].wait(PATIENCE)
            return super().search(query, **options)

    async with browsing(home, recall=Held) as screen:
        listed = screen.results
        screen.browser.query_one("Input").value = "orders"
        await screen.until(lambda: asked)
        await screen.pilot.press("ctrl+u", *"fixture")
        assert screen.text("#query") == "> fixture"
        gates["orders"].set()
        await screen.until(lambda: len(asked) > 1)
        await screen.pilot.pause()
        assert screen.results == listed and asked == ["orders", "fixture"]
        gates["fixture"].set()
        await screen.settle()
        assert "Flaky checkout" in screen.selected and "Table locks" not in screen.results


@in_event_loop
async def test_a_first_run_shows_progress_and_memories_until_the_sessions_come(home, history):
    gate = threading.Event()
    async with browsing(home, recall=held_after_one_session(gate, []), settle=False) as screen:
        await screen.until(lambda: "1/3" in screen.text("#query"))
        await screen.pilot.press(*"migration")
        await screen.until(lambda: "needs a rollback" in screen.results)
        assert "Building the index" in screen.text()
        gate.set()
        await screen.settle()
        assert "Table locks" in screen.results and "Building" not in screen.text() and "/3" not in screen.text()


@in_event_loop
async def test_quitting_does_not_wait_for_the_refresh_and_stops_it(home, history):
    gate, advances = threading.Event(), []
    async with browsing(home, recall=held_after_one_session(gate, advances), settle=False) as screen:
        await screen.until(lambda: advances)
        await screen.pilot.press("ctrl+c")
    assert screen.browser.return_code == 0 and advances == [1]
    gate.set()
    with locked(home.data / "index.sqlite.lock", wait=True):
        assert advances == [1]
    assert len(Recall(environment=home.env).sessions().results) == 3


@in_event_loop
async def test_it_catches_up_once_another_indexer_is_done(home, history):
    Recall(environment=home.env).index()
    write_session(home.path, "pi", "new", [user("Just arrived")], started=1_765_000_000)
    with ExitStack() as other_indexer:
        other_indexer.enter_context(locked(home.data / "index.sqlite.lock", wait=True))
        async with browsing(home) as screen:
            assert "may be stale" in screen.text() and "Just arrived" not in screen.results
            other_indexer.close()
            await screen.until(lambda: "Just arrived" in screen.results)
            assert "may be stale" not in screen.text()
