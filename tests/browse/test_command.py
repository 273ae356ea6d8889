"""The real command, in a pseudo-terminal."""

from tests.browse.driver import in_terminal
from tests.home import RECALL

LEAVE_ALTERNATE_SCREEN = b"\x1b[?1049l"


def test_it_refuses_without_a_terminal(home):
    result = home.run("browse", "anything", code=2)
    assert "needs a terminal" in result.stderr and not result.stdout and not home.data.exists()


def test_enter_restores_the_terminal_and_then_runs_the_harness_in_its_folder(home, history):
    index = home.path / "elsewhere.sqlite"
    with in_terminal([*RECALL, "browse", "held", "--index", index, "lock"], home.env, home.path) as terminal:
        terminal.wait_for(history.locks.ref)
        terminal.send("\r")
        assert terminal.finish() == 0
    after = terminal.output.rpartition(LEAVE_ALTERNATE_SCREEN)
    assert after[1] and f"claude ran in {history.shop.resolve()} with --resume {history.locks.id}" in after[2].decode()
    assert index.exists() and not (home.data / "index.sqlite").exists()


def test_ctrl_c_quits_cleanly(home, history):
    with in_terminal([*RECALL, "browse"], home.env, home.path) as terminal:
        terminal.wait_for(history.locks.ref)
        terminal.send("\x03")
        assert terminal.finish() == 0
    assert LEAVE_ALTERNATE_SCREEN in terminal.output and b"claude ran" not in terminal.output
