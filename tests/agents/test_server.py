"""One server answers nearly all of these, since importing the SDK takes seconds. It rereads its configuration."""

import json
import os
import re
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from recall.model.options import FILTERS
from tests.agents.wire import Wire
from tests.home import Home
from tests.transcripts import assistant, command, user, write_lines, write_session

READING = {
    "search",
    "ask",
    "sessions",
    "memories",
    "read",
    "outline",
    "brief",
    "digest",
    "stats",
    "sql",
    "diff",
    "blame",
    "recover",
}
WRITING = {"remember", "edit", "forget", "restore", "pin"}
ESSAY = " ".join(f"word{number}" for number in range(4000))
YES = {"action": "accept", "content": {"confirm": True}}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("home"))
    shop = home.repository("shop", "git@example.org:acme/shop.git")
    bank = home.repository("bank", "git@example.org:acme/bank.git")

    def write(harness, name, *events, cwd=shop, **fields):
        return write_session(home.path, harness, name, events, cwd=cwd, **fields)

    talk = [user("Why is the walrus migration slow?"), assistant("The walrus migration is slow because of triggers.")]
    world = SimpleNamespace(home=home, shop=shop)
    world.walrus = {
        harness: write(harness, "walrus", *talk) for harness in ("claude", "codex", "opencode", "pi", "grok")
    }
    world.foreign = write("pi", "foreign", user("Audit the vault"), assistant("The vault holds saffron."), cwd=bank)
    turns = [event for step in range(60) for event in (user(f"Gondola step {step}"), assistant("gondola " * 100))]
    world.long = write("pi", "long", *turns, assistant(ESSAY), command("make", "quokka exploded"))
    world.own_memory = home.json("remember", "Deploys need the VPN", cwd=shop)["id"]
    world.global_memory = home.json("remember", "--global", "Prefer tabs", cwd=shop)["id"]
    world.foreign_memory = home.json("remember", "The vault code is saffron", cwd=bank)["id"]
    home.run("index")
    stale = {"CLAUDE_CODE_SESSION_ID": world.walrus["claude"].id, "GROK_SESSION_ID": world.walrus["grok"].id}
    with Wire(home, shop, capabilities={"elicitation": {}}, env=stale) as world.wire:
        yield world


@pytest.fixture
def world(served):
    served.home.configure("")
    served.wire.questions.clear()
    return served


def harnesses_found(reply):
    return {hit["harness"] for hit in reply["sessions"]}


def test_writing_tools_are_neither_offered_nor_run_by_default(world):
    assert set(world.wire.tools()) == READING
    assert world.wire.call("forget", id=world.own_memory)["error"]["type"] == "read_only"


def test_each_filter_is_an_argument_of_just_the_tools_that_it_names(world):
    schemas = {name: tool["inputSchema"]["properties"] for name, tool in world.wire.tools().items()}
    for name in ("diff", "blame", "recover"):
        del schemas[name]["path"]  # Theirs names a file, and is no filter.
    for field, declared in FILTERS.items():
        argument = re.sub("_(.)", lambda found: found[1].upper(), field)
        assert {name for name, arguments in schemas.items() if argument in arguments} == set(declared.tools), field


def test_definitions_are_described_annotated_and_short(world):
    world.home.configure('agents.access = "all"')
    tools, descriptions = world.wire.tools(), []
    assert set(tools) == READING | WRITING
    for name, tool in tools.items():
        assert tool["annotations"]["readOnlyHint"] == (name in READING)
        assert "$ref" not in json.dumps(tool)
        descriptions += [
            tool["description"],
            *(field["description"] for field in tool["inputSchema"]["properties"].values()),
        ]
    assert len(" ".join(descriptions)) < 2000 * 3  # a token is three characters at the very least


def test_a_hit_is_compact_and_its_cite_can_be_read(world):
    (hit,) = world.wire.call("search", query="triggers", harness="codex")["sessions"]
    assert set(hit) == {"name", "harness", "date", "project", "cite", "kind", "text"}
    entries = world.wire.call("read", ref=hit["cite"])["entries"]
    assert [entry["kind"] for entry in entries] == ["user", "assistant"]


