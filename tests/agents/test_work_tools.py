"""`diff`, `blame` and `recover` over MCP: paged, capped and within the user's scope."""

import json
from types import SimpleNamespace

import pytest

from tests.agents.wire import Wire
from tests.home import Home
from tests.transcripts import assistant, command, edit, write

LONG = "".join(f"rate_of_step_{number} = {number * 7}\n" for number in range(1500))


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    shop = home.repository("shop", "git@example.org:acme/shop.git")
    bank = home.repository("bank", "git@example.org:acme/bank.git")
    events = [
        "List the rates",
        write(shop / "rates.py", LONG),
        command("make test", "KeyError: walrus", failed=True),
        edit(shop / "rates.py", "rate_of_step_1 = 7", "rate_of_step_1 = walrus_rate()"),
        command("make test", "ok"),
        assistant("Done."),
    ]
    own = home.session("own", *events, cwd=shop)
    foreign = home.session("foreign", "Guard it", write(bank / "vault.py", "CODE = 'saffron'\n"), cwd=bank)
    content = LONG.replace("rate_of_step_1 = 7", "rate_of_step_1 = walrus_rate()")
    (shop / "rates.py").write_text(content)
    (bank / "vault.py").write_text("CODE = 'saffron'\n")
    home.configure('agents.scope = "project"')
    home.run("index")
    with Wire(home, shop) as wire:
        yield SimpleNamespace(wire=wire, own=own, foreign=foreign, bank=bank, content=content)


def test_a_long_diff_comes_in_pieces_and_then_the_next_change(world):
    replies = world.wire.pages("diff", target=world.own.ref)
    assert max(len(json.dumps(reply)) for reply in replies) < 10_000
    *pieces, last = [change for reply in replies for change in reply["changes"]]
    assert [
        line[1:] for line in "".join(piece["diff"] for piece in pieces).splitlines() if line[:2] == "+r"
    ] == LONG.splitlines()
    assert "+rate_of_step_1 = walrus_rate()" in last["diff"] and last["prompt"] == "List the rates"


def test_blame_gives_ranges_with_their_cites(world):
    ranges = world.wire.call("blame", path="rates.py:1-4")["ranges"]
    assert [(one["lines"], one["cite"][-2:]) for one in ranges] == [("1-1", ":2"), ("2-2", ":5"), ("3-4", ":2")]


def test_a_recovered_file_is_whole_across_its_pieces(world):
    replies = world.wire.pages("recover", path="rates.py")
    assert len(replies) > 1 and all(reply["exact"] for reply in replies)
    assert "".join(reply["content"] for reply in replies) == world.content


def test_an_error_comes_with_its_fix(world):
    [hit] = world.wire.call("search", query="KeyError")["sessions"]
    assert [step["cite"] for step in hit["fix"]] == [f"{world.own.ref}:5"]


def test_a_confined_agent_gets_nothing_of_another_project(world):
    vault = str(world.bank / "vault.py")
    replies = [world.wire.call("diff", target=target) for target in (world.foreign.ref, vault)]
    replies += [world.wire.call(tool, path=vault) for tool in ("blame", "recover")]
    assert all("error" in reply for reply in replies)
    assert "saffron" not in json.dumps(replies)
