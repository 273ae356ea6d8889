from tests.agents.wire import ENVELOPE, Wire


def test_a_client_may_fall_back_from_discovery_to_the_older_handshake(home):
    with Wire(home, home.path, discover=True) as wire:
        assert "2026-07-28" in wire.opening["discover"]["result"]["supportedVersions"]
        assert wire.opening["hello"]["result"]["protocolVersion"] == "2025-06-18"
        assert wire.tools()
        [late] = wire.at_once("server/discover", [{"_meta": ENVELOPE}])
        assert "error" in late  # The newer protocol is no longer on offer.
    assert wire.process.returncode == 0