def test_a_rewording_finds_what_the_query_misses(world):
    assert not world.wire.call("search", query="pinniped").get("sessions")
    reply = world.wire.call("search", query="pinniped", alternatives=["odobenus", "walrus"])
    assert harnesses_found(reply) == set(world.walrus)
    repaired = world.wire.call("search", query="pinniped", alternatives="walrus")
    assert harnesses_found(repaired) == set(world.walrus)


def test_an_unknown_caller_excludes_nothing_whatever_the_environment_says(world):
    reply = world.wire.call("search", query="walrus")
    assert harnesses_found(reply) == set(world.walrus)
    assert "could not be identified" in reply["warnings"][0]


@pytest.mark.parametrize(("harness", "key"), [("codex", "threadId"), ("opencode", "ai.opencode/sessionID")])
def test_the_caller_is_left_out(world, harness, key):
    meta, others = {key: world.walrus[harness].id}, set(world.walrus) - {harness}
    reply = world.wire.call("search", meta, query="walrus")
    assert harnesses_found(reply) == others and "warnings" not in reply
    assert harnesses_found(world.wire.call("sessions", meta)) == others
    assert harness in harnesses_found(world.wire.call("search", meta, query="walrus", includeCurrent=True))


def test_a_plugin_can_name_the_caller_even_before_it_is_indexed(world):
    assert "pi" not in harnesses_found(world.wire.call("search", query="walrus", callerSession=world.walrus["pi"].id))
    assert world.wire.call("sessions", callerSession="unheard-of")["sessions"]


def test_claude_is_found_by_a_call_that_is_recorded_late(world):
    events = [user("Look up the ocelot"), command("true")]
    writing = threading.Timer(0.05, write_session, (world.home.path, "claude", "late", events), {"cwd": world.shop})
    call_id = "toolu_" + write_session(world.home.path, "claude", "late", events[:1], cwd=world.shop).id[:8] + "0000001"
    writing.start()
    reply = world.wire.call("search", {"claudecode/toolUseId": call_id}, query="ocelot")
    writing.join()
    assert reply["sessions"] == [] and reply["leftOut"]["currentSession"] == 1


@pytest.mark.parametrize("tool", ["mcp__recall__search", "mcp__plugin_tools_recall__search", "recall_search"])
def test_earlier_output_is_never_returned(world, tool):
    events = [user("Hi"), command("x", "axolotl", True)]
    shell = write_session(world.home.path, "claude", "shell", events, cwd=world.shop)
    own = write_session(world.home.path, "claude", tool, events, cwd=world.shop)
    write_lines(own.path, map(json.loads, own.path.read_text().replace("Bash", tool).splitlines()))
    hits = world.wire.call("search", query="axolotl", deep=True)["sessions"]
    assert {hit["cite"].partition(":")[0] for hit in hits} == {shell.ref}


def test_a_miss_says_how_to_widen_in_the_tools_own_terms(world):
    hints = world.wire.call("search", query="saffron")["hints"]
    assert "1 match in other projects: add allProjects" in hints and not any("--" in hint for hint in hints)
    assert world.wire.call("search", query="saffron", allProjects=True)["sessions"]
    assert world.wire.call("search", query="quokka", deep=True)["sessions"]


