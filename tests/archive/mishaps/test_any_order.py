"""The archive's rules hold through mishaps in any order, on two machines. `model.py` says what must be found."""

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.archive.mishaps.steps import Mishaps


def run_mishaps(number, *, examples, steps):
    """Shrinking would take minutes. A failure prints its steps, which can be pasted into a test and cut down."""
    limits = settings(
        max_examples=examples,
        stateful_step_count=steps,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    run_state_machine_as_test(seed(number)(lambda: Mishaps()), settings=limits)


def test_a_few_mishaps(home):
    run_mishaps(0, examples=5, steps=25)


@pytest.mark.integration
@pytest.mark.parametrize("number", range(1, 4))
def test_many_mishaps(home, number):
    run_mishaps(number, examples=20, steps=50)
