"""What every adapter must do alike."""

import subprocess
import sys

import pytest

from recall.harnesses import HARNESSES
from recall.harnesses.kit.own_calls import SharedLine, calls_recall, runs_recall
from recall.system.folders import application_folder
from recall.system.paths import slashed
from tests.harnesses.support import DEEP, START, every_harness, line_based, only, said, sources, stamps, texts, tokens
from tests.spelling import DRIVE
from tests.transcripts import (
    CACHE_READ,
    INPUT,
    MODELS,
    OUTPUT,
    assistant,
    command,
    delete_session,
    edit,
    reasoning,
    rewind,
    user,
    write_session,
)

EVENTS = [
    user("Fix the café\u2028total"),
    reasoning("rounding, perhaps"),
    command("make lint", "all clean"),
    command("make test", "1 failed", failed=True),
    edit("src/cart.py"),
    assistant("Fixed."),
]


@pytest.mark.parametrize("harness", every_harness)
def test_plain_session(tmp_path, harness):
    written = write_session(tmp_path, harness, "a", EVENTS, title="Totals")
    session = only(tmp_path, harness)
    assert said(session) == [
        ("user", "Fix the café\u2028total"),
        ("command", "make lint"),
        ("command", "make test"),
        ("error", "1 failed"),
        ("file", "/work/shop/src/cart.py"),
        ("patch", "@@\n-was\n+is\n"),
        ("assistant", "Fixed."),
    ]
    assert (session.id, session.ref, session.source_path) == (written.id, written.ref, str(written.path))
    assert (session.title, session.cwd, session.models) == ("Totals", "/work/shop", [MODELS[harness]])
    assert (session.started_at, session.updated_at) == (START * 1000, (START + 25) * 1000)
    assert texts(session, "changed") == ["/work/shop/src/cart.py"]
    assert len(texts(session, "tool")) == 5
    if harness == "cursor":
        return  # It records no tokens.
    assert tokens(session) == (5 * INPUT, 5 * OUTPUT, 5 * CACHE_READ, 0)
    assert [usage.at for usage in session.usage] == [(START + 5 * n) * 1000 for n in range(1, 6)]


@pytest.mark.parametrize("harness", every_harness)
def test_deep_kinds_only_add_entries(tmp_path, harness):
    write_session(tmp_path, harness, "a", EVENTS)
    deep = only(tmp_path, harness, DEEP)
    assert [entry for entry in deep.entries if entry.kind not in DEEP] == only(tmp_path, harness).entries
    assert {("reasoning", "rounding, perhaps"), ("output", "all clean")} <= set(said(deep))
    assert "output" not in dict(said(only(tmp_path, harness, frozenset({"reasoning"}))))
    ((root, source),) = sources(tmp_path, harness)
    assert b"all clean" in b"".join(HARNESSES[harness].raw_chunks(root, source))


@pytest.mark.parametrize("harness", every_harness)
def test_stamp_follows_appends_renames_and_deletion(tmp_path, harness):
    write_session(tmp_path, harness, "a", EVENTS[:2])
    first = stamps(tmp_path, harness)
    assert stamps(tmp_path, harness) == first
    write_session(tmp_path, harness, "a", EVENTS)
    longer = stamps(tmp_path, harness)
    written = write_session(tmp_path, harness, "a", EVENTS, title="New name")
    assert first != longer != stamps(tmp_path, harness) and first.keys() == longer.keys()
    delete_session(written)
    assert stamps(tmp_path, harness) == {}


@pytest.mark.parametrize("harness", [name for name in line_based if name != "copilot"])  # It deletes them.
def test_rewound_turns_are_abandoned_but_paid_for(tmp_path, harness):
    turns = [user("one"), assistant("1"), user("two"), command("ls"), user("three"), rewind(2), user("four")]
    write_session(tmp_path, harness, "a", turns)
    session = only(tmp_path, harness)
    assert texts(session, "abandoned") == ["two", "ls", "three"]
    assert len(session.usage) == 2


@pytest.mark.parametrize("harness", every_harness)
def test_long_error_keeps_head_and_tail(tmp_path, harness):
    write_session(tmp_path, harness, "a", [command("make", "head" + "x" * 3_000_000 + "tail", failed=True)])
    error = only(tmp_path, harness).entries[1].text
    assert error.startswith("head") and error.endswith("tail") and 1_000_000 < len(error) < 1_100_000


@pytest.mark.parametrize("harness", every_harness)
def test_own_calls_leave_no_trace(tmp_path, harness):
    calls = [command("recall tax", "a hit"), command("cd x && recall -z", "usage", failed=True), command("cd recall")]
    write_session(tmp_path, harness, "a", calls)
    assert said(only(tmp_path, harness, DEEP)) == [("command", "cd recall")]


@pytest.mark.parametrize("harness", every_harness)
def test_the_command_beside_recall_is_kept(tmp_path, harness):
    write_session(tmp_path, harness, "a", [command("make test && recall secret", "test_tax failed", failed=True)])
    [line, error] = said(only(tmp_path, harness, DEEP))
    assert line == ("command", "make test && recall …")
    assert "test_tax failed" in error[1]