@pytest.mark.parametrize(
    ("arguments", "warning", "hits"),
    [
        ({"query": "walrus", "limit": "2"}, "limit=2", 2),
        ({"query": "walrus", "limit": -4}, "limit=1", 1),
        ({"query": "walrus", "limit": 1e9}, "limit=20", 5),
        ({"query": "walrus", "limit": None}, "ignored limit", 5),
        ({"q": "walrus"}, "read q as query", 5),
        ({"query": "saffron", "all_projects": "True"}, "allProjects=true", 1),
        ({"query": "walrus", "harness": ["pi", "grok"]}, "pi,grok", 2),
        ({"query": "walrus", "source": "Memory"}, "memories", 0),
        ({"query": "walrus", "colour": "red"}, "unknown argument colour", 5),
    ],
)
def test_plain_mistakes_are_repaired_with_a_warning(world, arguments, warning, hits):
    reply = world.wire.call("search", **arguments)
    assert len(reply["sessions"]) == hits and warning in reply["warnings"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "query is missing"),
        ({"query": None}, "query is missing"),
        ({"query": "x", "limit": "many"}, "limit must be of type integer"),
        ({"query": "x", "limit": "nan"}, "limit must be of type integer"),
        ({"query": "x", "match": "fuzzy"}, "one of literal, regex, smart, words"),
        ({"query": {"a": 1}}, "query must be of type string"),
    ],
)
def test_other_mistakes_are_explained(world, arguments, message):
    assert message in world.wire.call("search", **arguments)["error"]["message"]


def test_pages_stay_within_the_budget_and_miss_nothing(world):
    pages = world.wire.pages("read", ref=world.long.ref)
    assert [entry["cite"] for page in pages for entry in page["entries"]] == [
        f"{world.long.ref}:{n}" for n in range(1, 123)
    ]
    parts = world.wire.pages("read", ref=f"{world.long.ref}:121", part=1)
    assert "".join(entry["text"] for part in parts for entry in part["entries"]) == ESSAY
    rows = world.wire.pages("sql", statement=f"select seq, text from entries where ref = '{world.long.ref}'")
    assert [row[0] for page in rows for row in page["rows"]] == list(range(1, 123))
    hits = world.wire.pages("search", query="gondola step", within=world.long.ref, limit=20)
    cites = [hit["cite"] for page in hits for hit in page["sessions"]]
    assert len(set(cites)) == len(cites) >= 60
    assert max(len(json.dumps(page)) for page in [*pages, *parts, *rows, *hits]) < 13_000


def test_a_deep_search_continues_through_every_session(world):
    pages = world.wire.pages("search", query="triggers", deep=True, limit=2)
    assert sorted(hit["harness"] for page in pages for hit in page["sessions"]) == sorted(world.walrus)


def test_an_outline_range_is_read_to_its_end_and_no_further(world):
    first = world.wire.call("outline", ref=world.long.ref)["ranges"][0]["range"]
    pages = world.wire.pages("read", ref=first)
    assert pages[-1]["entries"][-1]["cite"] == f"{world.long.ref}:{first.rpartition('-')[2]}"


def test_project_scope_confines_every_tool(world):
    calls = [
        ("search", {"query": "vault", "allProjects": True}),
        ("search", {"query": "vault", "project": "bank", "deep": True}),
        ("ask", {"question": "what does the vault hold?", "allProjects": True}),
        ("ask", {"question": "what is the vault code?", "allProjects": True}),
        ("sessions", {"allProjects": True}),
        ("memories", {"allProjects": True}),
        ("read", {"ref": world.foreign.ref}),
        ("read", {"ref": world.foreign_memory}),
        ("outline", {"ref": world.foreign.ref}),
        ("brief", {"ref": world.foreign.ref}),
        ("digest", {"since": "2020-01-01"}),
        ("stats", {"by": "project", "allProjects": True}),
        ("sql", {"statement": "select text from entries where text like '%vault%'"}),
        ("sql", {"statement": "select content from memories"}),
    ]

    def leaks(tool, arguments):
        reply = json.dumps(world.wire.call(tool, **arguments))
        return "saffron" in reply or "acme/bank" in reply

    assert all(leaks(*call) for call in calls)
    world.home.configure('[agents]\nscope = "project"\naccess = "all"')
    assert [call for call in calls if leaks(*call)] == []
    assert world.wire.call("read", ref=world.global_memory)["entries"][0]["text"] == "Prefer tabs"
    for tool, arguments, refusal in [
        ("edit", {"id": world.foreign_memory, "content": "x"}, "not_found"),
        ("forget", {"id": world.foreign_memory}, "not_found"),
        ("restore", {"id": world.foreign_memory}, "not_found"),
        ("pin", {"ref": world.foreign.ref}, "not_found"),
        ("forget", {"id": world.global_memory}, "out_of_scope"),
        ("remember", {"content": "x", "global": True}, "out_of_scope"),
        ("remember", {"content": "x", "project": "../bank"}, "usage"),
    ]:
        assert world.wire.call(tool, **arguments)["error"]["type"] == refusal


