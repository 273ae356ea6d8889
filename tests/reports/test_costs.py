import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from pytest import approx

from recall import RecallError
from tests.transcripts import CACHE_READ, COST, INPUT, OUTPUT, assistant, iso, user, write_lines

NOON, DAY = 1_785_758_400, 86_400  # 2026-08-03 12:00 UTC
SONNET = "claude-sonnet-4-5-20250929"
SONNET_CALL = (INPUT * 3 + OUTPUT * 15 + CACHE_READ * 0.3) / 1e6


def write_calls(home, name, *calls):
    """A Pi session of calls, each (model, time, input, output, cache read, cache write, recorded cost)."""
    written = home.session(name, "a", harness="pi", started=min(call[1] for call in calls))
    lines = [json.loads(line) for line in written.path.read_text().splitlines()]
    for number, (model, at, *counts, cost) in enumerate(calls):
        usage = dict(zip(("input", "output", "cacheRead", "cacheWrite"), counts, strict=True))
        usage |= {} if cost is None else {"cost": {"total": cost}}
        message = {"role": "assistant", "model": model, "content": [{"type": "text", "text": "b"}], "usage": usage}
        link = {"id": f"c{number}", "parentId": lines[-1]["id"]}
        lines.append({"type": "message", **link, "timestamp": iso(at), "message": message})
    write_lines(written.path, lines)
    return written


def by_key(stats):
    return {row.key: row.estimated_cost for row in stats.results}


def test_each_call_costs_what_the_library_says_for_its_length_and_time(home):
    night = NOON + 8 * 3600
    names = {  # as a harness writes it: provider and model for the library
        SONNET: (None, SONNET),
        "claude-opus-4-6": (None, "claude-opus-4-6"),
        "deepseek-chat": (None, "deepseek-chat"),
        "openai/GPT-5.5": (None, "gpt-5.5"),
        "my-gateway/google/gemini-2.5-pro": (None, "gemini-2.5-pro"),
        "openrouter/anthropic/claude-sonnet-4.5": ("openrouter", "anthropic/claude-sonnet-4.5"),
        f"us.anthropic.{SONNET}-v1:0": ("aws", f"us.anthropic.{SONNET}-v1:0"),
    }
    expected = dict.fromkeys(names, 0.0)
    calls = []
    for name, (provider, model) in names.items():
        for at in (NOON - 170 * DAY, NOON, night):
            for read in (0, 198_700, 198_701, 400_000):
                calls.append((name, at, 1000, 50, read, 300, None))
                usage = Usage(
                    input_tokens=1300 + read, output_tokens=50, cache_read_tokens=read, cache_write_tokens=300
                )
                when = datetime.fromtimestamp(at, UTC)
                price = calc_price(usage, model, provider_id=provider, genai_request_timestamp=when)
                expected[name] += float(price.total_price)
    write_calls(home, "many", *calls)
    stats = home.api().stats()
    assert by_key(stats) == approx(expected)
    assert (stats.total.cost, stats.unpriced_models) == (None, [])
    assert home.api().sessions().results[0].estimated_cost == approx(sum(expected.values()))


def test_an_estimate_is_marked_and_an_unknown_model_is_named(home):
    recorded = home.session("recorded", "zeppelin", "b", harness="pi")
    listed = home.session("listed", "zeppelin", "b", model=SONNET)
    unknown = home.session("unknown", "zeppelin", "b", model="ollama/deepseek-r1")
    calls = [(SONNET, 0.5), (SONNET, None), ("homemade", None)]
    mixed = write_calls(home, "mixed", *[(model, NOON, INPUT, OUTPUT, CACHE_READ, 0, cost) for model, cost in calls])
    found = home.json("sessions", "--sort", "estimate")["results"]
    assert [(one["ref"], one["cost"], one["estimatedCost"], one.get("unpricedModels")) for one in found] == [
        (mixed.ref, 0.5, approx(0.5 + SONNET_CALL), ["homemade"]),
        (recorded.ref, COST, COST, None),
        (listed.ref, None, approx(SONNET_CALL), None),
        (unknown.ref, None, None, ["ollama/deepseek-r1"]),
    ]
    text = home.run("sessions").stdout
    for mark in ("· ~$0.50+ (no price for homemade) ·", "· $0.0100 ·", "· ~$0.0009 ·", "· (no price for ollama/"):
        assert mark in text
    assert "· ~$0.0009 ·" in home.run("show", listed.ref).stdout
    stats = home.json("stats")
    assert stats["unpricedModels"] == ["homemade", "ollama/deepseek-r1"]
    assert (stats["total"]["cost"], stats["total"]["estimatedCost"]) == approx((0.51, 0.51 + 2 * SONNET_CALL))
    text = home.run("stats").stdout
    assert "~$0.51+" in text and "No price is known for homemade, ollama/deepseek-r1; + marks" in text


