import pytest

from recall.agents.setup.base import ToolCall
from recall.agents.setup.integration import INTEGRATIONS, integration_of
from recall.agents.setup.plan import Setup, missing_start_hook
from recall.errors import RecallError


def test_a_harness_without_an_integration_breaks_nothing_and_cannot_be_set_up(home, monkeypatch):
    monkeypatch.delitem(INTEGRATIONS, "grok")
    assert [notice.type for notice in missing_start_hook(home.env)] == ["no_start_hook"]
    assert integration_of("grok").caller(ToolCall({}, "grok", {"GROK_SESSION_ID": "1"}, "/")) is None
    with pytest.raises(RecallError, match="nothing to set up for Grok"):
        Setup("grok", None, home.env, remove=False)