def test_full_access_changes_without_asking(world):
    world.home.configure('agents.access = "all"')
    id = world.wire.call("remember", content="Lint first")["id"]
    assert world.wire.call("edit", id=id, content="Lint last")["revision"] == 2
    assert world.wire.call("forget", id=id)["archived"]
    assert not world.wire.call("restore", id=id)["archived"]
    assert world.wire.call("pin", ref=world.long.id)["pinned"] == [world.long.ref]
    assert world.wire.call("pin", ref=world.long.ref, remove=True)["pinned"] == []
    assert world.wire.questions == [] and "Lint last" in world.home.run("show", id).stdout


@pytest.mark.parametrize(
    "answer",
    [YES, {"action": "decline"}, {"action": "cancel"}, {"action": "accept"}, YES | {"content": {"confirm": False}}],
)
def test_ask_changes_needs_a_yes(world, answer):
    world.home.configure('agents.access = "ask-changes"')
    world.wire.answer, content = answer, f"Answered {answer}"
    reply = world.wire.call("remember", content=content)
    assert world.wire.questions == [f"Remember this for example.org/acme/shop?\n\n{content}"]
    stored = [memory["text"] for memory in world.wire.call("memories")["memories"]]
    assert (content in stored) == ("error" not in reply) == (answer is YES)


def test_a_broken_configuration_is_reported_and_the_server_lives_on(world):
    world.home.configure("agents.access = ")
    assert set(world.wire.tools()) == READING
    assert world.wire.call("sessions")["error"]["type"] == "invalid_config"


def test_a_client_that_cannot_ask_changes_nothing_and_grok_is_known_by_its_variable(world):
    world.home.configure('agents.access = "ask-changes"')
    with Wire(world.home, world.shop, client="grok-shell", env={"GROK_SESSION_ID": world.walrus["grok"].id}) as wire:
        assert "cannot ask" in wire.call("forget", id=world.own_memory)["error"]["message"]
        assert harnesses_found(wire.call("search", query="walrus")) == set(world.walrus) - {"grok"}


def test_a_missing_sdk_is_explained(home):
    program = "import sys; sys.modules['mcp'] = None; from recall.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "mcp"], env=home.env, capture_output=True, text=True)
    assert done.returncode == 1 and "`mcp` extra. Run this" in done.stderr and "Traceback" not in done.stderr


def test_a_failed_call_shows_its_traceback_when_debugging(home, capfd):
    with Wire(home, home.path, env={"RECALL_DEBUG": "1"}) as wire:
        assert wire.call("read", ref="m_0000")["error"]["type"] == "not_found"
    assert "Traceback" in capfd.readouterr().err


def test_parallel_calls_share_the_first_build_and_an_unknown_tool_is_a_protocol_error(home):
    for number in range(40):
        session = home.session(f"s{number}", f"heron{number}", "ok")
        # The newest is indexed first, so it is found even if a busy machine uses up the refresh's budget.
        os.utime(session.path, (1_780_000_000 + (number == 7),) * 2)
    home.run("remember", "--global", "heron7 nests here")
    calls = [{"name": "search", "arguments": {"query": "heron7"}}] * 6
    with Wire(home, home.path) as wire:
        replies = wire.at_once("tools/call", [*calls, {"name": "absent"}, {"name": "search", "arguments": 5}])
        [listing] = wire.at_once("tools/list", [{"cursor": "made up"}])
    for reply in replies[:6]:
        assert reply["result"]["structuredContent"]["sessions"][0]["text"] == "heron7"
    assert [reply["error"]["code"] for reply in (*replies[6:], listing)] == [-32602] * 3