def test_a_recorded_total_is_not_doubled_by_its_calls_or_its_subagents(home):
    events = user("a", at=NOON), assistant("b", at=NOON), user("c", at=NOON + DAY), assistant("d", at=NOON + DAY)
    parent = home.session("parent", *events, started=NOON, model=SONNET)
    child = home.session("child", "e", "f", parent=parent, relation="subagent", started=NOON, model="claude-haiku-4-5")
    child_call = approx(SONNET_CALL / 3)
    assert home.api().stats().total.estimated_cost == approx(SONNET_CALL * 7 / 3)
    with parent.path.open("a") as file:
        print(json.dumps({"type": "cost-state", "totalCostUSD": 2.5, "sessionId": parent.id}), file=file)
    recall = home.api()
    assert {recall.stats(by).total.estimated_cost for by in ("model", "day", "project")} == {2.5}
    assert by_key(recall.stats("day")) == {"2026-08-03": None, "2026-08-04": 2.5}
    text = home.run("stats", "--by", "day").stdout
    assert "in a total" in text and "~" not in text
    # Where a filter leaves the total out, nothing else accounts for the calls.
    assert recall.stats(model="haiku").total.estimated_cost == child_call
    assert recall.stats(before="2026-08-03").total.estimated_cost == approx(SONNET_CALL * 4 / 3)
    sessions = {one.ref: (one.estimated_cost, one.cost_in_parent) for one in recall.sessions().results}
    assert sessions == {parent.ref: (2.5, False), child.ref: (child_call, True)}


def test_configured_prices_win_over_the_list_and_not_over_a_record(home):
    for number, model in enumerate((SONNET, "ollama/Tiny-1.5", "homemade")):
        home.session(str(number), "a", "b", model=model)
    home.session("recorded", "a", "b", harness="pi", model="claude-sonnet-4-5")
    home.configure(
        '[prices."claude-sonnet-4-5"]\ninput = 1\noutput = 2\ncache_read = 0.5\n'
        '[prices."tiny-1.5"]\ninput = 0\noutput = 0\n'
        "[prices.homemade]\ninput = 10\noutput = 20\n"
    )
    stats = home.api().stats()
    expected = {SONNET: 0.00064, "ollama/Tiny-1.5": 0, "homemade": 0.0114, "claude-sonnet-4-5": COST}
    assert (by_key(stats), stats.unpriced_models, stats.warnings) == (approx(expected), [], [])


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("prices = 3", 'write [prices."MODEL"]'),
        ("[prices.gpt-5.5]\ninput = 1\noutput = 1", "with the name in quotes"),
        ("[prices.m]\ninput = 1", "give a price for output"),
        ("[prices.m]\ninput = 1\noutput = 1\ncached = 1", "'cached' is not one of input, output, cache_read"),
        *[(f"[prices.m]\ninput = 1\noutput = {bad}", 'prices."m".output') for bad in ("-1", "nan", "true", '"$3"')],
    ],
)
def test_a_wrong_price_is_refused_with_its_cause(home, toml, cause):
    home.configure(toml)
    with pytest.raises(RecallError) as refusal:
        home.api()
    assert refusal.value.type == "invalid_config" and cause in refusal.value.message


def test_only_a_command_that_shows_a_cost_imports_the_price_list(home):
    def run(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "recall", *arguments, "--json"]
        result = subprocess.run(command, env=home.env, cwd=home.path, capture_output=True, text=True, check=True)
        assert "zeppelin" in result.stdout and result.stdout.count('"ref"')
        return "genai_prices" in result.stderr, "estimatedCost" in result.stdout

    home.session("one", "zeppelin", "b", model=SONNET)
    assert run("zeppelin") == (False, False)  # It builds the index.
    assert run("zeppelin") == (False, False)
    home.session("one", "zeppelin", "b", "c", "d", model=SONNET)
    assert run("zeppelin") == (False, False)
    assert run("sessions") == (True, True)
