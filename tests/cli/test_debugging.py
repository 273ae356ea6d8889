import pstats
import subprocess
import sys

import pytest

from tests import marks
from tests.home import RECALL


def debugged(home, *command, stdin=""):
    return subprocess.run(command, env=home.env | {"RECALL_DEBUG": "1"}, input=stdin, capture_output=True, text=True)


def test_a_search_can_be_profiled_and_traces_its_start_and_output(home):
    home.session("one", "The zeppelin has landed.", "Done.")
    profile = home.path / "profile"
    done = debugged(home, sys.executable, "-m", "cProfile", "-o", profile, "-m", "recall", "zeppelin")
    assert "has landed" in done.stdout
    assert "debug: start-up took" in done.stderr and "debug: output took" in done.stderr
    assert "run_search" in pstats.Stats(str(profile)).get_stats_profile().func_profiles


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["x", "--limit", "0"], 2), (["show", "m_0000"], 1), (["hook", "start", "--harness", "claude"], 0)],
)
def test_an_expected_failure_shows_its_traceback_only_when_debugging(home, arguments, code):
    assert "Traceback" not in home.run(*arguments, stdin="not JSON", code=code).stderr
    done = debugged(home, *RECALL, *arguments, stdin="not JSON")
    marks.allow_late_hook(done.stderr)
    assert done.returncode == code and "Traceback" in done.stderr