def test_what_recall_prints_is_cut_from_a_shared_line(home):
    written = home.session("a", "walrus\n\nfacts", "tusks")
    home.run("remember", "--global", "a walrus\nswims")
    for call in (
        "walrus",
        "narwhal",
        "walrus --json",
        f"show {written.ref}",
        "version",
        "index",
        "remember --global a",
    ):
        printed = home.run(*call.split(), code=None).stdout
        line = SharedLine(f"make; recall {call} 2>&1 | head -500\nls")
        assert line.output_of_others(f"built\n{printed}notes.md\n", failed=False).split() == ["built", "notes.md"]
    for script in ("make; recall walrus | grep a", "make; recall recover a", "recall a > b; cat b", "recall a && make"):
        assert SharedLine(script).output_of_others("a walrus", failed=True) == ""
    for script in ("bash -lc 'make && recall a'", "(make && recall a) 2>&1"):
        assert SharedLine(script).script == "make && recall …"
    assert not SharedLine("cd x && echo hits: && recall remember - <<END\nmake\nEND").has_others


@pytest.mark.parametrize(
    "script",
    [
        "~/.local/bin/recall search x",
        "& 'C:\\Program Files\\bin\\recall.exe' search x",
        "NO_COLOR=1 A='b c' recall x 2>&1 | head",
        "echo x | recall search -",
        "bash -lc 'cd /a && recall \"it\"'",
        "uvx --from recall-search recall x",
        "uv run python3 -m recall x",
        "timeout 5 env -u A recall x",
        'echo "found: $(recall x)"',
        "true\nif recall x; then :; fi",
        "sed -n 1,80p ~/.agents/skills/recall/SKILL.md",
    ],
)
def test_commands_that_run_recall(script):
    assert runs_recall(script)


@pytest.mark.parametrize(
    "script",
    [
        "grep -r recall .",
        "cd recall && ls",
        "git commit -m 'fix; recall works'",
        "python -m pytest recall",
        "command -v recall",
        "cat > notes <<'END'\nrecall is 0.9\nEND\nls",
        "./recall/build.sh",
        "uv add recall",
    ],
)
def test_commands_that_only_mention_recall(script):
    assert not runs_recall(script)


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("mcp__recall__search", {}, True),
        ("mcp__plugin_tools_recall__show", {}, True),
        ("recall_search", {}, True),
        ("use_tool", {"tool_name": "recall__search"}, True),
        ("execute", {"code": "return await tools.recall.search({})"}, True),
        ("exec", {"code": 'tools.exec_command({"cmd": "recall tax"})'}, True),
        ("skill", {"skill": "recall"}, True),
        ("mcp__memory__recall", {}, False),
        ("mcp__recall_ai__join", {}, False),
        ("use_tool", {"tool_name": "docs__search"}, False),
        ("execute", {"code": "const recall = hits / all"}, False),
    ],
)
def test_tools_that_reach_recall(tool, arguments, expected):
    assert calls_recall(tool, arguments) is expected


@pytest.mark.parametrize(
    ("harness", "variables", "expected"),
    [
        ("claude", {"CLAUDE_CONFIG_DIR": "/c"}, ["/c/projects"]),
        ("codex", {"CODEX_HOME": "~/c"}, ["/nobody/c/sessions"]),
        ("cursor", {"CURSOR_DATA_DIR": "/c"}, ["/c", str(application_folder({"HOME": "/nobody"}) / "Cursor/User")]),
        ("copilot", {"COPILOT_HOME": "/c"}, ["/c/session-state"]),
        ("grok", {"GROK_HOME": "/g/"}, ["/g/sessions"]),
        ("pi", {"PI_CODING_AGENT_DIR": "/p", "PI_CODING_AGENT_SESSION_DIR": "/s"}, ["/s", "/p/sessions"]),
        ("opencode", {"XDG_DATA_HOME": "/d", "OPENCODE_DB": "my.db"}, ["/d/opencode/my.db", "/d/opencode"]),
        ("opencode", {"OPENCODE_DB": ":memory:"}, ["/nobody/.local/share/opencode"]),
    ],
)
def test_variables_move_roots_and_configuration_replaces_them(harness, variables, expected):
    named = {"HOME": "/nobody", **variables}
    environment = {name: DRIVE + value if value.startswith("/") else value for name, value in named.items()}
    assert HARNESSES[harness].roots(environment, []) == [DRIVE + slashed(root) for root in expected]
    assert HARNESSES[harness].roots(environment, [f"{DRIVE}/mine"]) == [f"{DRIVE}/mine"]
    assert set(variables) <= set(HARNESSES[harness].location_variables)


def test_a_scan_loads_no_parser(home):
    for harness in every_harness:
        write_session(home.path, harness, "a", EVENTS)
    script = (
        "import os, sys; from recall.harnesses import HARNESSES\n"
        "print(sum(len(h.scan(root).sources) for h in HARNESSES.values() for root in h.roots(os.environ, [])))\n"
        "print(*sys.modules)"
    )
    count, *modules = subprocess.check_output([sys.executable, "-c", script], env=home.env, text=True).split()
    assert int(count) == len(every_harness)
    assert not {"recall.storage.zstd", "orjson", "recall.harnesses.kit.conversation"} & set(modules)
