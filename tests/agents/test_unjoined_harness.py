import pytest

from recall.agents.setup.integration import INTEGRATIONS
from recall.agents.setup.plan import Setup, missing_start_hook
from recall.errors import RecallError


def test_a_harness_without_an_integration_breaks_nothing_and_cannot_be_set_up(home, monkeypatch):
    others = {name: integration for name, integration in INTEGRATIONS.items() if name != "grok"}
    monkeypatch.setattr("recall.agents.setup.plan.INTEGRATIONS", others)
    assert [notice.type for notice in missing_start_hook(home.env)] == ["no_start_hook"]
    with pytest.raises(RecallError, match="nothing to set up for Grok"):
        Setup("grok", None, home.env, remove=False)
